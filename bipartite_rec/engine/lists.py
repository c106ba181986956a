"""From a way of scoring items to users' lists, a block of users at a time.

A `Scorer` says how to score a block: as a sparse product, a pull or a dense array. The best items are chosen
while the scores are made, so no users x items matrix is ever held.
"""

from abc import ABC, abstractmethod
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


class Lists(NamedTuple):
    items: np.ndarray  # sources x n; -1 once no item is left
    scores: np.ndarray
    positions: np.ndarray  # of each probe link, from 1


Route = Callable[[Sources], Product | Pull | np.ndarray]
Plan = tuple[Route, list[slice]]


class Scorer(ABC):
    """A fitted model's arithmetic. It holds arrays only, since it is what a cluster is sent."""

    @abstractmethod
    def plan(self, sources: Sources) -> Plan:
        """The cheapest way to score `sources`, and in what blocks."""

    def lists(
        self, sources: Sources, skip: CSR, popularity: TieOrder, n: int, probe: CSR | None, executor: Any
    ) -> Lists:
        """Each source's best `n` items outside `skip`, and where its `probe` items stand."""
        return lists_by_plan(self.plan(sources), sources, skip, popularity, n, probe, executor)

    def scores(self, sources: Sources, items: slice) -> np.ndarray:
        """The scores of `items`, as a dense array with a row for each source."""
        route, blocks = self.plan(sources)
        return np.concatenate(map_blocks(_dense_scores, (route, sources, items), blocks, label="Scoring"))

    def link_shares(self, source: Sources, item: int) -> np.ndarray:
        """What each link of one source adds to the score of `item`, by one walk back from the item."""
        raise NotImplementedError


class LaneScorer(Scorer):
    """A Scorer with one route: a dense block of users at a time."""

    @abstractmethod
    def score_lanes(self, sources: Sources) -> np.ndarray:
        """The scores of up to `LANES` sources, as a float32 block of items x lanes."""

    def plan(self, sources: Sources) -> Plan:
        return self.score_lanes, lane_blocks(len(sources.users))


def lists_by_plan(
    plan: Plan,
    sources: Sources,
    skip: CSR,
    popularity: TieOrder,
    n: int,
    probe: CSR | None,
    executor: Any,
    by_rank: bool = False,
) -> Lists:
    """`Scorer.lists`, a block of users at a time. With `by_rank`, a `Pull` has its rows in that order."""
    route, blocks = plan
    job = _Job(route, sources, skip, popularity, n, probe, by_rank)
    parts = map_blocks(_Job.lists, job, blocks, label="Ranking", executor=executor)
    return parts[0] if len(parts) == 1 else Lists(*map(np.concatenate, zip(*parts, strict=True)))


def lane_blocks(count: int) -> list[slice]:
    return [slice(start, min(start + LANES, count)) for start in range(0, max(count, 1), LANES)]


def _dense_scores(job: tuple[Route, Sources, slice], block: slice) -> np.ndarray:
    route, sources, items = job
    scored = route(sources.part(block))
    if isinstance(scored, Product):
        return (
            multiply(scored).to_scipy(len(scored.scaling.target_sizes))[:, items].toarray().astype(np.float32)
        )
    dense = scored.scores() if isinstance(scored, Pull) else scored
    return dense[items, : block.stop - block.start].T.copy()


class _Job(NamedTuple):
    route: Route
    sources: Sources
    skip: CSR
    popularity: TieOrder
    n: int
    probe: CSR | None
    by_rank: bool

    def lists(self, block: slice) -> Lists:
        scored, skip = self.route(self.sources.part(block)), self.skip.part(block)
        order, tie_ranks, allowed = self.popularity
        probe = None if self.probe is None else self.probe.part(block)
        positions = np.ones(0 if probe is None else len(probe.indices), np.uint32)
        if isinstance(scored, Product):
            shape = skip.n_rows, self.n
            items, scores = np.full(shape, -1, np.int32), np.zeros(shape, np.float32)
            best = multiply(scored, skip, Keep(self.n, 0.0, tie_ranks, allowed))
            found = np.arange(self.n) < best.row_lengths[:, None]
            items[found], scores[found] = order.take(best.indices), best.data
            top_up(items, skip, self.popularity)
            if probe is not None:
                _positions_in_rows(
                    multiply(scored, skip, Keep(0, 0.0, tie_ranks)), skip, probe, tie_ranks, positions
                )
        else:
            pull = scored if isinstance(scored, Pull) else Pull.of(scored)
            every_score = None if probe is None else room_for_scores(len(order))
            lists = Shortlists.empty(skip.n_rows, self.n)
            barred = as_marks(skip, len(tie_ranks))
            if self.by_rank:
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
