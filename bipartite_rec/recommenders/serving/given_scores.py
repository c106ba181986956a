"""Scores from someone else's code, checked, and then ranked as ours are."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from bipartite_rec.engine.csr import CSR
from bipartite_rec.engine.lanes import new_block
from bipartite_rec.engine.lists import LaneScorer, Lists, Sources, TieOrder, lane_blocks, lists_by_plan
from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.errors import DataError

Scoring = Callable[[Any], Any]
_Job = tuple["GivenScores", Sources, CSR, TieOrder, int, CSR | None]
# Outside this range float32 merges what differs, such as Unix times or products of probabilities.
_SMALLEST, _LARGEST = 2.0**-24, 2.0**24


class GivenScores(LaneScorer):
    """Users are scored by `score_users`, and newcomers by `score_baskets`, or else as 0."""

    def __init__(self, name: str, items: int, score_users: Scoring, score_baskets: Scoring | None) -> None:
        self.name, self.items, self.score_users, self.score_baskets = name, items, score_users, score_baskets
        self._turn = threading.Lock()  # that code need not be safe under threads

    def __reduce__(self) -> tuple[Any, ...]:
        return GivenScores, (self.name, self.items, self.score_users, self.score_baskets)

    def score_lanes(self, sources: Sources) -> np.ndarray:
        return _as_lanes(self.given(sources))

    def lists(
        self, sources: Sources, skip: CSR, popularity: TieOrder, n: int, probe: CSR | None, executor: Any
    ) -> Lists:
        job, blocks = (self, sources, skip, popularity, n, probe), lane_blocks(skip.n_rows)
        parts = map_blocks(_ranked, job, blocks, label="Ranking", executor=executor)
        return Lists(*map(np.concatenate, zip(*parts, strict=True)))

    def given(self, sources: Sources) -> np.ndarray:
        """Sources x items."""
        known, new = np.flatnonzero(sources.users >= 0), np.flatnonzero(sources.users < 0)
        if not len(new):
            return self._checked("score_users", sources.users.copy())
        scores = np.zeros((len(sources.users), self.items))
        if len(known):
            scores[known] = self._checked("score_users", sources.users[known])
        if self.score_baskets is not None:
            scores[new] = self._checked("score_baskets", sources.links.take(new).to_scipy(self.items).copy())
        return scores

    def _checked(self, method: str, argument: Any) -> np.ndarray:
        shape = argument.shape[0], self.items
        with self._turn:
            given = getattr(self, method)(argument)
            scores = given.toarray() if sparse.issparse(given) else np.array(given)
        if scores.shape != shape or scores.dtype.kind not in "biuf":
            raise DataError(
                f"{self.name}.{method} must return numbers of the shape {shape}: a row for each that it was "
                f"given, and a column for each item. It returned {scores.dtype} of the shape {scores.shape}."
            )
        if np.isnan(scores.max()):
            raise DataError(
                f"{self.name}.{method} returned NaN, which has no rank. To put an item last, give it -inf."
            )
        return scores


def _as_lanes(scores: np.ndarray) -> np.ndarray:
    block = new_block(scores.shape[1])
    with np.errstate(over="ignore"):
        block[:, : len(scores)] = scores.T
    return block


def _ranked(job: _Job, block: slice) -> Lists:
    scorer, sources, skip, popularity, n, probe = job
    sources, skip = sources.part(block), skip.part(block)
    scores = scorer.given(sources)
    lanes, best = _as_lanes(scores), np.abs(scores.max(axis=1).astype(float))
    np.maximum(lanes, np.finfo(np.float32).min, out=lanes)  # to the engine, -inf is an item to skip
    for row in np.flatnonzero((best > _LARGEST) | ((best > 0) & (best < _SMALLEST))):
        lanes[:, row] = np.unique(scores[row], return_inverse=True)[1]
    plan = (lambda _: lanes), [slice(0, skip.n_rows)]
    lists = lists_by_plan(
        plan, sources, skip, popularity, n, None if probe is None else probe.part(block), None
    )
    with np.errstate(over="ignore"):
        return lists._replace(scores=np.take_along_axis(scores, lists.items, axis=1).astype(np.float32))
