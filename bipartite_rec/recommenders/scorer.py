"""The protocol between `Recommender` and the arithmetic of a fitted model.

Every model, a user's own too, builds one `Scorer` at `fit`. `Recommender` turns names into positions and
positions into tables, and leaves all the rest to that scorer.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from bipartite_rec.engine.csr import CSR, Links
from bipartite_rec.engine.lists import (
    NEWCOMER,
    Lists,
    Plan,
    Query,
    Sources,
    TieOrder,
    lane_blocks,
    lists_by_plan,
    scores_by_plan,
)
from bipartite_rec.progress import progress_bar


class Contributions(NamedTuple):
    """The items, or the users, that one score comes from, and the amount that each adds to it."""

    positions: np.ndarray
    amounts: np.ndarray


class UserShares(NamedTuple):
    """The users of an item, and how much each passes on to it of what reaches them, up to one factor."""

    users: np.ndarray
    shares: np.ndarray
    is_exact: bool  # False if the model works otherwise, and these are the shares of a plain walk.


@dataclass(eq=False, repr=False)
class Scorer(ABC):
    """The arithmetic of a fitted model. A Dask cluster is sent this, so ours hold no ids and no titles.

    Attributes
    ----------
    links
        The links that the model was fitted on, with their weights.
    recency
        With ``half_life``, a factor for each link, by which a user's own older links count less.
    """

    links: Links
    recency: np.ndarray | None = field(default=None, kw_only=True)

    @abstractmethod
    def lists(self, query: Query, executor: Any = None) -> Lists:
        """Return the best items for each source of the query, and the positions of its probe links."""

    @abstractmethod
    def scores(self, sources: Sources) -> np.ndarray:
        """Return every score, as a float32 array of sources x items."""

    @abstractmethod
    def contributions(self, source: Sources, item: int) -> Contributions:
        """Split one source's score of `item` into amounts that add up to it."""

    def reasons(self, sources: Sources, items: np.ndarray, k: int) -> np.ndarray:
        """For `items`, an array of sources x n, return the `k` items that add most to each; -1 for none.

        This version explains one score at a time. A scorer that can share the work overrides it.
        """
        reasons = np.full((*items.shape, k), -1, np.int32)
        listed = np.argwhere(items >= 0)
        with progress_bar("Finding reasons", len(listed)) as bar:
            for row, place in listed:
                positions, amounts = self.contributions(sources.part(slice(row, row + 1)), items[row, place])
                count = min(k, np.count_nonzero(amounts > 0))
                largest = np.argsort(-amounts, kind="stable")[:count]
                reasons[row, place, :count] = positions[largest]
                bar.update()
        return reasons

    @cached_property
    def all_users(self) -> Sources:
        """Every user of the graph as a source."""
        user_items = self.links.by_user
        if self.recency is not None:
            user_items = user_items.scaled(self.recency)
        return Sources(user_items, np.arange(user_items.n_rows), self.links.user_degrees)

    def newcomers(self, baskets: CSR) -> Sources:
        """Return a source for each row of `baskets`, which holds distinct items, oldest first."""
        in_node_order = np.lexsort((baskets.indices, baskets.entry_rows))
        return as_newcomers(baskets._replace(indices=baskets.indices[in_node_order]))

    def as_of_last_links(self) -> "Scorer":
        """Return a scorer for the time of each user's latest link, where ours is for the end of the data."""
        return self

    @cached_property
    def tie_order(self) -> TieOrder:
        """The order of items with equal scores: the one with more links comes first."""
        return TieOrder.by(self.links.by_item.row_lengths)

    def user_shares(self, item: int) -> UserShares:
        """Return the last step of the paths to `item`, which `plot.explanation` draws."""
        holders = self.links.by_item.part(slice(item, item + 1))
        shares = holders.scaled_by_column(1 / np.where(self.links.user_degrees, self.links.user_degrees, 1))
        return UserShares(holders.indices, shares.data, is_exact=False)


class LaneScorer(Scorer):
    """A scorer with a single route: it scores a dense block of up to 64 sources at a time."""

    @abstractmethod
    def score_lanes(self, sources: Sources) -> np.ndarray:
        """Return the scores of up to `LANES` sources, as a float32 block of items x lanes."""

    def lists(self, query: Query, executor: Any = None) -> Lists:
        return lists_by_plan(self._plan(query.sources), query, executor)

    def scores(self, sources: Sources) -> np.ndarray:
        return scores_by_plan(self._plan(sources), sources)

    def _plan(self, sources: Sources) -> Plan:
        return Plan(self.score_lanes, lane_blocks(len(sources.users)))


def as_newcomers(baskets: CSR) -> Sources:
    """Return each row of `baskets`, as it is, as a source who is no user of the graph."""
    return Sources(baskets, np.full(baskets.n_rows, NEWCOMER), baskets.row_lengths.astype(float))
