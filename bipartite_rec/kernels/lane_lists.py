"""From a dense block of scores to each lane's best items, and to the places of given ones."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from bipartite_rec.kernels.jit import kernel
from bipartite_rec.kernels.lanes import LANES, new_block, row_at
from bipartite_rec.kernels.rows import Rows, scratch

_NO_KEY = np.iinfo(np.int64).min


@intrinsic
def _lanes_reaching(_: Any, block: Any, row: Any, floors: Any) -> Any:
    """A bit for each lane in which ``block[row] >= floors``."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        scores = builder.load(row_at(context, builder, block, arguments[0], arguments[1]), align=4)
        limits = builder.load(row_at(context, builder, floors, arguments[2], cgutils.intp_t(0)), align=4)
        return builder.bitcast(builder.fcmp_ordered(">=", scores, limits), ir.IntType(LANES))

    return types.uint64(block, types.intp, floors), generate


@kernel
def _group_maxima(block: np.ndarray, maxima: np.ndarray) -> None:
    groups = len(maxima)
    for first in range(0, len(block), groups):
        for group in range(min(groups, len(block) - first)):
            row = np.uint64(first + group)
            for lane in range(LANES):
                score, most = block[row, lane], maxima[group, lane]
                maxima[group, lane] = score if score > most else most


@kernel
def _contenders(
    block: np.ndarray, order: np.ndarray, floors: np.ndarray, n: int, keys: np.ndarray, counts: np.ndarray
) -> int:
    """List, for each lane, what reaches its floor, as keys that sort by score and then by `order`."""
    ties = counts[1]
    for rank in range(len(order)):
        row = order[rank]
        lanes = _lanes_reaching(block, row, floors)  # type: ignore[call-arg]
        while lanes:
            lane = trailing_zeros(lanes)
            lanes &= lanes - np.uint64(1)
            score = block[row, lane] + np.float32(0)  # no negative zero
            bits = np.int64(np.float32(score).view(np.int32))
            keys[lane, counts[0, lane]] = ((bits ^ 0x7FFFFFFF if bits < 0 else bits) << 32) | (
                0xFFFFFFFF - rank
            )
            counts[0, lane] += 1
            if score == floors[lane]:
                ties[lane] += 1
                if ties[lane] == n:  # later ties lose
                    floors[lane] = np.nextafter(score, np.float32(np.inf))
    longest = n
    for lane in range(LANES):
        longest = max(longest, counts[0, lane])
    for lane in range(LANES):
        for spare in range(counts[0, lane], longest):
            keys[lane, spare] = _NO_KEY
    return longest


@kernel
def _unpack(
    keys: np.ndarray, block: np.ndarray, order: np.ndarray, items: np.ndarray, scores: np.ndarray
) -> None:
    for lane in range(items.shape[0]):
        for position in range(items.shape[1]):
            key = keys[lane, -1 - position]
            if key != _NO_KEY:
                row = order[0xFFFFFFFF - (key & 0xFFFFFFFF)]
                items[lane, position], scores[lane, position] = row, block[row, lane]


def best_in_lanes(block: np.ndarray, order: np.ndarray, items: np.ndarray, scores: np.ndarray) -> None:
    """Write each lane's best rows into a row of `items` and `scores`. Ties go by `order`; -inf is never listed."""
    n = items.shape[1]
    # The n-th largest of the maxima of 2n groups is a floor that few rows beyond the best n reach.
    maxima = np.full((min(2 * n, len(block)), LANES), np.finfo(np.float32).min)
    _group_maxima(block, maxima)
    floors = np.sort(maxima.T)[:, -n].copy()
    floors[len(items) :] = np.inf
    keys = scratch("contenders", LANES * len(block), np.int64).reshape(LANES, -1)
    longest = _contenders(block, order, floors, n, keys, np.zeros((2, LANES), np.int64))
    _unpack(np.sort(keys[:, :longest]), block, order, items, scores)


@kernel
def _count_ahead(
    block: np.ndarray, tie_ranks: np.ndarray, scores: np.ndarray, ranks: np.ndarray, counts: np.ndarray
) -> None:
    for row in range(len(block)):
        rank = tie_ranks[row]
        for slot in range(len(scores)):
            for lane in range(LANES):
                score, own = block[row, lane], scores[slot, lane]
                counts[slot, lane] += (score > own) | ((score == own) & (rank < ranks[slot, lane]))


def positions_in_lanes(block: np.ndarray, tie_ranks: np.ndarray, probe: Rows) -> np.ndarray:
    """The place, from 1, of each entry of `probe` in the list of its lane."""
    lanes = np.repeat(np.arange(probe.height), probe.lengths)
    slots = np.arange(len(lanes)) - probe.starts[lanes]
    scores = new_block(int(probe.lengths.max()))
    ranks, counts = np.zeros(scores.shape, np.uint32), np.ones(scores.shape, np.uint32)
    scores[slots, lanes], ranks[slots, lanes] = block[probe.columns, lanes], tie_ranks[probe.columns]
    _count_ahead(block, tie_ranks, scores, ranks, counts)
    return counts[slots, lanes]
