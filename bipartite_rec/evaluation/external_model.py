"""Any object with ``fit(B)`` and ``score_users(rows)``, as a model of ours."""

import copy
from typing import Any

import numpy as np

from bipartite_rec.graph import Biadjacency
from bipartite_rec.recommenders.base import Recommender


class ExternalModel(Recommender):
    """Fits a copy of `model`, which stays as it was."""

    def __init__(self, model: Any) -> None:
        self.model = model

    def learn(self, B: Biadjacency) -> None:
        try:
            self._copy = copy.deepcopy(self.model)
        except TypeError:  # it holds something that has no copy, such as a lock or a connection
            self._copy = copy.copy(self.model)
        self._copy.fit(B)

    def score_users(self, rows: np.ndarray) -> np.ndarray:
        return self._copy.score_users(rows)

    @property
    def name(self) -> str:
        return type(self.model).__name__
