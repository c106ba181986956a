"""The baselines that know nothing of the user: what most have, and what most took lately."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from bipartite_rec.engine.csr import Links, balanced_blocks, empty_rows, links_of
from bipartite_rec.engine.formulas import SUM, Scaling
from bipartite_rec.engine.lists import Lists, Plan, Query, Sources, TieOrder, lists_by_plan
from bipartite_rec.engine.products import Product
from bipartite_rec.graph.biadjacency import link_numbers, with_values
from bipartite_rec.graph.history import require_no_stray_future
from bipartite_rec.graph.times import Period, require_period
from bipartite_rec.recommenders.base import Recommender
from bipartite_rec.recommenders.fitted import Learned, LinkAttributes, TrainingData
from bipartite_rec.recommenders.scorer import Contributions, Scorer


class GRM(Recommender, built_in=True):
    """Recommend the most popular items to everyone.

    This is the global ranking method, the baseline that other models should beat. An item's score is its
    number of users.

    See Also
    --------
    Trending : Recommend what is popular now.
    NBI : Recommend by spreading a resource.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> br.GRM().fit(br.Biadjacency.from_scipy([[1, 0, 0], [0, 1, 1], [0, 0, 1]])).scores(0).tolist()
    [1.0, 1.0, 2.0]
    """

    explained_by = "user"
    personal = False

    def __init__(self) -> None:
        """The model has no settings."""

    def _build_scorer(self, data: TrainingData, learned: Learned) -> Scorer:
        return _PopularityScorer(data.links, weighted_links=data.links)


class Trending(Recommender, built_in=True):
    """Recommend the items that are popular right now.

    An item's score is its number of links, in which older links count less. Every link needs a ``time``. Ages
    count back from the latest link in the data.

    Parameters
    ----------
    fade : str, float or timedelta, default "3D"
        The age at which a link counts half, such as "3D" or "12h". A number is in seconds.

    See Also
    --------
    GRM : Recommend the most popular items.
    Forecast : Predict what users take next.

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
    explained_by = "user"
    personal = False

    def __init__(self, fade: Period = "3D") -> None:
        self.fade = fade
        self._checked_parameters()

    def _checked_parameters(self) -> dict[str, Any]:
        seconds = require_period("fade", self.fade).seconds
        return {"fade": self.fade if isinstance(self.fade, str) else seconds}

    def _link_attributes(self) -> LinkAttributes:
        return LinkAttributes(uses_time=True)

    def _learn(self, data: TrainingData) -> Learned:
        require_no_stray_future(data.graph, "Trending")
        return {}

    def _build_scorer(self, data: TrainingData, learned: Learned) -> Scorer:
        times = link_numbers(data.graph, "time", "Trending")
        weights = np.exp2((times - times.max()) / require_period("fade", self.fade).seconds)
        faded_links = links_of(with_values(data.graph.matrix, weights), weighted=True)
        return _PopularityScorer(data.links, weighted_links=faded_links)


@dataclass(eq=False, repr=False)
class _PopularityScorer(Scorer):
    """An item's score, the same for everyone, is the sum of what its links count for in `weighted_links`.

    The order of ties is made to be that of these scores. The engine then gives the right lists if every
    item scores 0, which takes no arithmetic, and the true scores are filled in afterwards.
    """

    weighted_links: Links

    @cached_property
    def tie_order(self) -> TieOrder:
        # The totals are rounded as the float32 scores are, so that what shows as a tie is one. They keep the
        # exponent of a float64, since old items' totals would else all be 0.
        fractions, exponents = np.frexp(self.weighted_links.item_degrees)
        totals = np.ldexp(fractions.astype(np.float32).astype(float), exponents)
        best_first = np.lexsort((-self.links.item_degrees, -totals))
        ranks = np.argsort(best_first)
        return TieOrder.by(-ranks)

    @property
    def _item_scores(self) -> np.ndarray:
        return self.weighted_links.item_degrees.astype(np.float32)

    def lists(self, query: Query, executor: Any = None) -> Lists:
        plan = Plan(self._score_nothing, balanced_blocks(query.sources.degrees))
        lists = lists_by_plan(plan, query, executor)
        return lists._replace(scores=self._item_scores[lists.items])

    def _score_nothing(self, sources: Sources) -> Product:
        nothing = empty_rows(len(sources.users))
        return Product(nothing, nothing, Scaling(SUM, sources.degrees, np.empty(self.links.by_item.n_rows)))

    def scores(self, sources: Sources) -> np.ndarray:
        return np.tile(self._item_scores, (len(sources.users), 1))

    def contributions(self, source: Sources, item: int) -> Contributions:
        holders = self.weighted_links.by_item.part(slice(item, item + 1))
        amounts = holders.data if len(holders.data) else np.ones(len(holders.indices))
        return Contributions(holders.indices, amounts)
