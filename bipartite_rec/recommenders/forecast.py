"""What each user takes next, from walks that know the order of links and from the items' trends."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bipartite_rec.engine.csr import CSR, Links, as_csr, indptr_of, links_of
from bipartite_rec.engine.lists import Sources
from bipartite_rec.errors import require_count
from bipartite_rec.graph import Biadjacency
from bipartite_rec.graph.biadjacency import link_numbers
from bipartite_rec.graph.periods import Period, require_period
from bipartite_rec.holdout.masks import MIN_LINKS_TO_VALIDATE, latest_links, oldest_first, validation_split
from bipartite_rec.recommenders.base import Recommender
from bipartite_rec.recommenders.filters.blend import Blend, Recipe
from bipartite_rec.recommenders.filters.examples import Quiz
from bipartite_rec.recommenders.filters.fitting import fit_recipe
from bipartite_rec.recommenders.filters.ordered_walks import PLAIN_NEXT, PLAIN_PERIOD, OrderedWalks
from bipartite_rec.recommenders.fitted import Learned, LinkAttributes, TrainingData
from bipartite_rec.recommenders.scorer import Scorer, as_newcomers

_MOST_USERS = 24576
_ENOUGH_LINKS = 4000
_MOST_ROUNDS = 8
_PERIODS = 12
_STRIDE = 0.5  # horizons from one period back to the next
_USERS_PER_PERIOD = 512
_LEAST_KEPT = 0.2  # of the links
_CUT_EVERY = 8
_CUT_SIZES = (0, 1, 1, 2, 3, 6)


class Forecast(Recommender, built_in=True):
    """What each user takes next, or in a coming period. Every link needs a ``time``; nothing needs tuning.

    A user's history, in which the newest links count most, walks to the items that others took just after
    or just before the same ones, and further. These walks and the items' trends are bent and added up under
    coefficients that `fit` finds on the latest links. Links of one time count as in every order alike.
    A basket is taken as oldest first, and a user with no links gets what is in fashion. A graph of under
    1,000 links gets fixed coefficients. Scores and contributions may be negative.

    Parameters
    ----------
    horizon
        None ranks the link that follows each user's latest, with the trends of that link's time.
        A length of time, such as "14D" or a number of seconds, ranks what users take in so long a period
        from the end of the data.
    seed
        Decides which users the coefficients are fitted on, and which of several latest links is held out.

    Examples
    --------
    >>> import pandas as pd
    >>> import bipartite_rec as br
    >>> table = pd.DataFrame({"user": [1, 1, 1, 2], "item": ["x", "y", "z", "y"], "time": [1, 2, 3, 3]})
    >>> br.Forecast().fit(br.from_frame(table)).recommend(2)["item"].tolist()
    ['z', 'x']
    """

    def __init__(self, horizon: Period | None = None, seed: int = 0) -> None:
        self.horizon = horizon
        self.seed = seed
        self._checked_parameters()

    def _checked_parameters(self) -> dict[str, Any]:
        seconds = self._horizon_seconds()
        horizon = self.horizon if isinstance(self.horizon, str) else seconds
        return {"horizon": horizon, "seed": require_count("seed", self.seed, 0)}

    def _horizon_seconds(self) -> float | None:
        return None if self.horizon is None else require_period("horizon", self.horizon)

    def _link_attributes(self) -> LinkAttributes:
        return LinkAttributes(uses_time=True)

    def _learn(self, data: TrainingData) -> Learned:
        if data.reusable is not None:
            return data.reusable
        horizon = self._horizon_seconds()
        recipe = Recipe.plain(OrderedWalks.count(), PLAIN_NEXT if horizon is None else PLAIN_PERIOD)
        if data.graph.matrix.nnz >= MIN_LINKS_TO_VALIDATE:
            rng = np.random.default_rng(self.seed)
            quizzes = _quizzes(data.graph, horizon, rng)
            recipe = fit_recipe(OrderedWalks, quizzes, recipe, rng, cautious=horizon is not None)
        return recipe._asdict()

    def _build_scorer(self, data: TrainingData, learned: Learned) -> Scorer:
        histories = _histories(data.graph, data.links)
        terms = OrderedWalks(data.links, histories, self._horizon_seconds())
        return _ForecastScorer(terms, Recipe.stored(learned, terms.count()), histories)


class _ForecastScorer(Blend):
    """A blend whose sources have their links oldest first, with the times as values."""

    def __init__(self, terms: OrderedWalks, recipe: Recipe, histories: Sources) -> None:
        super().__init__(terms, recipe)
        self.all_users = histories
        self.now = terms.now

    def newcomers(self, baskets: CSR) -> Sources:
        # A basket has an order but no times, so its items get distinct times after the end of the data.
        times = self.now + max(abs(self.now), 1) * np.arange(1, len(baskets.indices) + 1)
        return as_newcomers(baskets._replace(data=times))


def _histories(B: Biadjacency, links: Links) -> Sources:
    """Return every user as a source, with the links oldest first and their times as values."""
    times = link_numbers(B, "time", "Forecast")
    user_items = links.by_user
    order = oldest_first(user_items, times)
    in_time_order = CSR(user_items.indptr, user_items.indices[order], times[order])
    return Sources(in_time_order, np.arange(user_items.n_rows), links.user_degrees)


def _quizzes(B: Biadjacency, horizon: float | None, rng: np.random.Generator) -> Iterator[Quiz]:
    splits = _last_links(B, rng) if horizon is None else _last_periods(B, horizon)
    for rest, held in splits:
        links = links_of(rest.matrix)
        histories = _histories(rest, links)
        terms = OrderedWalks(links, histories, horizon)
        most = _MOST_USERS if horizon is None else _USERS_PER_PERIOD
        users = rng.permutation(np.flatnonzero(held.row_lengths))[:most]
        sources = histories.take(users)
        yield Quiz(terms, _some_cut_short(sources, rng), held.take(users), sources.links)


def _last_links(B: Biadjacency, rng: np.random.Generator) -> Iterator[tuple[Biadjacency, CSR]]:
    """Hold out the last link of each user who has another; and while those are few, the last of the rest."""
    found = 0
    for _ in range(_MOST_ROUNDS):
        user_items = as_csr(B.matrix)
        counts = np.where(user_items.row_lengths > 1, 1, 0)
        latest = latest_links(user_items, link_numbers(B, "time", "Forecast"), counts, rng)
        B, held = validation_split(B, ~latest, latest)
        yield B, held
        if (found := found + len(held.indices)) >= _ENOUGH_LINKS:
            return


def _last_periods(B: Biadjacency, horizon: float) -> Iterator[tuple[Biadjacency, CSR]]:
    """Hold out the last period, and then earlier ones: one alone would teach the luck of its few hits."""
    times = link_numbers(B, "time", "Forecast")
    for back in np.arange(_PERIODS) * _STRIDE:
        ages = (times.max() - times) / horizon - back
        if (kept := ages >= 1).sum() < len(times) * _LEAST_KEPT:
            return
        yield validation_split(B, kept, ~kept & (ages >= 0))


def _some_cut_short(sources: Sources, rng: np.random.Generator) -> Sources:
    """Leave some sources only their latest few links, so that baskets and new users are fitted for too."""
    links, lengths = sources.links, sources.links.row_lengths
    cut = lengths[::_CUT_EVERY]
    cut[:] = np.minimum(cut, rng.choice(_CUT_SIZES, len(cut)))
    order = oldest_first(links, links.data, rng)
    kept = order[np.arange(len(order)) >= (links.indptr[1:] - lengths).repeat(links.row_lengths)]
    latest = CSR(indptr_of(lengths), links.indices[kept], links.data[kept])
    return Sources(latest, sources.users, lengths.astype(float))
