"""Users and items as one list of nodes, users first, and what needs no more than that list."""

import numpy as np
from scipy.sparse import csgraph

from bipartite_rec.engine.csr import CSR, UNWEIGHTED, Links, indptr_of, transposed
from bipartite_rec.engine.jit import lean_kernel


def degrees(links: Links) -> np.ndarray:
    """Each node's number of links."""
    return np.concatenate([links.by_user.row_lengths, links.by_item.row_lengths])


def degree_shares(links: Links) -> np.ndarray:
    """The share of the other side that each node is linked to."""
    sizes = [links.by_user.n_rows, links.by_item.n_rows]
    return degrees(links) * np.repeat(1 / np.array(sizes[::-1]), sizes)


def neighbors_of(links: Links) -> CSR:
    """A sorted row of neighbors for each node."""
    columns = np.concatenate([links.by_user.indices + np.uint32(links.by_user.n_rows), links.by_item.indices])
    return CSR(indptr_of(degrees(links)), columns, UNWEIGHTED)


def renumbered(neighbors: CSR, order: np.ndarray) -> CSR:
    """The same graph with sorted rows, in which node ``order[k]`` has become node k."""
    return transposed(neighbors.take(order), neighbors.n_rows).take(order)


def components(links: Links) -> np.ndarray:
    """The number of each node's connected component."""
    users, lengths = links.by_user.n_rows, degrees(links)
    lengths[users:] = 0  # one direction is enough
    outward = CSR(indptr_of(lengths), links.by_user.indices + np.uint32(users), UNWEIGHTED)
    return csgraph.connected_components(outward.to_scipy(len(lengths)), directed=False)[1]


@lean_kernel
def _peel(neighbors: CSR, left: np.ndarray, order: np.ndarray, place: np.ndarray, first: np.ndarray) -> None:
    """Remove nodes, lightest first. `order` stays sorted by links `left`; those with k start at first[k]."""
    for step in range(len(order)):
        node = order[step]
        for link in range(neighbors.indptr[node], neighbors.indptr[node + 1]):
            other = neighbors.indices[link]
            if left[other] > left[node]:
                front = first[left[other]]
                displaced = order[front]
                order[front], order[place[other]] = other, displaced
                place[displaced], place[other] = place[other], front
                first[left[other]] += 1
                left[other] -= 1


def core_numbers(links: Links) -> np.ndarray:
    """For each node, the largest k of a subgraph that holds it and has no degree under k."""
    left = degrees(links)
    order = np.argsort(left, kind="stable")
    _peel(neighbors_of(links), left, order, np.argsort(order), indptr_of(np.bincount(left)).astype(np.intp))
    return left
