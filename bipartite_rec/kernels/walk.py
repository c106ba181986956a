"""The walk behind every diffusion and neighborhood model: push to users, weigh or prune there, pull back."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from bipartite_rec.kernels.formulas import PER_SOURCE, SCORE, Formula, Weighing, weigh_lanes
from bipartite_rec.kernels.lane_lists import Pull
from bipartite_rec.kernels.lanes import as_marks, place, push, scratch_block, spread, spread_marks
from bipartite_rec.kernels.products import Keep, multiply
from bipartite_rec.kernels.ranking import Product, Route, Scorer, Sources, lane_blocks
from bipartite_rec.kernels.rows import Links, Rows, blocks_of, single_entries, steps_of
from bipartite_rec.kernels.vectors import LANES

ROUTES = ("sparse", "lanes", "dense lanes")

# What each step costs, in additions of one number to a sparse row.
_PULL_PER_LINK = 4.0
_MARKED_PUSH_PER_LINK = 1.5
_PUSH_INTO_LANE = 2.5
_LANES_PER_NODE = 30.0
_LANES_PER_BLOCK = 1e5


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

    def plan(self, sources: Sources) -> tuple[Route, list[slice]]:
        costs = self.costs(sources)
        route = min(costs, key=costs.__getitem__)
        if route == "sparse":
            return self.score_sparse, blocks_of(self._sparse_steps(sources))
        return partial(self.score_lanes, dense_push=route == "dense lanes"), lane_blocks(len(sources.users))

    def costs(self, sources: Sources) -> dict[str, float]:
        """About what each of the `ROUTES` that this walk can take would cost."""
        if self.neighbors or self.masked:
            return {"sparse": 0.0}
        by_user, by_item = self.links.by_user, self.links.by_item
        blocks, links = max(-(-len(sources.users) // LANES), 1), len(by_user.columns)
        upkeep = (by_user.height + by_item.height) * _LANES_PER_NODE + _LANES_PER_BLOCK
        pull = blocks * (links * _PULL_PER_LINK + upkeep)
        return {
            "sparse": self._sparse_steps(sources).sum(),
            "lanes": pull + steps_of(sources.links, by_item).sum() * _PUSH_INTO_LANE,
            "dense lanes": pull
            + blocks * links * (_MARKED_PUSH_PER_LINK if self._unweighted(sources) else _PULL_PER_LINK),
        }

    def _sparse_steps(self, sources: Sources) -> np.ndarray:
        pushes, links = steps_of(sources.links, self.links.by_item), max(len(self.links.by_user.columns), 1)
        reached = np.minimum(pushes, self.neighbors or np.inf)
        # No pull reads a link twice, so its steps level off at their number.
        return pushes - links * np.expm1(-reached * self._degree_reached / links)

    @cached_property
    def _degree_reached(self) -> float:
        """The mean degree of the user at the end of a link."""
        degrees = self.links.by_user.lengths
        return float(np.square(degrees).sum() / max(degrees.sum(), 1))

    def _unweighted(self, sources: Sources) -> bool:
        return not (len(sources.links.values) or len(self.links.by_user.values))

    def on_users(self, sources: Sources) -> Rows:
        """y: what reaches each user from each source."""
        weighing = Weighing(self.formula, sources.degrees, self.user_sizes)
        skip = single_entries(sources.users) if self.others_only else None
        return multiply(self.sent(sources), self.links.by_item, weighing, skip, Keep(self.neighbors))

    def sent(self, sources: Sources) -> Rows:
        """What each source's items send to each of their users."""
        links = sources.links
        return links if self.item_shares is None else links.scaled(self.item_shares[links.columns])

    def score_sparse(self, sources: Sources) -> Product:
        reached = self.on_users(sources)
        totals = reached.to_csr(len(self.user_sizes)).sum(axis=1) if self.average else np.ones(reached.height)
        return Product(reached, self.links.by_user, Weighing(SCORE, totals, self.item_sizes))

    def score_lanes(self, sources: Sources, dense_push: bool = False) -> Pull:
        by_user, by_item = self.links.by_user, self.links.by_item
        on_users = scratch_block("on_users", by_user.height)
        if not dense_push:
            on_users.fill(0)
            push(self.sent(sources), by_item, on_users)
        elif self._unweighted(sources):
            spread_marks(by_user, as_marks(sources.links, by_item.height), self._single_shares, on_users)
        else:
            on_items = scratch_block("on_items", by_item.height)
            on_items.fill(0)
            place(self.sent(sources), on_items, 1.0)
            spread(by_user, on_items, out=on_users)
        if self.others_only:
            place(single_entries(sources.users), on_users, 0.0)
        sizes, totals = np.ones(LANES, np.float32), np.zeros(LANES, np.float32)
        np.maximum(sources.degrees, 1, out=sizes[: len(sources.degrees)])
        weigh_lanes(on_users, Weighing(self.formula, sizes, self.user_sizes), totals)
        if self.average:
            weigh_lanes(
                on_users, Weighing(PER_SOURCE, np.where(totals > 0, totals, 1), self.user_sizes), totals
            )
        return Pull(by_item, on_users, self._item_factors)

    @cached_property
    def _single_shares(self) -> np.ndarray:
        return (np.ones(len(self.item_sizes)) if self.item_shares is None else self.item_shares).astype(
            np.float32
        )

    @cached_property
    def _item_factors(self) -> np.ndarray:
        return 1 / self.item_sizes
