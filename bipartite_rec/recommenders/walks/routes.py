"""The five routes that can compute a walk, and the choice among them.

All routes give the same lists up to float32 rounding, but which is fastest depends on the shape of the graph.
`choose_route` estimates the cost of each beforehand, from the degrees. The unit of cost is one addition to a
sparse row that is in the cache, which takes about half a nanosecond.
"""

import math
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np

from bipartite_rec.engine.csr import CSR, Links, multiplication_counts
from bipartite_rec.engine.simd import LANES

# Two routes skip items by an upper bound on their scores. A float32 sum may exceed its bound by this factor.
BOUND_MARGIN = 1.01

# The costs of the work on blocks of lanes.
_PULL_PER_LINK = 4.0
_MARKED_PULL_PER_LINK = 2.0
_PUSH_PER_STEP = 2.5
_OVERHEAD_PER_NODE = 30.0
_OVERHEAD_PER_BLOCK = 1e5
_OVERHEAD_PER_BOUNDED_BLOCK = 8e5
# The item matrix and the item lanes pay this once.
_SETUP = 10 * _OVERHEAD_PER_BLOCK
# A block with more rows than this takes over 20 MB and leaves the cache, which makes a pull from it slower.
_MAX_CACHED_ROWS = 80_000
_OUT_OF_CACHE_FACTOR = 2.5
# A bounded pull, with the work on its bounds, costs this share of a full pull.
_BOUNDED_PULL_SHARE = 0.45
# Ordering the sources by taste costs as much as this many pulls.
_PULLS_TO_ORDER_SOURCES = 7
# With a probe, the item lanes take two passes and skip nothing.
_PROBE_FACTOR = 2.5

# The costs of the work on sparse rows.
_ADD_PER_STEP = 0.7
_RETRACE_PER_STEP = 2
_SCAN_PER_COLUMN = 0.25
# Finding the row of a user who was reached takes a cache miss or two.
_LOOKUP_PER_USER = 30.0

# An item matrix with this many entries takes 2 GB.
_MAX_MATRIX_ENTRIES = 1.7e8


class Route(StrEnum):
    """One way to compute a walk."""

    SPARSE = "sparse"  # One source at a time, in float64.
    ITEM_MATRIX = "item matrix"  # The same in float32, through a stored matrix of items x items.
    USER_LANES = "user lanes"  # 64 sources at a time, as the lanes of a dense block.
    BOUNDED_LANES = "bounded lanes"  # The same for 64 similar sources, with a bound that skips most items.
    ITEM_LANES = "item lanes"  # 64 items at a time, with a bound that skips most sources.


@dataclass
class Workload:
    """The facts about a walk and a request that decide the route.

    Attributes
    ----------
    links
        The links that are walked along.
    sources
        A row of items for each source.
    is_linear
        Whether the walk can be written as a matrix of items x items.
    neighbors, masked
        As in `Walk`.
    has_probe
        Whether the request asks for the positions of probe links too.
    needs_every_score
        Whether the request asks for all scores, rather than for lists.
    allowed_share
        The share of the items that may be listed.
    """

    links: Links
    sources: CSR
    is_linear: bool = False
    neighbors: int = 0
    masked: bool = False
    has_probe: bool = False
    needs_every_score: bool = False
    allowed_share: float = 1.0

    @property
    def n_users(self) -> int:
        return self.links.by_user.n_rows

    @property
    def n_items(self) -> int:
        return self.links.by_item.n_rows

    @property
    def n_source_blocks(self) -> int:
        return math.ceil(self.sources.n_rows / LANES)

    @cached_property
    def push_steps(self) -> np.ndarray:
        """For each source, the number of links that its items have."""
        return multiplication_counts(self.sources, self.links.by_item)

    @cached_property
    def mean_degree_reached(self) -> float:
        """The mean degree of the user at the end of a link."""
        degrees = self.links.by_user.row_lengths
        return float(np.square(degrees).sum() / max(degrees.sum(), 1))

    @property
    def n_item_paths(self) -> float:
        """The number of paths from an item through a user to an item."""
        return len(self.links.by_user.indices) * self.mean_degree_reached

    @cached_property
    def sparse_costs(self) -> np.ndarray:
        """The cost of each source on the sparse route."""
        users_reached = np.minimum(self.push_steps, self.neighbors or self.n_users)
        pull_steps = np.minimum(users_reached * self.mean_degree_reached, len(self.links.by_user.indices))
        return (
            _sparse_row_costs(self.push_steps, self.n_users)
            + users_reached * _LOOKUP_PER_USER
            + _sparse_row_costs(pull_steps, self.n_items)
        )


def choose_route(work: Workload) -> Route:
    """Return the cheapest of the routes that this walk and this request can take."""
    # Only the sparse route can limit the neighbors or walk masked links, and one source would leave all
    # other lanes empty. No cost is estimated in these cases, since that would slow down one user's list.
    if work.sources.n_rows <= 1 or work.neighbors or work.masked:
        return Route.SPARSE

    costs = {Route.SPARSE: work.sparse_costs.sum(), Route.USER_LANES: _user_lanes_cost(work)}
    if work.is_linear and min(work.n_item_paths, work.n_items**2) < _MAX_MATRIX_ENTRIES:
        costs[Route.ITEM_MATRIX] = _item_matrix_cost(work)
    # The last two routes skip scores, so they make lists only. Item lanes can place a probe as well.
    if not (work.needs_every_score or work.has_probe):
        costs[Route.BOUNDED_LANES] = _bounded_lanes_cost(work)
    if work.is_linear and not work.needs_every_score:
        costs[Route.ITEM_LANES] = _item_lanes_cost(work)
    return _cheapest(costs)


def _cheapest(costs: dict[Route, float]) -> Route:
    """Return the route with the lowest cost. A tie goes to the first in the alphabet."""
    return min(sorted(costs), key=costs.__getitem__)


def dense_push_pays(work: Workload) -> bool:
    """Tell whether one pass over all links for each block is cheaper than following its sources' links."""
    return _dense_push_cost(work) < _sparse_push_cost(work)


def _user_lanes_cost(work: Workload) -> float:
    pulls = work.n_source_blocks * (_pull_cost(work.links.by_item, work.n_users) + _block_overhead(work))
    return pulls + min(_sparse_push_cost(work), _dense_push_cost(work))


def _bounded_lanes_cost(work: Workload) -> float:
    n_full_pulls = work.n_source_blocks * _BOUNDED_PULL_SHARE + _PULLS_TO_ORDER_SOURCES
    pulls = n_full_pulls * _pull_cost(work.links.by_item, work.n_users)
    return pulls + _sparse_push_cost(work) + work.n_source_blocks * _OVERHEAD_PER_BOUNDED_BLOCK


def _item_matrix_cost(work: Workload) -> float:
    building_steps = work.links.by_item.row_lengths * work.mean_degree_reached
    building = _sparse_row_costs(building_steps, work.n_items).sum()
    # A row of the matrix has no more entries than there are items.
    scoring_steps = np.minimum(
        work.push_steps * work.mean_degree_reached, work.sources.row_lengths * work.n_items
    )
    scoring = _sparse_row_costs(scoring_steps, work.n_items).sum()
    return scoring + building + _SETUP


def _item_lanes_cost(work: Workload) -> float:
    """Return the cost if no block is skipped, since how many are depends on the model."""
    by_item = work.links.by_item
    n_item_blocks = math.ceil(work.n_items * work.allowed_share / LANES)
    building = min(
        work.n_item_paths * work.allowed_share * _PUSH_PER_STEP,
        n_item_blocks * _dense_pass_cost(by_item, by_item),
    )
    scoring = n_item_blocks * (_pull_cost(work.sources, work.n_items) + _block_overhead(work))
    cost = building + scoring
    if work.has_probe:
        cost *= _PROBE_FACTOR
    return cost + _SETUP


def _block_overhead(work: Workload) -> float:
    return (work.n_users + work.n_items) * _OVERHEAD_PER_NODE + _OVERHEAD_PER_BLOCK


def _sparse_push_cost(work: Workload) -> float:
    """Return the cost of pushing all sources into lanes by following their items' links."""
    return work.push_steps.sum() * _PUSH_PER_STEP


def _dense_push_cost(work: Workload) -> float:
    """Return the cost of pushing all sources into lanes by a pass over all links for each block."""
    return work.n_source_blocks * _dense_pass_cost(work.sources, work.links.by_user)


def _dense_pass_cost(sources: CSR, links: CSR) -> float:
    """Return the cost of one block's pass over `links`. Without weights it reads one bit for each lane."""
    if len(sources.data) or len(links.data):
        return len(links.indices) * _PULL_PER_LINK
    return len(links.indices) * _MARKED_PULL_PER_LINK


def _pull_cost(rows: CSR, block_height: int) -> float:
    """Return the cost of multiplying `rows` by one block of lanes."""
    cost = len(rows.indices) * _PULL_PER_LINK
    if block_height > _MAX_CACHED_ROWS:
        cost *= _OUT_OF_CACHE_FACTOR
    return cost


def _sparse_row_costs(steps: np.ndarray, width: int) -> np.ndarray:
    """Return the cost of adding up each row, and of collecting its entries by retracing or by a scan."""
    collecting = np.minimum(_RETRACE_PER_STEP * steps, _SCAN_PER_COLUMN * width)
    return _ADD_PER_STEP * steps + collecting
