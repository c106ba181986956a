"""What each route of a walk would cost, told beforehand from the degrees.

The unit is one addition to a sparse row that is in the cache, about half a nanosecond.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bipartite_rec.engine.csr import CSR, Links, multiplication_counts
from bipartite_rec.engine.simd import LANES

SPARSE, ITEM_MATRIX, USER_LANES, BOUNDED_LANES, ITEM_LANES = ROUTES = (
    "sparse",
    "item matrix",
    "user lanes",
    "bounded lanes",
    "item lanes",
)
EVERY_SCORE = ROUTES[:3]  # the others find lists only

_PULL_PER_LINK = 4.0
_MARKED_PUSH_PER_LINK = 2.0
_PUSH_INTO_LANE = 2.5
_LANES_PER_NODE = 30.0
_PER_BLOCK = 1e5
_PER_BOUNDED_BLOCK = 8e5
_LEFT_BY_BOUNDS = 0.45  # of a pull, the bounds included
_ORDERING_PULLS = 7
_PER_USER_REACHED = 30.0  # finding the row is a cache miss or two
_MOST_MATRIX_ENTRIES = 1.7e8  # 2 GB
_MOST_CACHED_ROWS = 80_000  # a block of 20 MB
_OUT_OF_CACHE = 2.5
_WITH_PROBE = 2.5  # item lanes then take two passes, and skip nothing


@dataclass
class Costs:
    """Of walking from `sources` over `links`. A `linear` walk can be written as a matrix of items x items."""

    links: Links
    sources: CSR
    linear: bool = False
    neighbors: int = 0
    probed: bool = False

    def cheapest(self, among: tuple[str, ...] = ROUTES) -> str:
        return min((cost, route) for route, cost in self.by_route.items() if route in among)[1]

    @cached_property
    def by_route(self) -> dict[str, float]:
        by_user, by_item = self.links.by_user, self.links.by_item
        blocks = max(-(-self.sources.n_rows // LANES), 1)
        upkeep = (by_user.n_rows + by_item.n_rows) * _LANES_PER_NODE + _PER_BLOCK
        pull = blocks * (_pull(by_item, by_user.n_rows) + upkeep)
        pushing = self._pushes.sum() * _PUSH_INTO_LANE
        costs = {
            SPARSE: self.sparse_steps.sum(),
            USER_LANES: pull + min(pushing, blocks * _dense_push(self.sources, by_user)),
        }
        if not self.probed:
            skipping = (blocks * _LEFT_BY_BOUNDS + _ORDERING_PULLS) * _pull(by_item, by_user.n_rows)
            costs[BOUNDED_LANES] = skipping + pushing + blocks * _PER_BOUNDED_BLOCK
        two_hops = len(by_user.indices) * self._degree_reached
        if self.linear and min(two_hops, by_item.n_rows**2) < _MOST_MATRIX_ENTRIES:
            steps = np.minimum(self._pushes * self._degree_reached, self.sources.row_lengths * by_item.n_rows)
            rows = _with_collecting(by_item.row_lengths * self._degree_reached, by_item.n_rows)
            costs[ITEM_MATRIX] = _with_collecting(steps, by_item.n_rows).sum() + rows.sum() + 10 * _PER_BLOCK
        if self.linear:
            # As if no block were skipped, which depends on the model.
            blocks = -(-by_item.n_rows // LANES)
            building = min(two_hops * _PUSH_INTO_LANE, blocks * _dense_push(by_item, by_item))
            one_pass = building + blocks * (_pull(self.sources, by_item.n_rows) + upkeep)
            costs[ITEM_LANES] = one_pass * (_WITH_PROBE if self.probed else 1) + 10 * _PER_BLOCK
        return costs

    @property
    def dense_push_pays(self) -> bool:
        """Whether one pass over all links for each block beats following the links of its sources."""
        passes = -(-self.sources.n_rows // LANES) * _dense_push(self.sources, self.links.by_user)
        return passes < self._pushes.sum() * _PUSH_INTO_LANE

    @cached_property
    def sparse_steps(self) -> np.ndarray:
        """The cost of each source on the sparse route."""
        users, items = self.links.by_user.n_rows, self.links.by_item.n_rows
        reached = np.minimum(self._pushes, self.neighbors or users)
        pulls = np.minimum(reached * self._degree_reached, len(self.links.by_user.indices))
        return (
            _with_collecting(self._pushes, users)
            + reached * _PER_USER_REACHED
            + _with_collecting(pulls, items)
        )

    @cached_property
    def _pushes(self) -> np.ndarray:
        return multiplication_counts(self.sources, self.links.by_item)

    @cached_property
    def _degree_reached(self) -> float:
        """The mean degree of the user at the end of a link."""
        degrees = self.links.by_user.row_lengths
        return float(np.square(degrees).sum() / max(degrees.sum(), 1))


def _pull(rows: CSR, block_height: int) -> float:
    return len(rows.indices) * _PULL_PER_LINK * (_OUT_OF_CACHE if block_height > _MOST_CACHED_ROWS else 1)


def _dense_push(sources: CSR, links: CSR) -> float:
    weighted = len(sources.data) or len(links.data)
    return len(links.indices) * (_PULL_PER_LINK if weighted else _MARKED_PUSH_PER_LINK)


def _with_collecting(steps: np.ndarray, width: int) -> np.ndarray:
    return 0.7 * steps + np.minimum(2 * steps, width / 4)
