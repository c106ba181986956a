"""The terms of `Forecast`: walks that know the order of links, and the trends of the items.

A step leads from an item to those that its users took after it, or before it, and counts less for each link
in between. The projection that such a step stands for is never built: one sweep over the users' histories
gives the same result. Links of one time have no order, so they count for the mean of all their orders.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from bipartite_rec.engine.csr import CSR, Links
from bipartite_rec.engine.jit import no_alloc_kernel
from bipartite_rec.engine.lane_values import flat, load_row, prefetch, store_row
from bipartite_rec.engine.lists import Sources
from bipartite_rec.recommenders.filters.layout import Layout, Path, Step, Term, Trend
from bipartite_rec.recommenders.filters.terms import Terms

_NEXT = Step(user_exponent=0.25, decay=0.4, earlier=False)
_LATER = Step(user_exponent=0.25, decay=0.85, earlier=False)
_BEFORE = _NEXT.transposed
_EARLIER = _LATER.transposed
_AROUND = Step(user_exponent=0.5, decay=0.85)

# Under these decays, a history is mostly its last link, its last few links, or many links.
_LAST_LINK = 0.1
_FEW_LINKS = 0.5
_MANY_LINKS = 0.85


def _from_last_link(*steps: Step) -> Path:
    return Path(steps, history_decay=_LAST_LINK)


def _from_few_links(*steps: Step) -> Path:
    return Path(steps, history_decay=_FEW_LINKS)


def _from_many_links(*steps: Step) -> Path:
    return Path(steps, history_decay=_MANY_LINKS)


_AFTER_LAST_LINK = _from_last_link(_NEXT)
# The first three trends have ever longer half-lives. With a horizon the last has the longest, and without one
# it is how often users end on the item.
_TRENDS = [Trend(number) for number in range(4)]
_FAST_TREND, _MIDDLE_TREND, _SLOW_TREND, _LAST_TREND = _TRENDS
HORIZON_LAYOUT = Layout.of(
    paths=[
        _AFTER_LAST_LINK,
        _from_few_links(_NEXT),
        _from_few_links(_NEXT, _BEFORE),
        _from_few_links(_NEXT, _BEFORE, _NEXT),
        _from_few_links(_LATER),
        _from_few_links(_LATER, _LATER),
        _from_few_links(_LATER, _AROUND),
        _from_few_links(_EARLIER),
        _from_few_links(_EARLIER, _AROUND),
        _from_many_links(_LATER),
        _from_many_links(_LATER, _EARLIER),
        _from_many_links(_EARLIER),
    ],
    gates=[_from_few_links(_LATER), _from_few_links(_LATER, _AROUND), _AFTER_LAST_LINK],
    n_trends=len(_TRENDS),
)
# For the next link, these further walks add about 5% to the recall. The trends decide a whole period.
NEXT_LINK_LAYOUT = HORIZON_LAYOUT.with_paths(
    _from_last_link(_LATER),
    _from_last_link(_LATER, _EARLIER),
    _from_last_link(_EARLIER),
    _from_few_links(_BEFORE),
    _from_few_links(_LATER, _EARLIER),
    _from_few_links(_LATER, _AROUND, _AROUND),
    _from_few_links(_EARLIER, _EARLIER),
    _from_many_links(_NEXT),
    _from_many_links(_BEFORE),
    _from_many_links(_LATER, _AROUND),
)

# The weights from which fitting starts. A graph that is too small to fit on keeps them.
NEXT_LINK_PRIOR: dict[Term, float] = {
    _AFTER_LAST_LINK: 6.0,
    _from_few_links(_NEXT): 2.0,
    _from_few_links(_LATER): 3.0,
    _from_few_links(_EARLIER): 1.5,
    _from_few_links(_LATER, _AROUND): 3.0,
    _MIDDLE_TREND: 1.0,
}
HORIZON_PRIOR: dict[Term, float] = {
    _from_few_links(_LATER): 0.4,
    _from_few_links(_LATER, _AROUND): 0.4,
    _FAST_TREND: 20.0,
    _MIDDLE_TREND: 20.0,
    _SLOW_TREND: -7.0,
    _LAST_TREND: 3.0,
}
# Even a fit that stays near that prior overfits a few periods. So this steady trend is added to it.
HORIZON_ANCHOR: dict[Term, float] = {_MIDDLE_TREND: 50.0}
# Finer differences come from a user's own place in the graph, which a basket does not have.
ORDERED_WHITENING_EPSILON = 0.03

# Without a horizon, time is cut into this many periods, and the trends' half-lives are counted in periods.
_TREND_PERIODS = 64
_HALF_LIVES_IN_PERIODS = (0.5, 2.0, 8.0)
_HALF_LIVES_IN_HORIZONS = (1 / 16, 1 / 4, 1.0, 8.0)

TO_LATER = 1
TO_EARLIER = -1
# Adding this and subtracting it again rounds far smaller numbers to 0, before they become slow denormals.
_FLUSH_TO_ZERO = np.float32(1e-15)
# `sweep` prefetches the rows of the item that is stored this many links ahead. Going backward through a short
# history, that is still an item which it needs soon.
_PREFETCH_DISTANCE = 16
# The columns of `batch_factors`.
_TO_END = 0
_BETWEEN = 1
_ACROSS = 2


class OrderedWalks(Terms):
    """The terms of `Forecast`.

    `all_users` must have each user's links oldest first, with their times as values. So must any sources
    that are scored. With `uses_todays_trends`, every source gets the trends at the end of the data, and
    else those at the time of its latest link.
    """

    def __init__(
        self,
        links: Links,
        layout: Layout,
        all_users: Sources,
        horizon: float | None,
        uses_todays_trends: bool = False,
    ) -> None:
        super().__init__(links, layout)
        self.uses_todays_trends = uses_todays_trends
        self.histories = Histories.of(all_users.links)
        times = all_users.links.data
        self.now = times.max()

        steps = layout.steps
        max_batch_size = np.diff(self.histories.first_links).max()
        self.factors_by_decay = {
            step.decay: batch_factors(step.decay, max_batch_size).astype(np.float32) for step in steps
        }
        user_degrees = np.maximum(links.user_degrees, 1)
        self.user_shares = {
            step.user_exponent: (user_degrees**-step.user_exponent).astype(np.float32) for step in steps
        }
        self._item_shares = self.per_item.astype(np.float32)

        if horizon is None:
            self.period_starts = _period_starts(times)
            trends = self._trends_by_period(times)
            trends.append(np.broadcast_to(self._ending_rates()[:, None], trends[0].shape))
        else:
            self.period_starts = np.empty(0)
            trends = self._latest_trends(all_users, horizon)
        self.trends = np.array(trends, np.float32)

    def link_amounts(self, sources: Sources, history_decay: float) -> np.ndarray:
        recency = Histories.of(sources.links).recency(history_decay)
        # Dividing by the sum of the geometric series makes each source's amounts add up to 1.
        totals = (1 - history_decay**sources.degrees) / (1 - history_decay)
        return recency / totals.repeat(sources.links.row_lengths)

    def take_step(self, step: Step, block: np.ndarray, out: np.ndarray) -> None:
        shares = Shares(self.user_shares[step.user_exponent], self._item_shares)
        factors = self.factors_by_decay[step.decay]
        out.fill(0)
        if step.later:
            sweep(self.histories, shares, factors, TO_LATER, flat(block), flat(out))
        if step.earlier:
            sweep(self.histories, shares, factors, TO_EARLIER, flat(block), flat(out))

    def trends_at(self, sources: Sources) -> tuple[np.ndarray, np.ndarray]:
        links = sources.links
        has_links = links.row_lengths > 0
        last_links = links.indptr[1:][has_links] - 1
        latest_times = np.full(len(sources.users), self.now)
        if not self.uses_todays_trends:
            latest_times[has_links] = links.data[last_links]
        return self.trends, self._periods_of(latest_times)

    def _periods_of(self, times: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.period_starts, times, side="right")

    def _trends_by_period(self, times: np.ndarray) -> list[np.ndarray]:
        """Return items x periods for each half-life: the item's share of the links around that period."""
        periods = self._periods_of(times)
        shape = (len(self.item_degrees), len(self.period_starts) + 1)
        ones = np.ones(len(times), np.float32)
        link_counts = sparse.csr_array((ones, (self.histories.items, periods)), shape)

        # Equal times make the periods unequal, so distances are counted in links, and scaled to periods.
        period_sizes = np.bincount(periods)
        middles = (np.cumsum(period_sizes) - period_sizes / 2) * _TREND_PERIODS / len(times)
        distances = abs(middles[:, None] - middles)
        trends = []
        for half_life in _HALF_LIVES_IN_PERIODS:
            weights = np.exp2(-distances / half_life)
            totals = (period_sizes[:, None] * weights).sum(axis=0)
            trends.append(link_counts @ (weights / totals).astype(np.float32))
        return trends

    def _ending_rates(self) -> np.ndarray:
        """Return how often each item is among a user's last links.

        Items that users end on are in fashion, which shows even where the times only give the order.
        """
        degrees = self.links.item_degrees
        endings = np.bincount(self.histories.items, self.histories.recency(_FEW_LINKS), len(degrees))
        rates = 0.01 * (endings + 0.5) / (degrees + 1)
        rates[degrees == 0] = 0
        return rates

    def _latest_trends(self, all_users: Sources, horizon: float) -> list[np.ndarray]:
        """Return items x 1 for each half-life: the item's share of the links at the end of the data."""
        times = all_users.links.data
        # Many links of one user say less about what is coming than as many links of different users.
        votes = all_users.degrees.repeat(all_users.links.row_lengths) ** -0.5
        trends = []
        for half_life in _HALF_LIVES_IN_HORIZONS:
            weights = votes * np.exp2((times - self.now) / (half_life * horizon))
            shares = np.bincount(self.histories.items, weights / weights.sum(), len(self.item_degrees))
            trends.append(shares[:, None])
        return trends


def _period_starts(times: np.ndarray) -> np.ndarray:
    """Cut time into periods of equally many links, and return when each starts, except the first."""
    first_links = np.arange(_TREND_PERIODS) * len(times) // _TREND_PERIODS
    return np.setdiff1d(np.sort(times)[first_links], times.min())


class Histories(NamedTuple):
    """Users' links, oldest first, in batches. A batch is the links that one user made at one time."""

    items: np.ndarray  # The item of each link, as uint32.
    first_links: np.ndarray  # The first link of each batch, and then the number of links.
    first_batches: np.ndarray  # The first batch of each user, and then the number of batches.

    @classmethod
    def of(cls, links: CSR) -> "Histories":
        """Find the batches in rows whose values are times, which never decrease within a row."""
        starts_batch = np.ones(len(links.indices) + 1, bool)
        starts_batch[1:-1] = links.data[1:] != links.data[:-1]
        starts_batch[links.indptr] = True
        first_links = np.flatnonzero(starts_batch)
        return cls(links.indices, first_links, np.searchsorted(first_links, links.indptr))

    def recency(self, decay: float) -> np.ndarray:
        """Return for each link `decay` to the power of the number of its user's newer links."""
        batch_sizes = np.diff(self.first_links)
        history_ends = self.first_links[self.first_batches[1:]]
        links_after_batch = history_ends.repeat(np.diff(self.first_batches)) - self.first_links[1:]
        within_batch = batch_factors(decay, batch_sizes.max(initial=0))[batch_sizes, _TO_END]
        return (decay**links_after_batch * within_batch).repeat(batch_sizes)


def batch_factors(decay: float, max_size: int) -> np.ndarray:
    """Return what `decay` leaves of an amount in a batch, as the mean over all orders of the batch's links.

    There is a row for each size of batch, from 0 to `max_size`. The three columns are for an amount that
    passes between a link and an end of the batch, between two of its links, and across the whole batch.
    """
    sizes = np.arange(max_size + 1)
    across = decay ** np.arange(max_size + 1.0)
    sums_to_end = np.cumsum(np.append(0, across[:-1]))
    sums_between = np.cumsum(np.append(0, sums_to_end[:-1]))
    to_end = sums_to_end / sizes.clip(1)
    between = sums_between / (sizes * (sizes - 1)).clip(1)
    return np.stack([to_end, between, across], axis=1)


class Shares(NamedTuple):
    """The float32 factors for what each user passes on, and for what each item receives."""

    of_users: np.ndarray
    of_items: np.ndarray


@no_alloc_kernel
def sweep(
    histories: Histories,
    shares: Shares,
    factors: np.ndarray,
    direction: int,
    block: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add to `out` what each user passes on of `block`, in the direction `TO_LATER` or `TO_EARLIER`.

    Along a user's history, `carried` is the decayed sum of the amounts on the items passed so far.
    `factors` comes from `batch_factors`.
    """
    items, first_links, first_batches = histories
    # Multiplying any row by 0 gives zeros of the right type, for one lane or for 64.
    zeros = load_row(block, 0) * np.float32(0)
    decay = factors[1, _ACROSS]
    n_passed = 0
    for user in range(len(shares.of_users)):
        carried = zeros
        share = shares.of_users[user]
        first_batch = first_batches[user]
        last_batch = first_batches[user + 1] - 1
        for offset in range(last_batch - first_batch + 1):
            batch = first_batch + offset if direction > 0 else last_batch - offset
            start = first_links[np.uint64(batch)]
            stop = first_links[np.uint64(batch + 1)]
            size = stop - start
            coming_item = items[np.uint64(min(n_passed + _PREFETCH_DISTANCE, len(items) - 1))]
            prefetch(block, coming_item)
            prefetch(out, coming_item)
            n_passed += size
            if size == 1:
                item = items[np.uint64(start)]
                store_row(out, item, load_row(out, item) + share * shares.of_items[item] * carried)
                carried = decay * carried + _FLUSH_TO_ZERO - _FLUSH_TO_ZERO + load_row(block, item)
                continue

            to_end = factors[size, _TO_END]
            between = factors[size, _BETWEEN]
            across = factors[size, _ACROSS]
            batch_sum = zeros
            for link in range(start, stop):
                batch_sum = batch_sum + load_row(block, items[np.uint64(link)])
            for link in range(start, stop):
                item = items[np.uint64(link)]
                received = to_end * carried + between * (batch_sum - load_row(block, item))
                store_row(out, item, load_row(out, item) + share * shares.of_items[item] * received)
            carried = across * carried + _FLUSH_TO_ZERO - _FLUSH_TO_ZERO + to_end * batch_sum
