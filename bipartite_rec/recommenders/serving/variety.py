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
    one_hot_rows,
    transposed,
)
from bipartite_rec.engine.jit import kernel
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
    rows = np.arange(len(pool.items))
    is_remaining = pool.items >= 0
    pool_scores = np.nan_to_num(pool.scores).astype(float)
    cosines = _HighestCosines(pool.items, links)
    items = np.empty((len(rows), n), np.int32)
    scores = np.empty((len(rows), n), np.float32)
    for place in range(n):
        if place > 0:
            cosines.add_chosen(items[:, place - 1])
        marginal_relevance = (1 - variety) * _divided_by_range(pool_scores, is_remaining)
        marginal_relevance -= variety * _divided_by_range(cosines.highest, is_remaining)
        best = np.where(is_remaining, marginal_relevance, -np.inf).argmax(axis=1)
        items[:, place] = np.where(is_remaining[rows, best], pool.items[rows, best], -1)
        scores[:, place] = pool.scores[rows, best]
        is_remaining[rows, best] = False
    return Lists(items, scores, pool.positions)


def _divided_by_range(values: np.ndarray, is_counted: np.ndarray) -> np.ndarray:
    """Divide each row by the range of its counted values. Shifting it to 0 too would change no choice."""
    high = values.max(axis=1, where=is_counted, initial=-np.inf, keepdims=True)
    low = values.min(axis=1, where=is_counted, initial=np.inf, keepdims=True)
    spread = high - low
    return values / np.where(spread > _TIE_TOLERANCE * np.abs(high), spread, np.inf)


class _CosineLinks(NamedTuple):
    """The links that the cosines of items are computed from."""

    by_item: CSR
    by_user: CSR  # Only the links to items that are in some row of the pool.
    item_norms: np.ndarray


class _HighestCosines:
    """For each item in each row of a pool, its highest cosine with the items chosen for that row."""

    def __init__(self, pool: np.ndarray, links: Links) -> None:
        self.pool = np.ascontiguousarray(pool)
        self.highest = np.zeros(pool.shape)
        self.n_items = links.by_item.n_rows
        item_norms = np.sqrt(np.maximum(links.by_item.row_lengths, 1))
        self.links = _CosineLinks(links.by_item, _links_into_pool(links, pool), item_norms)
        self.item_costs = multiplication_counts(self.links.by_item, self.links.by_user)

    def add_chosen(self, items: np.ndarray) -> None:
        """Take account of one more item for each row, or of none where it is -1."""
        rows_by_item = transposed(one_hot_rows(items), self.n_items)
        chosen = np.flatnonzero(rows_by_item.row_lengths)

        def update_block(_: None, block: slice) -> None:
            shared_users = scratch("shared users", self.n_items, np.uint32)
            _raise_cosines(chosen[block], rows_by_item, self.links, self.pool, shared_users, self.highest)

        map_blocks(update_block, None, balanced_blocks(self.item_costs[chosen]), label="Varying")


def _links_into_pool(links: Links, pool: np.ndarray) -> CSR:
    """Return each user's links to the items in `pool`. A step to any other item would be wasted."""
    # The -1 that pads a row of the pool marks the spare entry at the end.
    is_in_pool = np.zeros(links.by_item.n_rows + 1, bool)
    is_in_pool[pool] = True
    kept = np.flatnonzero(is_in_pool[links.by_user.indices])
    indptr = np.searchsorted(kept, links.by_user.indptr).astype(np.uint32)
    return CSR(indptr, links.by_user.indices[kept], UNWEIGHTED)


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
