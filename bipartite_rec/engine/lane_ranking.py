"""From lanes of scores to each lane's best items, and to the places of given ones."""

from typing import NamedTuple

import numpy as np

from bipartite_rec.engine.csr import ALL_ONES, Rows
from bipartite_rec.engine.jit import kernel
from bipartite_rec.engine.lanes import as_marks, new_block, place, pull_lanes, scratch_block
from bipartite_rec.engine.simd import LANES, lanes_above, lowest_bit, sum_rows

_LOW = 0xFFFFFFFF


class Pull(NamedTuple):
    """The scores ``factors[:, None] * (rows @ block)``, put off so that they need never be stored.

    The rows and factors come in the order in which the items are to be looked at.
    """

    rows: Rows
    block: np.ndarray
    factors: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray, order: np.ndarray) -> "Pull":
        """A block of finished scores, of up to `LANES` lanes."""
        if scores.shape[1] != LANES:
            narrow, scores = scores, new_block(len(scores))
            scores[:, : narrow.shape[1]] = narrow
        return cls(
            Rows(np.arange(len(order) + 1, dtype=np.uint32), order, ALL_ONES),
            np.ascontiguousarray(scores, np.float32),
            np.ones(len(order)),
        )

    def scores(self) -> np.ndarray:
        return pull_lanes(*self)


@kernel
def key_of(score: float, rank: int) -> int:
    """One int64 that sorts by float32 score, and among equal scores puts the lowest rank highest."""
    bits = np.int64(np.float32(score + np.float32(0)).view(np.int32))  # adding 0 turns -0.0 into 0.0
    return ((bits ^ 0x7FFFFFFF if bits < 0 else bits) << 32) | (_LOW - rank)  # type: ignore[return-value]


@kernel
def score_of(key: int) -> float:
    bits = key >> 32
    return np.int32(bits ^ 0x7FFFFFFF if bits < 0 else bits).view(np.float32)  # type: ignore[return-value]


NO_KEY = np.int64(-0x7F800001 << 32)  # of the score -inf


@kernel
def replace_worst(heaps: np.ndarray, heap: int, key: int) -> float:
    """Put `key` into a row of `heaps` in place of its root, the least, and return the new root's score."""
    size, at = np.uint64(heaps.shape[1]), np.uint64(0)
    one = np.uint64(1)
    while at + at + one < size:
        child = at + at + one
        if child + one < size:
            child += np.uint64(heaps[heap, child + one] < heaps[heap, child])
        if key < heaps[heap, child]:
            break
        heaps[heap, at], at = heaps[heap, child], child
    heaps[heap, at] = key
    return score_of(heaps[heap, 0])


@kernel
def _pull_best(
    pull: Pull, order: np.ndarray, barred: np.ndarray, floors: np.ndarray, heaps: np.ndarray, out: np.ndarray
) -> None:
    (starts, columns, values), block, factors = pull
    for rank in range(len(order)):
        row = order[rank] if len(out) > 1 else np.uint32(0)
        if len(values):
            sum_rows(out, row, block, columns, values, starts[rank], starts[rank + 1], factors[rank])
        else:
            sum_rows(out, row, block, columns, None, starts[rank], starts[rank + 1], factors[rank])
        # Items come in the order that breaks ties, so only a higher score displaces one.
        lanes = lanes_above(out, row, floors) & ~barred[rank]
        while lanes:
            lane = np.int64(lowest_bit(lanes))
            lanes &= lanes - np.uint64(1)
            floors[lane] = replace_worst(heaps, lane, key_of(out[row, lane], rank))  # type: ignore[arg-type]


@kernel
def unpack(keys: np.ndarray, order: np.ndarray, items: np.ndarray, scores: np.ndarray) -> None:
    """Turn rows of ascending keys into lists, best first."""
    for row in range(items.shape[0]):
        for position in range(items.shape[1]):
            key = keys[row, -1 - position]
            if key != NO_KEY:
                items[row, position], scores[row, position] = order[_LOW - (key & _LOW)], score_of(key)


def best_in_lanes(
    pull: Pull, skip: Rows, order: np.ndarray, width: int, items: np.ndarray, scores: np.ndarray, store: bool
) -> np.ndarray:
    """Write each lane's best items outside `skip` into a row of `items` and `scores`; ties go by `order`.

    With `store`, also return the block of all scores, with -inf for those in `skip`.
    """
    floors = np.full(LANES, np.inf, np.float32)
    floors[: len(items)] = -np.inf
    heaps, out = np.full(items.shape, NO_KEY), scratch_block("scores", len(order) if store else 1)
    _pull_best(pull, order, as_marks(skip, width).take(order), floors, heaps, out)
    heaps.sort()
    unpack(heaps, order, items, scores)
    if store:
        place(skip._replace(values=ALL_ONES), out, -np.inf)
    return out


@kernel
def positions_in_lanes(block: np.ndarray, tie_ranks: np.ndarray, probe: Rows, positions: np.ndarray) -> None:
    """Find the place, from 1, of each entry of `probe` in the list of its lane."""
    slots = 0
    for lane in range(len(probe.starts) - 1):
        slots = max(slots, np.int64(probe.starts[lane + 1] - probe.starts[lane]))  # type: ignore[assignment]
    scores, ranks = np.zeros((slots, LANES), np.float32), np.zeros((slots, LANES), np.uint32)
    ahead = np.zeros((slots, LANES), np.uint32)
    for lane in range(len(probe.starts) - 1):
        for slot, link in enumerate(range(probe.starts[lane], probe.starts[lane + 1])):
            scores[slot, lane], ranks[slot, lane] = (
                block[probe.columns[link], lane],
                tie_ranks[probe.columns[link]],
            )
    for row in range(len(block)):
        rank = tie_ranks[row]
        for slot in range(slots):
            for lane in range(LANES):
                score, own = block[row, lane], scores[slot, lane]
                ahead[slot, lane] += (score > own) | ((score == own) & (rank < ranks[slot, lane]))
    for lane in range(len(probe.starts) - 1):
        for slot, link in enumerate(range(probe.starts[lane], probe.starts[lane + 1])):
            positions[link] = ahead[slot, lane] + 1
