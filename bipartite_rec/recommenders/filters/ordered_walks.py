"""Forecast's terms: walks that know the order of links, from a history that fades, and the items' trends."""

import numpy as np
from scipy import sparse

from bipartite_rec.engine.csr import Links
from bipartite_rec.engine.lane_values import flat
from bipartite_rec.engine.lists import Sources
from bipartite_rec.recommenders.filters.sweeps import Histories, batch_factors, sweep
from bipartite_rec.recommenders.filters.terms import Path, Step, Terms

_NEXT, _LATER = Step(0.25, 0.4, earlier=False), Step(0.25, 0.85, earlier=False)
_BEFORE, _EARLIER = _NEXT.transposed, _LATER.transposed
_AROUND = Step(0.5, 0.85)
_LAST, _FEW, _MANY = 0.1, 0.5, 0.85  # the memory of what is mostly the last link, the last few, and many

_PERIODS = 64
_PERIOD_FADES = (0.5, 2.0, 8.0)  # in periods
_HORIZON_FADES = (1 / 16, 1 / 4, 1.0, 8.0)  # in horizons

_ONE_STEP = (_NEXT,), (_BEFORE,), (_LATER,), (_EARLIER,)
_ONWARD = (
    (_LATER, _AROUND),
    (_EARLIER, _AROUND),
    (_LATER, _AROUND, _AROUND),
    (_LATER, _LATER),
    (_EARLIER, _EARLIER),
)
_TO_AND_FRO = (_LATER, _EARLIER), (_NEXT, _BEFORE), (_NEXT, _BEFORE, _NEXT)
_PATHS = (
    *(Path(steps, memory=_FEW) for steps in (*_ONE_STEP, *_ONWARD, *_TO_AND_FRO)),
    *(Path(steps, memory=_LAST) for steps in ((_NEXT,), (_LATER,), (_EARLIER,), (_LATER, _EARLIER))),
    *(Path(steps, memory=_MANY) for steps in (*_ONE_STEP, (_LATER, _AROUND), (_LATER, _EARLIER))),
)

# By term: where fitting starts, and what a graph gets that is too small for it.
_TREND = len(_PATHS)
PLAIN_NEXT = {0: 2.0, 2: 3.0, 3: 1.5, 4: 3.0, 12: 4.0, 13: 2.0, _TREND + 1: 1.0}
PLAIN_PERIOD = {2: 0.4, 4: 0.4, _TREND: 20.0, _TREND + 1: 20.0, _TREND + 2: -7.0, _TREND + 3: 3.0}


class OrderedWalks(Terms):
    """`everyone` has each user's links oldest first, with their times as values; so must any sources."""

    paths = _PATHS
    trends = 4
    gates = (2, 4, 12)
    # Finer differences come of a user's own place in the graph, which a basket does not have.
    resolution = 0.03

    def __init__(self, links: Links, everyone: Sources, horizon: float | None) -> None:
        super().__init__(links)
        self.histories, times = Histories.of(everyone.links), everyone.links.data
        self.now, largest = times.max(), np.diff(self.histories.first_links).max()
        steps = {step for path in self.paths for step in path.steps}
        self.factors = {step.fade: batch_factors(step.fade, largest).astype(np.float32) for step in steps}
        self.user_shares = {
            step.user_exponent: (np.maximum(links.user_degrees, 1) ** -step.user_exponent).astype(np.float32)
            for step in steps
        }
        items, count = self.histories.items, len(self.item_degrees)
        if horizon is None:
            self.period_starts, trends = _around_each_period(items, times, count)
            # Items that users end on are in fashion, which shows even where times only give the order.
            ends = np.bincount(items, self.histories.recency(_FEW), count)
            fashion = 0.01 * (ends + 0.5) / (links.item_degrees + 1) * (links.item_degrees > 0)
            trends.append(np.broadcast_to(fashion[:, None], trends[0].shape))
        else:
            # One user's spree says less of what is coming than as many links of different users.
            votes = everyone.degrees.repeat(everyone.links.row_lengths) ** -0.5
            faded = (votes * np.exp2((times - self.now) / (fade * horizon)) for fade in _HORIZON_FADES)
            self.period_starts = np.empty(0)
            trends = [np.bincount(items, w / w.sum(), count)[:, None] for w in faded]
        self.table = np.array(trends, np.float32)

    def amounts(self, sources: Sources, memory: float) -> np.ndarray:
        totals = (1 - memory**sources.degrees) / (1 - memory)
        return Histories.of(sources.links).recency(memory) / totals.repeat(sources.links.row_lengths)

    def take_step(self, step: Step, block: np.ndarray, out: np.ndarray) -> None:
        out.fill(0)
        shares, factors = self.user_shares[step.user_exponent], self.factors[step.fade]
        for way in [1] * step.later + [-1] * step.earlier:
            sweep(self.histories, shares, factors, way, flat(block), flat(out))
        out *= (1 / self.item_degrees).astype(np.float32)[:, None]

    def trends_at(self, sources: Sources) -> tuple[np.ndarray, np.ndarray]:
        links, latest = sources.links, np.full(len(sources.users), self.now)
        latest[links.row_lengths > 0] = links.data[links.indptr[1:][links.row_lengths > 0] - 1]
        return self.table, np.searchsorted(self.period_starts, latest, side="right")


def _around_each_period(
    items: np.ndarray, times: np.ndarray, count: int
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Cut time into periods of equally many links. For each fade, items x periods: the shares about then."""
    starts = np.setdiff1d(np.sort(times)[np.arange(_PERIODS) * len(times) // _PERIODS], times.min())
    periods = np.searchsorted(starts, times, side="right")
    taken = sparse.csr_array((np.ones(len(items), np.float32), (items, periods)), (count, len(starts) + 1))
    sizes = np.bincount(periods)
    middles = (np.cumsum(sizes) - sizes / 2) * _PERIODS / len(times)
    weights = (np.exp2(-abs(middles[:, None] - middles) / fade) for fade in _PERIOD_FADES)
    return starts, [taken @ (w / (sizes[:, None] * w).sum(axis=0)).astype(np.float32) for w in weights]
