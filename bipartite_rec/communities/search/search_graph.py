"""The graph in the form that the modularity search takes, which serves Barber's modularity and Newman's.

Modularity counts the links inside communities, less those that a null model expects there. Both null models
can be written with two strengths for each node, a row strength and a column strength. Nodes v and w are
expected to share ``null_scale * (row[v] * column[w] + column[v] * row[w])`` links.

- In Barber's model, a user's degree is its row strength, and an item's degree is its column strength.
  The other strength is 0, so no links are expected between two users or two items.
- In Newman's model, both strengths are half the node's degree.

Strengths add up, so the same formula holds for a community, and for a node that stands for a group of nodes.
"""

from typing import NamedTuple

import numpy as np

from bipartite_rec.communities.network import Network
from bipartite_rec.engine.csr import as_csr, links_of
from bipartite_rec.engine.jit import kernel

# The columns of an array of community totals. An array of strengths has only the first two.
ROW_STRENGTH = 0
COLUMN_STRENGTH = 1
SIZE = 2


class SearchGraph(NamedTuple):
    """An undirected graph without self-loops, as a symmetric CSR matrix: each link has two entries."""

    indptr: np.ndarray  # uint32
    indices: np.ndarray  # uint32
    weights: np.ndarray  # float32, or empty if all weights are 1
    strengths: np.ndarray  # Each node's row strength and column strength.
    null_scale: float  # The resolution, divided by the total weight of the links.
    min_volume: float  # No node may leave a community whose strengths would then add up to less.


def search_graph_of(network: Network, resolution: float, min_volume: float = -np.inf) -> SearchGraph:
    """Convert a network. The items of a bipartite one are numbered after its users."""
    row_sums, column_sums = network.strengths
    if network.bipartite:
        n_users = len(row_sums)
        links = links_of(network.matrix, network.weighted)
        by_user = links.by_user
        by_item = links.by_item
        indptr = np.concatenate([by_user.indptr, by_item.indptr[1:] + by_user.indptr[-1]])
        indices = np.concatenate([by_user.indices, by_item.indices])
        indices[: len(by_user.indices)] += n_users
        weights = np.concatenate([by_user.data, by_item.data], dtype=np.float32)
        strengths = np.zeros((n_users + len(column_sums), 2))
        strengths[:n_users, ROW_STRENGTH] = row_sums
        strengths[n_users:, COLUMN_STRENGTH] = column_sums
    else:
        indptr, indices, data = as_csr(network.matrix, weighted=True)
        weights = data.astype(np.float32)
        strengths = np.column_stack([row_sums, row_sums]) / 2
    # The kernels take a sum of 0 to mean that a community has not been reached, so no weight may round to 0.
    np.maximum(weights, np.finfo(np.float32).tiny, out=weights)
    total_weight = float(strengths[:, ROW_STRENGTH].sum() or 1)
    return SearchGraph(indptr, indices, weights, strengths, resolution / total_weight, min_volume)


@kernel
def community_totals(graph: SearchGraph, labels: np.ndarray, n_communities: int) -> np.ndarray:
    """Return a row for each community: the sums of its nodes' two strengths, and its number of nodes."""
    totals = np.zeros((n_communities, 3))
    for node in range(len(labels)):
        totals[labels[node], ROW_STRENGTH] += graph.strengths[node, ROW_STRENGTH]
        totals[labels[node], COLUMN_STRENGTH] += graph.strengths[node, COLUMN_STRENGTH]
        totals[labels[node], SIZE] += 1
    return totals
