"""A linear walk turned around, for when users outnumber items: the lanes are 64 items, not 64 users.

For each block of items, most popular first, build their columns of the item-to-item matrix, and
add those up over each user's links. A bound that costs one lane tells when the block cannot enter a
user's list, which for most models is so for most blocks.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from bipartite_rec.engine.csr import Rows, no_entries, transposed
from bipartite_rec.engine.jit import kernel
from bipartite_rec.engine.lane_ranking import NO_KEY, key_of, replace_worst, unpack
from bipartite_rec.engine.lanes import as_marks, new_block
from bipartite_rec.engine.lists import Lists, Popularity
from bipartite_rec.engine.runner import Stripe, map_stripes
from bipartite_rec.engine.simd import LANES, lanes_above, lowest_bit, sum_rows

_HEAP_BYTES = 1e9  # for all threads together
_ROUNDING = 1.01  # a float32 sum may come out this much above its bound


class _Block(NamedTuple):
    weights: np.ndarray  # items x lanes
    first_rank: int
    lanes_used: int
    barred: np.ndarray  # for each user, a bit for each lane to skip
    space: np.ndarray  # two rows to work in


class _Probe(NamedTuple):
    starts: np.ndarray
    ranks: np.ndarray
    scores: np.ndarray


class _Job(NamedTuple):
    columns_of: Callable[[np.ndarray], np.ndarray]
    links: Rows
    skipped_by: Rows  # a row for each item
    order: np.ndarray
    n: int
    probe: _Probe

    def _blocks(self, stripe: Stripe) -> Iterator[_Block]:
        for block in stripe:
            items = self.order[block * LANES : (block + 1) * LANES]
            barred = as_marks(self.skipped_by.take(items), self.links.height)
            yield _Block(self.columns_of(items), block * LANES, len(items), barred, new_block(2))

    def probe_scores(self, stripe: Stripe) -> np.ndarray:
        """The scores of the probe links to this stripe's items, and 0 for the others."""
        probe = self.probe._replace(scores=np.zeros_like(self.probe.scores))
        for block in self._blocks(stripe):
            _score_probe(self.links, block, probe)
        return probe.scores

    def best_and_ahead(self, stripe: Stripe) -> tuple[np.ndarray, np.ndarray]:
        """Of this stripe's items: each user's best, and how many are ahead of each probe link."""
        heaps = np.full((self.links.height, self.n), NO_KEY)
        floors = np.full(self.links.height, -np.inf, np.float32)
        ahead = np.zeros(len(self.probe.ranks), np.uint32)
        for block in self._blocks(stripe):
            _offer(self.links, block, floors, heaps, self.probe, ahead)
        return heaps, ahead


def lists_by_item_blocks(
    columns_of: Callable[[np.ndarray], np.ndarray],
    links: Rows,
    skip: Rows,
    popularity: Popularity,
    n: int,
    probe: Rows | None,
    executor: Any,
) -> Lists:
    """`Scorer.lists` for the scores ``links @ W``.

    ``columns_of(items)`` is W[:, items] as lanes, with no negative entry.
    """
    order, sought = popularity.order, probe or no_entries(links.height)
    ranks = popularity.ranks[sought.columns]
    job = _Job(
        columns_of,
        links,
        transposed(skip, len(popularity.ranks)),
        order,
        n,
        _Probe(sought.starts, ranks, np.zeros(len(ranks), np.float32)),
    )
    run = partial(
        map_stripes,
        steps=-(-len(order) // LANES),
        most=int(_HEAP_BYTES / (8 * n * links.height)),
        executor=executor,
    )
    if probe is not None:
        job.probe.scores[:] = sum(run(_Job.probe_scores, job, label="Scoring the probe"))
    heaps, ahead = zip(*run(_Job.best_and_ahead, job, label="Ranking"), strict=True)
    keys = np.concatenate(heaps, axis=1)
    del heaps
    keys.sort()
    items, scores = np.full((links.height, n), -1, np.int32), np.zeros((links.height, n), np.float32)
    unpack(keys, order, items, scores)
    return Lists(items, scores, sum(ahead, np.ones(len(ranks), np.uint32)))


@kernel
def _score_user(links: Rows, user: int, block: _Block) -> None:
    start, stop = links.starts[user], links.starts[user + 1]
    if len(links.values):
        sum_rows(block.space, 0, block.weights, links.columns, links.values, start, stop, 1.0)
    else:
        sum_rows(block.space, 0, block.weights, links.columns, None, start, stop, 1.0)


@kernel
def _score_probe(links: Rows, block: _Block, probe: _Probe) -> None:
    for user in range(len(probe.starts) - 1):
        scored = False
        for link in range(probe.starts[user], probe.starts[user + 1]):
            lane = probe.ranks[link] - block.first_rank
            if 0 <= lane < LANES:
                if not scored:
                    _score_user(links, user, block)
                probe.scores[link], scored = block.space[0, lane], True


@kernel
def _offer(
    links: Rows, block: _Block, floors: np.ndarray, heaps: np.ndarray, probe: _Probe, ahead: np.ndarray
) -> None:
    starts, columns, values = links
    weights, first_rank, lanes_used, barred, space = block
    largest = np.empty(len(weights), np.float32)
    for item in range(len(weights)):
        most = np.int32(0)  # floats of one sign compare as their bits do, which vectorizes
        for lane in range(LANES):
            most = max(most, np.float32(weights[item, lane]).view(np.int32))
        largest[item] = np.int32(most).view(np.float32)
    scores, limits, unused = space[0], space[1], ~(~np.uint64(0) >> np.uint64(LANES - lanes_used))
    for user in range(len(floors)):
        if probe.starts[user] == probe.starts[user + 1]:
            bound = 0.0
            for link in range(starts[user], starts[user + 1]):
                bound += largest[columns[link]] * values[link] if len(values) else largest[columns[link]]
            if bound * _ROUNDING <= floors[user]:
                continue
        _score_user(links, user, block)
        lanes = barred[user] | unused
        while lanes:
            scores[lowest_bit(lanes)] = -np.inf
            lanes &= lanes - np.uint64(1)
        for link in range(probe.starts[user], probe.starts[user + 1]):
            own, own_lane, count = probe.scores[link], np.int32(probe.ranks[link] - first_rank), 0
            for lane in range(LANES):
                count += (scores[lane] > own) | ((scores[lane] == own) & (lane < own_lane))
            ahead[link] += count
        for lane in range(LANES):
            limits[lane] = floors[user]
        lanes = lanes_above(space, 0, limits)
        while lanes:
            lane = np.int64(lowest_bit(lanes))  # type: ignore[assignment]
            lanes &= lanes - np.uint64(1)
            if scores[lane] > floors[user]:
                floors[user] = replace_worst(heaps, user, key_of(scores[lane], first_rank + lane))
