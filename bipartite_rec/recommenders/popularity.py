"""The baseline that knows nothing of the user."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bipartite_rec.engine.csr import Links, blocks_of, no_entries
from bipartite_rec.engine.formulas import SUM, Scaling
from bipartite_rec.engine.lists import Lists, Plan, Scorer, Sources
from bipartite_rec.engine.products import Product
from bipartite_rec.recommenders.base import Learned, Recommender


class GRM(Recommender):
    """The global ranking method: an item's score is its number of users, for everyone.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> br.GRM().fit(br.Biadjacency.from_scipy([[1, 0, 0], [0, 1, 1], [0, 0, 1]])).scores(0).tolist()
    [1.0, 1.0, 2.0]
    """

    explained_by = "user"

    def __init__(self) -> None:
        pass

    def _scorer(self, links: Links, learned: Learned) -> Scorer:
        return _Degrees(links.item_degrees.astype(np.float32))

    def _contributions(self, source: Sources, item: int) -> tuple[np.ndarray, np.ndarray]:
        users = self.graph.matrix[:, [item]].nonzero()[0]
        return users, np.ones(len(users))


@dataclass
class _Degrees(Scorer):
    """Ties already go to the popular item, so scoring nothing at all gives the right lists."""

    degrees: np.ndarray

    def score_nothing(self, sources: Sources) -> Product:
        nothing = no_entries(len(sources.users))
        return Product(nothing, nothing, Scaling(SUM, sources.degrees, np.empty(len(self.degrees))))

    def plan(self, sources: Sources, order: np.ndarray | None = None) -> Plan:
        return self.score_nothing, blocks_of(sources.degrees)

    def lists(self, *arguments: Any) -> Lists:
        lists = super().lists(*arguments)
        return lists._replace(scores=self.degrees[lists.items])

    def scores(self, sources: Sources, items: slice) -> np.ndarray:
        return np.tile(self.degrees[items], (len(sources.users), 1))
