"""Choose the best n of many scores, for sparse rows and for lanes alike.

A score and its rank in the order of ties are packed into one integer, a key, so that the better candidate has
the higher key. Keys that may be among the best are added to a shortlist, which is sorted and cut back to n
when it is full. The sort is a network of vector instructions, so unlike a heap it has no branch for the
processor to guess wrong.

The rank takes the place of the lowest bits of the score. The argument `rank_mask` has those bits set.
"""

import numpy as np

from bipartite_rec.engine.jit import Integer, kernel_helper
from bipartite_rec.engine.simd import LANES, RUN_LENGTH, exchange_runs, sort_bitonic_run, sort_run

# This key is lower than that of any score.
NO_KEY = np.iinfo(np.int64).min
# A float32 that is converted to float64 leaves the lowest 29 bits 0, so a rank can take them at no loss.
FLOAT32_RANK_MASK = 2**29 - 1
_ALL_BUT_SIGN = np.iinfo(np.int64).max


def shortlist_length(n: int) -> int:
    """Return the length of a shortlist for the best `n`: twice `n`, rounded up to a multiple of `LANES`."""
    n_vectors = (2 * n + LANES - 1) // LANES
    return max(n_vectors, 1) * LANES


@kernel_helper
def key_of(score: float, rank: Integer, rank_mask: int) -> int:
    """Return a key that is higher for a higher score, and among equal scores for a lower rank."""
    bits = np.float64(score + 0.0).view(np.int64)  # Adding 0 turns -0.0 into 0.0.
    # Read as integers, positive floats keep their order. Negative ones do once their magnitude is inverted.
    ordered_bits = bits ^ _ALL_BUT_SIGN if bits < 0 else bits
    return (ordered_bits | rank_mask) - rank  # type: ignore[return-value]


@kernel_helper
def score_of(key: int, rank_mask: int) -> float:
    """Return the score in a key, with zeros for the bits that the rank took."""
    bits = (key | rank_mask) ^ _ALL_BUT_SIGN if key < 0 else key & ~rank_mask
    return np.int64(bits).view(np.float64)


@kernel_helper
def rank_of(key: int, rank_mask: int) -> int:
    """Return the rank in a key."""
    return ~key & rank_mask


@kernel_helper
def sort_and_truncate(keys: np.ndarray, count: int, n: int) -> int:
    """Sort the first `count` keys of a shortlist, best first, and return how many stay: `n` at most."""
    n_runs = (count + RUN_LENGTH - 1) // RUN_LENGTH
    for position in range(count, n_runs * RUN_LENGTH):
        keys[np.uint64(position)] = NO_KEY
    for run in range(n_runs):
        sort_run(keys, run)

    # Batcher's bitonic merge joins sorted groups of `group_size` runs in pairs, until one group is left.
    group_size = 1
    while group_size < n_runs:
        distance = group_size
        while distance:
            # The first round compares one group with the mirror image of the other.
            is_mirrored = distance == group_size
            partner_bits = 2 * group_size - 1 if is_mirrored else distance
            for run in range(n_runs):
                partner = run ^ partner_bits
                if run < partner < n_runs:
                    exchange_runs(keys, run, partner, is_mirrored)
            distance //= 2
        for run in range(n_runs):
            sort_bitonic_run(keys, run)
        group_size *= 2
    return min(count, n)
