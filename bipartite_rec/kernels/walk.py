"""The walk behind every diffusion and neighborhood model: push to users, weigh or prune there, pull back."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from bipartite_rec.kernels.lanes import LANES, place, push, scratch_block, spread
from bipartite_rec.kernels.products import SCORE, Keep, Weighing, multiply, weigh_lanes
from bipartite_rec.kernels.ranking import Product, Route, Scorer, Sources, lane_blocks
from bipartite_rec.kernels.rows import Links, Rows, blocks_of, single_entries, steps_of

# What a step costs, in additions of one number to a sparse row.
_LANES_PER_LINK = 4.0
_LANES_PER_NODE = 40.0
_LANES_PER_BLOCK = 1e5
_PUSH_INTO_LANE = 2.0


@dataclass
class Walk(Scorer):
    """Scores ``Σ_v y_v A_vj / item_sizes[j]``, where y_v is ``Σ_i A_vi x_i item_shares[i]`` weighed by `formula`.

    x is a source's links. No size may be 0.
    """

    links: Links
    item_shares: np.ndarray | None  # None is 1
    formula: int
    user_sizes: np.ndarray
    item_sizes: np.ndarray
    others_only: bool = False  # leave out v, where v is the source itself
    neighbors: int = 0  # keep only so many of the largest y_v; 0 is all
    average: bool = False  # divide by the sum of y
    masked: bool = False  # `links.by_item` holds parts of items, which can be pushed into but not pulled to

    def plan(self, sources: Sources) -> tuple[Route, list[slice]]:
        by_user, by_item = self.links.by_user, self.links.by_item
        count, links = len(sources.users), max(len(by_user.columns), 1)
        pushes = steps_of(sources.links, by_item)
        # A push ends on a user in proportion to that user's links; no pull reads a link twice.
        typical_degree = float(np.square(by_user.lengths).sum()) / links if count > 1 else links
        reached = np.minimum(pushes, self.neighbors or np.inf)
        steps = pushes - links * np.expm1(-reached * typical_degree / links)
        blocks = lane_blocks(count)
        one_pass = len(blocks) * links * _LANES_PER_LINK
        sparse_push = pushes.sum() * _PUSH_INTO_LANE
        upkeep = len(blocks) * ((by_user.height + by_item.height) * _LANES_PER_NODE + _LANES_PER_BLOCK)
        if self.neighbors or self.masked or steps.sum() < one_pass + min(one_pass, sparse_push) + upkeep:
            return self.score_sparse, blocks_of(steps)
        return partial(self.score_lanes, dense_push=one_pass < sparse_push), blocks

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

    def score_lanes(self, sources: Sources, dense_push: bool = False) -> np.ndarray:
        by_user, by_item = self.links.by_user, self.links.by_item
        on_users, on_items = (
            scratch_block("on_users", by_user.height),
            scratch_block("on_items", by_item.height),
        )
        if dense_push:
            on_items.fill(0)
            place(self.sent(sources), on_items, 1.0)
            spread(by_user, on_items, out=on_users)
        else:
            on_users.fill(0)
            push(self.sent(sources), by_item, on_users)
        if self.others_only:
            place(single_entries(sources.users), on_users, 0.0)
        sizes, totals = np.ones(LANES, np.float32), np.zeros(LANES, np.float32)
        np.maximum(sources.degrees, 1, out=sizes[: len(sources.degrees)])
        weigh_lanes(on_users, Weighing(self.formula, sizes, self.user_sizes), totals)
        spread(by_item, on_users, 1 / self.item_sizes, out=on_items)
        if self.average:
            on_items /= np.where(totals > 0, totals, 1)
        return on_items
