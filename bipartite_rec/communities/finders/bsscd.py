"""BSSCD: communities from each node's most similar node.

Each user is paired with the most similar user, and each item with the most similar item. The connected
components of these pairs are groups of users and groups of items. Each item group then joins the user group
that it has the most links to, above those expected by chance.
"""

from __future__ import annotations

from functools import partial

import numpy as np

from bipartite_rec.communities.network import Network, network_of
from bipartite_rec.communities.result import Communities, found_on
from bipartite_rec.communities.search.modularity_search import maximize_modularity
from bipartite_rec.engine.csr import CSR, UNWEIGHTED, Links, links_of
from bipartite_rec.engine.jit import kernel
from bipartite_rec.engine.products import EntryFilter
from bipartite_rec.errors import require_choice, require_count
from bipartite_rec.graph import GraphLike, as_biadjacency
from bipartite_rec.graph.partitions import first_members, largest_first
from bipartite_rec.projection.edges import edge_finder
from bipartite_rec.projection.weightings import Weighting, similarity_named

_NO_GROUP = -1


def bsscd(G: GraphLike, *, similarity: str = "salton", refine: bool = False, seed: int = 0) -> Communities:
    """Find communities by BSSCD, a method that pairs each node with its most similar node.

    Pairs that overlap are joined into groups of users and groups of items. Each item group then merges into
    the user group that has the most links to it above chance. The paper's open description does not state its
    two similarity measures, so this is a reconstruction.

    Parameters
    ----------
    G : networkx.Graph or Biadjacency
        The bipartite graph of users and items.
    similarity : str, default "salton"
        The measure of how similar two nodes are: "salton", "jaccard", "overlap", "proximity", "count",
        "newman", "adamic_adar" or "symmetric_allocation".
    refine : bool, default False
        Improve the result with `leiden`. Plain BSSCD gives many small groups of low modularity. Refining
        turns them into a few broad communities, which suit pictures and recommendations better.
    seed : int, default 0
        The seed for refining. Plain BSSCD draws no random numbers.

    Returns
    -------
    Communities
        Sets of users and items, the largest first.

    See Also
    --------
    leiden : Find the communities of highest modularity.
    plot.communities : Draw the communities.
    RACD : Recommend within a community.

    References
    ----------
    Chen, Yan, Wang et al. (2016), who introduced BSSCD.

    Examples
    --------
    >>> import networkx as nx
    >>> import bipartite_rec as br
    >>> br.bsscd(nx.davis_southern_women_graph())
    <Communities: 5 communities of 32 nodes; Barber's modularity 0.2378>
    """
    network = network_of(as_biadjacency(G))
    similarity_named(similarity)  # This refuses an unknown name.
    seed = require_count("seed", seed, 0)
    require_choice("refine", refine, (True, False))
    finder = partial(_bsscd_labels, similarity=similarity)
    labels = finder(network, seed)
    if refine:
        refined_labels = maximize_modularity(network, seed, start=largest_first(labels))
        return found_on(network, refined_labels, seed=seed)
    return found_on(network, labels, finder, seed)


def _bsscd_labels(network: Network, _seed: int, similarity: str) -> np.ndarray:
    """Return each node's label by plain BSSCD. It takes a seed only because every `Finder` does."""
    links = links_of(network.matrix)
    user_groups, item_groups = _nearest_neighbor_groups(links, similarity_named(similarity))
    user_group_degrees = np.bincount(user_groups, links.user_degrees).astype(np.int64)
    items_by_group = np.argsort(item_groups)
    partners = _best_user_groups(links.by_item, item_groups, items_by_group, user_groups, user_group_degrees)
    # An item group without links stays a community of its own, with a label beyond those of the users.
    unused_labels = len(user_groups) + np.arange(len(item_groups))
    item_group_labels = np.where(partners == _NO_GROUP, unused_labels, partners)
    return np.concatenate([user_groups, item_group_labels[item_groups]])


def _nearest_neighbor_groups(links: Links, weighting: Weighting) -> tuple[np.ndarray, np.ndarray]:
    """Join each node to the most similar one of its side, and return the users' and the items' groups.

    A group's number is the position of its first node within the side.
    """
    # The import is here because it would slow the import of the package.
    from scipy.sparse.csgraph import connected_components

    user_pairs = edge_finder(links.swapped, weighting, EntryFilter(best=1)).edges()
    item_pairs = edge_finder(links, weighting, EntryFilter(best=1)).edges()
    # Both sides go into one graph, the items after the users, since each call to SciPy has a fixed cost.
    n_users = user_pairs.n_rows
    indptr = np.concatenate([user_pairs.indptr, item_pairs.indptr[1:] + user_pairs.indptr[-1]])
    indices = np.concatenate([user_pairs.indices, item_pairs.indices + n_users])
    pairs = CSR(indptr, indices, UNWEIGHTED)
    _, components = connected_components(pairs.to_scipy(pairs.n_rows), directed=False)
    groups = first_members(components)[components]
    return groups[:n_users], groups[n_users:] - n_users


@kernel
def _best_user_groups(
    by_item: CSR,
    item_groups: np.ndarray,
    items_by_group: np.ndarray,
    user_groups: np.ndarray,
    user_group_degrees: np.ndarray,
) -> np.ndarray:
    """Return, for each item group, the user group with the most links to it above chance.

    A tie goes to the lowest user group, and an item group without links gets `_NO_GROUP`.
    """
    partners = np.full(len(items_by_group), _NO_GROUP)
    # These four describe the current item group: its links to each user group, and the groups that have any.
    shared_links = np.zeros(len(user_group_degrees), np.int64)
    reached = np.zeros(len(user_group_degrees) + 1, np.int64)
    n_reached = 0
    item_group_degree = 0
    for place, item in enumerate(items_by_group):
        for entry in range(by_item.indptr[item], by_item.indptr[item + 1]):
            group = user_groups[by_item.indices[entry]]
            # The group is always written, and counted only if it is new, which spares a branch.
            reached[n_reached] = group
            n_reached += shared_links[group] == 0
            shared_links[group] += 1
            item_group_degree += 1

        # After the item group's last item, its partner is chosen.
        if place + 1 == len(items_by_group) or item_groups[items_by_group[place + 1]] != item_groups[item]:
            best = _NO_GROUP
            best_excess = 0
            for group in reached[:n_reached]:
                # The excess is multiplied by the number of links, since in whole numbers ties are exact.
                expected = user_group_degrees[group] * item_group_degree
                excess = shared_links[group] * len(by_item.indices) - expected
                shared_links[group] = 0
                if best == _NO_GROUP or excess > best_excess or (excess == best_excess and group < best):
                    best = group
                    best_excess = excess
            partners[item_groups[item]] = best
            n_reached = 0
            item_group_degree = 0
    return partners
