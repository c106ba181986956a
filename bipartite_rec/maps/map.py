"""`Map`: which nodes a map has, their neighbors and their positions, for a figure and for the explorer."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec.errors import Argument, DataError
from bipartite_rec.graph import Nodes, Side
from bipartite_rec.io.gephi import Positions, given_points
from bipartite_rec.maps.embedding import MAX_NODES_FOR_STRESS, beside_neighbors, embed
from bipartite_rec.maps.round_layout import round_layout
from bipartite_rec.maps.source import MapSource

# So many of a node's closest neighbors decide its position.
LAYOUT_NEIGHBORS = 10
# The explorer holds so many of each node's neighbors, from which it recommends.
_STORED_NEIGHBORS = 20
# A figure with no more nodes than this has room for those without links too, and draws fewer edges.
FEW_NODES = 60
_EDGES_PER_NODE = 5
_EDGES_PER_NODE_IF_FEW = 3


@dataclass(frozen=True, eq=False)
class Map:
    """Some nodes of a `MapSource`, with the neighbors of each.

    Attributes
    ----------
    source
        What the map is made from.
    nodes
        The nodes' positions in `side`. A node's place is its index in this array, and every other array
        here is by place. The methods that are named for positions return points in the plane.
    neighbors
        Row i holds the weights of node i's neighbors, stored from the heaviest down.
    edges
        For a figure, the lines to draw, as a symmetric matrix.
    edges_per_node
        How many of its closest each node has a line to, or None if all the lines are drawn.
    n_edges
        For a figure of a one-mode graph, the number of its edges among the nodes, drawn or not.
    """

    source: MapSource
    nodes: np.ndarray
    neighbors: sparse.csr_array
    edges: sparse.csr_array | None = None
    edges_per_node: int | None = None
    n_edges: int | None = None

    @classmethod
    def for_figure(
        cls, source: MapSource, max_nodes: int, candidates: np.ndarray, required: np.ndarray
    ) -> "Map":
        """Take the `required` nodes, and the most popular `candidates` up to `max_nodes` in all."""
        ranked = source.most_popular_first(candidates)
        has_links = source.popularity[ranked] > 0
        if len(ranked) > FEW_NODES and has_links.any():
            ranked = ranked[has_links]
        required = np.unique(required)
        chosen = pd.unique(np.concatenate([required, ranked]))[: max(max_nodes, len(required))]
        nodes = np.sort(chosen)

        weights = source.closeness(nodes, LAYOUT_NEIGHBORS)
        neighbors = heaviest(weights, LAYOUT_NEIGHBORS)
        edges_per_node = _EDGES_PER_NODE if len(nodes) > FEW_NODES else _EDGES_PER_NODE_IF_FEW
        # The edges of a one-mode graph are all drawn if they are few enough.
        n_edges = None if source.is_bipartite else weights.nnz // 2
        if n_edges is not None and n_edges <= edges_per_node * len(nodes):
            return cls(source, nodes, _heaviest_first(neighbors), _symmetric(weights), None, n_edges)
        edges = _symmetric(heaviest(neighbors, edges_per_node))
        return cls(source, nodes, _heaviest_first(neighbors), edges, edges_per_node, n_edges)

    @classmethod
    def of_every_node(cls, source: MapSource, k: int = LAYOUT_NEIGHBORS) -> "Map":
        """Take all the nodes, each with its `k` closest, to complete the positions of some."""
        nodes = np.arange(len(source.side))
        return cls(source, nodes, _heaviest_first(heaviest(source.closeness(nodes, k), k)))

    @classmethod
    def for_explorer(cls, source: MapSource, max_nodes: int, min_shared: int) -> "Map":
        """Take the most popular nodes that have a link, the most popular first."""
        nodes = source.most_popular_first(np.flatnonzero(source.is_linked))[:max_nodes]
        # The neighbors are chosen in node order, so that a tie falls as it does in `similar`.
        in_node_order = np.sort(nodes)
        weights = source.listed_weights(in_node_order, _STORED_NEIGHBORS, min_shared)
        neighbors = _heaviest_first(heaviest(_without_loops(weights), _STORED_NEIGHBORS))
        return cls(source, nodes, _permuted(neighbors, np.searchsorted(in_node_order, nodes)))

    @property
    def side(self) -> Side:
        return self.source.side

    @property
    def popularity(self) -> np.ndarray:
        return self.source.popularity[self.nodes]

    @property
    def layout_neighbors(self) -> sparse.csr_array:
        """The closest of each node's `neighbors`, which decide its position."""
        return _first_of_rows(self.neighbors, LAYOUT_NEIGHBORS)

    @property
    def leaves_out_linked_nodes(self) -> bool:
        return bool(self.source.is_linked.sum() > self.source.is_linked[self.nodes].sum())

    def positions(self, seed: int) -> np.ndarray:
        """Return an (x, y) for each node of a figure, from the links alone and on no particular scale."""
        # Few nodes are laid out by their path lengths, which should be those of the lines that are drawn.
        if self.edges is not None and len(self.nodes) <= MAX_NODES_FOR_STRESS:
            return embed(self.edges, seed)
        return embed(self.layout_neighbors.sorted_indices(), seed)

    def round_positions(self, seed: int) -> np.ndarray:
        """Return an (x, y) between -1 and 1 for each node of the explorer, as `round_layout` lays them."""
        links = self.source.links[self.nodes] if self.source.is_bipartite else None
        return round_layout(self.layout_neighbors, links, seed)

    def given_positions(self, pos: Positions, seed: int) -> np.ndarray:
        """Return the caller's (x, y) for each node, with y turned to run down, as it does on a canvas.

        A node that `pos` lacks goes beside its closest neighbor.
        """
        xy = given_points(Nodes((self.side,)), pos)[self.nodes]
        if np.isnan(xy).all():
            example = self.side.nodes[self.nodes[-1]]
            raise DataError(Argument("pos"), f" holds none of the map's nodes, such as {example!r}.")
        return self.completed(xy * (1, -1), seed)

    def completed(self, xy: np.ndarray, seed: int) -> np.ndarray:
        """Return `xy`, with each node that is at NaN put beside its closest neighbor."""
        return beside_neighbors(xy, _symmetric(self.neighbors.sorted_indices()), seed)


def heaviest(weights: sparse.csr_array, k: int) -> sparse.csr_array:
    """Return each row's `k` largest entries, in the order of their columns. A tie goes to the first."""
    kept = weights.sorted_indices()
    for row in np.flatnonzero(np.diff(kept.indptr) > k):
        row_weights = kept.data[kept.indptr[row] : kept.indptr[row + 1]]
        lighter = np.argsort(-row_weights, kind="stable")[k:]
        row_weights[lighter] = 0
    kept.eliminate_zeros()
    return kept


def _heaviest_first(weights: sparse.csr_array) -> sparse.csr_array:
    """Return the same matrix, with each row stored from its largest entry down."""
    order = np.lexsort((-weights.data, weights.tocoo().row))
    return sparse.csr_array((weights.data[order], weights.indices[order], weights.indptr), weights.shape)


def _permuted(matrix: sparse.csr_array, order: np.ndarray) -> sparse.csr_array:
    """Return a square matrix with its rows and columns in `order`. Each row keeps its order of storage."""
    rows = matrix[order]
    new_columns = np.argsort(order)[rows.indices]
    return sparse.csr_array((rows.data, new_columns, rows.indptr), matrix.shape)


def _first_of_rows(matrix: sparse.csr_array, count: int) -> sparse.csr_array:
    """Return the first `count` stored entries of each row."""
    lengths = np.diff(matrix.indptr)
    place_in_row = np.arange(matrix.nnz) - matrix.indptr[:-1].repeat(lengths)
    is_kept = place_in_row < count
    indptr = np.cumsum([0, *np.minimum(lengths, count)])
    return sparse.csr_array((matrix.data[is_kept], matrix.indices[is_kept], indptr), matrix.shape)


def _without_loops(weights: sparse.csr_array) -> sparse.csr_array:
    entries = weights.tocoo()
    is_edge = entries.row != entries.col
    coordinates = (entries.row[is_edge], entries.col[is_edge])
    return sparse.csr_array((entries.data[is_edge].astype(float), coordinates), weights.shape)


def _symmetric(weights: sparse.csr_array) -> sparse.csr_array:
    return weights.maximum(weights.T).tocsr()
