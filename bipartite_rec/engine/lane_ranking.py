"""Rank the items in each lane of a block of scores: find the best, and the positions of given ones.

Each lane has a shortlist, and a floor that a score must beat to enter it. Scores are computed a few items at
a time and compared with the floors of all 64 lanes at once. So they need not be stored, and an item that can
enter no list costs one vector comparison.
"""

from typing import Any, NamedTuple

import numpy as np

from bipartite_rec.engine.buffers import scratch
from bipartite_rec.engine.csr import CSR, UNWEIGHTED
from bipartite_rec.engine.jit import Integer, kernel_helper, no_alloc_kernel
from bipartite_rec.engine.lanes import as_block, pull_lanes, pull_row, scratch_block, write_lanes
from bipartite_rec.engine.simd import LANES, TILE, lanes_above, lowest_bit, transpose_tile
from bipartite_rec.engine.top_n import (
    FLOAT32_RANK_MASK,
    key_of,
    rank_of,
    score_of,
    shortlist_length,
    sort_and_truncate,
)

# So many items are scored before any is looked at, so that no branch on a score holds up their loads.
_ITEMS_PER_PULL = 64
# The scores of so many items are transposed at a time, to count those that are ahead of a probe link.
_ITEMS_PER_COUNT = 256
# This factor lowers a float32 floor just enough to let in the scores that tie with it.
_SLACK_FOR_TIES = 1 - 2**-22


class Pull(NamedTuple):
    """The scores ``factors[:, None] * (rows @ block)``, not computed yet so that they need not be stored."""

    rows: CSR
    block: np.ndarray
    factors: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray) -> "Pull":
        """Return the pull that gives a block of finished scores, of up to `LANES` lanes."""
        n_items = len(scores)
        indptr = np.arange(n_items + 1, dtype=np.uint32)
        identity = CSR(indptr, indptr[:-1], UNWEIGHTED)
        return cls(identity, as_block(scores), np.ones(n_items))

    def scores(self) -> np.ndarray:
        """Compute every score, as a block of items x lanes."""
        return pull_lanes(self.rows, self.block, self.factors)


class Shortlists(NamedTuple):
    """The candidates so far for several lists of `n` items. `top_n` explains the keys.

    Kernels add to a list by `offer`. They must `settle` it whenever it is full, and once more at the end.
    """

    keys: np.ndarray  # A row for each list.
    counts: np.ndarray  # The number of keys in each row.
    floors: np.ndarray  # The score that an item must beat to enter each list.
    n: int
    slack: float  # A floor is the n-th best score times this.

    @classmethod
    def empty(cls, n_lists: int, n: int, in_order: bool = True) -> "Shortlists":
        """Return `n_lists` empty shortlists.

        If items are offered `in_order` of their ranks, one that ties with the floor has already lost.
        Otherwise ties are let in too, and only positive scores are.
        """
        # The floors fill a whole vector, and nothing beats those of the lanes that have no list.
        floors = np.full(max(n_lists, LANES), np.inf, np.float32)
        floors[:n_lists] = -np.inf if in_order else 0
        slack = 1.0 if in_order else _SLACK_FOR_TIES
        keys = np.empty((n_lists, shortlist_length(n)), np.int64)
        return cls(keys, np.zeros(n_lists, np.intp), floors, n, slack)

    def best(self, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the items of each settled list, with -1 once none is left, and their scores.

        `order` has the item of each rank.
        """
        shape = (len(self.counts), self.n)
        items = np.full(shape, -1, np.int32)
        scores = np.zeros(shape, np.float32)
        _unpack_keys(self, order, items, scores)
        return items, scores


@kernel_helper
def offer(lists: Shortlists, row: int, score: float, rank: Integer) -> bool:
    """Add an item to one list, and return whether that list is full and must be settled."""
    unsigned_row = np.uint64(row)
    key = key_of(np.float64(score), np.int64(rank), FLOAT32_RANK_MASK)
    lists.keys[unsigned_row, np.uint64(lists.counts[unsigned_row])] = key
    lists.counts[unsigned_row] += 1
    return lists.counts[unsigned_row] == lists.keys.shape[1]


@kernel_helper
def settle(lists: Shortlists, row: int) -> None:
    """Sort one list, cut it back to its best `n`, and raise its floor."""
    lists.counts[row] = sort_and_truncate(lists.keys[row], lists.counts[row], lists.n)
    if lists.counts[row] == lists.n:
        lists.floors[row] = score_of(lists.keys[row, lists.n - 1], FLOAT32_RANK_MASK) * lists.slack


@no_alloc_kernel
def _unpack_keys(lists: Shortlists, order: np.ndarray, items: np.ndarray, scores: np.ndarray) -> None:
    for row in range(len(items)):
        for position in range(lists.counts[row]):
            key = lists.keys[row, position]
            items[row, position] = order[rank_of(key, FLOAT32_RANK_MASK)]
            scores[row, position] = score_of(key, FLOAT32_RANK_MASK)


def pull_best(
    pull: Pull,
    items: np.ndarray,
    ranks: np.ndarray,
    excluded_lanes: np.ndarray,
    lists: Shortlists,
    *,
    keep_scores: bool = False,
) -> np.ndarray:
    """Score `items`, offer them to each lane's list, and settle the lists.

    `ranks` has each item's rank in the order of ties. `excluded_lanes` has a uint64 for each item, with a bit
    for each lane that must not list it.

    The result is this thread's block of scores. With `keep_scores`, it has a row for each of `items`, padded
    as `positions_in_lanes` needs. Otherwise it is a few rows that were written over and over.
    """
    if keep_scores:
        n_chunks = (len(items) + _ITEMS_PER_COUNT - 1) // _ITEMS_PER_COUNT
        scores = scratch_block("every score", n_chunks * _ITEMS_PER_COUNT)
        scores[len(items) :] = -np.inf
    else:
        scores = scratch_block("scores", _ITEMS_PER_PULL)
    _score_and_offer(pull, items, ranks, excluded_lanes, lists, scores)
    return scores


@no_alloc_kernel
def _score_and_offer(
    pull: Pull,
    items: np.ndarray,
    ranks: np.ndarray,
    excluded_lanes: np.ndarray,
    lists: Shortlists,
    scores: np.ndarray,
) -> None:
    for start in range(0, len(items), _ITEMS_PER_PULL):
        chunk = items[start : start + _ITEMS_PER_PULL]
        # If `scores` lacks a row for each item, every chunk uses its first rows.
        first_row = start if len(scores) >= len(items) else 0
        for offset, item in enumerate(chunk):
            pull_row(scores, first_row + offset, pull.block, pull.rows, np.int64(item), pull.factors[item])
        for offset, item in enumerate(chunk):
            row = first_row + offset
            lanes = lanes_above(scores, row, lists.floors) & ~excluded_lanes[item]
            while lanes:
                lane: Any = np.int64(lowest_bit(lanes))
                lanes &= lanes - np.uint64(1)
                is_full = offer(lists, lane, scores[np.uint64(row), np.uint64(lane)], ranks[item])
                if is_full:
                    settle(lists, lane)
    for lane in range(len(lists.counts)):
        settle(lists, lane)


def positions_in_lanes(scores: np.ndarray, ranks: np.ndarray, exclude: CSR, probe: CSR) -> np.ndarray:
    """Return the position, from 1, of each entry of `probe` in the ranking of its lane.

    `scores` comes from `pull_best`, with its rows in the order of ties, and `ranks` has each item's row in
    it. The items in `exclude` take no position: their scores are overwritten.
    """
    excluded_ranks = CSR(exclude.indptr, ranks.take(exclude.indices), UNWEIGHTED)
    write_lanes(excluded_ranks, scores, -np.inf)
    probe_ranks = ranks.take(probe.indices)
    probe_scores = scores[probe_ranks, probe.entry_rows]
    scores_by_lane = scratch("scores by lane", TILE * _ITEMS_PER_COUNT, np.float32).reshape(TILE, -1)
    positions = np.ones(len(probe.indices), np.uint32)
    _add_items_ahead(scores, probe.indptr, probe_ranks, probe_scores, scores_by_lane, positions)
    return positions


@no_alloc_kernel
def _add_items_ahead(
    scores: np.ndarray,
    probe_indptr: np.ndarray,
    probe_ranks: np.ndarray,
    probe_scores: np.ndarray,
    scores_by_lane: np.ndarray,
    positions: np.ndarray,
) -> None:
    """Add to each probe link's position the number of items that are ahead of it in its lane.

    Counting by vectors needs the scores of one lane side by side. So we transpose a chunk of items and a
    group of `TILE` lanes at a time into `scores_by_lane`.
    """
    n_lanes = len(probe_indptr) - 1
    tiles_per_row = LANES // TILE
    tiles_per_chunk = _ITEMS_PER_COUNT // TILE
    for first_rank in range(0, len(scores), _ITEMS_PER_COUNT):
        for group in range((n_lanes + TILE - 1) // TILE):
            for tile in range(tiles_per_chunk):
                tile_start = (first_rank + tile * TILE) * tiles_per_row + group
                transpose_tile(scores_by_lane, (tile, tiles_per_chunk), scores, (tile_start, tiles_per_row))
            for lane in range(group * TILE, min((group + 1) * TILE, n_lanes)):
                for link in range(probe_indptr[lane], probe_indptr[lane + 1]):
                    index_in_chunk = probe_ranks[link] - first_rank
                    positions[link] += count_ahead(
                        scores_by_lane[lane % TILE], probe_scores[link], index_in_chunk
                    )


@kernel_helper
def count_ahead(scores: np.ndarray, score: float, index: int) -> int:
    """Return how many `scores` are above `score`, or equal to it and before `index`.

    `index` may lie outside the array.
    """
    # The loop has no branch and keeps to 32 bits, the width of the scores, so that it is vectorized well.
    count = np.int32(0)
    index32 = np.int32(index)
    for other in range(len(scores)):
        is_ahead = (scores[other] > score) | ((scores[other] == score) & (np.int32(other) < index32))
        count = np.int32(count + is_ahead)
    return count  # type: ignore[return-value]
