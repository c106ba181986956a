"""Scores from someone else's code, checked, and then ranked as ours are."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from bipartite_rec.engine.lanes import new_block
from bipartite_rec.engine.lists import LaneScorer, Sources
from bipartite_rec.errors import DataError

_FLOAT32 = np.finfo(np.float32)
Scoring = Callable[[Any], Any]


class GivenScores(LaneScorer):
    """Users are scored by `score_users`, and newcomers by `score_baskets`, or else as 0."""

    def __init__(self, name: str, items: int, score_users: Scoring, score_baskets: Scoring | None) -> None:
        self.name, self.items, self.score_users, self.score_baskets = name, items, score_users, score_baskets
        self._turn = threading.Lock()  # that code need not be safe under threads

    def __reduce__(self) -> tuple[Any, ...]:
        return GivenScores, (self.name, self.items, self.score_users, self.score_baskets)

    def score_lanes(self, sources: Sources) -> np.ndarray:
        block = new_block(self.items)
        known, new = np.flatnonzero(sources.users >= 0), np.flatnonzero(sources.users < 0)
        if len(known):
            block[:, known] = self._checked("score_users", sources.users[known], len(known)).T
        if len(new) and self.score_baskets is not None:
            baskets = sources.links.take(new).to_csr(self.items).copy()
            block[:, new] = self._checked("score_baskets", baskets, len(new)).T
        return block

    def _checked(self, method: str, argument: Any, rows: int) -> np.ndarray:
        with self._turn:
            given = getattr(self, method)(argument)
            scores = given.toarray() if sparse.issparse(given) else np.array(given)
        culprit = f"{self.name}.{method}"
        if scores.shape != (rows, self.items) or scores.dtype.kind not in "biuf":
            raise DataError(
                f"{culprit} must return numbers of the shape {(rows, self.items)}: a row for each that it "
                f"was given, and a column for each item. It returned {scores.dtype} of {scores.shape}."
            )
        if scores.dtype.kind == "f":
            best = scores.max(axis=1)
            if not (best <= _FLOAT32.max).all():
                raise DataError(
                    f"{culprit} returned NaN, or a score above {_FLOAT32.max:.1e}, which cannot be ranked. "
                    "Give -inf to an item that is never to be listed."
                )
            if ((best > 0) & (best < _FLOAT32.tiny)).any():
                raise DataError(f"{culprit} returned scores too small for float32. Return their logarithms.")
        return scores
