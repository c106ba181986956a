"""Sample the items that compete with a source's held-out links, in the block of lanes that scored them."""

from itertools import chain, repeat

import numpy as np

from bipartite_rec.engine.jit import no_alloc_kernel
from bipartite_rec.engine.lane_ranking import Pull, Shortlists, pull_best
from bipartite_rec.engine.lanes import as_block
from bipartite_rec.engine.simd import LANES

# How many negatives each round of the sample takes. The last number holds for all further rounds.
_NEGATIVES_BY_ROUND = (64, 32, 16, 8)
# Each round passes one in this many of the remaining items on to the next.
_THINNING = 4


def sample_negatives(
    scores: np.ndarray, n_sources: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Take each source's best items, then the best of a random quarter of the rest, and so on.

    `scores` is a block of items x lanes, with -inf for an item that is no negative. It is overwritten.
    Returns sources x negatives: the items, and the number of items that each stands for, or 0 for padding.

    Each source draws its own quarter, so that every item is sampled for some source. An item that none
    sampled could rise to the top of the lists unnoticed.
    """
    scores = as_block(scores)
    items_by_round = []
    counts_by_round = []
    # In each round, row j of a lane holds the item `first_items + stride * j`.
    first_items = np.zeros((n_sources, 1), np.intp)
    stride = 1
    for n_taken in chain(_NEGATIVES_BY_ROUND, repeat(_NEGATIVES_BY_ROUND[-1])):
        best = _best_rows(scores, n_sources, min(n_taken, len(scores)))
        is_negative = best >= 0
        items_by_round.append(np.where(is_negative, first_items + stride * best, 0))
        counts_by_round.append(np.where(is_negative, np.float32(stride), np.float32(0)))
        if len(scores) <= n_taken:
            break

        sources, _ = np.nonzero(is_negative)
        scores[best[is_negative], sources] = -np.inf
        offsets = rng.integers(0, _THINNING, LANES)
        scores = scores[: _thin_in_place(scores, offsets)]
        first_items = first_items + stride * offsets[:n_sources, None]
        stride *= _THINNING
    return np.hstack(items_by_round), np.hstack(counts_by_round)


def _best_rows(scores: np.ndarray, n_lanes: int, n: int) -> np.ndarray:
    """Return lanes x `n`: the rows with the highest scores above -inf, and then -1."""
    rows = np.arange(len(scores), dtype=np.uint32)
    shortlists = Shortlists.empty(n_lanes, n)
    pull_best(Pull.of(scores), rows, rows, np.zeros(len(scores), np.uint64), shortlists)
    best, _ = shortlists.best(rows)
    return best


@no_alloc_kernel
def _thin_in_place(scores: np.ndarray, offsets: np.ndarray) -> int:
    """Move every fourth score of each lane, from that lane's offset on, to the top. Return their number."""
    n_kept = (len(scores) + _THINNING - 1) // _THINNING
    for row in range(n_kept):
        for lane in range(LANES):
            old_row = _THINNING * row + offsets[lane]
            scores[row, lane] = scores[np.uint64(old_row), lane] if old_row < len(scores) else -np.inf
    return n_kept
