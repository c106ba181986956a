"""A linear walk turned around, for when users outnumber items: the lanes are 64 items, not 64 users.

For each block of items, most popular first, build their columns of the item-to-item matrix, and
add those up over each user's links. A bound that costs one lane tells when the block cannot enter a
user's list, which for most models is so for most blocks.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from bipartite_rec.engine.csr import CSR, empty_rows, transposed
from bipartite_rec.engine.jit import lean_kernel
from bipartite_rec.engine.lane_ranking import Shortlists, count_ahead, offer, settle
from bipartite_rec.engine.lanes import as_marks, pull_row
from bipartite_rec.engine.lists import Lists, Query
from bipartite_rec.engine.runner import Stripe, map_stripes
from bipartite_rec.engine.simd import LANES, lanes_above, largest_lane, lowest_bit
from bipartite_rec.engine.top_n import room_for

_SHORTLIST_BYTES = 1e9  # for all threads together
_ROUNDING = 1.01  # a float32 sum may come out this much above its bound


class _Block(NamedTuple):
    weights: np.ndarray  # items x lanes
    first_rank: int
    lanes_used: int
    barred: np.ndarray  # for each user, a bit for each lane to skip
    space: np.ndarray  # a row to work in, and one of ones
    largest: np.ndarray  # room for each row's largest weight


class _Probe(NamedTuple):
    starts: np.ndarray
    ranks: np.ndarray
    scores: np.ndarray


class _Job(NamedTuple):
    columns_of: Callable[[np.ndarray], np.ndarray]
    links: CSR
    skipped_by: CSR  # a row for each item
    order: np.ndarray
    n: int
    probe: _Probe

    def _blocks(self, stripe: Stripe) -> Iterator[_Block]:
        for block in stripe:
            items = self.order[block * LANES : (block + 1) * LANES]
            barred = as_marks(self.skipped_by.take(items), self.links.n_rows)
            weights = self.columns_of(items)
            largest = np.empty(len(weights), np.float32)
            yield _Block(weights, block * LANES, len(items), barred, np.ones((2, LANES), np.float32), largest)

    def probe_scores(self, stripe: Stripe) -> np.ndarray:
        """The scores of the probe links to this stripe's items, and 0 for the others."""
        probe = self.probe._replace(scores=np.zeros_like(self.probe.scores))
        for block in self._blocks(stripe):
            _score_probe(self.links, block, probe)
        return probe.scores

    def best_and_ahead(self, stripe: Stripe) -> tuple[Shortlists, np.ndarray]:
        """Of this stripe's items: each user's best, and how many are ahead of each probe link."""
        lists = Shortlists.empty(self.links.n_rows, self.n)
        ahead = np.zeros(len(self.probe.ranks), np.uint32)
        for block in self._blocks(stripe):
            _offer(self.links, block, lists, self.probe, ahead)
        return lists, ahead


def lists_by_item_lanes(columns_of: Callable[[np.ndarray], np.ndarray], query: Query, executor: Any) -> Lists:
    """`Scorer.lists` for the scores ``links @ W``.

    ``columns_of(items)`` is W[:, items] as lanes, with no negative entry.
    """
    links = query.sources.links
    _, skip, popularity, n, probe = query
    order, sought = popularity.order, probe or empty_rows(links.n_rows)
    ranks = popularity.ranks[sought.indices]
    job = _Job(
        columns_of,
        links,
        transposed(skip, len(popularity.ranks)),
        order,
        n,
        _Probe(sought.indptr, ranks, np.zeros(len(ranks), np.float32)),
    )
    run = partial(
        map_stripes,
        steps=-(-len(order) // LANES),
        most=int(_SHORTLIST_BYTES / (8 * room_for(n) * links.n_rows)),
        executor=executor,
    )
    if probe is not None:
        job.probe.scores[:] = sum(run(_Job.probe_scores, job, label="Scoring the probe"))
    (lists, *others), ahead = zip(*run(_Job.best_and_ahead, job, label="Ranking"), strict=True)
    for other in others:
        _merge(other, lists)
    items, scores = lists.best(order)
    return Lists(items, scores, sum(ahead, np.ones(len(ranks), np.uint32)))


@lean_kernel
def _merge(other: Shortlists, lists: Shortlists) -> None:
    """Add to `lists` the best of `other`. Both are settled, so there is room."""
    for user in range(len(lists.counts)):
        for place in range(other.counts[user]):
            lists.keys[user, lists.counts[user] + place] = other.keys[user, place]
        lists.counts[user] += other.counts[user]
        settle(lists, user)


@lean_kernel
def _score_probe(links: CSR, block: _Block, probe: _Probe) -> None:
    for user in range(len(probe.starts) - 1):
        scored = False
        for link in range(probe.starts[user], probe.starts[user + 1]):
            lane = probe.ranks[link] - block.first_rank
            if 0 <= lane < LANES:
                if not scored:
                    pull_row(block.space, 0, block.weights, links, user, 1.0)
                probe.scores[link], scored = block.space[0, lane], True


@lean_kernel
def _offer(links: CSR, block: _Block, lists: Shortlists, probe: _Probe, ahead: np.ndarray) -> None:
    starts, columns, values = links
    weights, first_rank, lanes_used, barred, space, largest = block
    for item in range(len(weights)):
        largest[item] = largest_lane(weights, item, space[1])
    scores, unused = space[0], ~(~np.uint64(0) >> np.uint64(LANES - lanes_used))
    for user in range(len(lists.counts)):
        if probe.starts[user] == probe.starts[user + 1]:
            bound = 0.0
            for link in range(starts[user], starts[user + 1]):
                bound += largest[columns[link]] * values[link] if len(values) else largest[columns[link]]
            if bound * _ROUNDING <= lists.floors[user]:
                continue
        pull_row(block.space, 0, block.weights, links, user, 1.0)
        lanes = barred[user] | unused
        while lanes:
            scores[lowest_bit(lanes)] = -np.inf
            lanes &= lanes - np.uint64(1)
        for link in range(probe.starts[user], probe.starts[user + 1]):
            ahead[link] += count_ahead(scores, probe.scores[link], probe.ranks[link] - first_rank)
        lanes = lanes_above(space, 0, lists.floors[user])
        while lanes:
            lane = np.int64(lowest_bit(lanes))  # type: ignore[assignment]
            lanes &= lanes - np.uint64(1)
            if offer(lists, user, scores[lane], first_rank + lane) or not lanes:
                settle(lists, user)
