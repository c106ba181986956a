"""Forecast: what each user takes next, from walks that know the order of links and from the items' trends.

The arithmetic is in `filters/`. This module holds the model, and chooses the links that it is fitted on.
"""

from __future__ import annotations

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np

from bipartite_rec.engine.csr import CSR, Links, indptr_of, links_of
from bipartite_rec.engine.lists import Sources
from bipartite_rec.errors import require_count
from bipartite_rec.graph import Biadjacency
from bipartite_rec.graph.biadjacency import link_numbers
from bipartite_rec.graph.history import Timeline, require_no_stray_future
from bipartite_rec.graph.times import Duration, Period, are_dates, require_period
from bipartite_rec.holdout.by_time import divide, hold_out_latest
from bipartite_rec.holdout.masks import MIN_LINKS_TO_VALIDATE, oldest_first, reachable_links
from bipartite_rec.recommenders.base import Recommender
from bipartite_rec.recommenders.filters.blend import Blend, Coefficients
from bipartite_rec.recommenders.filters.fitting import ValidationFold, fit_coefficients
from bipartite_rec.recommenders.filters.layout import Layout
from bipartite_rec.recommenders.filters.ordered_walks import (
    HORIZON_ANCHOR,
    HORIZON_LAYOUT,
    HORIZON_PRIOR,
    NEXT_LINK_LAYOUT,
    NEXT_LINK_PRIOR,
    ORDERED_WHITENING_EPSILON,
    OrderedWalks,
)
from bipartite_rec.recommenders.fitted import Learned, LinkAttributes, TrainingData, require_array
from bipartite_rec.recommenders.scorer import Scorer, as_newcomers

# Without a horizon, each round holds out the users' last links, until there are enough of those.
_MAX_USERS_PER_ROUND = 24576
_MIN_HELD_OUT_LINKS = 4000
_MAX_ROUNDS = 8

# With a horizon, several periods of that length are held out. Each ends half a horizon before the next.
_MAX_PERIODS = 12
_PERIOD_STRIDE = 0.5
_MAX_USERS_PER_PERIOD = 512
# A period is held out only if at least this share of the links is older.
_MIN_TRAINING_SHARE = 0.2

# One source in this many keeps only its latest links. Their number is drawn from these lengths.
_TRUNCATION_STRIDE = 8
_TRUNCATED_LENGTHS = (0, 1, 1, 2, 3, 6)
_TODAYS_TRENDS = "todays_trends"


class Forecast(Recommender, built_in=True):
    """Recommend what each user will take next, or in a coming period, with nothing to tune.

    Every link needs a ``time``. The model walks from a user's recent items to the items that others took just
    after or before them. The score is a weighted sum of these walks and of each item's trend. `fit` finds the
    weights that best predict the latest links.

    Links with the same time count as the mean of all their possible orders. A user without links gets the
    items that are popular now. A graph of under 1,000 links gets fixed weights. Scores and contributions may
    be negative.

    Parameters
    ----------
    horizon : str, float or timedelta, optional
        Predict what users take within this time after the end of the data, such as "14D" or "1M". A number is
        in seconds. By default the model predicts each user's next link.
    seed : int, default 0
        The seed that decides which users and links are held out.

    See Also
    --------
    Trending : Recommend what is popular now.
    GraphFilter : Recommend by walks that are fitted to the data.
    split : Hold out links for a test.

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
        seconds = _seconds(self._horizon())
        horizon = self.horizon if isinstance(self.horizon, str) else seconds
        return {"horizon": horizon, "seed": require_count("seed", self.seed, 0)}

    def _horizon(self) -> Duration | None:
        return None if self.horizon is None else require_period("horizon", self.horizon)

    def _link_attributes(self) -> LinkAttributes:
        return LinkAttributes(uses_time=True)

    def _learn(self, data: TrainingData) -> Learned:
        require_no_stray_future(data.graph, "Forecast")
        if data.reusable is not None:
            return data.reusable
        # Files of earlier releases lack this mark, and keep their lists.
        mark = {_TODAYS_TRENDS: np.array(True)}
        return self._coefficients(data).to_learned() | mark

    def _coefficients(self, data: TrainingData) -> Coefficients:
        horizon = self._horizon()
        prior_weights = NEXT_LINK_PRIOR if horizon is None else HORIZON_PRIOR
        prior = Coefficients.fixed(_layout_for(horizon), prior_weights)
        if data.graph.matrix.nnz < MIN_LINKS_TO_VALIDATE:
            return prior
        rng = np.random.default_rng(self.seed)
        folds = _validation_folds(data.graph, horizon, rng)
        # With a horizon there are few validation periods, so the fit is regularized to avoid overfitting.
        anchor = None if horizon is None else Coefficients.fixed(HORIZON_LAYOUT, HORIZON_ANCHOR).matrix
        return fit_coefficients(folds, prior, ORDERED_WHITENING_EPSILON, rng, anchor=anchor)

    def _build_scorer(self, data: TrainingData, learned: Learned) -> Scorer:
        histories = _histories(data.graph, data.links)
        # Times that only number each user's links have no today.
        has_dates = are_dates(histories.links.data)
        has_mark = _TODAYS_TRENDS in learned and bool(require_array(learned, _TODAYS_TRENDS, np.bool_))
        uses_todays_trends = has_dates and has_mark
        layout = Layout.from_learned(learned, NEXT_LINK_LAYOUT.n_trends)
        terms = OrderedWalks(data.links, layout, histories, _seconds(self._horizon()), uses_todays_trends)
        return _ForecastScorer(terms, Coefficients.from_learned(learned, layout), histories)


def _layout_for(horizon: Duration | None) -> Layout:
    return NEXT_LINK_LAYOUT if horizon is None else HORIZON_LAYOUT


class _ForecastScorer(Blend):
    """A blend whose sources have their links oldest first, with the times as values."""

    def __init__(self, terms: OrderedWalks, coefficients: Coefficients, histories: Sources) -> None:
        super().__init__(terms, coefficients)
        self.all_users = histories
        self.now = terms.now
        self._ordered_walks = terms

    def as_of_last_links(self) -> Scorer:
        terms = copy.copy(self._ordered_walks)
        terms.uses_todays_trends = False
        return _ForecastScorer(terms, self.coefficients, self.all_users)

    def newcomers(self, baskets: CSR) -> Sources:
        # A basket has an order but no times, so its items get distinct times after the end of the data.
        times = self.now + max(abs(self.now), 1) * np.arange(1, len(baskets.indices) + 1)
        return as_newcomers(baskets._replace(data=times))


def _seconds(horizon: Duration | None) -> float | None:
    return None if horizon is None else horizon.seconds


def _histories(B: Biadjacency, links: Links) -> Sources:
    """Return every user as a source, with the links oldest first and their times as values."""
    times = link_numbers(B, "time", "Forecast")
    user_items = links.by_user
    order = oldest_first(user_items, times)
    in_time_order = CSR(user_items.indptr, user_items.indices[order], times[order])
    return Sources(in_time_order, np.arange(user_items.n_rows), links.user_degrees)


def _validation_folds(
    B: Biadjacency, horizon: Duration | None, rng: np.random.Generator
) -> Iterator[ValidationFold]:
    """Yield a fold for each set of latest links that is held out, with a sample of their users as sources."""
    if horizon is None:
        splits = _hold_out_last_links(B, rng)
        max_users = _MAX_USERS_PER_ROUND
    else:
        splits = _hold_out_last_periods(B, horizon)
        max_users = _MAX_USERS_PER_PERIOD
    for train, held_out in splits:
        links = links_of(train.matrix)
        histories = _histories(train, links)
        users = rng.permutation(np.flatnonzero(held_out.row_lengths))[:max_users]
        sources = histories.take(users)
        yield ValidationFold(
            terms=OrderedWalks(links, _layout_for(horizon), histories, _seconds(horizon)),
            sources=_truncate_some_histories(sources, rng),
            held_out=held_out.take(users),
            known=sources.links,
        )


def _hold_out_last_links(B: Biadjacency, rng: np.random.Generator) -> Iterator[tuple[Biadjacency, CSR]]:
    """Hold out the last link of each user who has another. While those are few, repeat on what is left."""
    train = B
    n_held_out = 0
    for _ in range(_MAX_ROUNDS):
        counts = np.where(np.diff(train.matrix.indptr) > 1, 1, 0)
        train, probe = hold_out_latest(Timeline(train, "Forecast"), counts, rng)
        held_out = reachable_links(train, probe.matrix)
        yield train, held_out
        n_held_out += len(held_out.indices)
        if n_held_out >= _MIN_HELD_OUT_LINKS:
            return


def _hold_out_last_periods(B: Biadjacency, horizon: Duration) -> Iterator[tuple[Biadjacency, CSR]]:
    """Hold out the last period, and then earlier ones, since a fit on one would overfit its few hits."""
    timeline = Timeline(B, "Forecast")
    times = timeline.rows.column("time")
    now = link_numbers(B, "time", "Forecast").max()
    for horizons_back in np.arange(_MAX_PERIODS) * _PERIOD_STRIDE:
        is_before_period = times <= horizon.before(now, horizons_back + 1)
        is_in_period = ~is_before_period & (times <= horizon.before(now, horizons_back))
        train, probe = divide(timeline, is_before_period, is_in_period)
        if train.matrix.nnz < B.matrix.nnz * _MIN_TRAINING_SHARE:
            return
        yield train, reachable_links(train, probe.matrix)


def _truncate_some_histories(sources: Sources, rng: np.random.Generator) -> Sources:
    """Leave some sources only their latest few links, so that the fit serves baskets and new users too."""
    links = sources.links
    lengths = links.row_lengths.copy()
    full_lengths = lengths[::_TRUNCATION_STRIDE]
    drawn_lengths = rng.choice(_TRUNCATED_LENGTHS, len(full_lengths))
    lengths[::_TRUNCATION_STRIDE] = np.minimum(full_lengths, drawn_lengths)

    order = oldest_first(links, links.data, rng)
    first_kept = (links.indptr[1:] - lengths).repeat(links.row_lengths)
    kept = order[np.arange(len(order)) >= first_kept]
    latest = CSR(indptr_of(lengths), links.indices[kept], links.data[kept])
    return Sources(latest, sources.users, lengths.astype(float))
