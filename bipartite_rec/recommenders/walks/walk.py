"""The walk behind every diffusion and neighborhood model: push to users, weigh or prune there, pull back."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from bipartite_rec.engine.csr import CSR, Links, balanced_blocks, multiplication_counts, one_hot_rows, stacked
from bipartite_rec.engine.formulas import PER_SOURCE, PER_TARGET, SCORE, SUM, Formula, Scaling, weigh_lanes
from bipartite_rec.engine.lane_ranking import Pull
from bipartite_rec.engine.lanes import as_marks, place, pull_lanes, pull_marks, push, scratch_block
from bipartite_rec.engine.lists import Lists, Plan, Query, Sources, lane_blocks, lists_by_plan, scores_by_plan
from bipartite_rec.engine.products import Keep, Product, multiply
from bipartite_rec.engine.runner import each_result
from bipartite_rec.recommenders.scorer import Contributions, Scorer, UserShares
from bipartite_rec.recommenders.walks import route_costs
from bipartite_rec.recommenders.walks.bounded_lanes import BoundedLanes
from bipartite_rec.recommenders.walks.item_lanes import lists_by_item_lanes
from bipartite_rec.recommenders.walks.reasons import largest_sources


@dataclass(eq=False, repr=False)
class Walk(Scorer):
    """Scores ``Σ_v y_v A_vj / item_sizes[j]``.

    y_v is ``Σ_i A_vi x_i item_shares[i]`` weighed by `formula`, and x is a source's links. No size may be 0.
    """

    item_shares: np.ndarray | None  # None is 1
    formula: Formula
    user_sizes: np.ndarray
    item_sizes: np.ndarray
    others_only: bool = False  # leave out v, where v is the source itself
    neighbors: int = 0  # keep only so many of the largest y_v; 0 is all
    average: bool = False  # divide by the sum of y
    masked: bool = False  # `links.by_item` holds parts of items, which can be pushed into but not pulled to

    def lists(self, query: Query, executor: Any = None) -> Lists:
        sources = query.sources
        estimate = self._costs(sources, query.probe)
        route = estimate.cheapest() if self._has_a_choice(sources) else route_costs.SPARSE
        if route == route_costs.ITEM_LANES:
            return lists_by_item_lanes(self._item_columns, query, executor)
        if route == route_costs.BOUNDED_LANES:
            return BoundedLanes(
                self._push_sparsely,
                self.links,
                sources,
                query.exclude,
                query.tie_order,
                query.n,
                self.item_sizes.astype(np.float32),
            ).lists(executor)
        # Lanes get a copy of the rows in the order of the pull, which then reads memory straight through.
        by_rank = route == route_costs.USER_LANES
        plan = self._plan(sources, estimate, query.tie_order.order if by_rank else None)
        return lists_by_plan(plan._replace(by_rank=by_rank), query, executor)

    def scores(self, sources: Sources) -> np.ndarray:
        return scores_by_plan(self.plan(sources), sources)

    def plan(self, sources: Sources) -> Plan:
        return self._plan(sources, self._costs(sources))

    def _plan(self, sources: Sources, estimate: route_costs.Costs, order: np.ndarray | None = None) -> Plan:
        if len(sources.users) == 1:
            return Plan(self.score_sparse, [slice(0, 1)])
        route = (
            estimate.cheapest(route_costs.EVERY_SCORE) if self._has_a_choice(sources) else route_costs.SPARSE
        )
        if route == route_costs.SPARSE:
            return Plan(self.score_sparse, balanced_blocks(estimate.sparse_steps))
        if route == route_costs.ITEM_MATRIX:
            matrix = self._item_matrix()
            blocks = balanced_blocks(multiplication_counts(sources.links, matrix))
            return Plan(partial(_through_matrix, matrix, self.item_sizes), blocks)
        by_item, factors = self.links.by_item, self._factors
        if order is not None:
            by_item, factors = by_item.take(order), factors[order]
        return Plan(
            partial(self._push, by_item, factors, estimate.dense_push_pays), lane_blocks(len(sources.users))
        )

    def _has_a_choice(self, sources: Sources) -> bool:
        return len(sources.users) > 1 and not (self.neighbors or self.masked)

    def _costs(self, sources: Sources, probe: CSR | None = None) -> route_costs.Costs:
        return route_costs.Costs(self.links, sources.links, self._linear, self.neighbors, probe is not None)

    def contributions(self, source: Sources, item: int) -> Contributions:
        column = self._columns(np.array([item])).to_scipy(len(self.item_sizes)).toarray()[0]
        return Contributions(source.links.indices, source.links.scaled_by_column(column).data)

    def user_shares(self, item: int) -> UserShares:
        if not self._linear:
            return super().user_shares(item)
        holders = self.links.by_item.part(slice(item, item + 1))
        return UserShares(holders.indices, holders.scaled_by_column(1 / self.user_sizes).data, is_exact=True)

    def reasons(self, sources: Sources, items: np.ndarray, k: int) -> np.ndarray:
        """For each of a linear walk's `items`, sources x n, the `k` links that add most; -1 for none."""
        work = multiplication_counts(self.links.by_item, self.links.by_user)
        return largest_sources(self._columns, work, sources.links, items, k)

    def _columns(self, items: np.ndarray) -> CSR:
        """A row for each of `items`: what one link to each item adds to its score."""
        back = self.links.by_item.take(items).scaled_by_column(1 / self.user_sizes)
        return multiply(
            Product(back, self.links.by_user, Scaling(SCORE, self.item_sizes[items], self._link_sizes))
        )

    def on_users(self, sources: Sources) -> CSR:
        """y: what reaches each user from each source."""
        scaling = Scaling(self.formula, sources.degrees, self.user_sizes)
        skip = one_hot_rows(sources.users) if self.others_only else None
        return multiply(Product(self.sent(sources), self.links.by_item, scaling), skip, Keep(self.neighbors))

    def sent(self, sources: Sources) -> CSR:
        """What each source's items send to each of their users."""
        return sources.links.scaled_by_column(self.item_shares)

    def score_sparse(self, sources: Sources) -> Product:
        reached = self.on_users(sources)
        totals = (
            reached.to_scipy(len(self.user_sizes)).sum(axis=1) if self.average else np.ones(reached.n_rows)
        )
        return Product(reached, self.links.by_user, Scaling(SCORE, totals, self.item_sizes))

    def _push(self, rows: CSR, factors: np.ndarray, dense: bool, sources: Sources) -> Pull:
        on_users = _pushed(sources.links, self.item_shares, self.links, dense)
        self._weigh(sources, on_users)
        return Pull(rows, on_users, factors)

    def _push_sparsely(self, sources: Sources, zeros: np.ndarray, users: np.ndarray) -> Pull:
        push(self.sent(sources), self._outward if self._linear else self.links.by_item, zeros)
        if not self._linear:
            self._weigh(sources, zeros, users)
        return Pull(self.links.by_item, zeros, self._factors)

    def _weigh(self, sources: Sources, on_users: np.ndarray, users: np.ndarray | None = None) -> None:
        if self.others_only:
            place(one_hot_rows(sources.users), on_users, 0.0)
        totals = weigh_lanes(on_users, self.formula, np.maximum(sources.degrees, 1), self.user_sizes, users)
        if self.average:
            weigh_lanes(on_users, PER_SOURCE, np.where(totals > 0, totals, 1), self.user_sizes, users)

    @property
    def _linear(self) -> bool:
        return self.formula == PER_TARGET and not (self.others_only or self.average)

    @cached_property
    def _outward(self) -> CSR:
        return self.links.by_item.scaled_by_column(1 / self.user_sizes)

    @cached_property
    def _factors(self) -> np.ndarray:
        return 1 / self.item_sizes

    @property
    def _link_sizes(self) -> np.ndarray:
        return np.ones(len(self.item_sizes)) if self.item_shares is None else 1 / self.item_shares

    def _item_matrix(self) -> CSR:
        """What one link to each item adds to the score of each item."""
        outward, by_user = self._outward, self.links.by_user
        product, steps = (
            Product(outward, by_user, Scaling(SCORE, self._link_sizes, self.item_sizes)),
            multiplication_counts(outward, by_user),
        )
        parts = each_result(_rows_of_product, product, balanced_blocks(steps), label="Projecting")
        return stacked(parts, int(np.minimum(steps, outward.n_rows).sum()), np.float32)

    def _item_columns(self, items: np.ndarray) -> np.ndarray:
        """The columns `items` of the item matrix as lanes, without its diagonal."""
        users, links = self.links.by_item.take(items), self.links.swapped
        block = _pushed(users, 1 / self.user_sizes, links, route_costs.Costs(links, users).dense_push_pays)
        place(one_hot_rows(items), block, 0.0)
        weigh_lanes(block, SCORE, self.item_sizes[items], self._link_sizes)
        return block


def _rows_of_product(product: Product, rows: slice) -> CSR:
    scaling = product.scaling._replace(source_sizes=product.scaling.source_sizes[rows])
    return multiply(Product(product.left.part(rows), product.right, scaling))


def _through_matrix(matrix: CSR, sizes: np.ndarray, sources: Sources) -> Product:
    return Product(sources.links, matrix, Scaling(SUM, sources.degrees, sizes), ordered=False)


def _pushed(sources: CSR, shares: np.ndarray | None, links: Links, dense: bool) -> np.ndarray:
    """A block of users x lanes: what the items of each row of `sources`, times their `shares`, send there."""
    by_user, by_item = links.by_user, links.by_item
    on_users = scratch_block("pushed", by_user.n_rows)
    if not dense:
        on_users.fill(0)
        push(sources.scaled_by_column(shares), by_item, on_users)
    elif len(sources.data) or len(by_user.data):
        on_items = scratch_block("placed", by_item.n_rows)
        on_items.fill(0)
        place(sources.scaled_by_column(shares), on_items, 1.0)
        pull_lanes(by_user, on_items, out=on_users)
    else:
        single = np.ones(by_item.n_rows, np.float32) if shares is None else shares.astype(np.float32)
        pull_marks(by_user, as_marks(sources, by_item.n_rows), single, on_users)
    return on_users
