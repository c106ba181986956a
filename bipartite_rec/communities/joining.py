"""Carrying communities over to another graph, in which the nodes that they lack join them by their links."""

import numpy as np
from scipy import sparse

from bipartite_rec.communities.network import Network
from bipartite_rec.graph.partitions import NO_COMMUNITY


def join_by_links(network: Network, labels: np.ndarray) -> np.ndarray:
    """Return `labels`, in which each node with `NO_COMMUNITY` has joined a neighbor's community if it can.

    It joins the one that it has most links to, above what that community's share of all links would give.
    This goes in waves, so a new user who has only new items follows those. Nodes that no path leads to
    keep `NO_COMMUNITY`.
    """
    labels = labels.copy()
    newest = np.flatnonzero(labels != NO_COMMUNITY)
    if len(newest) == len(labels):
        return labels
    adjacency = network.adjacency()
    strengths = network.node_strengths
    # A node's side is 0 or 1. In a one-mode graph, both it and its neighbors are on side 0.
    sides = (np.arange(len(labels)) >= network.matrix.shape[0]).astype(np.intp)
    neighbor_sides = 1 - sides if network.bipartite else sides
    n_labels = int(labels.max()) + 1
    # These hold the strengths of the nodes that are placed so far, by side and community, and by side.
    volumes = np.zeros((2, n_labels))
    side_volumes = np.zeros(2)

    while len(newest):
        np.add.at(volumes, (sides[newest], labels[newest]), strengths[newest])
        side_volumes += np.bincount(sides[newest], strengths[newest], 2)
        neighbors = adjacency[newest].indices
        wave = np.unique(neighbors[labels[neighbors] == NO_COMMUNITY])

        links = _links_to_communities(adjacency[wave], labels, n_labels)
        other_sides = neighbor_sides[wave[links.row]]
        expected_shares = volumes[other_sides, links.col] / side_volumes[other_sides]
        excess = links.data - links.sum(axis=1)[links.row] * expected_shares
        # Each node's best community comes first among its entries, and a tie goes to the lowest number.
        order = np.lexsort((links.col, -excess, links.row))
        best_entries = order[np.searchsorted(links.row[order], np.arange(len(wave)))]
        labels[wave] = links.col[best_entries]
        newest = wave
    return labels


def _links_to_communities(rows: sparse.csr_array, labels: np.ndarray, n_labels: int) -> sparse.coo_array:
    """Add up some rows of an adjacency matrix by the neighbors' labels, where they have one."""
    links = rows.tocoo()
    neighbor_labels = labels[links.col]
    is_placed = neighbor_labels != NO_COMMUNITY
    cells = (links.row[is_placed], neighbor_labels[is_placed])
    return sparse.csr_array((links.data[is_placed], cells), (rows.shape[0], n_labels)).tocoo()


def with_components_apart(network: Network, labels: np.ndarray) -> np.ndarray:
    """Return `labels` with a new label for each connected component of the nodes with `NO_COMMUNITY`."""
    # The import is here because it would slow the import of the package.
    from scipy.sparse.csgraph import connected_components

    lacking = np.flatnonzero(labels == NO_COMMUNITY)
    if not len(lacking):
        return labels
    _, components = connected_components(network.adjacency()[lacking][:, lacking], directed=False)
    completed = labels.copy()
    completed[lacking] = labels.max() + 1 + components
    return completed
