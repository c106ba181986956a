"""Lists that trade score for items unlike those above them.

This is maximal marginal relevance (Carbonell and Goldstein, 1998), with the cosine of two items' users as
their likeness. All lists grow a place at a time, so those that took the same item share its cosines.
"""

import numpy as np

from bipartite_rec.engine.csr import (
    CSR,
    Links,
    balanced_blocks,
    multiplication_counts,
    one_hot_rows,
    scratch,
    transposed,
)
from bipartite_rec.engine.jit import kernel
from bipartite_rec.engine.lists import Lists
from bipartite_rec.engine.runner import map_blocks


def pool_size(n: int) -> int:
    """How many of the best items a varied list of `n` is chosen from."""
    return max(5 * n, 50)


def varied(pool: Lists, n: int, variety: float, links: Links) -> Lists:
    """Choose `n` of each row of `pool`, each time the item with the most ``(1 − variety) s − variety c``.

    s is its score, and c its highest cosine with those chosen before. Both are scaled from 0 to 1 over the
    row's items that are left, so that `variety` means as much on sparse data as on dense.
    """
    left, rows = pool.items >= 0, np.arange(len(pool.items))
    scores, cosines = np.nan_to_num(pool.scores).astype(float), _Cosines(pool.items, links)
    items, kept = np.empty((len(rows), n), np.int32), np.empty((len(rows), n), np.float32)
    for place in range(n):
        if place:
            cosines.add(items[:, place - 1])
        worth = (1 - variety) * _scaled(scores, left) - variety * _scaled(cosines.highest, left)
        best = np.where(left, worth, -np.inf).argmax(axis=1)
        items[:, place] = np.where(left[rows, best], pool.items[rows, best], -1)
        kept[:, place], left[rows, best] = pool.scores[rows, best], False
    return Lists(items, kept, pool.positions)


def _scaled(values: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """`values` over the range of each row's `counted` ones. To shift them too would change no choice."""
    high = values.max(axis=1, where=counted, initial=-np.inf, keepdims=True)
    low = values.min(axis=1, where=counted, initial=np.inf, keepdims=True)
    # A range within rounding is a tie.
    return values / np.where(high - low > 1e-6 * np.abs(high), high - low, np.inf)


class _Cosines:
    """For each item of each row of a pool, its highest cosine with the items added to that row."""

    def __init__(self, pool: np.ndarray, links: Links) -> None:
        self.pool, self.highest = np.ascontiguousarray(pool), np.zeros(pool.shape)
        self.users = links.by_item
        self.norms = np.sqrt(np.maximum(self.users.row_lengths, 1))
        # A step to an item that is in no pool would be wasted.
        pooled = np.zeros(self.users.n_rows + 1, bool)
        pooled[pool] = True
        kept = np.flatnonzero(pooled[links.by_user.indices])
        starts = np.searchsorted(kept, links.by_user.indptr).astype(np.uint32)
        self.items = CSR(starts, links.by_user.indices[kept], np.empty(0))
        self.work = multiplication_counts(self.users, self.items)

    def add(self, items: np.ndarray) -> None:
        takers = transposed(one_hot_rows(items), self.users.n_rows)
        taken = np.flatnonzero(takers.row_lengths)

        def compare(_: None, block: slice) -> None:
            counts = scratch("shared users", self.users.n_rows, np.uint32)
            _raise_cosines(
                taken[block], takers, self.users, self.items, self.norms, self.pool, counts, self.highest
            )

        map_blocks(compare, None, balanced_blocks(self.work[taken]), label="Varying")


@kernel
def _raise_cosines(
    taken: np.ndarray,
    takers: CSR,
    users: CSR,
    items: CSR,
    norms: np.ndarray,
    pool: np.ndarray,
    counts: np.ndarray,
    highest: np.ndarray,
) -> None:
    for item in taken:
        rows = takers.indices[takers.indptr[item] : takers.indptr[item + 1]]
        # Only the counts that will be read are cleared.
        for row in rows:
            for other in pool[row]:
                counts[other] = 0
        for user in users.indices[users.indptr[item] : users.indptr[item + 1]]:
            for link in range(items.indptr[user], items.indptr[user + 1]):
                counts[items.indices[link]] += np.uint32(1)
        for row in rows:
            for slot, other in enumerate(pool[row]):
                highest[row, slot] = max(highest[row, slot], counts[other] / (norms[item] * norms[other]))
