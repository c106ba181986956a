"""What each user takes next, from walks that know the order of links and from the items' trends."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from bipartite_rec.engine.csr import Links, Rows, links_of
from bipartite_rec.engine.lists import Scorer, Sources
from bipartite_rec.errors import require_count
from bipartite_rec.graph import Biadjacency, GraphLike
from bipartite_rec.recommenders.base import Recommender
from bipartite_rec.recommenders.filters.blend import Blend, Recipe
from bipartite_rec.recommenders.filters.examples import Quiz
from bipartite_rec.recommenders.filters.fitting import FEWEST_LINKS, fit_recipe
from bipartite_rec.recommenders.filters.held_out import hold_out
from bipartite_rec.recommenders.filters.ordered_walks import OrderedWalks
from bipartite_rec.recommenders.fitted import Fitted, Learned, Moved, sources_of
from bipartite_rec.recommenders.popularity import Period, seconds_of

_MOST_USERS = 16384
_ENOUGH_LINKS = 6000
_MOST_ROUNDS = 8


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
        self._seconds = None if horizon is None else seconds_of("horizon", horizon)
        self.horizon = horizon if isinstance(horizon, str) else self._seconds
        self.seed = require_count("seed", seed, 0)

    def _link_attributes(self) -> tuple[str | None, ...]:
        return ("time",)

    def _learn(self, B: Biadjacency, G: GraphLike) -> Learned:
        rng, plain = np.random.default_rng(self.seed), Recipe.plain(OrderedWalks.count(), OrderedWalks.plain)
        return (
            fit_recipe(self._quizzes(B, rng), plain, rng) if B.matrix.nnz >= FEWEST_LINKS else plain
        )._asdict()

    def _carry_over(self, before: Fitted, B: Biadjacency, moved: Moved) -> Learned:
        return before.learned if len(before.links.by_user.columns) >= FEWEST_LINKS else self._learn(B, B)

    def _assemble(self, B: Biadjacency, links: Links, learned: Learned) -> tuple[Scorer, Sources]:
        terms, everyone = self._walks(B, links)
        return Blend(terms, Recipe.stored(learned, terms.count())), everyone

    def _newcomers(self, baskets: Rows) -> Sources:
        now = cast(OrderedWalks, cast(Blend, self._fitted.scorer).terms).now
        times = now + max(abs(now), 1) * np.arange(1, len(baskets.columns) + 1)
        return Sources(
            baskets._replace(values=times), np.full(baskets.height, -1), baskets.lengths.astype(float)
        )

    def _walks(self, B: Biadjacency, links: Links) -> tuple[OrderedWalks, Sources]:
        """The terms, and every user with their links oldest first and the times as values."""
        times, own = B.link_numbers("time", "Forecast"), links.by_user
        order = np.lexsort((times, np.arange(own.height).repeat(own.lengths)))
        everyone = sources_of(links)._replace(links=Rows(own.starts, own.columns[order], times[order]))
        return OrderedWalks(links, everyone, self._seconds), everyone

    def _quizzes(self, B: Biadjacency, rng: np.random.Generator) -> Iterator[Quiz]:
        """Hold out the latest links; and while they are too few, the latest of the rest."""
        found = 0
        for _ in range(_MOST_ROUNDS):
            latest = self._latest(B, rng)
            if found >= _ENOUGH_LINKS or latest.all():
                return
            B, held = hold_out(B, ~latest, latest)
            terms, everyone = self._walks(B, links_of(B.matrix))
            users = rng.permutation(np.flatnonzero(held.lengths))[:_MOST_USERS]
            sources, found = everyone.take(users), found + len(held.columns)
            yield Quiz(terms, sources, held.take(users), sources.links)

    def _latest(self, B: Biadjacency, rng: np.random.Generator) -> np.ndarray:
        """Mark the links of the last period, or else the last link of each user who has another."""
        times, degrees = B.link_numbers("time", "Forecast"), np.diff(B.matrix.indptr)
        if self._seconds is not None:
            return times.max() - times < self._seconds
        order = np.lexsort((rng.random(len(times)), times, np.arange(len(degrees)).repeat(degrees)))
        latest = np.zeros(len(times), bool)
        latest[order[B.matrix.indptr[1:][degrees > 1] - 1]] = True
        return latest
