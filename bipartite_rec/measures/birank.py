"""BiRank: users and items pass scores to each other, over links divided by the roots of both degrees."""

import numpy as np
from scipy import sparse


def birank_scores(
    weights: sparse.csr_array,
    priors: np.ndarray | None = None,
    damping: tuple[float, float] = (1.0, 1.0),
    rounds: int = 10**6,
    tolerance: float = 1e-6,
) -> np.ndarray | None:
    """Each node's score, or None if `rounds` do not settle it. Start and stop are those of NetworkX.

    A side takes its `damping` share of a score from its neighbors, and the rest from its `priors`.
    """
    (users, items), (alpha, beta) = weights.shape, damping
    user_priors, item_priors = np.split(np.zeros(users + items) if priors is None else priors, [users])
    user_scale, item_scale = (1 / np.sqrt(np.where(d > 0, d, 1)) for d in (weights.sum(1), weights.sum(0)))
    by_item = weights.T

    def of_items(of_users: np.ndarray) -> np.ndarray:
        return beta * item_scale * (by_item @ (user_scale * of_users)) + (1 - beta) * item_priors

    def settled(old: np.ndarray, new: np.ndarray) -> bool:
        return np.abs((old - new) / np.maximum(old, 1)).sum() < len(new) * tolerance

    user_scores = np.full(users, 1 / users)
    item_scores = of_items(user_scores)
    for _ in range(rounds):
        before = user_scores, item_scores
        user_scores = alpha * user_scale * (weights @ (item_scale * item_scores)) + (1 - alpha) * user_priors
        item_scores = of_items(user_scores)
        if settled(before[0], user_scores) and settled(before[1], item_scores):
            sides = user_scores, item_scores
            with np.errstate(invalid="ignore"):  # without priors only ratios matter; without links, nothing
                return np.concatenate([side / side.sum() for side in sides] if alpha == beta == 1 else sides)
    return None
