"""The route for a linear walk where users outnumber items: the lanes are 64 items rather than 64 users.

The scores are ``links @ W``, where W is the matrix of items x items. For each block of items, the most
popular first, we build their columns of W and add those up over each source's links. A bound that costs only
one lane tells when a block cannot enter a source's list, and for most models that holds for most blocks.

Each thread takes a stripe of the blocks and keeps its own shortlists, which are merged at the end.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from bipartite_rec.engine.csr import CSR, empty_rows, transposed
from bipartite_rec.engine.jit import no_alloc_kernel
from bipartite_rec.engine.lane_ranking import Shortlists, count_ahead, offer, settle
from bipartite_rec.engine.lanes import as_marks, pull_row
from bipartite_rec.engine.lists import Lists, Query
from bipartite_rec.engine.runner import Stripe, map_stripes
from bipartite_rec.engine.simd import LANES, lanes_above, largest_lane, lowest_bit
from bipartite_rec.engine.top_n import shortlist_length
from bipartite_rec.recommenders.walks.routes import BOUND_MARGIN

# The shortlists of all threads together may take this much memory.
_MAX_SHORTLIST_BYTES = 1e9
_BYTES_PER_KEY = 8


class _Probe(NamedTuple):
    """The probe links, source by source. An item's rank is its place in the order of ties."""

    indptr: np.ndarray
    ranks: np.ndarray
    scores: np.ndarray


class _Job(NamedTuple):
    """What all stripes of one query share."""

    columns_of: Callable[[np.ndarray], np.ndarray]
    links: CSR  # A row of items for each source.
    excluding_sources: CSR  # For each item, the sources whose lists must not hold it.
    items_by_rank: np.ndarray
    n: int
    probe: _Probe


class _ItemBlock(NamedTuple):
    """Up to 64 items of consecutive ranks, and the work arrays that the kernels cannot make themselves."""

    columns: np.ndarray  # Their columns of W, as items x lanes.
    first_rank: int
    n_lanes: int
    excluded_lanes: np.ndarray  # For each source, a bit for each lane that its list must not hold.
    scores: np.ndarray  # A block of one row, for the scores of one source.
    ones: np.ndarray  # A factor of 1 for each lane.
    row_maxima: np.ndarray  # Space for the largest entry of each row of `columns`.


def lists_by_item_lanes(columns_of: Callable[[np.ndarray], np.ndarray], query: Query, executor: Any) -> Lists:
    """Answer a query. ``columns_of(items)`` returns ``W[:, items]`` as lanes, with no negative entry."""
    links = query.sources.links
    tie_order = query.tie_order
    probe_links = empty_rows(links.n_rows) if query.probe is None else query.probe
    probe_ranks = tie_order.ranks[probe_links.indices]
    probe = _Probe(probe_links.indptr, probe_ranks, np.zeros(len(probe_ranks), np.float32))
    excluding_sources = transposed(query.exclude, len(tie_order.ranks))
    job = _Job(columns_of, links, excluding_sources, tie_order.order, query.n, probe)

    if query.probe is not None:
        # Counting the items ahead of a probe link takes its score, so a first pass finds those scores.
        probe.scores[:] = sum(_map_item_stripes(_score_probe_stripe, job, "Scoring the probe", executor))
    stripe_results = _map_item_stripes(_rank_stripe, job, "Ranking", executor)
    stripe_shortlists, stripe_counts_ahead = zip(*stripe_results, strict=True)

    shortlists = stripe_shortlists[0]
    for other in stripe_shortlists[1:]:
        _merge_into(shortlists, other)
    items, scores = shortlists.best(tie_order.order)
    positions = sum(stripe_counts_ahead, np.ones(len(probe_ranks), np.uint32))
    return Lists(items, scores, positions)


def _map_item_stripes(task: Callable[[_Job, Stripe], Any], job: _Job, label: str, executor: Any) -> list[Any]:
    """Run `task` on stripes of the item blocks, with no more stripes than there is memory for shortlists."""
    n_blocks = math.ceil(len(job.items_by_rank) / LANES)
    bytes_per_stripe = _BYTES_PER_KEY * shortlist_length(job.n) * job.links.n_rows
    max_stripes = int(_MAX_SHORTLIST_BYTES / bytes_per_stripe)
    return map_stripes(task, job, n_blocks, max_stripes, label=label, executor=executor)


def _item_blocks(job: _Job, stripe: Stripe) -> Iterator[_ItemBlock]:
    for block_number in stripe:
        first_rank = block_number * LANES
        items = job.items_by_rank[first_rank : first_rank + LANES]
        excluded_lanes = as_marks(job.excluding_sources.take(items), job.links.n_rows)
        columns = job.columns_of(items)
        yield _ItemBlock(
            columns,
            first_rank,
            len(items),
            excluded_lanes,
            scores=np.empty((1, LANES), np.float32),
            ones=np.ones(LANES, np.float32),
            row_maxima=np.empty(len(columns), np.float32),
        )


def _score_probe_stripe(job: _Job, stripe: Stripe) -> np.ndarray:
    """Return the scores of the probe links to this stripe's items, and 0 for the other links."""
    probe = job.probe._replace(scores=np.zeros_like(job.probe.scores))
    for block in _item_blocks(job, stripe):
        _score_probe_block(job.links, block, probe)
    return probe.scores


def _rank_stripe(job: _Job, stripe: Stripe) -> tuple[Shortlists, np.ndarray]:
    """Return each source's best items of this stripe, and how many of its items precede each probe link."""
    shortlists = Shortlists.empty(job.links.n_rows, job.n)
    counts_ahead = np.zeros(len(job.probe.ranks), np.uint32)
    for block in _item_blocks(job, stripe):
        _rank_block(job.links, block, shortlists, job.probe, counts_ahead)
    return shortlists, counts_ahead


@no_alloc_kernel
def _merge_into(shortlists: Shortlists, other: Shortlists) -> None:
    """Add the best of `other` to `shortlists`. Both are cut back to n entries, so a row can hold them all."""
    for source in range(len(shortlists.counts)):
        for place in range(other.counts[source]):
            shortlists.keys[source, shortlists.counts[source] + place] = other.keys[source, place]
        shortlists.counts[source] += other.counts[source]
        settle(shortlists, source)


@no_alloc_kernel
def _score_probe_block(links: CSR, block: _ItemBlock, probe: _Probe) -> None:
    """Write the scores of the probe links whose items are in `block`."""
    for source in range(len(probe.indptr) - 1):
        is_scored = False
        for link in range(probe.indptr[source], probe.indptr[source + 1]):
            lane = probe.ranks[link] - block.first_rank
            if 0 <= lane < LANES:
                if not is_scored:
                    pull_row(block.scores, 0, block.columns, links, source, 1.0)
                    is_scored = True
                probe.scores[link] = block.scores[0, lane]


@no_alloc_kernel
def _rank_block(
    links: CSR, block: _ItemBlock, shortlists: Shortlists, probe: _Probe, counts_ahead: np.ndarray
) -> None:
    """Offer the items of `block` to every shortlist, and count those that precede each probe link."""
    indptr, items, weights = links
    row_maxima = block.row_maxima
    for item in range(len(block.columns)):
        row_maxima[item] = largest_lane(block.columns, item, block.ones)
    scores = block.scores[0]
    # A set of lanes is an integer with a bit for each. `simd.lowest_bit` explains the loops over it.
    used_lanes = ~np.uint64(0) >> np.uint64(LANES - block.n_lanes)

    for source in range(len(shortlists.counts)):
        # A source with probe links needs every score. Any other skips a block that cannot beat its floor.
        if probe.indptr[source] == probe.indptr[source + 1]:
            bound = 0.0
            for link in range(indptr[source], indptr[source + 1]):
                bound += row_maxima[items[link]] * weights[link] if len(weights) else row_maxima[items[link]]
            if bound * BOUND_MARGIN <= shortlists.floors[source]:
                continue

        pull_row(block.scores, 0, block.columns, links, source, 1.0)
        lanes = block.excluded_lanes[source] | ~used_lanes
        while lanes:
            scores[lowest_bit(lanes)] = -np.inf
            lanes &= lanes - np.uint64(1)

        for link in range(probe.indptr[source], probe.indptr[source + 1]):
            probe_lane = probe.ranks[link] - block.first_rank
            counts_ahead[link] += count_ahead(scores, probe.scores[link], probe_lane)

        lanes = lanes_above(block.scores, 0, shortlists.floors[source])
        while lanes:
            lane = np.int64(lowest_bit(lanes))  # type: ignore[assignment]
            lanes &= lanes - np.uint64(1)
            is_full = offer(shortlists, source, scores[lane], block.first_rank + lane)
            if is_full or not lanes:
                settle(shortlists, source)
