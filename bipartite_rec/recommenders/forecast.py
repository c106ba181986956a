"""What each user takes next, from walks that know the order of links and from the items' trends."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from bipartite_rec.engine.csr import CSR, Links, as_csr, indptr_of, links_of
from bipartite_rec.engine.lists import Scorer, Sources
from bipartite_rec.errors import require_count
from bipartite_rec.graph import Biadjacency, GraphLike
from bipartite_rec.graph.biadjacency import link_numbers
from bipartite_rec.graph.periods import require_period
from bipartite_rec.recommenders.base import Recommender
from bipartite_rec.recommenders.filters.blend import Blend, Recipe
from bipartite_rec.recommenders.filters.examples import Quiz
from bipartite_rec.recommenders.filters.fitting import fit_recipe
from bipartite_rec.recommenders.filters.held_out import FEWEST_LINKS, hold_out, oldest_first
from bipartite_rec.recommenders.filters.ordered_walks import PLAIN_NEXT, PLAIN_PERIOD, OrderedWalks
from bipartite_rec.recommenders.fitted import Fitted, Learned, Moved, sources_of
from bipartite_rec.recommenders.popularity import Period

_MOST_USERS = 24576
_ENOUGH_LINKS = 4000
_MOST_ROUNDS = 8
_PERIODS = 12
_STRIDE = 0.5  # horizons from one period back to the next
_USERS_PER_PERIOD = 512
_LEAST_KEPT = 0.2  # of the links
_CUT_EVERY = 8
_CUT_SIZES = (0, 1, 1, 2, 3, 6)


class Forecast(Recommender):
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
        self._seconds = None if horizon is None else require_period("horizon", horizon)
        self.horizon = horizon if isinstance(horizon, str) else self._seconds
        self.seed = require_count("seed", seed, 0)

    def _link_attributes(self) -> tuple[str | None, ...]:
        return ("time",)

    def _learn(self, B: Biadjacency, G: GraphLike) -> Learned:
        rng, by_period = np.random.default_rng(self.seed), self._seconds is not None
        recipe = Recipe.plain(OrderedWalks.count(), PLAIN_PERIOD if by_period else PLAIN_NEXT)
        if B.matrix.nnz >= FEWEST_LINKS:
            recipe = fit_recipe(OrderedWalks, self._quizzes(B, rng), recipe, rng, cautious=by_period)
        return recipe._asdict()

    def _carry_over(self, before: Fitted, B: Biadjacency, moved: Moved) -> Learned:
        return before.learned if len(before.links.by_user.indices) >= FEWEST_LINKS else self._learn(B, B)

    def _assemble(self, B: Biadjacency, links: Links, learned: Learned) -> tuple[Scorer, Sources]:
        terms, everyone = self._walks(B, links)
        return Blend(terms, Recipe.stored(learned, terms.count())), everyone

    def _newcomers(self, baskets: CSR) -> Sources:
        now = cast(OrderedWalks, cast(Blend, self._fitted.scorer).terms).now
        times = now + max(abs(now), 1) * np.arange(1, len(baskets.indices) + 1)
        return Sources(
            baskets._replace(data=times), np.full(baskets.n_rows, -1), baskets.row_lengths.astype(float)
        )

    def _walks(self, B: Biadjacency, links: Links) -> tuple[OrderedWalks, Sources]:
        """The terms, and every user with their links oldest first and the times as values."""
        times, own = link_numbers(B, "time", "Forecast"), links.by_user
        order = oldest_first(own, times)
        everyone = sources_of(links)._replace(links=CSR(own.indptr, own.indices[order], times[order]))
        return OrderedWalks(links, everyone, self._seconds), everyone

    def _quizzes(self, B: Biadjacency, rng: np.random.Generator) -> Iterator[Quiz]:
        splits = _last_links(B, rng) if self._seconds is None else _last_periods(B, self._seconds)
        for rest, held in splits:
            terms, everyone = self._walks(rest, links_of(rest.matrix))
            most = _MOST_USERS if self._seconds is None else _USERS_PER_PERIOD
            users = rng.permutation(np.flatnonzero(held.row_lengths))[:most]
            sources = everyone.take(users)
            yield Quiz(terms, _some_cut_short(sources, rng), held.take(users), sources.links)


def _last_links(B: Biadjacency, rng: np.random.Generator) -> Iterator[tuple[Biadjacency, CSR]]:
    """Hold out the last link of each user who has another; and while those are few, the last of the rest."""
    found = 0
    for _ in range(_MOST_ROUNDS):
        own, latest = as_csr(B.matrix), np.zeros(B.matrix.nnz, bool)
        order = oldest_first(own, link_numbers(B, "time", "Forecast"), rng)
        latest[order[own.indptr[1:][own.row_lengths > 1] - 1]] = True
        B, held = hold_out(B, ~latest, latest)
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
        yield hold_out(B, kept, ~kept & (ages >= 0))


def _some_cut_short(sources: Sources, rng: np.random.Generator) -> Sources:
    """Leave some sources only their latest few links, so that baskets and new users are fitted for too."""
    links, lengths = sources.links, sources.links.row_lengths
    cut = lengths[::_CUT_EVERY]
    cut[:] = np.minimum(cut, rng.choice(_CUT_SIZES, len(cut)))
    order = oldest_first(links, links.data, rng)
    kept = order[np.arange(len(order)) >= (links.indptr[1:] - lengths).repeat(links.row_lengths)]
    latest = CSR(indptr_of(lengths), links.indices[kept], links.data[kept])
    return Sources(latest, sources.users, lengths.astype(float))
