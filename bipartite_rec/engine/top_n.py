"""Choose the best n of many scores, for rows and for lanes alike.

A score and its place in the order of ties are packed into one integer, a key. Keys that may be among the
best are added to a shortlist, which is sorted and cut back to n when it is full. The sort is a network of
vector instructions, so unlike a heap it has no branch for the processor to guess wrong.
"""

import numpy as np

from bipartite_rec.engine.jit import Integer, helper
from bipartite_rec.engine.simd import LANES, SORTED, exchange, finish_run, sort_run

NO_KEY = np.iinfo(np.int64).min
SINGLE_TIES = 2**29 - 1  # the bits of a float64 that a float32 leaves free
_MAGNITUDE = np.iinfo(np.int64).max


def room_for(n: int) -> int:
    """The length of a shortlist for the best `n`."""
    return max(-(-2 * n // LANES), 1) * LANES


@helper
def key_of(score: float, rank: Integer, ties: int) -> int:
    """Sorts by score, then puts the lowest rank highest. The rank takes over the last bits, `ties`."""
    bits = np.float64(score + 0.0).view(np.int64)  # adding 0 turns -0.0 into 0.0
    return ((bits ^ _MAGNITUDE if bits < 0 else bits) | ties) - rank  # type: ignore[return-value]


@helper
def score_of(key: int, ties: int) -> float:
    return np.int64((key | ties) ^ _MAGNITUDE if key < 0 else key & ~ties).view(np.float64)


@helper
def rank_of(key: int, ties: int) -> int:
    return ~key & ties


@helper
def cut_back(keys: np.ndarray, count: int, n: int) -> int:
    """Sort the first `count` keys of a shortlist, best first, and return how many of them stay."""
    runs = (count + SORTED - 1) // SORTED
    for place in range(count, runs * SORTED):
        keys[np.uint64(place)] = NO_KEY
    for run in range(runs):
        sort_run(keys, run)
    size = 1
    while size < runs:  # Batcher's bitonic merges
        step = size
        while step:
            for run in range(runs):
                other = run ^ (2 * size - 1 if step == size else step)
                if run < other < runs:
                    exchange(keys, run, other, step == size)
            step //= 2
        for run in range(runs):
            finish_run(keys, run)
        size *= 2
    return min(count, n)
