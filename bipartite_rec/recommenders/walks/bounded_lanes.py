"""Exact lists from a pull that skips most items, for large sparse graphs.

Users of like taste are put in one block, so that their lists draw on the same few items. The items that any
of them has are scored first, which gives each lane a floor. Each user reached then gets one number, the
largest share of a floor that it holds in any lane. Adding those up bounds all 64 lanes of an item at once,
and only an item whose bound reaches 1 is pulled. No result depends on who shares a block.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from bipartite_rec.engine.csr import CSR, Links
from bipartite_rec.engine.jit import lean_kernel
from bipartite_rec.engine.lane_ranking import Pull, Shortlists, pull_best
from bipartite_rec.engine.lanes import as_marks, new_block, pull_lanes, scratch_block
from bipartite_rec.engine.lists import Lists, Sources, TieOrder, top_up
from bipartite_rec.engine.products import KEEP_ALL
from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.engine.simd import LANES, largest_lane

_ROUNDING = 1.01  # a float32 sum may come out this much above its bound
_SMOOTHINGS, _DIMENSIONS = 3, 32


class BoundedLanes(NamedTuple):
    """``push(sources, block, users)`` fills the rows `users` of a block of zeros, and gives its Pull."""

    push: Callable[[Sources, np.ndarray, np.ndarray], Pull]
    links: Links
    sources: Sources
    skip: CSR
    popularity: TieOrder
    n: int
    sizes: np.ndarray  # float32: what each item's score is divided by

    def lists(self, executor: Any) -> Lists:
        order = _by_taste(self.sources.links, self.links)
        blocks = np.split(order, range(LANES, len(order), LANES))
        parts = map_blocks(BoundedLanes._block, self, blocks, label="Ranking", executor=executor)
        items, scores = (np.concatenate(part)[np.argsort(order)] for part in zip(*parts, strict=True))
        top_up(items, self.skip, self.popularity)
        return Lists(items, scores, np.empty(0, np.uint32))

    def _block(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sources, (order, ranks, allowed), links = self.sources.take(rows), self.popularity, self.links
        theirs, reached = np.zeros(len(ranks), bool), np.zeros(links.by_user.n_rows, bool)
        _mark_reach(sources.links, links.by_item, theirs, reached)
        users, barred = _marked(reached), as_marks(self.skip.take(rows), len(ranks))
        lists = Shortlists.empty(len(rows), self.n, in_order=False)
        block, bounds = scratch_block("zeros", len(reached)), np.zeros(len(ranks), np.float32)
        try:
            pull = self.push(sources, block, users)
            pull_best(pull, _marked(theirs, allowed), ranks, barred, lists)
            per_floor = _ROUNDING / np.maximum(lists.floors, np.finfo(np.float32).tiny)
            _add_bounds(links.by_user, users, block, per_floor, np.empty(len(users), np.float32), bounds)
            pull_best(pull, _marked((bounds >= self.sizes) & ~theirs, allowed), ranks, barred, lists)
        finally:
            _clear(block, users)
        return lists.best(order)


def _marked(marks: np.ndarray, allowed: np.ndarray = KEEP_ALL.allowed) -> np.ndarray:
    return np.flatnonzero(marks & allowed if len(allowed) else marks).astype(np.uint32)


def _by_taste(sources: CSR, links: Links) -> np.ndarray:
    """An order in which neighbors have like items.

    Random numbers, smoothed along the links, place each source. The sources are then halved again and again
    across the direction in which they differ most.
    """
    per_user, per_item = (1 / np.where(degrees > 0, degrees, 1) for degrees in links[2:])
    on_items, on_users = new_block(links.by_item.n_rows), new_block(links.by_user.n_rows)
    on_items[:, :_DIMENSIONS] = (
        np.random.default_rng(0).random((len(on_items), _DIMENSIONS), np.float32) - 0.5
    )
    for _ in range(_SMOOTHINGS):
        pull_lanes(links.by_item, pull_lanes(links.by_user, on_items, per_user, on_users), per_item, on_items)
    tastes = pull_lanes(sources, on_items, 1 / np.maximum(sources.row_lengths, 1))[:, :_DIMENSIONS]
    tastes = tastes - tastes[::16].mean(axis=0)
    tastes /= np.sqrt(np.einsum("ij,ij->i", tastes, tastes))[:, None] + 1e-30

    def ordered(rows: np.ndarray) -> np.ndarray:
        points = tastes.take(rows, axis=0)
        sample = points[:: len(rows) // LANES + 1]
        sample = sample - sample.mean(axis=0)
        covariance = sample.T @ sample
        rows = rows[np.argsort(np.einsum("ij,j", points, covariance @ (covariance @ covariance[0])))]
        half = len(rows) // (2 * LANES) * LANES
        return np.concatenate([ordered(rows[:half]), ordered(rows[half:])]) if half > 2 * LANES else rows

    return ordered(np.arange(sources.n_rows))


@lean_kernel
def _mark_reach(sources: CSR, by_item: CSR, items: np.ndarray, users: np.ndarray) -> None:
    for item in sources.indices:
        if not items[item]:
            items[item] = True
            for link in range(by_item.indptr[item], by_item.indptr[item + 1]):
                users[by_item.indices[link]] = True


@lean_kernel
def _add_bounds(
    by_user: CSR,
    users: np.ndarray,
    block: np.ndarray,
    per_floor: np.ndarray,
    shares: np.ndarray,
    bounds: np.ndarray,
) -> None:
    starts, columns, values = by_user
    for place in range(len(users)):
        shares[place] = largest_lane(block, users[place], per_floor)
    for place in range(len(users)):
        user, share = users[place], shares[place]
        if len(values):
            for link in range(starts[user], starts[user + 1]):
                bounds[columns[link]] += share * np.float32(values[link])
        else:
            for link in range(starts[user], starts[user + 1]):
                bounds[columns[link]] += share


@lean_kernel
def _clear(block: np.ndarray, rows: np.ndarray) -> None:
    for row in rows:
        for lane in range(LANES):
            block[row, lane] = 0
