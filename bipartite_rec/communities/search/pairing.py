"""BSSCD's second and third steps: pairs into groups, and item groups into user groups."""

import numpy as np

from bipartite_rec.engine.csr import CSR
from bipartite_rec.engine.jit import helper, kernel


@helper
def _root(parents: np.ndarray, node: int | np.int64) -> int | np.int64:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@kernel
def joined_pairs(pairs: CSR) -> np.ndarray:
    """For each node, the first node of its connected component."""
    parents = np.arange(len(pairs.indptr) - 1)
    for node in range(len(parents)):
        for entry in range(pairs.indptr[node], pairs.indptr[node + 1]):
            one, other = _root(parents, node), _root(parents, np.int64(pairs.indices[entry]))
            parents[max(one, other)] = min(one, other)
    for node in range(len(parents)):
        parents[node] = parents[parents[node]]
    return parents


@kernel
def likeliest_groups(
    by_item: CSR,
    item_groups: np.ndarray,
    items: np.ndarray,
    user_groups: np.ndarray,
    user_totals: np.ndarray,
) -> np.ndarray:
    """For each item group, the user group with the most links to it above chance; -1 if none has a link.

    `items` lists the items group by group, and `user_totals` holds each user group's sum of degrees.
    """
    chosen = np.full(len(items), -1)
    shared, reached = np.zeros(len(user_totals), np.int64), np.zeros(len(user_totals) + 1, np.int64)
    count = total = 0
    for place, item in enumerate(items):
        for link in range(by_item.indptr[item], by_item.indptr[item + 1]):
            group = user_groups[by_item.indices[link]]
            reached[count] = group
            count += shared[group] == 0
            shared[group] += 1
            total += 1
        if place + 1 == len(items) or item_groups[items[place + 1]] != item_groups[item]:
            best, most = -1, 0
            for group in reached[:count]:
                # Times the number of links: in whole numbers, ties are exact.
                excess = shared[group] * len(by_item.indices) - user_totals[group] * total
                shared[group] = 0
                if best < 0 or excess > most or (excess == most and group < best):
                    best, most = group, excess
            chosen[item_groups[item]] = best
            count = total = 0
    return chosen
