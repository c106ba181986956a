"""Scorers whose walks cover the whole graph, and two shortcuts for jobs that need far less than that.

Such a scorer usually makes one pass over all links for every 64 sources. That is wasteful in two cases.

- There are few items to choose from. Then we walk backward from those, 64 items at a time.
- The sources lie in small components. No walk leaves its component, so the sources of different components
  can share a lane, and one pass serves 64 sources of every component at once.
"""

import math
from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from bipartite_rec.engine.csr import CSR, balanced_blocks, component_labels, indptr_of, positions_by_key
from bipartite_rec.engine.lists import Lists, Query, Sources, lane_blocks, lists_of_pairs
from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.engine.simd import LANES
from bipartite_rec.recommenders.scorer import LaneScorer

# With fewer sources, looking for a shortcut would cost more than it can save.
_MIN_SOURCES = 4 * LANES
# The work on one pair of a source and an item, in the units of `balanced_blocks`.
_WORK_PER_PAIR = 100
_MAX_PAIRS_PER_BLOCK = 2**16
# The shortcuts walk on one thread, so one is taken only if it divides the work by at least this.
_MIN_SAVING = 4

# A function of some sources that returns their scores of a few items, as sources x items.
ScoreFewItems = Callable[[Sources], np.ndarray]
# A function of the positions of some sources and of an item for each, which returns those scores.
ScorePairs = Callable[[np.ndarray, np.ndarray], np.ndarray]


class _Components(NamedTuple):
    """The connected components of the graph."""

    of_users: np.ndarray
    of_items: np.ndarray
    items: CSR  # A row of items for each component.


class ReversibleScorer(LaneScorer):
    """A scorer whose walks follow the links only, and can be taken backward."""

    # The time to score one pair of a source and an item, as a multiple of the time in which a walk carries a
    # whole block over one link. Each subclass has a rough, measured value.
    pair_cost: ClassVar[float]

    @abstractmethod
    def walk_from_items(self, items: np.ndarray) -> ScoreFewItems:
        """Walk backward from up to `LANES` items."""

    @abstractmethod
    def walk_in_shared_lanes(self, sources: Sources, lanes: np.ndarray) -> ScorePairs:
        """Walk from each source in its lane. The result serves for the items of a source's own component."""

    @abstractmethod
    def lists_out_of_reach(self, query: Query) -> tuple[Lists, np.ndarray]:
        """Return a few lists as they would be if no walk arrived anywhere, and the one of each source."""

    def lists(self, query: Query, executor: Any = None) -> Lists:
        if len(query.sources.users) < _MIN_SOURCES or query.probe is not None or executor is not None:
            return super().lists(query, executor)
        if self._few_items_pay(query):
            return self._lists_of_few_items(query)
        is_in_small = self._in_small_components(query.sources)
        if np.count_nonzero(is_in_small) < _MIN_SOURCES:
            return super().lists(query, executor)

        small = np.flatnonzero(is_in_small)
        others = np.flatnonzero(~is_in_small)
        parts = [self._lists_in_small_components(query.take(small))]
        if len(others):
            parts.append(super().lists(query.take(others)))
        return _in_order_of_sources(parts, np.append(small, others))

    # Few items.

    def _few_items_pay(self, query: Query) -> bool:
        n_links = len(self.links.by_user.indices)
        n_sources = len(query.sources.users)
        n_items = len(query.tie_order.order)
        forward_cost = math.ceil(n_sources / LANES) * n_links
        n_passes = math.ceil(n_items / LANES)
        # After the first pass, the items of each list so far are ranked again.
        n_pairs = n_sources * (n_items + (n_passes - 1) * query.n)
        backward_cost = _MIN_SAVING * n_passes * n_links + n_pairs * self.pair_cost
        return backward_cost < forward_cost

    def _lists_of_few_items(self, query: Query) -> Lists:
        order = query.tie_order.order
        n_sources = len(query.sources.users)
        step = _MAX_PAIRS_PER_BLOCK // min(len(order), LANES)
        blocks = [slice(start, min(start + step, n_sources)) for start in range(0, n_sources, step)]
        best = Lists.empty(n_sources, 0)
        for ranks in lane_blocks(len(order)):
            job = (self.walk_from_items(order[ranks]), order[ranks], query, best)
            best = Lists.concatenate(map_blocks(_with_more_items, job, blocks, label="Ranking"))
        return best

    # Small components.

    @cached_property
    def _components(self) -> _Components:
        n_users = self.links.by_user.n_rows
        labels = component_labels(self.links.by_user, self.links.by_item.n_rows)
        of_items = labels[n_users:]
        return _Components(labels[:n_users], of_items, positions_by_key(of_items, labels.max() + 1))

    def _in_small_components(self, sources: Sources) -> np.ndarray:
        """Mark the users for whom it is cheaper to score their component's items one by one."""
        components = self._components
        own_components = components.of_users[sources.users]
        # Each item of the component is scored twice, once as if it were out of reach.
        pair_costs = 2 * components.items.row_lengths[own_components] * self.pair_cost
        has_few_items = pair_costs < len(self.links.by_user.indices) / LANES
        # The component with the most sources decides the number of passes.
        has_few_sources = np.bincount(own_components)[own_components] <= len(sources.users) / _MIN_SAVING
        return (sources.users >= 0) & has_few_items & has_few_sources

    def _lists_in_small_components(self, query: Query) -> Lists:
        own_components = self._components.of_users[query.sources.users]
        by_component = positions_by_key(own_components, self._components.items.n_rows)
        # The sources of each component are numbered from 0. The number decides the pass and the lane.
        numbers = np.empty(len(own_components), np.intp)
        numbers[by_component.indices] = np.arange(len(numbers)) - by_component.indptr[by_component.entry_rows]
        passes, lanes = np.divmod(numbers, LANES)

        by_pass = positions_by_key(passes, passes.max() + 1)
        rows_by_pass = np.split(by_pass.indices, by_pass.indptr[1:-1])
        parts = [self._lists_of_one_pass(query.take(rows), lanes[rows]) for rows in rows_by_pass]
        return _in_order_of_sources(parts, by_pass.indices)

    def _lists_of_one_pass(self, query: Query, lanes: np.ndarray) -> Lists:
        """Rank each source's own component together with the best items outside it."""
        components = self._components
        own_components = components.of_users[query.sources.users]
        # A list may need n items from outside the component. So we fetch n, plus as many as could be excluded
        # or inside it.
        depths = query.n + components.items.row_lengths[own_components] + query.exclude.row_lengths
        depths = np.minimum(depths, len(query.tie_order.order))
        out_of_reach, list_of_source = self.lists_out_of_reach(query._replace(n=int(depths.max())))
        score_pairs = self.walk_in_shared_lanes(query.sources, lanes)

        def rank_block(_: None, block: slice) -> Lists:
            inside = components.items.take(own_components[block])
            inside_rows = inside.entry_rows
            inside_scores = score_pairs(block.start + inside_rows, inside.indices)

            rows = np.arange(block.stop - block.start).repeat(depths[block])
            places = np.arange(len(rows)) - indptr_of(depths[block])[rows]
            lists = list_of_source[block][rows]
            items = out_of_reach.items[lists, places]
            scores = out_of_reach.scores[lists, places]
            is_outside = (items >= 0) & (components.of_items[items] != own_components[block][rows])
            return lists_of_pairs(
                np.append(inside_rows, rows[is_outside]),
                np.append(inside.indices, items[is_outside]),
                np.append(inside_scores, scores[is_outside]),
                query.part(block),
            )

        n_pairs = depths + components.items.row_lengths[own_components]
        blocks = balanced_blocks(n_pairs * _WORK_PER_PAIR)
        return Lists.concatenate(map_blocks(rank_block, None, blocks, label="Ranking"))


def _in_order_of_sources(parts: list[Lists], rows: np.ndarray) -> Lists:
    """Join some lists, which are those of the sources at `rows`, and put them in the order of the sources."""
    return Lists.concatenate(parts).take(np.argsort(rows))


def _with_more_items(job: tuple[ScoreFewItems, np.ndarray, Query, Lists], block: slice) -> Lists:
    """Return the lists of a block of sources, from their best items so far and some more."""
    score, new_items, whole_query, best = job
    query = whole_query.part(block)
    new_scores = score(query.sources)
    items = np.hstack([best.items[block], np.broadcast_to(new_items, new_scores.shape)])
    scores = np.hstack([best.scores[block], new_scores])
    is_item = items >= 0
    rows, _ = np.nonzero(is_item)
    return lists_of_pairs(rows, items[is_item], scores[is_item], query)
