"""The loops of a graph filter: Chebyshev polynomials of a walk, their weighted sum, and a smooth rank."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bipartite_rec.engine.csr import Links
from bipartite_rec.engine.jit import kernel
from bipartite_rec.engine.lanes import new_block, pull_lanes


class ItemWalk(NamedTuple):
    """The matrix W = diag(per_item) Aᵀ diag(per_user) A, which is never built."""

    links: Links
    per_user: np.ndarray
    per_item: np.ndarray

    def step(self, block: np.ndarray) -> np.ndarray:
        return pull_lanes(
            self.links.by_item, pull_lanes(self.links.by_user, block, self.per_user), self.per_item
        )

    def chebyshev(self, block: np.ndarray, degree: int, top: float) -> Iterator[np.ndarray]:
        """T_n(2 W / top − 1) @ block for n from 1 to `degree`. Each is overwritten two steps later."""
        by_user, by_item = self.links[:2]
        on_users, stepped = new_block(by_user.height, block.shape[1]), new_block(*block.shape)
        before, now = new_block(*block.shape), new_block(*block.shape)
        now[:], per_item = block, self.per_item * (2 / top)
        for n in range(degree):
            pull_lanes(by_item, pull_lanes(by_user, now, self.per_user, on_users), per_item, stepped)
            _recur(before.ravel(), now.ravel(), stepped.ravel(), np.float32(2 if n else 1))
            before, now = now, before
            yield now


@kernel
def _recur(before: np.ndarray, now: np.ndarray, stepped: np.ndarray, factor: np.float32) -> None:
    for cell in range(len(now)):
        before[cell] = factor * (stepped[cell] - now[cell]) - before[cell]


@kernel
def add_term(total: np.ndarray, term: np.ndarray, factors: np.ndarray, by_lane: np.ndarray) -> None:
    """``total += term * (factors[0, :, None] + factors[1, :, None] * by_lane)``."""
    for row in range(len(total)):
        level, slope = factors[0, row], factors[1, row]
        for lane in range(len(by_lane)):
            total[row, lane] += term[row, lane] * (level + slope * by_lane[lane])


@kernel
def _folded_sum(values: np.ndarray) -> float:
    """Sum by adding one half onto the other, which vectorizes as a running sum cannot. Spoils `values`."""
    count = len(values)
    while count > 16 and not count % 2:
        count //= 2
        upper = values[count:]
        for cell in range(count):
            values[cell] += upper[cell]
    return values[:count].sum()


@kernel
def rank_costs(
    scores: np.ndarray,
    counts: np.ndarray,
    users: np.ndarray,
    weights: np.ndarray,
    half_lost: float,
    per_place: float,
    gradient: np.ndarray,
) -> float:
    """Sum ``weight * (r / (r + half_lost) + per_place * r)`` over links, and add its slopes to `gradient`.

    `scores` holds each user's rivals, which stand for `counts` items, and then the links. The rank r counts
    the rivals ahead of a link; one goes from behind to ahead along a cubic, as its lead grows from -1 to 1.
    """
    one, quarter, width = np.float32(1), np.float32(0.25), counts.shape[1]
    ahead, slopes, total = np.empty(width, np.float32), np.empty(width, np.float32), 0.0
    for link in range(len(users)):
        first, own = users[link] * width, scores[counts.size + link]
        rivals, items, by_rival = scores[first:], counts[users[link]], gradient[first:]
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
