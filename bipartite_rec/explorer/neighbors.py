"""The nodes of an explorer, and the list of the most similar to each."""

from dataclasses import dataclass

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec.communities.network import AnyGraph
from bipartite_rec.graph import Biadjacency, Side
from bipartite_rec.projection import Projection, projection_matrix

SHOWN, HELD = 10, 20  # the neighbors that a node shows, and those that the basket draws on


@dataclass(frozen=True, eq=False)
class Catalog:
    """The nodes on the map, the most popular first. All arrays are in that order.

    Attributes
    ----------
    positions
        Where they stand in `side`.
    linked
        How many nodes of `side` have a link. All of them are on the map, unless that is too many.
    lists
        Row i holds the similarities of node i's neighbors, stored from the most similar down.
    links
        Of a bipartite graph, a row for each node with its links.
    """

    side: Side
    positions: np.ndarray
    popularity: np.ndarray
    linked: int
    lists: sparse.csr_array
    links: sparse.csr_array | None = None

    @property
    def is_cut(self) -> bool:
        return len(self.positions) < self.linked


def of_bipartite(B: Biadjacency, side: Side, most: int, min_shared: int, weight: str | None) -> Catalog:
    """The lists are the heaviest edges of the projection by Salton's cosine."""
    weighted = B.weighted(weight)
    links = weighted.T.tocsr() if side is B.item_side else weighted
    popularity = np.diff(links.indptr)
    positions = _most_popular(popularity, popularity > 0, most)
    kept = np.sort(positions)
    # Two nodes' cosine does not depend on the rest of their side, so those off the map can be spared.
    part = links[kept]
    edges = sparse.csr_array((len(kept), len(kept)))
    if len(kept):
        sides = Side("user", pd.RangeIndex(len(kept))), Side("item", pd.RangeIndex(part.shape[1]))
        rows = Biadjacency(part.astype(bool).astype(float), *sides, {"weight": part.data})
        edges = projection_matrix(
            rows, "users", "salton", top_k=HELD, min_shared=min_shared, weight=weight and "weight"
        ).matrix
    lists = _heaviest(edges, np.searchsorted(kept, positions))
    return Catalog(
        side, positions, popularity[positions], int((popularity > 0).sum()), lists, links[positions]
    )


def of_one_mode(given: AnyGraph, graph: Projection, most: int, weight: str | None) -> Catalog:
    """The lists are the heaviest edges that leave each node. `graph` is `given`, converted for a map."""
    matrix = (
        given.matrix
        if isinstance(given, Projection)
        else nx.to_scipy_sparse_array(given, graph.nodes, weight=weight or "weight")
    )
    linked = np.diff(graph.matrix.indptr) > 0
    positions = _most_popular(graph.popularity, linked, most)
    kept = np.sort(positions)
    lists = _heaviest(matrix[kept][:, kept], np.searchsorted(kept, positions))
    return Catalog(graph.side, positions, graph.popularity[positions], int(linked.sum()), lists)


def _most_popular(popularity: np.ndarray, linked: np.ndarray, most: int) -> np.ndarray:
    order = np.argsort(-popularity.astype(float), kind="stable")
    return order[linked[order]][:most]


def _heaviest(edges: sparse.csr_array, order: np.ndarray) -> sparse.csr_array:
    """Each row's heaviest entries off the diagonal, ties by column; with rows and columns in `order`."""
    places = np.argsort(order)
    entries = edges.sorted_indices().tocoo()
    real = (entries.row != entries.col) & (entries.data > 0)
    rows, columns, weights = places[entries.row[real]], places[entries.col[real]], entries.data[real]
    ranked = np.lexsort((-weights.astype(float), rows))
    starts = np.cumsum([0, *np.bincount(rows, minlength=len(order))])
    return first_of_rows(sparse.csr_array((weights[ranked], columns[ranked], starts), edges.shape), HELD)


def first_of_rows(matrix: sparse.csr_array, most: int) -> sparse.csr_array:
    """The first `most` stored entries of each row."""
    lengths = np.diff(matrix.indptr)
    kept = np.arange(matrix.nnz) - np.repeat(matrix.indptr[:-1], lengths) < most
    starts = np.cumsum([0, *np.minimum(lengths, most)])
    return sparse.csr_array((matrix.data[kept].astype(float), matrix.indices[kept], starts), matrix.shape)
