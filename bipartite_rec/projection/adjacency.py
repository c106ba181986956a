"""The weights of a one-mode NetworkX graph as a sparse matrix."""

from itertools import chain
from numbers import Real
from typing import Any

import networkx as nx
import numpy as np
from scipy import sparse

from bipartite_rec.errors import DataError
from bipartite_rec.graph.side import Side


def adjacency_matrix(G: nx.Graph, side: Side, weight: str | None) -> sparse.csr_array:
    """Return a one-mode graph's weights. Parallel edges add up.

    If no `weight` is asked for, the attribute "weight" counts, and an edge that lacks it has 1.
    """
    indptr, indices, edge_attributes = _adjacency_entries(G, side)
    attribute = "weight" if weight is None else weight
    default = 1.0 if weight is None else None
    given_weights = [attributes.get(attribute, default) for attributes in edge_attributes]
    weights = _as_floats(given_weights)
    invalid_entries = np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))
    if len(invalid_entries):
        entry = invalid_entries[0]
        row = np.searchsorted(indptr, entry, side="right") - 1
        edge = (side.nodes[row], side.nodes[indices[entry]])
        raise DataError(
            f"The edge {edge!r} has {attribute} {given_weights[entry]!r}. "
            "Give every edge a number of 0 or more."
        )
    matrix = sparse.csr_array((weights, indices, indptr), shape=(len(side), len(side)))
    matrix.sum_duplicates()
    return matrix


def _adjacency_entries(G: nx.Graph, side: Side) -> tuple[np.ndarray, np.ndarray, list[dict[str, Any]]]:
    """Return the edges in CSR form: ``indptr``, ``indices``, and each entry's dict of edge attributes."""
    neighbors_of = dict(G.adjacency())
    rows = [neighbors_of[node] for node in side.nodes]
    position_of = {node: position for position, node in enumerate(side.nodes)}
    indptr = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    neighbors = chain.from_iterable(rows)
    indices = np.fromiter(map(position_of.__getitem__, neighbors), np.int32, indptr[-1])
    edge_data = list(chain.from_iterable(row.values() for row in rows))
    if not G.is_multigraph():
        return indptr, indices, edge_data

    # A multigraph holds a dict of parallel edges for each neighbor, and each of those edges gets an entry.
    n_parallel = np.fromiter(map(len, edge_data), np.int32, len(edge_data))
    indptr = np.cumsum([0, *n_parallel], dtype=np.int32)[indptr]
    edge_attributes = [attributes for parallel_edges in edge_data for attributes in parallel_edges.values()]
    return indptr, np.repeat(indices, n_parallel), edge_attributes


def _as_floats(values: list[Any]) -> np.ndarray:
    """Return the values as floats, with NaN for any that is not a real number."""
    # A test of each value against `Real` is slow, and plain numbers need none.
    if not set(map(type, values)) <= {int, float}:
        values = [value if isinstance(value, Real) else None for value in values]
    return np.array(values, float)
