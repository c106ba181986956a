"""The side of a graph that a map is made from: how popular its nodes are, and how similar."""

from dataclasses import dataclass
from functools import cached_property

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec.communities.network import AnyGraph, network_of
from bipartite_rec.errors import Argument, UsageError
from bipartite_rec.graph import Biadjacency, Side, as_biadjacency
from bipartite_rec.graph.biadjacency import link_attribute_label, with_values
from bipartite_rec.graph.from_networkx import is_one_mode
from bipartite_rec.projection import Projection, projection_matrix
from bipartite_rec.projection.weightings import WEIGHTINGS


def has_one_side(graph: AnyGraph) -> bool:
    """Tell whether `graph` is a projection or another one-mode graph, and so not bipartite."""
    return isinstance(graph, Projection) or is_one_mode(graph)


@dataclass(frozen=True, eq=False)
class MapSource:
    """One side of a bipartite graph, or a one-mode graph. A node is given by its position in `side`.

    Attributes
    ----------
    graph
        The graph, converted. A one-mode graph is undirected here, has no loops, and holds its weights.
    side
        The nodes to choose from.
    weight
        The edge attribute that the links of a bipartite graph count for. It is None for a one-mode graph.
    given_graph, given_weight
        The graph as the caller passed it, and the edge attribute that the caller asked for.
    """

    graph: Biadjacency | Projection
    side: Side
    weight: str | None
    given_graph: AnyGraph
    given_weight: str | None

    @classmethod
    def of(cls, graph: AnyGraph, weight: str | None = None, onto: str = "items") -> "MapSource":
        """Convert the input of a map. `onto` is the side of a bipartite graph to map."""
        if not has_one_side(graph):
            B = as_biadjacency(graph, weight)
            side = B.item_side if onto == "items" else B.user_side
            label = None if weight is None else link_attribute_label(B, weight)
            return cls(B, side, label, graph, weight)
        undirected = _as_undirected_projection(graph, weight)
        if onto == "users" and undirected.side.kind != "user":
            raise UsageError(
                "This graph has one side only. Leave out ", Argument("onto"), ", or pass the bipartite graph."
            )
        return cls(undirected, undirected.side, None, graph, weight)

    @property
    def is_bipartite(self) -> bool:
        return isinstance(self.graph, Biadjacency)

    @cached_property
    def links(self) -> sparse.csr_array:
        """A row for each node, with its weighted links to the other side or, if there is none, its edges."""
        if isinstance(self.graph, Projection):
            return self.graph.matrix
        matrix = self.graph.weighted(self.weight)
        return matrix.T.tocsr() if self.side.kind == "item" else matrix

    @cached_property
    def is_linked(self) -> np.ndarray:
        return np.diff(self.links.indptr) > 0

    @cached_property
    def popularity(self) -> np.ndarray:
        """Each node's number of links in the bipartite graph."""
        if isinstance(self.graph, Projection):
            return self.graph.popularity
        return np.diff(self.links.indptr)

    def most_popular_first(self, nodes: np.ndarray) -> np.ndarray:
        return nodes[np.argsort(-self.popularity[nodes].astype(float), kind="stable")]

    def closeness(self, nodes: np.ndarray, k: int) -> sparse.csr_array:
        """Return the weights among `nodes` that a figure uses, which do not favor popular nodes.

        Each row has its `k` largest at least. Rows and columns are places in `nodes`, which ascend.
        """
        if isinstance(self.graph, Biadjacency):
            # This weighting depends on the degrees on the other side. To keep those, we add one node that
            # has the links of all the nodes that are off the map, and drop it from the result.
            is_off_map = np.ones(len(self.side))
            is_off_map[nodes] = 0
            others = sparse.csr_array((is_off_map @ self.links)[None, :])
            links = sparse.vstack([self.links[nodes], others], format="csr")
            return _project_rows(links, "symmetric_allocation", k + 1, is_weighted=True)[:-1, :-1]
        edges = self.links[nodes][:, nodes].tocoo()
        if weighting := WEIGHTINGS.get(str(self.graph.weighting)):
            popularity = self.popularity[nodes]
            edges.data = weighting.degree_normalized(edges.data, popularity[edges.row], popularity[edges.col])
        return edges.tocsr()

    def similarity(self, nodes: np.ndarray, k: int, min_shared: int) -> sparse.csr_array:
        """Return the weights among `nodes` that the explorer lists, in the same form as `closeness`.

        For a bipartite graph these are Salton's cosines of the nodes that have `min_shared` neighbors in
        common. For a one-mode graph they are its own weights, in their own direction.
        """
        if not len(nodes):
            return sparse.csr_array((0, 0))
        if self.is_bipartite:
            # Two nodes' cosine does not depend on the rest of their side, so we project only `nodes`.
            is_weighted = self.weight is not None
            return _project_rows(self.links[nodes], "salton", k, is_weighted, min_shared)
        if isinstance(self.given_graph, Projection):
            edges = self.given_graph.matrix
        else:
            edges = nx.to_scipy_sparse_array(
                self.given_graph, self.side.nodes, weight=self.given_weight or "weight"
            )
        return edges[nodes][:, nodes]


def _as_undirected_projection(graph: AnyGraph, weight: str | None) -> Projection:
    """Convert a one-mode graph. A node's degree stands in for a ``popularity`` that it lacks."""
    network = network_of(graph, weight)
    side = network.sides[0]
    stated = side.attribute_numbers("popularity")
    is_usable = np.isfinite(stated) & (stated >= 0)
    popularity = np.where(is_usable, stated, network.degrees)
    # The name of the weighting says nothing about any other edge attribute.
    weighting = ""
    if weight in (None, "weight"):
        weighting = graph.graph.get("weighting", "") if isinstance(graph, nx.Graph) else graph.weighting  # type: ignore[union-attr]
    return Projection(network.matrix, side, popularity, weighting, directed=False)


def _project_rows(
    links: sparse.csr_array, weighting: str, k: int, is_weighted: bool, min_shared: int = 1
) -> sparse.csr_array:
    """Project a matrix of links onto its rows, and keep each row's `k` heaviest edges."""
    links = links.sorted_indices()
    rows = Side("user", pd.RangeIndex(links.shape[0]))
    columns = Side("item", pd.RangeIndex(links.shape[1]))
    B = Biadjacency(with_values(links, np.ones(links.nnz)), rows, columns, {"weight": links.data})
    weight = "weight" if is_weighted else None
    return projection_matrix(B, "users", weighting, top_k=k, min_shared=min_shared, weight=weight).matrix
