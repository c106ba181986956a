"""The two-step walk behind every diffusion and neighborhood model.

A source's items push an amount to each of their users. There the sums are weighed, and perhaps cut down to
the nearest neighbors. Each item then pulls its score from its users. `routes.py` chooses how this is
computed; the two routes that skip scores have files of their own, and the other three are here.
"""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from bipartite_rec.engine.csr import (
    CSR,
    Links,
    balanced_blocks,
    multiplication_counts,
    one_hot_rows,
    stack_rows,
)
from bipartite_rec.engine.formulas import PER_SOURCE, PER_TARGET, SCORE, SUM, Formula, Scaling, weigh_lanes
from bipartite_rec.engine.lane_ranking import Pull
from bipartite_rec.engine.lanes import as_marks, pull_lanes, pull_marks, push, scratch_block, write_lanes
from bipartite_rec.engine.lists import Lists, Plan, Query, Sources, lane_blocks, lists_by_plan, scores_by_plan
from bipartite_rec.engine.products import EntryFilter, Product, multiply
from bipartite_rec.engine.runner import each_result
from bipartite_rec.recommenders.scorer import Contributions, Scorer, UserShares
from bipartite_rec.recommenders.walks.bounded_lanes import lists_by_bounded_lanes
from bipartite_rec.recommenders.walks.item_lanes import lists_by_item_lanes
from bipartite_rec.recommenders.walks.reasons import strongest_reasons
from bipartite_rec.recommenders.walks.routes import Route, Workload, choose_route, dense_push_pays


@dataclass(eq=False, repr=False)
class Walk(Scorer):
    """A scorer that gives item j the score ``Σ_v y_v A_vj / item_sizes[j]``.

    A is the link matrix, and x holds the links of a source. What reaches user v, y_v, is
    ``Σ_i A_vi x_i item_shares[i]``, weighed by `formula`.

    Attributes
    ----------
    item_shares
        The factor on what each item sends. None stands for 1.
    formula
        How the sum at a user is divided by the degree of the source and the size of that user.
    user_sizes, item_sizes
        What a node divides by, such as a power of its degree. No size may be 0.
    others_only
        Whether to leave out the user who is the source.
    neighbors
        How many of the largest y_v to keep. 0 keeps all.
    average
        Whether to divide the scores by the sum of y.
    masked
        Whether a row of ``links.by_item`` holds only some of an item's users, as those of one community do
        for RACD. Such rows can send amounts but cannot pull a score, so only the sparse route is open.
    """

    item_shares: np.ndarray | None
    formula: Formula
    user_sizes: np.ndarray
    item_sizes: np.ndarray
    others_only: bool = False
    neighbors: int = 0
    average: bool = False
    masked: bool = False

    def lists(self, query: Query, executor: Any = None) -> Lists:
        work = self._workload(query.sources, has_probe=query.probe is not None)
        work.allowed_share = len(query.tie_order.order) / len(query.tie_order.ranks)
        route = choose_route(work)
        if route is Route.ITEM_LANES:
            return lists_by_item_lanes(self._item_matrix_lanes, query, executor)
        if route is Route.BOUNDED_LANES:
            return lists_by_bounded_lanes(self._push_into_zeros, self.links, self.item_sizes, query, executor)
        return lists_by_plan(self._plan_for(route, work, query.tie_order.order), query, executor)

    def scores(self, sources: Sources) -> np.ndarray:
        return scores_by_plan(self.plan(sources), sources)

    def plan(self, sources: Sources) -> Plan:
        """Return the cheapest plan that gives every score of `sources`."""
        work = self._workload(sources, needs_every_score=True)
        return self._plan_for(choose_route(work), work)

    def _workload(
        self, sources: Sources, *, has_probe: bool = False, needs_every_score: bool = False
    ) -> Workload:
        return Workload(
            self.links,
            sources.links,
            is_linear=self._is_linear,
            neighbors=self.neighbors,
            masked=self.masked,
            has_probe=has_probe,
            needs_every_score=needs_every_score,
        )

    def _plan_for(self, route: Route, work: Workload, items_by_rank: np.ndarray | None = None) -> Plan:
        """Return the plan of one of the three routes that compute every score."""
        if route is Route.SPARSE:
            return self._sparse_plan(work)
        if route is Route.ITEM_MATRIX:
            return self._item_matrix_plan(work)
        return self._user_lanes_plan(work, items_by_rank)

    # The sparse route.

    def _sparse_plan(self, work: Workload) -> Plan:
        if work.sources.n_rows == 1:
            # Estimating the cost would slow down one user's list.
            return Plan(self.score_sparse, [slice(0, 1)])
        return Plan(self.score_sparse, balanced_blocks(work.sparse_costs))

    def sent(self, sources: Sources) -> CSR:
        """Return what each source's items send to each of their users."""
        return sources.links.scaled_by_column(self.item_shares)

    def on_users(self, sources: Sources) -> CSR:
        """Return y: what reaches each user from each source."""
        scaling = Scaling(self.formula, sources.degrees, self.user_sizes)
        themselves = one_hot_rows(sources.users) if self.others_only else None
        product = Product(self.sent(sources), self.links.by_item, scaling)
        return multiply(product, themselves, EntryFilter(self.neighbors))

    def score_sparse(self, sources: Sources) -> Product:
        """Return the scores of `sources`, as a sparse product that is still to be computed."""
        on_users = self.on_users(sources)
        if self.average:
            divisors = on_users.to_scipy(len(self.user_sizes)).sum(axis=1)
        else:
            divisors = np.ones(on_users.n_rows)
        return Product(on_users, self.links.by_user, Scaling(SCORE, divisors, self.item_sizes))

    # The routes whose lanes are sources.

    def _user_lanes_plan(self, work: Workload, items_by_rank: np.ndarray | None) -> Plan:
        item_users = self.links.by_item
        item_factors = self._item_factors
        if items_by_rank is not None:
            # With a copy of the rows in the order in which they are pulled, memory is read straight through.
            item_users = item_users.take(items_by_rank)
            item_factors = item_factors[items_by_rank]
        score_block = partial(self._score_lanes, item_users, item_factors, dense_push_pays(work))
        return Plan(score_block, lane_blocks(work.sources.n_rows), by_rank=items_by_rank is not None)

    def _score_lanes(self, item_users: CSR, item_factors: np.ndarray, dense: bool, sources: Sources) -> Pull:
        on_users = _push_into_lanes(sources.links, self.item_shares, self.links, dense)
        self._weigh_lanes(sources, on_users)
        return Pull(item_users, on_users, item_factors)

    def _push_into_zeros(self, sources: Sources, block: np.ndarray, reached_users: np.ndarray) -> Pull:
        """Write y into a `block` of zeros, touching only the rows `reached_users`, and return the scores."""
        if self._is_linear:
            push(self.sent(sources), self._divided_item_users, block)
        else:
            push(self.sent(sources), self.links.by_item, block)
            self._weigh_lanes(sources, block, reached_users)
        return Pull(self.links.by_item, block, self._item_factors)

    def _weigh_lanes(self, sources: Sources, on_users: np.ndarray, users: np.ndarray | None = None) -> None:
        """Turn the sums in a block of users x sources into y, in the rows `users` or else in all."""
        if self.others_only:
            write_lanes(one_hot_rows(sources.users), on_users, 0.0)
        totals = weigh_lanes(on_users, self.formula, np.maximum(sources.degrees, 1), self.user_sizes, users)
        if self.average:
            weigh_lanes(on_users, PER_SOURCE, np.where(totals > 0, totals, 1), self.user_sizes, users)

    @cached_property
    def _item_factors(self) -> np.ndarray:
        return 1 / self.item_sizes

    # The item matrix W of a linear walk, whose scores are x @ W. One link to i adds W_ij to the score of j.

    @property
    def _is_linear(self) -> bool:
        return self.formula == PER_TARGET and not (self.others_only or self.average)

    @cached_property
    def _divided_item_users(self) -> CSR:
        """Each item's links, divided by the sizes of their users."""
        return self.links.by_item.scaled_by_column(1 / self.user_sizes)

    @cached_property
    def _sender_sizes(self) -> np.ndarray:
        """What each item divides by when it sends: the inverse of its share."""
        if self.item_shares is None:
            return np.ones(len(self.item_sizes))
        return 1 / self.item_shares

    def _item_matrix_plan(self, work: Workload) -> Plan:
        matrix = self._item_matrix()
        blocks = balanced_blocks(multiplication_counts(work.sources, matrix))
        return Plan(partial(_score_by_item_matrix, matrix, self.item_sizes), blocks)

    def _item_matrix(self) -> CSR:
        """Return all of W, in float32."""
        item_users = self._divided_item_users
        product = Product(item_users, self.links.by_user, Scaling(SCORE, self._sender_sizes, self.item_sizes))
        steps = multiplication_counts(item_users, self.links.by_user)
        max_entries = int(np.minimum(steps, item_users.n_rows).sum())
        parts = each_result(_rows_of_product, product, balanced_blocks(steps), label="Projecting")
        return stack_rows(parts, max_entries, np.float32)

    def _item_matrix_columns(self, items: np.ndarray) -> CSR:
        """Return the columns `items` of W, each as a sparse row."""
        item_users = self.links.by_item.take(items).scaled_by_column(1 / self.user_sizes)
        scaling = Scaling(SCORE, self.item_sizes[items], self._sender_sizes)
        return multiply(Product(item_users, self.links.by_user, scaling))

    def _item_matrix_lanes(self, items: np.ndarray) -> np.ndarray:
        """Return the columns `items` of W as the lanes of a block, with 0 on the diagonal of W."""
        # A column is a push with the sides swapped: from the users of an item to those users' items.
        item_users = self.links.by_item.take(items)
        swapped = self.links.swapped
        dense = dense_push_pays(Workload(swapped, item_users))
        block = _push_into_lanes(item_users, 1 / self.user_sizes, swapped, dense)
        # The diagonal scores only a source's own items, which are never listed, and would loosen the bounds.
        write_lanes(one_hot_rows(items), block, 0.0)
        weigh_lanes(block, SCORE, self.item_sizes[items], self._sender_sizes)
        return block

    # Explanations. `contributions` and `reasons` hold for a linear walk only.

    def contributions(self, source: Sources, item: int) -> Contributions:
        sparse_column = self._item_matrix_columns(np.array([item]))
        column = sparse_column.to_scipy(len(self.item_sizes)).toarray()[0]
        return Contributions(source.links.indices, source.links.scaled_by_column(column).data)

    def reasons(self, sources: Sources, items: np.ndarray, k: int) -> np.ndarray:
        return strongest_reasons(self._item_matrix_columns, self._column_costs, sources.links, items, k)

    @cached_property
    def _column_costs(self) -> np.ndarray:
        return multiplication_counts(self.links.by_item, self.links.by_user)

    def user_shares(self, item: int) -> UserShares:
        if not self._is_linear:
            return super().user_shares(item)
        item_users = self.links.by_item.part(slice(item, item + 1))
        shares = item_users.scaled_by_column(1 / self.user_sizes).data
        return UserShares(item_users.indices, shares, is_exact=True)


def _rows_of_product(product: Product, rows: slice) -> CSR:
    scaling = product.scaling._replace(source_sizes=product.scaling.source_sizes[rows])
    return multiply(Product(product.left.part(rows), product.right, scaling))


def _score_by_item_matrix(matrix: CSR, item_sizes: np.ndarray, sources: Sources) -> Product:
    return Product(sources.links, matrix, Scaling(SUM, sources.degrees, item_sizes), ordered=False)


def _push_into_lanes(sources: CSR, shares: np.ndarray | None, links: Links, dense: bool) -> np.ndarray:
    """Return a block of users x lanes with what each row of `sources` sends, times its items' `shares`.

    A `dense` push makes one pass over all links, in which each user adds up what its items hold.
    """
    n_items = links.by_item.n_rows
    on_users = scratch_block("pushed", links.by_user.n_rows)
    if not dense:
        on_users.fill(0)
        push(sources.scaled_by_column(shares), links.by_item, on_users)
    elif len(sources.data) or len(links.by_user.data):
        on_items = scratch_block("placed", n_items)
        on_items.fill(0)
        write_lanes(sources.scaled_by_column(shares), on_items, 1.0)
        pull_lanes(links.by_user, on_items, out=on_users)
    else:
        # Without weights, an item holds the same share in every lane that has it, so one bit a lane suffices.
        item_shares = np.ones(n_items, np.float32) if shares is None else shares.astype(np.float32)
        pull_marks(links.by_user, as_marks(sources, n_items), item_shares, on_users)
    return on_users
