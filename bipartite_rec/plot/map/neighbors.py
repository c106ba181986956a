"""Which nodes of a graph are closest to each other: the links of a map."""

import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec.communities.network import AnyGraph, network_of
from bipartite_rec.graph import Biadjacency, Side, as_biadjacency
from bipartite_rec.graph.from_networkx import is_one_mode
from bipartite_rec.projection import Projection, projection_matrix
from bipartite_rec.projection.weightings import WEIGHTINGS


def mappable(graph: AnyGraph, weight: str | None = None) -> Biadjacency | Projection:
    """Convert a map's input. A one-mode graph comes back undirected, without loops, and holding `weight`."""
    if not (isinstance(graph, Projection) or is_one_mode(graph)):
        return as_biadjacency(graph, weight)
    network = network_of(graph, weight)
    side = network.sides[0]
    given = pd.to_numeric(side.attributes.get("popularity", network.degrees), errors="coerce")
    popularity = np.where(np.isfinite(given) & (given >= 0), given, network.degrees)
    weighting = graph.weighting if isinstance(graph, Projection) else graph.graph.get("weighting", "")  # type: ignore[union-attr]
    own_weights = weight in (None, "weight")
    return Projection(network.matrix, side, popularity, weighting if own_weights else "", directed=False)


def side_of_map(graph: Biadjacency | Projection) -> Side:
    return graph.side if isinstance(graph, Projection) else graph.item_side


def popularity_of(graph: Biadjacency | Projection) -> np.ndarray:
    return graph.popularity if isinstance(graph, Projection) else graph.matrix.count_nonzero(axis=0)


def closest(
    graph: Biadjacency | Projection, nodes: np.ndarray, k: int, weight: str | None = None
) -> sparse.csr_array:
    """For each of `nodes`, a row with its `k` closest among them, by weights that do not favor a hit."""
    if isinstance(graph, Biadjacency):
        return heaviest(_projected(graph, nodes, k, weight), k)
    edges = graph.matrix[nodes][:, nodes].tocoo()
    if weighting := WEIGHTINGS.get(str(graph.weighting)):
        edges.data = weighting.closeness(
            edges.data, *(graph.popularity[nodes][ends] for ends in edges.coords)
        )
    return heaviest(edges.tocsr(), k)


def _projected(B: Biadjacency, nodes: np.ndarray, k: int, weight: str | None) -> sparse.csr_array:
    """The part of the whole graph's projection that lies among `nodes`, without building the rest."""
    A, outside = B.weighted(weight), np.ones(len(B.items))
    outside[nodes] = 0
    # One further item stands for all the others, so that each user keeps their degree.
    A = sparse.hstack([A[:, nodes], sparse.csr_array((A @ outside)[:, None])], format="csr").sorted_indices()
    pattern = sparse.csr_array((np.ones(A.nnz), A.indices, A.indptr), shape=A.shape)
    part = Biadjacency(pattern, B.user_side, Side("item", pd.RangeIndex(A.shape[1])), {"weight": A.data})
    return projection_matrix(part, "items", "symmetric_allocation", top_k=k + 1, weight="weight").matrix[
        :-1, :-1
    ]


def heaviest(weights: sparse.csr_array, k: int) -> sparse.csr_array:
    """Each row's `k` largest entries."""
    kept = weights.sorted_indices()
    for row in np.flatnonzero(np.diff(kept.indptr) > k):
        own = kept.data[kept.indptr[row] : kept.indptr[row + 1]]
        own[np.argsort(-own, kind="stable")[k:]] = 0
    kept.eliminate_zeros()
    return kept
