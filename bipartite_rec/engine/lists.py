"""Turn a way of scoring items into users' lists, a block of users at a time.

A `Query` says whose lists are wanted, a `Plan` says how to score a block of them, and `Lists` is the answer.
A block's scores come as a sparse product, a pull or a dense array. The best items are chosen while the scores
are computed, so no users x items matrix is ever held.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from bipartite_rec.engine.buffers import scratch
from bipartite_rec.engine.csr import CSR, indptr_of
from bipartite_rec.engine.jit import no_alloc_kernel
from bipartite_rec.engine.lane_ranking import Pull, Shortlists, offer, positions_in_lanes, pull_best, settle
from bipartite_rec.engine.lanes import as_marks
from bipartite_rec.engine.products import KEEP_ALL, EntryFilter, Product, multiply
from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.engine.simd import LANES

# This stands in `Sources.users` for a source who is no user of the graph.
NEWCOMER = -1


class Sources(NamedTuple):
    """Those whom items are scored for: users of the fitted graph, or newcomers."""

    links: CSR  # Each source's items, with what each link counts for.
    users: np.ndarray  # Each source's row in the fitted graph, or `NEWCOMER`.
    degrees: np.ndarray

    def part(self, block: slice) -> "Sources":
        """Return consecutive sources."""
        return Sources(self.links.part(block), self.users[block], self.degrees[block])

    def take(self, rows: np.ndarray) -> "Sources":
        """Return the given sources, in the given order."""
        return Sources(self.links.take(rows), self.users[rows], self.degrees[rows])


class TieOrder(NamedTuple):
    """The items that may be listed, in the order that decides between equal scores."""

    order: np.ndarray  # uint32: the item of each rank.
    ranks: np.ndarray  # uint32: the rank of each item.
    allowed: np.ndarray = KEEP_ALL.allowed  # A mask of the items that may be listed. If it is empty, all may.

    @classmethod
    def by(cls, degrees: np.ndarray) -> "TieOrder":
        """Return the order that puts the highest degree first, and among equal degrees the first item."""
        order = np.argsort(-degrees, kind="stable").astype(np.uint32)
        ranks = np.empty_like(order)
        ranks[order] = np.arange(len(order))
        return cls(order, ranks)

    def among(self, allowed: np.ndarray) -> "TieOrder":
        """Return the order of only the items marked in `allowed`. The ranks of the others mean nothing."""
        order = self.order[allowed[self.order]]
        ranks = np.zeros_like(self.ranks)
        ranks[order] = np.arange(len(order))
        return TieOrder(order, ranks, np.array(allowed, bool))


class Query(NamedTuple):
    """A request for a list of `n` items for each source. Each CSR has a row for each source."""

    sources: Sources
    exclude: CSR  # The items that a list must not hold. They must include the source's own.
    tie_order: TieOrder
    n: int
    probe: CSR | None = None  # The items whose positions in the whole ranking are wanted too.

    def part(self, block: slice) -> "Query":
        """Return the query for consecutive sources."""
        probe = None if self.probe is None else self.probe.part(block)
        return Query(self.sources.part(block), self.exclude.part(block), self.tie_order, self.n, probe)

    def take(self, rows: np.ndarray) -> "Query":
        """Return the query for the given sources, without a probe."""
        return Query(self.sources.take(rows), self.exclude.take(rows), self.tie_order, self.n)


class Lists(NamedTuple):
    """The answer to a `Query`."""

    items: np.ndarray  # Sources x n, with -1 once no item is left.
    scores: np.ndarray
    positions: np.ndarray  # The position of each probe link in its source's ranking, from 1.

    @classmethod
    def empty(cls, n_sources: int, n: int) -> "Lists":
        """Return lists that have `n` places each, and no item yet."""
        shape = (n_sources, n)
        return cls(np.full(shape, -1, np.int32), np.zeros(shape, np.float32), np.empty(0, np.uint32))

    def take(self, rows: np.ndarray) -> "Lists":
        """Return the lists of the given sources, of a query that has no probe."""
        return self._replace(items=self.items[rows], scores=self.scores[rows])

    @classmethod
    def concatenate(cls, parts: list["Lists"]) -> "Lists":
        """Join the answers for consecutive blocks of sources."""
        if len(parts) == 1:
            return parts[0]
        return cls(
            items=np.concatenate([part.items for part in parts]),
            scores=np.concatenate([part.scores for part in parts]),
            positions=np.concatenate([part.positions for part in parts]),
        )


# The scores of a block of sources: a sparse product or a pull that is still to be computed, or a dense array
# of items x lanes.
BlockScores = Product | Pull | np.ndarray


class Plan(NamedTuple):
    """How to score some sources: a function that scores one block of them, and the blocks."""

    score_block: Callable[[Sources], BlockScores]
    blocks: list[slice]
    by_rank: bool = False  # Whether a `Pull` has its rows in the order of ties.


def lane_blocks(count: int) -> list[slice]:
    """Cut `count` sources into blocks of up to `LANES`. No sources give one empty block."""
    return [slice(start, min(start + LANES, count)) for start in range(0, max(count, 1), LANES)]


def scores_by_plan(plan: Plan, sources: Sources) -> np.ndarray:
    """Return every score, as a float32 array of sources x items."""
    return np.concatenate(map_blocks(_dense_scores, (plan, sources), plan.blocks, label="Scoring"))


def _dense_scores(job: tuple[Plan, Sources], block: slice) -> np.ndarray:
    plan, sources = job
    scores = plan.score_block(sources.part(block))
    if isinstance(scores, Product):
        n_items = len(scores.scaling.target_sizes)
        return multiply(scores).to_scipy(n_items).toarray().astype(np.float32)
    if isinstance(scores, Pull):
        scores = scores.scores()
    n_sources = block.stop - block.start
    return scores[:, :n_sources].T.copy()


def lists_by_plan(plan: Plan, query: Query, executor: Any = None) -> Lists:
    """Answer a query, a block of sources at a time."""
    parts = map_blocks(_score_and_rank, (plan, query), plan.blocks, label="Ranking", executor=executor)
    return Lists.concatenate(parts)


def _score_and_rank(job: tuple[Plan, Query], block: slice) -> Lists:
    plan, whole_query = job
    query = whole_query.part(block)
    return lists_of_block(plan.score_block(query.sources), query, plan.by_rank)


def lists_of_block(scored: BlockScores, query: Query, by_rank: bool = False) -> Lists:
    """Answer a query for one block of sources from their scores. `by_rank` is as in `Plan`."""
    if isinstance(scored, Product):
        return _lists_from_product(scored, query)
    if isinstance(scored, np.ndarray) and scored.shape[1] == 1 and query.probe is None:
        return _list_from_one_lane(scored[:, 0], query)
    pull = scored if isinstance(scored, Pull) else Pull.of(scored)
    return _lists_from_pull(pull, query, by_rank)


def _list_from_one_lane(scores: np.ndarray, query: Query) -> Lists:
    """Answer a query for a single source, whose scores need not be spread over a block of 64 lanes."""
    scores = scores.astype(np.float32)
    scores[query.exclude.indices] = -np.inf
    order = query.tie_order.order
    scores_by_rank = scores.take(order)
    floor = np.partition(scores_by_rank, -query.n)[-query.n]
    ranks = np.flatnonzero((scores_by_rank >= floor) & (scores_by_rank > -np.inf))
    best = ranks[np.argsort(-scores_by_rank[ranks], kind="stable")[: query.n]]

    lists = Lists.empty(1, query.n)
    lists.items[0, : len(best)] = order[best]
    lists.scores[0, : len(best)] = scores_by_rank[best]
    return lists


def lists_of_pairs(rows: np.ndarray, items: np.ndarray, scores: np.ndarray, query: Query) -> Lists:
    """Answer a query from the scores of some distinct pairs of a source's row and an item."""
    shortlists = Shortlists.empty(query.exclude.n_rows, query.n)
    indptr = indptr_of(np.bincount(rows, minlength=query.exclude.n_rows))
    by_row = np.argsort(rows, kind="stable")
    pairs = CSR(indptr, items[by_row].astype(np.uint32), scores[by_row].astype(np.float32))
    _offer_pairs(
        pairs,
        query.exclude,
        query.tie_order,
        shortlists,
        scratch("taken", len(query.tie_order.ranks), np.bool_),
    )
    return Lists(*shortlists.best(query.tie_order.order), np.empty(0, np.uint32))


@no_alloc_kernel
def _offer_pairs(
    pairs: CSR, exclude: CSR, tie_order: TieOrder, shortlists: Shortlists, is_taken: np.ndarray
) -> None:
    """Offer each row's allowed items to its shortlist. `is_taken` is all False before and after each row."""
    _, ranks, allowed = tie_order
    for row in range(len(pairs.indptr) - 1):
        excluded_items = exclude.indices[exclude.indptr[row] : exclude.indptr[row + 1]]
        for item in excluded_items:
            is_taken[item] = True
        for entry in range(pairs.indptr[row], pairs.indptr[row + 1]):
            item = pairs.indices[entry]
            if is_taken[item] or (len(allowed) and not allowed[item]):
                continue
            is_full = offer(shortlists, row, pairs.data[entry], ranks[item])
            if is_full:
                settle(shortlists, row)
        settle(shortlists, row)
        for item in excluded_items:
            is_taken[item] = False


def _lists_from_product(product: Product, query: Query) -> Lists:
    """Answer a query from sparse scores. Items without a score follow the others, in the order of ties."""
    order, tie_ranks, allowed = query.tie_order
    best = multiply(product, query.exclude, EntryFilter(best=query.n, tie_ranks=tie_ranks, allowed=allowed))
    is_scored = np.arange(query.n) < best.row_lengths[:, None]
    items = np.full(is_scored.shape, -1, np.int32)
    items[is_scored] = order.take(best.indices)
    scores = np.zeros(is_scored.shape, np.float32)
    scores[is_scored] = best.data
    fill_by_tie_order(items, query.exclude, query.tie_order)
    if query.probe is None:
        return Lists(items, scores, np.empty(0, np.uint32))

    all_scores = multiply(product, query.exclude, EntryFilter(tie_ranks=tie_ranks))
    positions = np.ones(len(query.probe.indices), np.uint32)
    _positions_in_rows(all_scores, query.exclude, query.probe, tie_ranks, positions)
    return Lists(items, scores, positions)


def _lists_from_pull(pull: Pull, query: Query, by_rank: bool) -> Lists:
    """Answer a query from scores in lanes, whose rows we visit in the order of ties."""
    order, tie_ranks, _ = query.tie_order
    excluded_lanes = as_marks(query.exclude, len(tie_ranks))
    if by_rank:
        rows = np.arange(len(order), dtype=np.uint32)
        row_ranks = rows
        excluded_lanes = excluded_lanes.take(order)
    else:
        rows = order
        row_ranks = tie_ranks
    shortlists = Shortlists.empty(query.exclude.n_rows, query.n)
    all_scores = pull_best(
        pull, rows, row_ranks, excluded_lanes, shortlists, keep_scores=query.probe is not None
    )
    items, scores = shortlists.best(order)
    if query.probe is None:
        return Lists(items, scores, np.empty(0, np.uint32))
    return Lists(items, scores, positions_in_lanes(all_scores, tie_ranks, query.exclude, query.probe))


def fill_by_tie_order(items: np.ndarray, exclude: CSR, tie_order: TieOrder) -> None:
    """Fill the places in `items` that are -1, for want of an item that scores above 0.

    They get the first items of `tie_order` that are neither listed already nor in that row of `exclude`.
    """
    _fill_by_tie_order(items, exclude, tie_order.order, scratch("taken", len(tie_order.ranks), np.bool_))


@no_alloc_kernel
def _fill_by_tie_order(items: np.ndarray, exclude: CSR, order: np.ndarray, is_taken: np.ndarray) -> None:
    """Do `fill_by_tie_order`. The work array `is_taken` is all False before and after each row."""
    for row in range(len(items)):
        if items[row, -1] >= 0:
            continue
        excluded_items = exclude.indices[exclude.indptr[row] : exclude.indptr[row + 1]]
        for item in excluded_items:
            is_taken[item] = True
        n_listed = 0
        while items[row, n_listed] >= 0:
            is_taken[items[row, n_listed]] = True
            n_listed += 1

        for item in order:
            if n_listed == items.shape[1]:
                break
            if not is_taken[item]:
                items[row, n_listed] = item
                n_listed += 1

        for item in excluded_items:
            is_taken[item] = False
        for position in range(n_listed):
            is_taken[items[row, position]] = False


@no_alloc_kernel
def _positions_in_rows(
    scores: CSR, exclude: CSR, probe: CSR, tie_ranks: np.ndarray, positions: np.ndarray
) -> None:
    """Write the position, from 1, of each probe link in its source's whole ranking.

    `scores` holds the positive scores, with ranks in place of columns. The counting loops add up comparisons,
    so that they have no branch.
    """
    for row in range(len(probe.indptr) - 1):
        entries = range(scores.indptr[row], scores.indptr[row + 1])
        for link in range(probe.indptr[row], probe.indptr[row + 1]):
            probe_rank = tie_ranks[probe.indices[link]]
            probe_score = 0.0
            for entry in entries:
                if scores.indices[entry] == probe_rank:
                    probe_score = scores.data[entry]

            if probe_score > 0:
                n_ahead = 0
                for entry in entries:
                    score = scores.data[entry]
                    wins_tie = (score == probe_score) & (scores.indices[entry] < probe_rank)
                    n_ahead += (score > probe_score) | wins_tie
            else:
                # An item without a score comes after all items of an earlier rank that are not excluded, and
                # after those of a later rank that have a score.
                n_ahead = np.int64(probe_rank)  # type: ignore[assignment]
                for entry in entries:
                    n_ahead += scores.indices[entry] > probe_rank
                for entry in range(exclude.indptr[row], exclude.indptr[row + 1]):
                    n_ahead -= tie_ranks[exclude.indices[entry]] < probe_rank
            positions[link] = n_ahead + 1
