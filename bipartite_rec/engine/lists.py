"""From a way of scoring items to users' lists, a block of users at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from bipartite_rec.engine.csr import Rows, scratch
from bipartite_rec.engine.jit import kernel
from bipartite_rec.engine.lane_ranking import Pull, best_in_lanes, positions_in_lanes
from bipartite_rec.engine.products import KEEP_ALL, Keep, Product, multiply
from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.engine.simd import LANES


class Sources(NamedTuple):
    """Those whom items are scored for."""

    links: Rows  # each one's items, with what each link counts for
    users: np.ndarray  # each one's row in the fitted graph, or -1 for a newcomer
    degrees: np.ndarray

    def part(self, block: slice) -> "Sources":
        return Sources(self.links.part(block), self.users[block], self.degrees[block])

    def take(self, rows: np.ndarray) -> "Sources":
        return Sources(self.links.take(rows), self.users[rows], self.degrees[rows])


class Popularity(NamedTuple):
    """The items that may be listed, in the order in which equal scores are."""

    order: np.ndarray  # uint32: the item of each rank
    ranks: np.ndarray  # uint32: the rank of each item
    allowed: np.ndarray = KEEP_ALL.allowed  # a mask by item; if empty, all are

    @classmethod
    def by(cls, degrees: np.ndarray) -> "Popularity":
        order = np.argsort(-degrees, kind="stable").astype(np.uint32)
        ranks = np.empty_like(order)
        ranks[order] = np.arange(len(order))
        return cls(order, ranks)

    def among(self, allowed: np.ndarray) -> "Popularity":
        """Only the items marked in `allowed`. The ranks of the others mean nothing."""
        order, ranks = self.order[allowed[self.order]], np.zeros_like(self.ranks)
        ranks[order] = np.arange(len(order))
        return Popularity(order, ranks, np.array(allowed, bool))


class Lists(NamedTuple):
    items: np.ndarray  # sources x n; -1 once no item is left
    scores: np.ndarray
    positions: np.ndarray  # of each probe link, from 1


Route = Callable[[Sources], Product | Pull | np.ndarray]
Plan = tuple[Route, list[slice]]


class Scorer(ABC):
    """A fitted model's arithmetic. It holds arrays only, since it is what a cluster is sent."""

    @abstractmethod
    def plan(self, sources: Sources, order: np.ndarray | None = None) -> Plan:
        """The cheapest way to score `sources`, and in what blocks. A `Pull` has its items in `order`."""

    def lists(
        self, sources: Sources, skip: Rows, popularity: Popularity, n: int, probe: Rows | None, executor: Any
    ) -> Lists:
        """Each source's best `n` items outside `skip`, and where its `probe` items stand."""
        return lists_by_plan(
            self.plan(sources, popularity.order), sources, skip, popularity, n, probe, executor
        )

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

    def plan(self, sources: Sources, order: np.ndarray | None = None) -> Plan:
        return self.score_lanes, lane_blocks(len(sources.users))


def lists_by_plan(
    plan: Plan,
    sources: Sources,
    skip: Rows,
    popularity: Popularity,
    n: int,
    probe: Rows | None,
    executor: Any,
) -> Lists:
    """`Scorer.lists`, a block of users at a time."""
    route, blocks = plan
    job = _Job(route, sources, skip, popularity, n, probe)
    parts = map_blocks(_Job.lists, job, blocks, label="Ranking", executor=executor)
    return parts[0] if len(parts) == 1 else Lists(*map(np.concatenate, zip(*parts, strict=True)))


def lane_blocks(count: int) -> list[slice]:
    return [slice(start, min(start + LANES, count)) for start in range(0, max(count, 1), LANES)]


def _dense_scores(job: tuple[Route, Sources, slice], block: slice) -> np.ndarray:
    route, sources, items = job
    scored = route(sources.part(block))
    if isinstance(scored, Product):
        return (
            multiply(scored).to_csr(len(scored.scaling.target_sizes))[:, items].toarray().astype(np.float32)
        )
    dense = scored.scores() if isinstance(scored, Pull) else scored
    return dense[items, : block.stop - block.start].T.copy()


class _Job(NamedTuple):
    route: Route
    sources: Sources
    skip: Rows
    popularity: Popularity
    n: int
    probe: Rows | None

    def lists(self, block: slice) -> Lists:
        scored, skip = self.route(self.sources.part(block)), self.skip.part(block)
        order, tie_ranks, allowed = self.popularity
        items, scores = (
            np.full((skip.height, self.n), -1, np.int32),
            np.zeros((skip.height, self.n), np.float32),
        )
        probe = None if self.probe is None else self.probe.part(block)
        positions = np.empty(0 if probe is None else len(probe.columns), np.uint32)
        if isinstance(scored, Product):
            best = multiply(scored, skip, Keep(self.n, 0.0, tie_ranks, allowed))
            _fill_lists(best, skip, order, scratch("listed", len(tie_ranks), np.bool_), items, scores)
            if probe is not None:
                _positions_in_rows(
                    multiply(scored, skip, Keep(0, 0.0, tie_ranks)), skip, probe, tie_ranks, positions
                )
        else:
            pull = scored if isinstance(scored, Pull) else Pull.of(scored, order)
            every_score = best_in_lanes(
                pull, skip, order, len(tie_ranks), items, scores, store=probe is not None
            )
            if probe is not None:
                positions_in_lanes(every_score, tie_ranks, probe, positions)
        return Lists(items, scores, positions)


@kernel
def _fill_lists(
    best: Rows, skip: Rows, order: np.ndarray, taken: np.ndarray, items: np.ndarray, scores: np.ndarray
) -> None:
    """Write out `best`, whose columns are ranks, and top up each list with the most popular items left."""
    for row in range(len(items)):
        filled = 0
        for entry in range(best.starts[row], best.starts[row + 1]):
            items[row, filled], scores[row, filled] = order[best.columns[entry]], best.values[entry]
            taken[order[best.columns[entry]]] = True
            filled += 1
        for entry in range(skip.starts[row], skip.starts[row + 1]):
            taken[skip.columns[entry]] = True
        for item in order:
            if filled == items.shape[1]:
                break
            if not taken[item]:
                items[row, filled] = item
                filled += 1
        for entry in range(best.starts[row], best.starts[row + 1]):
            taken[order[best.columns[entry]]] = False
        for entry in range(skip.starts[row], skip.starts[row + 1]):
            taken[skip.columns[entry]] = False


@kernel
def _positions_in_rows(
    scored: Rows, skip: Rows, probe: Rows, tie_ranks: np.ndarray, positions: np.ndarray
) -> None:
    """Place each probe link among its row of `scored`, whose columns are ranks, and the unscored."""
    for row in range(len(probe.starts) - 1):
        entries = range(scored.starts[row], scored.starts[row + 1])
        for link in range(probe.starts[row], probe.starts[row + 1]):
            rank, own, ahead = tie_ranks[probe.columns[link]], 0.0, 0
            for entry in entries:
                if scored.columns[entry] == rank:
                    own = scored.values[entry]
            if own > 0:
                for entry in entries:
                    score = scored.values[entry]
                    ahead += (score > own) | ((score == own) & (scored.columns[entry] < rank))
            else:
                # Every more popular item that is on the list, and every less popular one that scored.
                ahead = np.int64(rank)  # type: ignore[assignment]
                for entry in entries:
                    ahead += scored.columns[entry] > rank
                for entry in range(skip.starts[row], skip.starts[row + 1]):
                    ahead -= tie_ranks[skip.columns[entry]] < rank
            positions[link] = ahead + 1
