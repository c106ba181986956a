"""The walk behind every diffusion and neighborhood model: push to users, weigh or prune there, pull back."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from bipartite_rec.kernels.formulas import PER_SOURCE, PER_TARGET, SCORE, Formula, Weighing, weigh_lanes
from bipartite_rec.kernels.item_blocks import lists_by_item_blocks
from bipartite_rec.kernels.lane_lists import Pull
from bipartite_rec.kernels.lanes import as_marks, place, push, scratch_block, spread, spread_marks
from bipartite_rec.kernels.products import Keep, multiply
from bipartite_rec.kernels.ranking import Lists, Popularity, Product, Route, Scorer, Sources, lane_blocks
from bipartite_rec.kernels.rows import Links, Rows, blocks_of, single_entries, steps_of
from bipartite_rec.kernels.vectors import LANES

ROUTES = ("sparse", "lanes", "dense lanes", "item blocks")

# What each step costs, in additions of one number to a sparse row.
_PULL_PER_LINK = 4.0
_MARKED_PUSH_PER_LINK = 1.5
_PUSH_INTO_LANE = 2.5
_LANES_PER_NODE = 30.0
_LANES_PER_BLOCK = 1e5
_FAR_MORE = 2  # users an item: item blocks hold every user's list in every thread, which has to pay


@dataclass
class Walk(Scorer):
    """Scores ``Σ_v y_v A_vj / item_sizes[j]``, where y_v is ``Σ_i A_vi x_i item_shares[i]`` weighed by `formula`.

    x is a source's links. No size may be 0.
    """

    links: Links
    item_shares: np.ndarray | None  # None is 1
    formula: Formula
    user_sizes: np.ndarray
    item_sizes: np.ndarray
    others_only: bool = False  # leave out v, where v is the source itself
    neighbors: int = 0  # keep only so many of the largest y_v; 0 is all
    average: bool = False  # divide by the sum of y
    masked: bool = False  # `links.by_item` holds parts of items, which can be pushed into but not pulled to

    def lists(
        self, sources: Sources, skip: Rows, popularity: Popularity, n: int, probe: Rows | None, executor: Any
    ) -> Lists:
        if probe is None and len(sources.users) > 1 and _cheapest(self.costs(sources)) == "item blocks":
            return lists_by_item_blocks(
                self._item_columns, sources.links, skip, popularity.order, n, executor
            )
        return super().lists(sources, skip, popularity, n, probe, executor)

    def plan(self, sources: Sources, order: np.ndarray | None = None) -> tuple[Route, list[slice]]:
        route = _cheapest(self.costs(sources) | {"item blocks": np.inf})
        if route == "sparse":
            return self.score_sparse, blocks_of(
                self._sparse_steps(steps_of(sources.links, self.links.by_item))
            )
        # A copy of the rows in the order of the pull, which then reads memory straight through.
        by_item, factors = self.links.by_item, 1 / self.item_sizes
        pulled = (by_item, factors) if order is None else (by_item.take(order), factors[order])
        return partial(self._pull, *pulled, route == "dense lanes"), lane_blocks(len(sources.users))

    def costs(self, sources: Sources) -> dict[str, float]:
        """About what each of the `ROUTES` that this walk can take would cost."""
        if self.neighbors or self.masked:
            return {"sparse": 0.0}
        by_user, by_item = self.links.by_user, self.links.by_item
        count, links = len(sources.users), len(by_user.columns)
        blocks = max(-(-count // LANES), 1)
        upkeep = (by_user.height + by_item.height) * _LANES_PER_NODE + _LANES_PER_BLOCK
        pull = blocks * (links * _PULL_PER_LINK + upkeep)
        pushes = steps_of(sources.links, by_item)
        costs = {
            "sparse": self._sparse_steps(pushes).sum(),
            "lanes": pull + pushes.sum() * _PUSH_INTO_LANE,
            "dense lanes": pull + blocks * _dense_push_cost(sources.links, by_user),
        }
        if self.formula == PER_TARGET and not self.others_only and count > _FAR_MORE * by_item.height:
            sums = len(sources.links.columns) * _PULL_PER_LINK + upkeep
            costs["item blocks"] = (
                by_item.height / LANES * sums + links * self._degree_reached * _PUSH_INTO_LANE
            )
        return costs

    def _sparse_steps(self, pushes: np.ndarray) -> np.ndarray:
        links = max(len(self.links.by_user.columns), 1)
        reached = np.minimum(pushes, self.neighbors or np.inf)
        # No pull reads a link twice, so its steps level off at their number.
        return pushes - links * np.expm1(-reached * self._degree_reached / links)

    @cached_property
    def _degree_reached(self) -> float:
        """The mean degree of the user at the end of a link."""
        degrees = self.links.by_user.lengths
        return float(np.square(degrees).sum() / max(degrees.sum(), 1))

    def on_users(self, sources: Sources) -> Rows:
        """y: what reaches each user from each source."""
        weighing = Weighing(self.formula, sources.degrees, self.user_sizes)
        skip = single_entries(sources.users) if self.others_only else None
        return multiply(self.sent(sources), self.links.by_item, weighing, skip, Keep(self.neighbors))

    def sent(self, sources: Sources) -> Rows:
        """What each source's items send to each of their users."""
        return _scaled(sources.links, self.item_shares)

    def score_sparse(self, sources: Sources) -> Product:
        reached = self.on_users(sources)
        totals = reached.to_csr(len(self.user_sizes)).sum(axis=1) if self.average else np.ones(reached.height)
        return Product(reached, self.links.by_user, Weighing(SCORE, totals, self.item_sizes))

    def score_lanes(self, sources: Sources) -> Pull:
        return self._pull(self.links.by_item, 1 / self.item_sizes, False, sources)

    def _pull(self, rows: Rows, factors: np.ndarray, dense: bool, sources: Sources) -> Pull:
        on_users = _pushed(sources.links, self.item_shares, self.links, dense)
        if self.others_only:
            place(single_entries(sources.users), on_users, 0.0)
        totals = weigh_lanes(on_users, self.formula, np.maximum(sources.degrees, 1), self.user_sizes)
        if self.average:
            weigh_lanes(on_users, PER_SOURCE, np.where(totals > 0, totals, 1), self.user_sizes)
        return Pull(rows, on_users, factors)

    def _item_columns(self, items: np.ndarray) -> np.ndarray:
        """What one link to each item would add to the score of each of `items`, other than itself."""
        users, by_user = self.links.by_item.take(items), self.links.by_user
        dense = _dense_push_cost(users, self.links.by_item) < steps_of(users, by_user).sum() * _PUSH_INTO_LANE
        block = _pushed(users, 1 / self.user_sizes, self.links.swapped, dense)
        place(single_entries(items), block, 0.0)
        sizes = np.ones(len(block)) if self.item_shares is None else 1 / self.item_shares
        weigh_lanes(block, SCORE, self.item_sizes[items], sizes)
        return block


def _cheapest(costs: dict[str, float]) -> str:
    return min(costs, key=costs.__getitem__)


def _scaled(links: Rows, shares: np.ndarray | None) -> Rows:
    return links if shares is None else links.scaled(shares.take(links.columns))


def _dense_push_cost(sources: Rows, links: Rows) -> float:
    return len(links.columns) * (
        _PULL_PER_LINK if len(sources.values) or len(links.values) else _MARKED_PUSH_PER_LINK
    )


def _pushed(sources: Rows, shares: np.ndarray | None, links: Links, dense: bool) -> np.ndarray:
    """A block of users x lanes: what the items of each row of `sources`, times their `shares`, send there."""
    by_user, by_item = links.by_user, links.by_item
    on_users = scratch_block("pushed", by_user.height)
    if not dense:
        on_users.fill(0)
        push(_scaled(sources, shares), by_item, on_users)
    elif len(sources.values) or len(by_user.values):
        on_items = scratch_block("placed", by_item.height)
        on_items.fill(0)
        place(_scaled(sources, shares), on_items, 1.0)
        spread(by_user, on_items, out=on_users)
    else:
        single = np.ones(by_item.height, np.float32) if shares is None else shares.astype(np.float32)
        spread_marks(by_user, as_marks(sources, by_item.height), single, on_users)
    return on_users
