"""A bipartite graph as one adjacency list, and its degrees, connected components and core numbers.

In all the measures, a node's position counts through the users and then on through the items.
"""

import numpy as np

from bipartite_rec.engine.csr import CSR, UNWEIGHTED, Links, component_labels, indptr_of, transposed
from bipartite_rec.engine.jit import no_alloc_kernel


def degrees(links: Links) -> np.ndarray:
    """Return each node's number of links."""
    return np.concatenate([links.by_user.row_lengths, links.by_item.row_lengths])


def item_mask(links: Links) -> np.ndarray:
    """Tell of each node whether it is an item."""
    n_users = links.by_user.n_rows
    return np.arange(n_users + links.by_item.n_rows) >= n_users


def neighbors_of(links: Links) -> CSR:
    """Return the adjacency list: a sorted row of neighbors for each node."""
    neighbors_of_users = links.by_user.indices + np.uint32(links.by_user.n_rows)
    indices = np.concatenate([neighbors_of_users, links.by_item.indices])
    return CSR(indptr_of(degrees(links)), indices, UNWEIGHTED)


def renumbered(neighbors: CSR, order: np.ndarray) -> CSR:
    """Return the same graph with sorted rows, in which node ``order[k]`` has become node k."""
    # The matrix is symmetric, so its columns can be reordered as the rows of its transpose.
    return transposed(neighbors.take(order), neighbors.n_rows).take(order)


def components(links: Links) -> np.ndarray:
    """Return the label of each node's connected component, from 0."""
    return component_labels(links.by_user, links.by_item.n_rows)


def core_numbers(links: Links) -> np.ndarray:
    """Return each node's core number: the largest k of a subgraph that holds it and has no degree under k."""
    remaining_degrees = degrees(links)
    order = np.argsort(remaining_degrees, kind="stable")
    bin_starts = indptr_of(np.bincount(remaining_degrees)).astype(np.intp)
    _peel(neighbors_of(links), remaining_degrees, order, np.argsort(order), bin_starts)
    return remaining_degrees


@no_alloc_kernel
def _peel(
    neighbors: CSR,
    remaining_degrees: np.ndarray,
    order: np.ndarray,
    ranks: np.ndarray,
    bin_starts: np.ndarray,
) -> None:
    """Remove the nodes, lowest remaining degree first, which turns `remaining_degrees` into core numbers.

    `order` stays sorted by remaining degree, and `ranks` holds each node's index in it. The bin of the
    nodes with a remaining degree of k begins at ``order[bin_starts[k]]``.
    """
    for step in range(len(order)):
        node = order[step]
        for link in range(neighbors.indptr[node], neighbors.indptr[node + 1]):
            neighbor = neighbors.indices[link]
            if remaining_degrees[neighbor] > remaining_degrees[node]:
                # The neighbor swaps places with the first node of its bin, and so can join the bin below.
                front = bin_starts[remaining_degrees[neighbor]]
                displaced = order[front]
                old_rank = ranks[neighbor]
                order[front] = neighbor
                order[old_rank] = displaced
                ranks[displaced] = old_rank
                ranks[neighbor] = front
                bin_starts[remaining_degrees[neighbor]] += 1
                remaining_degrees[neighbor] -= 1
