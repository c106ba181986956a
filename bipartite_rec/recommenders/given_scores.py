"""The scorer of a user's own model: it checks the scores that the model gives, and ranks them as ours are."""

import threading
from typing import Any

import numpy as np
from scipy import sparse

from bipartite_rec.engine.csr import CSR, Links
from bipartite_rec.engine.lanes import new_block
from bipartite_rec.engine.lists import Lists, Query, Sources, lane_blocks, lists_of_block
from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.errors import DataError, UsageError
from bipartite_rec.recommenders.scorer import Contributions, LaneScorer

# Outside this range float32 merges scores that differ, such as Unix times or products of probabilities.
_SMALLEST_SAFE_SCORE = 2.0**-24
_LARGEST_SAFE_SCORE = 2.0**24


class GivenScores(LaneScorer):
    """Scores users by the model's ``score_users``, and newcomers by its ``score_baskets`` or as 0."""

    def __init__(self, links: Links, model: Any) -> None:
        super().__init__(links)
        self.model = model
        # The model's code need not be safe under threads, so it is called by one at a time.
        self._lock = threading.Lock()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())

    def newcomers(self, baskets: CSR) -> Sources:
        if not hasattr(self.model, "score_baskets"):
            raise UsageError(
                f"{self.model.name} scores only the users that it was fitted on. For newcomers, "
                "define score_baskets(baskets)."
            )
        return super().newcomers(baskets)

    def contributions(self, source: Sources, item: int) -> Contributions:
        raise self._no_explanation_error()

    def reasons(self, sources: Sources, items: np.ndarray, k: int) -> np.ndarray:
        raise self._no_explanation_error()

    def _no_explanation_error(self) -> UsageError:
        return UsageError(
            f"{self.model.name} gives scores by score_users, which does not say where they come from."
        )

    def score_lanes(self, sources: Sources) -> np.ndarray:
        return _as_lanes(self._given_scores(sources))

    def lists(self, query: Query, executor: Any = None) -> Lists:
        blocks = lane_blocks(len(query.sources.users))
        parts = map_blocks(_rank_block, (self, query), blocks, label="Ranking", executor=executor)
        return Lists.concatenate(parts)

    def _given_scores(self, sources: Sources) -> np.ndarray:
        """Return sources x items, in whatever precision the model gave."""
        is_user = sources.users >= 0
        if is_user.all():
            return self._call("score_users", sources.users.copy())
        n_items = self.links.by_item.n_rows
        scores = np.zeros((len(sources.users), n_items))
        if is_user.any():
            scores[is_user] = self._call("score_users", sources.users[is_user])
        if hasattr(self.model, "score_baskets"):
            baskets = sources.links.take(np.flatnonzero(~is_user)).to_scipy(n_items).copy()
            scores[~is_user] = self._call("score_baskets", baskets)
        return scores

    def _call(self, method: str, argument: Any) -> np.ndarray:
        """Call a method of the model, and check that it gave a score for each row and each item."""
        with self._lock:
            returned = getattr(self.model, method)(argument)
            scores = returned.toarray() if sparse.issparse(returned) else np.array(returned)
        shape = (argument.shape[0], self.links.by_item.n_rows)
        if scores.shape != shape or scores.dtype.kind not in "biuf":
            raise DataError(
                f"{self.model.name}.{method} must return numbers of the shape {shape}: a row for each that "
                f"it was given, and a column for each item. It returned {scores.dtype} of the shape "
                f"{scores.shape}."
            )
        if np.isnan(scores.max()):
            raise DataError(
                f"{self.model.name}.{method} returned NaN, which has no rank. "
                "To put an item last, give it -inf."
            )
        return scores


def _as_lanes(scores: np.ndarray) -> np.ndarray:
    lanes = new_block(scores.shape[1])
    with np.errstate(over="ignore"):
        lanes[:, : len(scores)] = scores.T
    return lanes


def _rank_block(job: tuple[GivenScores, Query], block: slice) -> Lists:
    scorer, whole_query = job
    query = whole_query.part(block)
    scores = scorer._given_scores(query.sources)
    lanes = _as_lanes(scores)
    # To the engine, -inf marks an item to leave out, but here it only comes last.
    np.maximum(lanes, np.finfo(np.float32).min, out=lanes)

    # Where float32 would merge a row's scores, their ranks are sorted in their place.
    best = np.abs(scores.max(axis=1).astype(float))
    is_unsafe = (best > _LARGEST_SAFE_SCORE) | ((best > 0) & (best < _SMALLEST_SAFE_SCORE))
    for row in np.flatnonzero(is_unsafe):
        lanes[:, row] = np.unique(scores[row], return_inverse=True)[1]

    lists = lists_of_block(lanes, query)
    with np.errstate(over="ignore"):
        listed_scores = np.take_along_axis(scores, lists.items, axis=1).astype(np.float32)
    return lists._replace(scores=listed_scores)
