"""How badly scores rank held-out links. Each loss returns the cost, and its slope by each score."""

import numpy as np

from bipartite_rec.engine.jit import helper, lean_kernel
from bipartite_rec.recommenders.filters.examples import Examples

HALF_LOST = 20.0  # the rank at which a link has lost half of its worth to a short list
_BROWSABLE = 2000  # items; the order of the whole list counts less the further a catalog is beyond this


def surprise(scores: np.ndarray, examples: Examples) -> tuple[float, np.ndarray]:
    """Minus the log of each link's softmax among its rivals. It has one minimum, from any start."""
    _, _, counts, owners, weights = examples
    rivals = np.where(counts > 0, scores[: counts.size].reshape(counts.shape), np.float32(-1e30))
    tops = rivals.max(axis=1)
    odds = counts * np.exp((rivals - tops[:, None]).clip(-50))
    totals = odds.sum(axis=1).clip(1)
    against = (np.log(totals) + tops)[owners] - scores[counts.size :]
    costs = np.logaddexp(0, against)
    slopes = weights * np.exp(against - costs)
    odds *= (np.bincount(owners, slopes, len(totals)) / totals)[:, None]
    return float(np.sum(weights * costs)), np.concatenate([odds.ravel(), -slopes], dtype=np.float32)


def lost_worth(scores: np.ndarray, examples: Examples) -> tuple[float, np.ndarray]:
    """r / (r + `HALF_LOST`) for each link's smooth rank r, and a small cost for each place in the list."""
    slopes, items = np.zeros_like(scores), max(examples.counts.sum(axis=1).max(), 1)
    per_place = min(1, _BROWSABLE / items) / items
    room = np.empty((2, examples.counts.shape[1]), np.float32)
    return _lost_worth(scores, *examples[2:], HALF_LOST, float(per_place), slopes, room), slopes


def worth(scores: np.ndarray, examples: Examples) -> np.ndarray:
    """What is left of each link's weight at its true rank, where rivals that tie count for a half."""
    _, _, counts, owners, weights = examples
    leads = scores[: counts.size].reshape(counts.shape)[owners] - scores[counts.size :, None]
    return weights * HALF_LOST / (HALF_LOST + np.sum(counts[owners] * (1 + np.sign(leads)), axis=1) / 2)


@helper
def _folded_sum(values: np.ndarray) -> float:
    """Sum by adding one half onto the other, which vectorizes as a running sum cannot. Spoils `values`."""
    count = len(values)
    while count > 16 and not count % 2:
        count //= 2
        upper = values[count:]
        for cell in range(count):
            values[cell] += upper[cell]
    total = 0.0
    for cell in range(count):
        total += values[cell]
    return total


@lean_kernel
def _lost_worth(
    scores: np.ndarray,
    counts: np.ndarray,
    owners: np.ndarray,
    weights: np.ndarray,
    half_lost: float,
    per_place: float,
    gradient: np.ndarray,
    room: np.ndarray,
) -> float:
    """A rival goes from behind a link to ahead of it along a cubic, as its lead grows from -1 to 1."""
    one, quarter, width = np.float32(1), np.float32(0.25), counts.shape[1]
    ahead, slopes, total = room[0], room[1], 0.0
    for link in range(len(owners)):
        first, own = owners[link] * width, scores[counts.size + link]
        rivals, items, by_rival = scores[first:], counts[owners[link]], gradient[first:]
        for rival in range(width):
            lead = min(max(rivals[rival] - own, -one), one)
            ahead[rival] = items[rival] * quarter * (one + one + lead * (np.float32(3) - lead * lead))
            slopes[rival] = items[rival] * np.float32(0.75) * (one - lead * lead)
        rank = _folded_sum(ahead)
        total += weights[link] * (rank / (rank + half_lost) + per_place * rank)
        by_rank = np.float32(weights[link] * (half_lost / (rank + half_lost) ** 2 + per_place))
        for rival in range(width):
            by_rival[rival] += by_rank * slopes[rival]
        gradient[counts.size + link] -= by_rank * _folded_sum(slopes)
    return total
