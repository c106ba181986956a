"""From lanes of scores to each lane's best items, and to the places of given ones.

Scores are made a few items at a time and compared with all 64 lanes' floors at once, so they are never
stored, and an item that can enter no list costs one vector comparison.
"""

from typing import Any, NamedTuple

import numpy as np

from bipartite_rec.engine.csr import CSR, UNWEIGHTED, scratch
from bipartite_rec.engine.jit import Integer, helper, lean_kernel
from bipartite_rec.engine.lanes import new_block, place, pull_lanes, pull_row, scratch_block
from bipartite_rec.engine.simd import LANES, TILE, lanes_above, lowest_bit, transpose_tile
from bipartite_rec.engine.top_n import SINGLE_TIES, cut_back, key_of, rank_of, room_for, score_of

_PULLED_AT_ONCE = 64  # no branch on the scores holds up the loads of so many items
_COUNTED_AT_ONCE = 256


class Pull(NamedTuple):
    """The scores ``factors[:, None] * (rows @ block)``, put off so that they need never be stored."""

    rows: CSR
    block: np.ndarray
    factors: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray) -> "Pull":
        """A block of finished scores, of up to `LANES` lanes."""
        if scores.shape[1] != LANES:
            narrow, scores = scores, new_block(len(scores))
            scores[:, : narrow.shape[1]] = narrow
        each = np.arange(len(scores) + 1, dtype=np.uint32)
        return cls(
            CSR(each, each[:-1], UNWEIGHTED),
            np.ascontiguousarray(scores, np.float32),
            np.ones(len(scores)),
        )

    def scores(self) -> np.ndarray:
        return pull_lanes(*self)


class Shortlists(NamedTuple):
    """The best `n` so far of several lists."""

    keys: np.ndarray  # a row for each list
    counts: np.ndarray
    floors: np.ndarray  # what a score must beat
    n: int
    slack: float  # a floor's share of the n-th score

    @classmethod
    def empty(cls, lists: int, n: int, in_order: bool = True) -> "Shortlists":
        """If items do not come `in_order` of their ranks, ties get in too, and only positive scores do."""
        floors = np.full(max(lists, LANES), np.inf, np.float32)
        floors[:lists], slack = (-np.inf, 1.0) if in_order else (0, 1 - 2**-22)
        return cls(np.empty((lists, room_for(n)), np.int64), np.zeros(lists, np.intp), floors, n, slack)

    def best(self, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each settled list's items, with -1 once none is left, and their scores."""
        shape = len(self.counts), self.n
        items, scores = np.full(shape, -1, np.int32), np.zeros(shape, np.float32)
        _write_out(self, order, items, scores)
        return items, scores


@helper
def settle(lists: Shortlists, row: int) -> None:
    """Cut one list back to its best, and raise its floor."""
    lists.counts[row] = cut_back(lists.keys[row], lists.counts[row], lists.n)
    if lists.counts[row] == lists.n:
        lists.floors[row] = score_of(lists.keys[row, lists.n - 1], SINGLE_TIES) * lists.slack


@helper
def offer(lists: Shortlists, row: int, score: float, rank: Integer) -> bool:
    """Add an item to one list, and tell whether that must now `settle`."""
    at = np.uint64(row)
    lists.keys[at, np.uint64(lists.counts[at])] = key_of(np.float64(score), np.int64(rank), SINGLE_TIES)
    lists.counts[at] += 1
    return lists.counts[at] == lists.keys.shape[1]


@lean_kernel
def _write_out(lists: Shortlists, order: np.ndarray, items: np.ndarray, scores: np.ndarray) -> None:
    for row in range(len(items)):
        for at in range(lists.counts[row]):
            key = lists.keys[row, at]
            items[row, at], scores[row, at] = (
                order[rank_of(key, SINGLE_TIES)],
                score_of(key, SINGLE_TIES),
            )


@lean_kernel
def _pull_best(
    pull: Pull, items: np.ndarray, ranks: np.ndarray, barred: np.ndarray, lists: Shortlists, out: np.ndarray
) -> None:
    for first in range(0, len(items), _PULLED_AT_ONCE):
        some, shift = items[first : first + _PULLED_AT_ONCE], first if len(out) >= len(items) else 0
        for at, item in enumerate(some):
            pull_row(out, shift + at, pull.block, pull.rows, np.int64(item), pull.factors[item])
        for at, item in enumerate(some):
            lanes = lanes_above(out, shift + at, lists.floors) & ~barred[item]
            while lanes:
                lane: Any = np.int64(lowest_bit(lanes))
                lanes &= lanes - np.uint64(1)
                if offer(lists, lane, out[np.uint64(shift + at), np.uint64(lane)], ranks[item]):
                    settle(lists, lane)
    for lane in range(len(lists.counts)):
        settle(lists, lane)


def pull_best(
    pull: Pull,
    items: np.ndarray,
    ranks: np.ndarray,
    barred: np.ndarray,
    lists: Shortlists,
    out: np.ndarray | None = None,
) -> None:
    """Offer `items` to each lane's list, but for the lanes marked in `barred`, and settle the lists.

    `out`, if given, gets a row of scores for each of `items`.
    """
    _pull_best(
        pull, items, ranks, barred, lists, scratch_block("scores", _PULLED_AT_ONCE) if out is None else out
    )


@helper
def count_ahead(scores: np.ndarray, own: float, own_place: int) -> int:
    """How many `scores` come before the score `own`, which ties put at `own_place` among them."""
    count, at = np.int32(0), np.int32(own_place)
    for other in range(len(scores)):
        count = np.int32(count + ((scores[other] > own) | ((scores[other] == own) & (np.int32(other) < at))))
    return count  # type: ignore[return-value]


def room_for_scores(items: int) -> np.ndarray:
    """A block for every score that `positions_in_lanes` takes: whole tiles, with -inf past the last item."""
    block = scratch_block("every score", -(-items // _COUNTED_AT_ONCE) * _COUNTED_AT_ONCE)
    block[items:] = -np.inf
    return block


def positions_in_lanes(block: np.ndarray, ranks: np.ndarray, skip: CSR, probe: CSR) -> np.ndarray:
    """The place, from 1, of each entry of `probe` in the list of its lane. `block` has a row by rank."""
    sought, positions = ranks.take(probe.indices), np.ones(len(probe.indices), np.uint32)
    place(CSR(skip.indptr, ranks.take(skip.indices), UNWEIGHTED), block, -np.inf)
    own = block[sought, np.arange(probe.n_rows).repeat(probe.row_lengths)]
    turned = scratch("turned", TILE * _COUNTED_AT_ONCE, np.float32).reshape(TILE, -1)
    _count_in_lanes(block, probe.indptr, sought, own, turned, positions)
    return positions


@lean_kernel
def _count_in_lanes(
    block: np.ndarray,
    starts: np.ndarray,
    ranks: np.ndarray,
    own: np.ndarray,
    turned: np.ndarray,
    ahead: np.ndarray,
) -> None:
    across, down, lanes = LANES // TILE, _COUNTED_AT_ONCE // TILE, len(starts) - 1
    for first in range(0, len(block), _COUNTED_AT_ONCE):
        for group in range((lanes + TILE - 1) // TILE):
            for tile in range(down):
                transpose_tile(turned, tile, down, block, (first + tile * TILE) * across + group, across)
            for lane in range(group * TILE, min((group + 1) * TILE, lanes)):
                for link in range(starts[lane], starts[lane + 1]):
                    ahead[link] += count_ahead(turned[lane % TILE], own[link], ranks[link] - first)
