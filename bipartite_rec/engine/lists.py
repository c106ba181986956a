"""From a way of scoring items to users' lists, a block of users at a time.

A `Plan` says how to score a block: as a sparse product, a pull or a dense array. The best items are chosen
while the scores are made, so no users x items matrix is ever held.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from bipartite_rec.engine.csr import CSR, scratch
from bipartite_rec.engine.jit import lean_kernel
from bipartite_rec.engine.lane_ranking import Pull, Shortlists, positions_in_lanes, pull_best, room_for_scores
from bipartite_rec.engine.lanes import as_marks
from bipartite_rec.engine.products import KEEP_ALL, Keep, Product, multiply
from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.engine.simd import LANES

# What stands in `Sources.users` for a source who is no user of the graph.
NEWCOMER = -1


class Sources(NamedTuple):
    """Those whom items are scored for."""

    links: CSR  # each one's items, with what each link counts for
    users: np.ndarray  # each one's row in the fitted graph, or -1 for a newcomer
    degrees: np.ndarray

    def part(self, block: slice) -> "Sources":
        return Sources(self.links.part(block), self.users[block], self.degrees[block])

    def take(self, rows: np.ndarray) -> "Sources":
        return Sources(self.links.take(rows), self.users[rows], self.degrees[rows])


class TieOrder(NamedTuple):
    """The items that may be listed, in the order in which equal scores are."""

    order: np.ndarray  # uint32: the item of each rank
    ranks: np.ndarray  # uint32: the rank of each item
    allowed: np.ndarray = KEEP_ALL.allowed  # a mask by item; if empty, all are

    @classmethod
    def by(cls, degrees: np.ndarray) -> "TieOrder":
        order = np.argsort(-degrees, kind="stable").astype(np.uint32)
        ranks = np.empty_like(order)
        ranks[order] = np.arange(len(order))
        return cls(order, ranks)

    def among(self, allowed: np.ndarray) -> "TieOrder":
        """Only the items marked in `allowed`. The ranks of the others mean nothing."""
        order, ranks = self.order[allowed[self.order]], np.zeros_like(self.ranks)
        ranks[order] = np.arange(len(order))
        return TieOrder(order, ranks, np.array(allowed, bool))


class Query(NamedTuple):
    """What one request for lists asks for. Each CSR has a row for each source."""

    sources: Sources
    exclude: CSR  # The items that a list must not hold.
    tie_order: TieOrder
    n: int
    probe: CSR | None = None  # The items whose positions in the whole ranking are wanted too.

    def part(self, block: slice) -> "Query":
        probe = None if self.probe is None else self.probe.part(block)
        return Query(self.sources.part(block), self.exclude.part(block), self.tie_order, self.n, probe)


class Lists(NamedTuple):
    """The answer to a `Query`."""

    items: np.ndarray  # Sources x n, with -1 once no item is left.
    scores: np.ndarray
    positions: np.ndarray  # The position of each probe link, from 1.

    @classmethod
    def concatenate(cls, parts: list["Lists"]) -> "Lists":
        if len(parts) == 1:
            return parts[0]
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


# The scores of a block of sources: a sparse product or a pull that is still to be worked out, or a dense
# array of items x lanes.
BlockScores = Product | Pull | np.ndarray


class Plan(NamedTuple):
    """How to score some sources: a function that scores one block of them, and the blocks."""

    score_block: Callable[[Sources], BlockScores]
    blocks: list[slice]
    by_rank: bool = False  # Whether a `Pull` has its rows in the order of ties.


def lists_by_plan(plan: Plan, query: Query, executor: Any = None) -> Lists:
    """Answer a query, a block of sources at a time."""
    parts = map_blocks(_score_and_rank, (plan, query), plan.blocks, label="Ranking", executor=executor)
    return Lists.concatenate(parts)


def scores_by_plan(plan: Plan, sources: Sources) -> np.ndarray:
    """Return every score, as a float32 array of sources x items."""
    return np.concatenate(map_blocks(_dense_scores, (plan, sources), plan.blocks, label="Scoring"))


def lane_blocks(count: int) -> list[slice]:
    return [slice(start, min(start + LANES, count)) for start in range(0, max(count, 1), LANES)]


def _dense_scores(job: tuple[Plan, Sources], block: slice) -> np.ndarray:
    plan, sources = job
    scored = plan.score_block(sources.part(block))
    if isinstance(scored, Product):
        return multiply(scored).to_scipy(len(scored.scaling.target_sizes)).toarray().astype(np.float32)
    dense = scored.scores() if isinstance(scored, Pull) else scored
    return dense[:, : block.stop - block.start].T.copy()


def _score_and_rank(job: tuple[Plan, Query], block: slice) -> Lists:
    plan, whole_query = job
    query = whole_query.part(block)
    return lists_of_block(plan.score_block(query.sources), query, plan.by_rank)


def lists_of_block(scored: BlockScores, query: Query, by_rank: bool = False) -> Lists:
    """Answer a query of one block of sources from their scores."""
    skip, probe = query.exclude, query.probe
    order, tie_ranks, allowed = query.tie_order
    positions = np.ones(0 if probe is None else len(probe.indices), np.uint32)
    if isinstance(scored, Product):
        shape = skip.n_rows, query.n
        items, scores = np.full(shape, -1, np.int32), np.zeros(shape, np.float32)
        best = multiply(scored, skip, Keep(query.n, 0.0, tie_ranks, allowed))
        found = np.arange(query.n) < best.row_lengths[:, None]
        items[found], scores[found] = order.take(best.indices), best.data
        top_up(items, skip, query.tie_order)
        if probe is not None:
            _positions_in_rows(
                multiply(scored, skip, Keep(0, 0.0, tie_ranks)), skip, probe, tie_ranks, positions
            )
    else:
        pull = scored if isinstance(scored, Pull) else Pull.of(scored)
        every_score = None if probe is None else room_for_scores(len(order))
        lists = Shortlists.empty(skip.n_rows, query.n)
        barred = as_marks(skip, len(tie_ranks))
        if by_rank:
            each = np.arange(len(order), dtype=np.uint32)
            pull_best(pull, each, each, barred.take(order), lists, every_score)
        else:
            pull_best(pull, order, tie_ranks, barred, lists, every_score)
        items, scores = lists.best(order)
        if every_score is not None and probe is not None:
            positions = positions_in_lanes(every_score, tie_ranks, skip, probe)
    return Lists(items, scores, positions)


def top_up(items: np.ndarray, skip: CSR, popularity: TieOrder) -> None:
    """Fill the places that are -1, for want of an item that scores above 0, with the most popular left."""
    _top_up(items, skip, popularity.order, scratch("taken", len(popularity.ranks), np.bool_))


@lean_kernel
def _top_up(items: np.ndarray, skip: CSR, order: np.ndarray, taken: np.ndarray) -> None:
    for row in range(len(items)):
        if items[row, -1] >= 0:
            continue
        filled, skipped = 0, skip.indices[skip.indptr[row] : skip.indptr[row + 1]]
        for item in skipped:
            taken[item] = True
        while items[row, filled] >= 0:
            taken[items[row, filled]] = True
            filled += 1
        for item in order:
            if filled == items.shape[1]:
                break
            if not taken[item]:
                items[row, filled] = item
                filled += 1
        for item in skipped:
            taken[item] = False
        for place in range(filled):
            taken[items[row, place]] = False


@lean_kernel
def _positions_in_rows(
    scored: CSR, skip: CSR, probe: CSR, tie_ranks: np.ndarray, positions: np.ndarray
) -> None:
    """Place each probe link among its row of `scored`, whose columns are ranks, and the unscored."""
    for row in range(len(probe.indptr) - 1):
        entries = range(scored.indptr[row], scored.indptr[row + 1])
        for link in range(probe.indptr[row], probe.indptr[row + 1]):
            rank, own, ahead = tie_ranks[probe.indices[link]], 0.0, 0
            for entry in entries:
                if scored.indices[entry] == rank:
                    own = scored.data[entry]
            if own > 0:
                for entry in entries:
                    score = scored.data[entry]
                    ahead += (score > own) | ((score == own) & (scored.indices[entry] < rank))
            else:
                # Every more popular item that is on the list, and every less popular one that scored.
                ahead = np.int64(rank)  # type: ignore[assignment]
                for entry in entries:
                    ahead += scored.indices[entry] > rank
                for entry in range(skip.indptr[row], skip.indptr[row + 1]):
                    ahead -= tie_ranks[skip.indices[entry]] < rank
            positions[link] = ahead + 1
