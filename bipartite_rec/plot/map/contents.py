"""What a map shows of a graph: which nodes, which of their links, and where."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec.communities import Communities, leiden
from bipartite_rec.communities.network import AnyGraph, network_of
from bipartite_rec.errors import require_count
from bipartite_rec.graph import Biadjacency, Side, as_biadjacency
from bipartite_rec.graph.from_networkx import is_one_mode
from bipartite_rec.plot.drawing.coloring import Groups
from bipartite_rec.plot.drawing.palette import REST
from bipartite_rec.plot.drawing.wording import counted
from bipartite_rec.plot.map.embedding import embed
from bipartite_rec.projection import Projection, projection_matrix

MOST_NODES = 5000  # the layout takes time and memory in the square of this
_FEW = 60
_LEAST_OF_A_COLOR = 15


def mappable(graph: AnyGraph) -> Biadjacency | Projection:
    """Convert a map's input. A one-mode graph comes back undirected, without loops."""
    if not (isinstance(graph, Projection) or is_one_mode(graph)):
        return as_biadjacency(graph)
    network = network_of(graph)
    side = network.sides[0]
    given = pd.to_numeric(side.attributes.get("popularity", network.degrees), errors="coerce")
    popularity = np.where(np.isfinite(given) & (given >= 0), given, network.degrees)
    weighting = graph.weighting if isinstance(graph, Projection) else graph.graph.get("weighting", "")  # type: ignore[union-attr]
    return Projection(network.matrix, side, popularity, weighting, directed=False)


def side_of_map(graph: Biadjacency | Projection) -> Side:
    return graph.side if isinstance(graph, Projection) else graph.item_side


def closeness(
    graph: Biadjacency | Projection, nodes: np.ndarray, top_k: int | None = None
) -> sparse.csr_array:
    """Symmetric weights among `nodes`, in which a hit is not close to everything."""
    if isinstance(graph, Biadjacency):
        part = Biadjacency(graph.matrix[:, nodes], graph.user_side, Side("item", pd.RangeIndex(len(nodes))))
        return projection_matrix(part, weighting="symmetric_allocation", top_k=top_k).matrix
    edges = graph.matrix[nodes][:, nodes].tocoo()
    first, second = (np.maximum(graph.popularity[nodes][ends], 1.0) for ends in edges.coords)
    if graph.weighting in ("resource_allocation", "heat"):
        # From the sum of the two directions to their geometric mean.
        edges.data = edges.data * np.sqrt(first * second) / (first + second)
    elif graph.weighting in ("count", "newman", "adamic_adar"):
        edges.data = edges.data / np.sqrt(first * second)
    return edges.tocsr()


def heaviest(weights: np.ndarray, k: int) -> np.ndarray:
    """The columns of each row's `k` largest entries, largest first."""
    k = min(k, len(weights))
    columns = np.sort(np.argpartition(-weights, k - 1, axis=1)[:, :k], axis=1)
    order = np.argsort(-np.take_along_axis(weights, columns, axis=1), axis=1, kind="stable")
    return np.take_along_axis(columns, order, axis=1)


def thinned(weights: np.ndarray, k: int) -> sparse.csr_array:
    """The links that are among the `k` heaviest of either end."""
    columns = heaviest(weights, k)
    rows = np.repeat(np.arange(len(weights)), columns.shape[1])
    kept = sparse.csr_array((weights[rows, columns.ravel()], (rows, columns.ravel())), shape=weights.shape)
    return kept.maximum(kept.T).tocsr()


@dataclass(frozen=True, eq=False)
class Atlas:
    """The nodes on a map, as positions in `side`, with their popularity and their closeness to each other."""

    side: Side
    groups: Groups
    shown: np.ndarray
    popularity: np.ndarray
    weights: np.ndarray

    @property
    def nodes(self) -> np.ndarray:
        """The shown nodes as positions in `groups`, where any users come first."""
        return self.shown + len(self.groups.labels) - len(self.side)

    @cached_property
    def links_each(self) -> int | None:
        """How many links each node keeps; None if there are few enough for all."""
        k = 5 if len(self.shown) > _FEW else 3
        return k if np.count_nonzero(self.weights) > 2 * k * len(self.shown) else None

    @cached_property
    def links(self) -> sparse.csr_array:
        return thinned(self.weights, self.links_each or len(self.shown))

    @cached_property
    def _home_links(self) -> sparse.csr_array:
        """Each node's heaviest links inside its community, which hold it there when others are closer."""
        labels = self.groups.labels[self.nodes]
        return thinned(self.weights * (labels[:, None] == labels), 5 if len(labels) > _FEW else 1)

    @cached_property
    def districts(self) -> Communities:
        """The parts into which the communities fall on the map."""
        attributes = {name: values[self.shown] for name, values in self.side.attributes.items()}
        side = Side("item", pd.RangeIndex(len(self.shown)), attributes=attributes)
        links = Projection(self._home_links.astype(float), side, self.popularity, "", directed=False)
        return leiden(links, resolution=1.5)

    def positions(self, seed: int) -> np.ndarray:
        return embed(self.links, seed)

    def caption(self, noun: str) -> str:
        if len(self.shown) == len(self.side):
            text = counted(len(self.side), noun)
        else:
            text = f"{len(self.shown):,} of {counted(len(self.side), noun)}, chosen by popularity"
        text += (
            f", each linked to its {self.links_each} closest." if self.links_each else ", and their links."
        )
        return (
            text
            + " Size: popularity. Color: community, named by what sets it apart."
            + self.groups.gray_note(self.nodes)
        )


def atlas_of(graph: Biadjacency | Projection, groups: Groups, most: int, wanted: Sequence[int] = ()) -> Atlas:
    """Choose `most` nodes: those `wanted`, a few of each color, and then the most popular."""
    if require_count("max_nodes", most) > MOST_NODES or len(wanted) > MOST_NODES:
        raise ValueError(f"A map holds {MOST_NODES:,} nodes at most. Lower max_nodes, or highlight fewer.")
    side = side_of_map(graph)
    if isinstance(graph, Projection):
        popularity = graph.popularity
    else:
        popularity = np.bincount(graph.matrix.indices, minlength=len(side))
    order = np.argsort(-popularity, kind="stable")
    if len(side) > _FEW and popularity.any():
        order = order[popularity[order] > 0]
    shades = groups.shades[-len(side) :][order]
    each = min(_LEAST_OF_A_COLOR, most // (3 * REST))
    notable = np.bincount(shades, popularity[order], REST)[:REST] >= 0.01 * popularity.sum()
    samples = [order[shades == shade][:each] for shade in np.flatnonzero(notable)]
    queue = pd.unique(np.concatenate([np.array(wanted, np.intp), *samples, order]))
    shown = np.sort(queue[: max(most, len(set(wanted)))])
    return Atlas(side, groups, shown, popularity[shown], closeness(graph, shown).astype(np.float32).toarray())
