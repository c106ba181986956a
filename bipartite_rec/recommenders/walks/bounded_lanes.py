"""The route for large sparse graphs: exact lists from a pull that skips most items.

Sources of similar taste are put in one block, so that their lists draw on the same few items. The items that
any of them has are scored first. That gives each lane a floor, the score that a further item must beat.
Each user who was reached then gets one number: the largest share of a floor that the user holds in any lane.
The sum of those numbers over an item's users bounds all 64 lanes at once, and only an item whose bound
reaches a whole floor is pulled. No result depends on which sources share a block.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from bipartite_rec.engine.csr import CSR, Links
from bipartite_rec.engine.jit import no_alloc_kernel
from bipartite_rec.engine.lane_ranking import Pull, Shortlists, pull_best
from bipartite_rec.engine.lanes import as_marks, new_block, pull_lanes, scratch_block
from bipartite_rec.engine.lists import Lists, Query, Sources, fill_by_tie_order
from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.engine.simd import LANES, largest_lane
from bipartite_rec.recommenders.walks.routes import BOUND_MARGIN

# A source's taste is a vector of this many random numbers, smoothed along the links this many times.
_TASTE_DIMENSIONS = 32
_SMOOTHING_ROUNDS = 3
# The mean taste is estimated from one source in this many.
_MEAN_SAMPLE_STEP = 16

# A function of some sources, a block of zeros and the users whom those sources reach. It fills the rows of
# those users, and returns the scores as a pull from the block.
PushIntoZeros = Callable[[Sources, np.ndarray, np.ndarray], Pull]


class _Job(NamedTuple):
    """What all blocks of one query share."""

    push: PushIntoZeros
    links: Links
    item_sizes: np.ndarray  # What each item's score is divided by, in float32.
    query: Query


def lists_by_bounded_lanes(
    push: PushIntoZeros, links: Links, item_sizes: np.ndarray, query: Query, executor: Any
) -> Lists:
    """Answer a query that has no probe."""
    job = _Job(push, links, item_sizes.astype(np.float32), query)
    by_taste = _order_by_taste(query.sources.links, links)
    blocks = np.split(by_taste, range(LANES, len(by_taste), LANES))
    parts = map_blocks(_rank_block, job, blocks, label="Ranking", executor=executor)

    item_parts, score_parts = zip(*parts, strict=True)
    original_order = np.argsort(by_taste)
    items = np.concatenate(item_parts)[original_order]
    scores = np.concatenate(score_parts)[original_order]
    fill_by_tie_order(items, query.exclude, query.tie_order)
    return Lists(items, scores, np.empty(0, np.uint32))


def _rank_block(job: _Job, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the best items with a positive score, and those scores, for up to 64 of the query's sources."""
    links = job.links
    tie_order = job.query.tie_order
    sources = job.query.sources.take(rows)
    n_users = links.by_user.n_rows
    n_items = len(tie_order.ranks)

    is_source_item = np.zeros(n_items, bool)
    is_reached_user = np.zeros(n_users, bool)
    _mark_reached(sources.links, links.by_item, is_source_item, is_reached_user)
    reached_users = np.flatnonzero(is_reached_user).astype(np.uint32)
    excluded_lanes = as_marks(job.query.exclude.take(rows), n_items)
    shortlists = Shortlists.empty(len(rows), job.query.n, in_order=False)

    on_users = scratch_block("zeros", n_users)
    try:
        pull = job.push(sources, on_users, reached_users)
        source_items = _allowed_items(is_source_item, tie_order.allowed)
        pull_best(pull, source_items, tie_order.ranks, excluded_lanes, shortlists)

        bounds = _item_bounds(links.by_user, reached_users, on_users, shortlists.floors, n_items)
        may_enter = (bounds >= job.item_sizes) & ~is_source_item
        other_items = _allowed_items(may_enter, tie_order.allowed)
        pull_best(pull, other_items, tie_order.ranks, excluded_lanes, shortlists)
    finally:
        # This thread's next block counts on finding zeros.
        _clear_rows(on_users, reached_users)
    return shortlists.best(tie_order.order)


def _allowed_items(is_candidate: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """Return the items that both masks mark. An empty `allowed` allows all."""
    if len(allowed):
        is_candidate = is_candidate & allowed
    return np.flatnonzero(is_candidate).astype(np.uint32)


def _item_bounds(
    by_user: CSR, reached_users: np.ndarray, on_users: np.ndarray, floors: np.ndarray, n_items: int
) -> np.ndarray:
    """Return for each item a bound on its sum over its users, in any lane, in units of that lane's floor."""
    lane_factors = BOUND_MARGIN / np.maximum(floors, np.finfo(np.float32).tiny)
    shares = np.empty(len(reached_users), np.float32)
    bounds = np.zeros(n_items, np.float32)
    _add_bounds(by_user, reached_users, on_users, lane_factors, shares, bounds)
    return bounds


def _order_by_taste(sources: CSR, links: Links) -> np.ndarray:
    """Return an order of the sources in which those next to each other have similar items."""
    return _order_by_halving(_tastes(sources, links), np.arange(sources.n_rows))


def _tastes(sources: CSR, links: Links) -> np.ndarray:
    """Return a unit vector for each source, from random numbers that are smoothed along the links."""
    user_factors = 1 / np.where(links.user_degrees > 0, links.user_degrees, 1)
    item_factors = 1 / np.where(links.item_degrees > 0, links.item_degrees, 1)
    on_items = new_block(links.by_item.n_rows)
    on_users = new_block(links.by_user.n_rows)
    rng = np.random.default_rng(0)
    on_items[:, :_TASTE_DIMENSIONS] = rng.random((len(on_items), _TASTE_DIMENSIONS), np.float32) - 0.5
    for _ in range(_SMOOTHING_ROUNDS):
        pull_lanes(links.by_user, on_items, user_factors, on_users)
        pull_lanes(links.by_item, on_users, item_factors, on_items)

    source_factors = 1 / np.maximum(sources.row_lengths, 1)
    tastes = pull_lanes(sources, on_items, source_factors)[:, :_TASTE_DIMENSIONS]
    tastes = tastes - tastes[::_MEAN_SAMPLE_STEP].mean(axis=0)
    norms = np.sqrt(np.einsum("ij,ij->i", tastes, tastes))
    tastes /= norms[:, None] + 1e-30  # The tiny term keeps a vector of zeros from being divided by 0.
    return tastes


def _order_by_halving(tastes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Sort `rows` along the direction in which their tastes differ most, and then each half likewise."""
    points = tastes.take(rows, axis=0)
    sample = points[:: len(rows) // LANES + 1]
    sample = sample - sample.mean(axis=0)
    covariance = sample.T @ sample
    # A few steps of power iteration approximate the first principal component.
    direction = covariance @ (covariance @ covariance[0])
    rows = rows[np.argsort(np.einsum("ij,j", points, direction))]

    # The cut falls between two blocks.
    half = len(rows) // (2 * LANES) * LANES
    if half <= 2 * LANES:
        return rows
    return np.concatenate([_order_by_halving(tastes, rows[:half]), _order_by_halving(tastes, rows[half:])])


@no_alloc_kernel
def _mark_reached(
    sources: CSR, by_item: CSR, is_source_item: np.ndarray, is_reached_user: np.ndarray
) -> None:
    """Mark the items that any source has, and the users of those items."""
    for item in sources.indices:
        if not is_source_item[item]:
            is_source_item[item] = True
            for link in range(by_item.indptr[item], by_item.indptr[item + 1]):
                is_reached_user[by_item.indices[link]] = True


@no_alloc_kernel
def _add_bounds(
    by_user: CSR,
    users: np.ndarray,
    on_users: np.ndarray,
    lane_factors: np.ndarray,
    shares: np.ndarray,
    bounds: np.ndarray,
) -> None:
    """Write each user's largest share of a floor into `shares`, and add it to the `bounds` of its items."""
    indptr, items, weights = by_user
    for place in range(len(users)):
        shares[place] = largest_lane(on_users, users[place], lane_factors)
    for place in range(len(users)):
        user = users[place]
        share = shares[place]
        if len(weights):
            for link in range(indptr[user], indptr[user + 1]):
                bounds[items[link]] += share * np.float32(weights[link])
        else:
            for link in range(indptr[user], indptr[user + 1]):
                bounds[items[link]] += share


@no_alloc_kernel
def _clear_rows(block: np.ndarray, rows: np.ndarray) -> None:
    for row in rows:
        for lane in range(LANES):
            block[row, lane] = 0
