"""Make lists that trade score for items unlike those above them.

This is maximal marginal relevance (Carbonell and Goldstein, 1998). The similarity of two items is the cosine
of their sets of users. All lists grow by one place at a time, so that the lists which have just taken the
same item share the work of computing its cosines.
"""

from typing import NamedTuple

import numpy as np

from bipartite_rec.engine.buffers import scratch
from bipartite_rec.engine.csr import (
    CSR,
    UNWEIGHTED,
    Links,
    balanced_blocks,
    multiplication_counts,
    positions_by_key,
    transposed,
)
from bipartite_rec.engine.jit import kernel, kernel_helper, no_alloc_kernel
from bipartite_rec.engine.lists import Lists
from bipartite_rec.engine.runner import map_blocks

_CANDIDATES_PER_PLACE = 5
_MIN_POOL_SIZE = 50
# Values that differ by less than this share of the highest differ only by rounding, and count as tied.
_TIE_TOLERANCE = 1e-6


def pool_size(n: int) -> int:
    """Return how many of the best items a varied list of `n` is chosen from."""
    return max(_CANDIDATES_PER_PLACE * n, _MIN_POOL_SIZE)


def varied_lists(pool: Lists, n: int, variety: float, links: Links) -> Lists:
    """Choose `n` items of each row of `pool`, one by one, by the highest ``(1 − variety) s − variety c``.

    s is the item's score, and c is its highest cosine with the items chosen before. Both are scaled to a
    range of 1 over the row's remaining items, so that `variety` means as much on sparse data as on dense.
    """
    cosines = _HighestCosines(pool.items, links)
    choice = _Choice(np.nan_to_num(pool.scores).astype(float), cosines.highest, pool.items >= 0, variety)
    places = np.empty((n, len(pool.items)), np.intp)
    for rank in range(n):
        if rank > 0:
            cosines.add_chosen(places[rank - 1])
        _choose_next(choice, places[rank])
    items = np.where(places.T >= 0, np.take_along_axis(pool.items, places.T, axis=1), -1)
    return Lists(items, np.take_along_axis(pool.scores, places.T, axis=1), pool.positions)


class _Choice(NamedTuple):
    """What decides the next item of each list. The arrays have a cell for each place in the pool."""

    scores: np.ndarray
    cosines: np.ndarray
    is_remaining: np.ndarray
    variety: float


@no_alloc_kernel
def _choose_next(choice: _Choice, places: np.ndarray) -> None:
    """Write the place of each row's best remaining item, or -1, and mark it as taken."""
    scores, cosines, is_remaining, variety = choice
    for row in range(len(places)):
        score_range = _range_of(scores[row], is_remaining[row])
        cosine_range = _range_of(cosines[row], is_remaining[row])
        best_place = -1
        best_relevance = -np.inf
        for place in range(scores.shape[1]):
            gain = (1 - variety) * (scores[row, place] / score_range)
            relevance = gain - variety * (cosines[row, place] / cosine_range)
            if is_remaining[row, place] and relevance > best_relevance:
                best_place = place
                best_relevance = relevance
        places[row] = best_place
        if best_place >= 0:
            is_remaining[row, best_place] = False


@kernel_helper
def _range_of(values: np.ndarray, is_counted: np.ndarray) -> float:
    """Return the range of the counted values, or infinity if they tie, so that dividing by it gives 0."""
    high = -np.inf
    low = np.inf
    for place in range(len(values)):
        if is_counted[place]:
            high = max(high, values[place])
            low = min(low, values[place])
    return high - low if high - low > _TIE_TOLERANCE * abs(high) else np.inf


class _CosineLinks(NamedTuple):
    """The links of the items that are in some row of the pool, with those items numbered from 0."""

    by_item: CSR
    by_user: CSR
    item_norms: np.ndarray


class _HighestCosines:
    """For each item in each row of a pool, its highest cosine with the items chosen for that row."""

    def __init__(self, pool: np.ndarray, links: Links) -> None:
        # The -1 that pads a row of the pool stands for the last item here, and is never chosen.
        is_in_pool = np.zeros(links.by_item.n_rows, bool)
        is_in_pool[pool] = True
        items = np.flatnonzero(is_in_pool)
        numbers = np.empty(len(is_in_pool), np.int32)
        numbers[items] = np.arange(len(items))
        self.pool = numbers[pool]
        self.highest = np.zeros(pool.shape)

        by_item = links.by_item._replace(data=UNWEIGHTED).take(items)
        by_user = transposed(by_item, links.by_user.n_rows)
        self.links = _CosineLinks(by_item, by_user, np.sqrt(np.maximum(by_item.row_lengths, 1)))
        self.item_costs = multiplication_counts(by_item, by_user)

    def add_chosen(self, places: np.ndarray) -> None:
        """Take account of the item at one more place of each row, or of none where that is -1."""
        n_items = len(self.item_costs)
        items = np.where(places >= 0, self.pool[np.arange(len(places)), places], -1)
        rows_by_item = positions_by_key(items, n_items)
        chosen = np.flatnonzero(rows_by_item.row_lengths)

        def update_block(_: None, block: slice) -> None:
            shared_users = scratch("shared users", n_items, np.uint32)
            _raise_cosines(chosen[block], rows_by_item, self.links, self.pool, shared_users, self.highest)

        map_blocks(update_block, None, balanced_blocks(self.item_costs[chosen]), label="Varying")


@kernel
def _raise_cosines(
    chosen: np.ndarray,
    rows_by_item: CSR,
    links: _CosineLinks,
    pool: np.ndarray,
    shared_users: np.ndarray,
    highest: np.ndarray,
) -> None:
    """Raise `highest` to the cosines with each item of `chosen`, in the rows that chose that item."""
    by_item, by_user, norms = links
    for item in chosen:
        rows = rows_by_item.indices[rows_by_item.indptr[item] : rows_by_item.indptr[item + 1]]
        # Only the counts that will be read are cleared.
        for row in rows:
            for candidate in pool[row]:
                shared_users[candidate] = 0
        for user in by_item.indices[by_item.indptr[item] : by_item.indptr[item + 1]]:
            for link in range(by_user.indptr[user], by_user.indptr[user + 1]):
                shared_users[by_user.indices[link]] += np.uint32(1)
        for row in rows:
            for place, candidate in enumerate(pool[row]):
                cosine = shared_users[candidate] / (norms[item] * norms[candidate])
                highest[row, place] = max(highest[row, place], cosine)
