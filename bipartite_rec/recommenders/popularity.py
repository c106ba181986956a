"""The baselines that know nothing of the user: what most have, and what most took lately."""

import datetime
from dataclasses import dataclass
from typing import Any, ClassVar, cast

import numpy as np

from bipartite_rec.engine.csr import Links, balanced_blocks, empty_rows, links_of
from bipartite_rec.engine.formulas import SUM, Scaling
from bipartite_rec.engine.lists import Lists, Plan, Scorer, Sources, TieOrder
from bipartite_rec.engine.products import Product
from bipartite_rec.graph.biadjacency import Biadjacency, link_numbers, with_values
from bipartite_rec.graph.periods import require_period
from bipartite_rec.recommenders.base import Recommender
from bipartite_rec.recommenders.fitted import Learned, sources_of

Period = str | float | datetime.timedelta


class _Tally(Recommender):
    """An item's score is the sum of what its links count for."""

    explained_by = "user"
    personal = False

    def _counted(self, B: Biadjacency, links: Links) -> Links:
        """The links, weighted by what each counts for."""
        return links

    def _assemble(self, B: Biadjacency, links: Links, learned: Learned) -> tuple[Scorer, Sources]:
        counted = self._counted(B, links)
        self._holders = counted.by_item
        return _SameForAll(counted.item_degrees), sources_of(links)

    def _popularity(self, links: Links, scorer: Scorer) -> TieOrder:
        # As precise as the scores, so that rounding breaks no tie, but of a wider range.
        fractions, exponents = np.frexp(cast(_SameForAll, scorer).totals)
        totals = np.ldexp(fractions.astype(np.float32).astype(float), exponents)
        return TieOrder.by(-np.argsort(np.lexsort((-links.item_degrees, -totals))))

    def _contributions(self, source: Sources, item: int) -> tuple[np.ndarray, np.ndarray]:
        holders = self._holders.part(slice(item, item + 1))
        return holders.indices, holders.scaled(np.ones(len(holders.indices))).data


class GRM(_Tally):
    """The global ranking method: an item's score is its number of users, for everyone.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> br.GRM().fit(br.Biadjacency.from_scipy([[1, 0, 0], [0, 1, 1], [0, 0, 1]])).scores(0).tolist()
    [1.0, 1.0, 2.0]
    """


class Trending(_Tally):
    """What is taken now: an item's score is the sum of its links, each halved for every `fade` of its age.

    Every link needs a ``time``. Ages count back from the latest link of the data.

    Parameters
    ----------
    fade
        A length of time, such as "3D" or "12h", or a number in the unit of the times, which is seconds.

    Examples
    --------
    >>> import pandas as pd
    >>> import bipartite_rec as br
    >>> days = ["2024-05-01", "2024-05-01", "2024-05-07"]
    >>> table = pd.DataFrame({"user": [1, 2, 3], "item": ["old", "old", "new"], "time": days})
    >>> br.Trending(fade="3D").fit(br.from_frame(table)).scores(1).to_dict()
    {'new': 1.0, 'old': 0.5}
    """

    grid: ClassVar = {"fade": ("12h", "1D", "3D", "7D", "30D", "90D", "365D")}

    def __init__(self, fade: Period = "3D") -> None:
        self._seconds = require_period("fade", fade)
        self.fade = fade if isinstance(fade, str) else self._seconds

    def _link_attributes(self) -> tuple[str | None, ...]:
        return ("time",)

    def _counted(self, B: Biadjacency, links: Links) -> Links:
        times = link_numbers(B, "time", "Trending")
        return links_of(with_values(B.matrix, np.exp2((times - times.max()) / self._seconds)), weighted=True)


@dataclass
class _SameForAll(Scorer):
    """Ties already go by `totals`, so scoring nothing at all gives the right lists."""

    totals: np.ndarray

    def score_nothing(self, sources: Sources) -> Product:
        nothing = empty_rows(len(sources.users))
        return Product(nothing, nothing, Scaling(SUM, sources.degrees, np.empty(len(self.totals))))

    def plan(self, sources: Sources) -> Plan:
        return self.score_nothing, balanced_blocks(sources.degrees)

    def lists(self, *arguments: Any) -> Lists:
        lists = super().lists(*arguments)
        return lists._replace(scores=self.totals.astype(np.float32)[lists.items])

    def scores(self, sources: Sources, items: slice) -> np.ndarray:
        return np.tile(self.totals[items].astype(np.float32), (len(sources.users), 1))
