"""The terms of a score: what reaches each item along each of a few paths from a source's links.

A path is a series of steps, and a step leads from items through their users to other items. `Terms` walks
all the paths of a model at once, forward to score every item and backward to explain one. Its subclasses say
how to take a step. `PlainWalks`, at the end, is the subclass for `GraphFilter`.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from bipartite_rec.engine.buffers import scratch
from bipartite_rec.engine.csr import CSR, UNWEIGHTED, Links, multiplication_counts, one_hot_rows
from bipartite_rec.engine.lanes import pull_lanes, push, write_lanes
from bipartite_rec.engine.lists import Sources
from bipartite_rec.engine.simd import LANES
from bipartite_rec.recommenders.filters.layout import Layout, Path, Step, Term, Via
from bipartite_rec.resource_limits import require_memory

# A walk is the key of the amounts that it starts from, and its steps.
_Walk = tuple[Hashable, tuple[Step, ...]]


class Terms(ABC):
    """The terms of one model: one for each path, linear in a source's links, and then the items' trends."""

    def __init__(self, links: Links, layout: Layout) -> None:
        self.links = links
        self.layout = layout
        self.item_degrees = np.maximum(links.item_degrees, 1)
        bytes_per_item = 8 * LANES * layout.n_terms
        advice = "Leave out the rarest items with core(G, items=...), or take RP3Beta."
        require_memory("The walks", links.by_item.n_rows, bytes_per_item, advice, unit="items")

    @abstractmethod
    def link_amounts(self, sources: Sources, history_decay: float) -> np.ndarray:
        """Return the amount that each link of `sources` sends."""

    @abstractmethod
    def take_step(self, step: Step, block: np.ndarray, out: np.ndarray) -> None:
        """Write into `out` where `step` leads from `block`. Both are items x lanes."""

    def take_first_step(self, step: Step, start: CSR, out: np.ndarray) -> None:
        """Do `take_step` from the amounts in `start`, which has a row for each lane."""
        # The block holds zeros between calls, which spares us filling it.
        block = scratch("start", out.size, np.float32).reshape(out.shape)
        try:
            write_lanes(start, block, 1.0)
            self.take_step(step, block, out)
        finally:
            write_lanes(start._replace(data=UNWEIGHTED), block, 0.0)

    def trends_at(self, sources: Sources) -> tuple[np.ndarray, np.ndarray]:
        """Return a table of trends x items x periods, and the period of each source."""
        no_trends = np.empty((0, self.links.by_item.n_rows, 1), np.float32)
        return no_trends, np.zeros(len(sources.users), np.intp)

    @cached_property
    def per_item(self) -> np.ndarray:
        """The factors that turn the sum of what arrives at each item into an average."""
        return 1 / self.item_degrees

    @cached_property
    def arrival_factors(self) -> np.ndarray:
        """An array of terms x items, by which the blocks of `walk_forward` are still to be multiplied."""
        exponents = [path.item_exponent for path in self.layout.paths] + [0.0] * self.layout.n_trends
        return np.array([self.item_degrees**exponent for exponent in exponents], np.float32)

    def starts(self, sources: Sources) -> dict[tuple[float, float], CSR]:
        """Return what each link of `sources` sends, for each `Path.start`."""
        degrees = self.item_degrees[sources.links.indices]
        starts = {}
        for history_decay, item_exponent in {path.start for path in self.layout.paths}:
            amounts = self.link_amounts(sources, history_decay) / degrees**item_exponent
            starts[history_decay, item_exponent] = sources.links._replace(data=amounts)
        return starts

    def walk_paths(self, starts: Mapping[Any, CSR]) -> np.ndarray:
        """Return terms x items x lanes, with only the paths filled in. Each start has a row for each lane."""
        walks = [(path.start, path.steps) for path in self.layout.paths]
        blocks, _ = self._walk(starts, walks)
        return blocks[: self.layout.n_terms]

    def walk_forward(self, sources: Sources) -> np.ndarray:
        """Return terms x items x lanes, for up to `LANES` sources. The thread's next walk overwrites it."""
        blocks = self.walk_paths(self.starts(sources))
        self.write_trends(sources, blocks)
        return blocks

    def write_trends(self, sources: Sources, blocks: np.ndarray) -> None:
        """Fill in the trends of `sources`, in an array of terms x items x lanes."""
        trends, periods = self.trends_at(sources)
        for trend, block in zip(trends, blocks[len(self.layout.paths) :], strict=True):
            lane_periods = np.resize(periods, block.shape[1])
            # No period is out of range, but in its default mode `take` would write to a buffer first.
            trend.take(lane_periods, axis=1, out=block, mode="clip")

    def walk_backward(self, items: np.ndarray) -> "BackwardWalk":
        """Walk each path in reverse from up to `LANES` items. The thread's next walk overwrites it."""
        start = one_hot_rows(items).scaled(1 / self.item_degrees[items])
        walks = []
        for path in self.layout.paths:
            reversed_steps = tuple(step.transposed for step in reversed(path.steps))
            walks.append(("items", reversed_steps))
        blocks, end_slots = self._walk({"items": start}, walks)
        return BackwardWalk(self, items, blocks, end_slots)

    def _walk(self, starts: Mapping[Any, CSR], walks: Sequence[_Walk]) -> tuple[np.ndarray, list[int]]:
        """Take the steps of each walk from its start. Walks that begin alike share those steps.

        Returns an array of blocks, and the slot in it where each walk ends. The ends of the walks come
        first, then a free slot for each trend, and then the stages on the way.
        """
        # A stage is a walk's first few steps. The dicts serve as sets that keep their order.
        stages = dict.fromkeys((start, steps[:n]) for start, steps in walks for n in range(1, len(steps) + 1))
        slot_order = dict.fromkeys([*walks, *range(self.layout.n_trends), *stages])
        slots = {stage: slot for slot, stage in enumerate(slot_order)}
        n_lanes = 1 if all(start.n_rows == 1 for start in starts.values()) else LANES
        shape = (len(slots), len(self.item_degrees), n_lanes)
        blocks = scratch("terms", math.prod(shape), np.float32).reshape(shape)
        for start, steps in stages:
            out = blocks[slots[start, steps]]
            if len(steps) > 1:
                previous_stage = blocks[slots[start, steps[:-1]]]
                self.take_step(steps[-1], previous_stage, out)
            else:
                self.take_first_step(steps[0], starts[start], out)
        return blocks, [slots[walk] for walk in walks]


class BackwardWalk(NamedTuple):
    """The paths of some terms, walked in reverse from a few items, with a lane for each of those items."""

    terms: Terms
    items: np.ndarray
    blocks: np.ndarray
    end_slots: list[int]  # For each path, the block in which it ends.

    def link_parts(self, sources: Sources, lanes: np.ndarray) -> np.ndarray:
        """Return paths x links: what each link adds to each term of the item in its source's lane."""
        link_lanes = lanes.repeat(sources.links.row_lengths)
        cells = sources.links.indices.astype(np.intp) * self.blocks.shape[2] + link_lanes
        sent = self._sent(sources)
        parts = np.empty((len(self.end_slots), len(cells)), np.float32)
        for term, (slot, path) in enumerate(zip(self.end_slots, self.terms.layout.paths, strict=True)):
            arrival_factors = self.terms.arrival_factors[term, self.items]
            parts[term] = self.blocks[slot].take(cells) * sent[path.start].data * arrival_factors[link_lanes]
        return parts

    def path_values(self, sources: Sources) -> np.ndarray:
        """Return paths x sources x items: each source's term of each item that was walked from."""
        sent = self._sent(sources)
        values = np.empty((len(self.end_slots), len(sources.users), len(self.items)), np.float32)
        for term, (slot, path) in enumerate(zip(self.end_slots, self.terms.layout.paths, strict=True)):
            arrived = pull_lanes(sent[path.start], self.blocks[slot])[:, : len(self.items)]
            values[term] = arrived * self.terms.arrival_factors[term, self.items]
        return values

    def _sent(self, sources: Sources) -> dict[tuple[float, float], CSR]:
        # A step divides by the degree of the item where it arrives, so the backward walk has divided by that
        # of the link's item, which a forward walk does not. Multiplying by the degrees undoes this.
        starts = self.terms.starts(sources)
        return {key: start.scaled_by_column(self.terms.item_degrees) for key, start in starts.items()}


# These are one to four steps of NBI's walk, and one and two steps of a walk like the cosine.
_NBI = [Path((Step(1.0),) * n_steps, item_exponent=1.0) for n_steps in range(1, 5)]
_COSINE = [Path((Step(0.5),) * n_steps) for n_steps in range(1, 3)]
PLAIN_LAYOUT = Layout.of([*_NBI, *_COSINE], gates=[_NBI[0], _NBI[2], _COSINE[0]])
# The weights from which fitting starts. A graph that is too small to fit on keeps them.
PLAIN_PRIOR: dict[Term, float] = {_NBI[0]: 4.0, _NBI[1]: 2.0}
# These walks take a third of the time. A large graph gets only them, if the others add nothing there.
SHORT_LAYOUT = Layout.of(_COSINE, gates=_COSINE)
SHORT_PRIOR: dict[Term, float] = {_COSINE[0]: 4.0, _COSINE[1]: 2.0}
# On dense data, a user's taste shows in small differences between the powers of a walk.
PLAIN_WHITENING_EPSILON = 3e-4


class PlainWalks(Terms):
    """The terms of `GraphFilter`, whose steps know no order of the links."""

    def link_amounts(self, sources: Sources, history_decay: float) -> np.ndarray:
        return np.maximum(sources.degrees, 1).repeat(sources.links.row_lengths) ** -0.5

    def take_step(self, step: Step, block: np.ndarray, out: np.ndarray) -> None:
        on_users = self._user_block(n_lanes=block.shape[1])
        pull_lanes(self.links.by_user, block, self.user_shares[step.user_exponent], on_users)
        pull_lanes(self.links.by_item, on_users, self.per_item, out)

    def take_first_step(self, step: Step, start: CSR, out: np.ndarray) -> None:
        """Push the amounts to the users, where that takes fewer additions than the graph has links."""
        by_item = self.links.by_item
        if step.via is not Via.USERS or multiplication_counts(start, by_item).sum() > len(by_item.indices):
            super().take_first_step(step, start, out)
            return
        on_users = self._user_block(n_lanes=out.shape[1])
        on_users.fill(0)
        push(start, self._shares_by_item[step.user_exponent], on_users)
        pull_lanes(by_item, on_users, self.per_item, out)

    def _user_block(self, n_lanes: int) -> np.ndarray:
        n_users = self.links.by_user.n_rows
        return scratch("on users", n_users * n_lanes, np.float32).reshape(n_users, n_lanes)

    @cached_property
    def _shares_by_item(self) -> dict[float, CSR]:
        """For each user exponent, each item's users with the shares that they pass on."""
        by_item = self.links.by_item
        return {exponent: by_item.scaled_by_column(shares) for exponent, shares in self.user_shares.items()}

    @cached_property
    def user_shares(self) -> dict[float, np.ndarray]:
        """For each user exponent, the share that each user passes on.

        The shares are scaled so that a step keeps the sum of the links' amounts, whether or not some
        links are held out.
        """
        degrees = self.links.user_degrees
        shares_by_exponent = {}
        for exponent in {step.user_exponent for step in self.layout.steps if step.via is Via.USERS}:
            shares = np.maximum(degrees, 1) ** -exponent
            shares_by_exponent[exponent] = shares / np.average(shares * degrees, weights=degrees)
        return shares_by_exponent
