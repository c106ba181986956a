"""The side of a graph that a map is made from: how popular its nodes are, and how similar."""

from dataclasses import dataclass
from functools import cached_property

import networkx as nx
import numpy as np
from scipy import sparse

from bipartite_rec.communities.network import AnyGraph, network_of
from bipartite_rec.graph import Biadjacency, Side, as_biadjacency
from bipartite_rec.graph.biadjacency import link_attribute_label, with_values
from bipartite_rec.graph.from_networkx import has_one_side, require_onto_fits_one_side
from bipartite_rec.graph.side import stated_popularity
from bipartite_rec.projection import Projection
from bipartite_rec.projection.weightings import WEIGHTINGS
from bipartite_rec.similarity import Similarity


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
        require_onto_fits_one_side(onto, undirected.side.kind)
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

    @cached_property
    def similarity(self) -> Similarity:
        """The similarities of the nodes of a bipartite graph. A link counts 1, whatever its weight."""
        links = self.links.T.tocsr()
        return Similarity(with_values(links, np.ones(links.nnz)))

    def closeness(self, nodes: np.ndarray, k: int) -> sparse.csr_array:
        """Return the weights among `nodes` that a figure uses, which do not favor popular nodes.

        Each row has its `k` largest at least. Rows and columns are places in `nodes`, which ascend.
        """
        if not isinstance(self.graph, Projection):
            return self._most_similar(nodes, nodes, k, min_shared=1)[:, nodes]
        edges = self.links[nodes][:, nodes].tocoo()
        if weighting := WEIGHTINGS.get(str(self.graph.weighting)):
            popularity = self.popularity[nodes]
            edges.data = weighting.degree_normalized(edges.data, popularity[edges.row], popularity[edges.col])
        return edges.tocsr()

    def closest_to(self, node: int, candidates: np.ndarray, count: int) -> np.ndarray:
        """Return up to `count` of the `candidates` that are closest to `node`, the closest first."""
        if self.is_bipartite:
            row = self._most_similar(np.array([node]), candidates, count, min_shared=1)
        else:
            nodes = np.union1d(np.intersect1d(self.links[[node]].indices, candidates), [node])
            row = self.closeness(nodes, count)[[np.searchsorted(nodes, node)]]
            row = sparse.csr_array((row.data, nodes[row.indices], row.indptr), (1, len(self.side)))
        return row.indices[np.argsort(-row.data, kind="stable")[:count]]

    def _most_similar(
        self, nodes: np.ndarray, targets: np.ndarray, k: int, min_shared: int
    ) -> sparse.csr_array:
        """Return a row for each of `nodes`, with its `k` highest similarities above 0 among `targets`."""
        is_target = np.bincount(targets, minlength=len(self.side)) > 0
        lists = self.similarity.nearest(nodes, k, is_target, min_shared=min_shared)
        rows, places = np.nonzero(lists.scores > 0)
        entries = (lists.scores[rows, places].astype(float), (rows, lists.items[rows, places]))
        return sparse.csr_array(entries, (len(nodes), len(self.side)))

    def listed_weights(self, nodes: np.ndarray, k: int, min_shared: int) -> sparse.csr_array:
        """Return the weights among `nodes` that the explorer lists, in the same form as `closeness`.

        For a bipartite graph these are the similarities of the nodes that have `min_shared` neighbors in
        common. For a one-mode graph they are its own weights, in their own direction.
        """
        if not len(nodes):
            return sparse.csr_array((0, 0))
        if self.is_bipartite:
            return self._most_similar(nodes, nodes, k, min_shared)[:, nodes]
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
    popularity = stated_popularity([side], network.degrees)
    # The name of the weighting says nothing about any other edge attribute.
    weighting = ""
    if weight in (None, "weight"):
        weighting = graph.graph.get("weighting", "") if isinstance(graph, nx.Graph) else graph.weighting  # type: ignore[union-attr]
    return Projection(network.matrix, side, popularity, weighting, directed=False)
