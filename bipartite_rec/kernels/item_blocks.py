"""A linear walk turned around, for when users far outnumber items: the lanes are 64 items, not 64 users.

For each block of items, most popular first, build their columns of the item-to-item matrix, and
add those up over each user's links. A bound that costs one lane tells when the block cannot enter a
user's list, which for most models is so for most blocks.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from bipartite_rec.kernels.jit import kernel
from bipartite_rec.kernels.lane_lists import NO_KEY, key_of, replace_worst, unpack
from bipartite_rec.kernels.lanes import as_marks, new_block
from bipartite_rec.kernels.ranking import Lists
from bipartite_rec.kernels.rows import Rows, transposed
from bipartite_rec.kernels.runner import Stripe, map_stripes
from bipartite_rec.kernels.vectors import LANES, lanes_above, lowest_bit, sum_rows

_HEAP_BYTES = 1e9  # for all threads together
_ROUNDING = 1.01  # a float32 sum may come out this much above its bound


class _Job(NamedTuple):
    columns_of: Callable[[np.ndarray], np.ndarray]
    links: Rows
    skipped_by: Rows  # a row for each item
    order: np.ndarray
    n: int

    def best_of_stripe(self, stripe: Stripe) -> np.ndarray:
        heaps = np.full((self.links.height, self.n), NO_KEY)
        floors = np.full(self.links.height, -np.inf, np.float32)
        for block in stripe:
            items = self.order[block * LANES : (block + 1) * LANES]
            barred = as_marks(self.skipped_by.take(items), self.links.height)
            _offer_block(
                self.links,
                self.columns_of(items),
                block * LANES,
                len(items),
                barred,
                floors,
                heaps,
                new_block(2),
            )
        return heaps


def lists_by_item_blocks(
    columns_of: Callable[[np.ndarray], np.ndarray],
    links: Rows,
    skip: Rows,
    order: np.ndarray,
    n: int,
    executor: Any,
) -> Lists:
    """The best `n` of ``links @ W`` outside `skip`.

    ``columns_of(items)`` is W[:, items] as lanes, with no negative entry.
    """
    job = _Job(columns_of, links, transposed(skip, len(order)), order, n)
    most = int(_HEAP_BYTES / (8 * n * max(links.height, 1)))
    heaps = map_stripes(
        _Job.best_of_stripe, job, -(-len(order) // LANES), most, label="Ranking", executor=executor
    )
    keys = np.concatenate(heaps, axis=1)
    del heaps
    keys.sort()
    items, scores = np.full((links.height, n), -1, np.int32), np.zeros((links.height, n), np.float32)
    unpack(keys, order, items, scores)
    return Lists(items, scores, np.empty(0, np.uint32))


@kernel
def _offer_block(
    links: Rows,
    block: np.ndarray,
    first_rank: int,
    lanes_used: int,
    barred: np.ndarray,
    floors: np.ndarray,
    heaps: np.ndarray,
    space: np.ndarray,
) -> None:
    starts, columns, values = links
    largest = np.empty(len(block), np.float32)
    for item in range(len(block)):
        most = np.int32(0)  # floats of one sign compare as their bits do, which vectorizes
        for lane in range(LANES):
            most = max(most, np.float32(block[item, lane]).view(np.int32))
        largest[item] = np.int32(most).view(np.float32)
    used, limits = ~np.uint64(0) >> np.uint64(LANES - lanes_used), space[1]
    for user in range(len(floors)):
        start, stop, bound = starts[user], starts[user + 1], 0.0
        for link in range(start, stop):
            bound += largest[columns[link]] * values[link] if len(values) else largest[columns[link]]
        if bound * _ROUNDING <= floors[user]:
            continue
        if len(values):
            sum_rows(space, 0, block, columns, values, start, stop, 1.0)
        else:
            sum_rows(space, 0, block, columns, None, start, stop, 1.0)
        for lane in range(LANES):
            limits[lane] = floors[user]
        lanes = lanes_above(space, 0, limits) & used & ~barred[user]
        while lanes:
            lane = np.int64(lowest_bit(lanes))  # type: ignore[assignment]
            lanes &= lanes - np.uint64(1)
            if space[0, lane] > floors[user]:
                floors[user] = replace_worst(heaps, user, key_of(space[0, lane], first_rank + lane))
