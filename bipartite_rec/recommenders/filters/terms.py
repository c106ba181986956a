"""The terms of a score: what reaches each item along each of a few paths from a source's links.

A path is a series of steps, and a step leads from items through their users to other items. `Terms` walks
all the paths of a model at once, forward to score every item and backward to explain one. Its subclasses say
what the paths are and how to take a step. `PlainWalks`, at the end, is the subclass for `GraphFilter`.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from enum import Enum, auto
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from bipartite_rec.engine.buffers import scratch
from bipartite_rec.engine.csr import CSR, Links, one_hot_rows
from bipartite_rec.engine.lanes import pull_lanes, write_lanes
from bipartite_rec.engine.lists import Sources
from bipartite_rec.engine.simd import LANES
from bipartite_rec.resource_limits import require_memory


class Via(Enum):
    """What a step passes through. All but the first are explained in `attribute_walks.py`."""

    USERS = auto()
    ITEM_COSINE = auto()  # The items' values, weighted as for the cosine of TF-IDF vectors.
    ITEM_VALUES = auto()  # The same, weighted as links are in a walk through users.
    FROM_USER_VALUES = auto()
    TO_USER_VALUES = auto()


_REVERSE_OF = {Via.FROM_USER_VALUES: Via.TO_USER_VALUES, Via.TO_USER_VALUES: Via.FROM_USER_VALUES}


class Step(NamedTuple):
    """A step from items to their users and on to those users' items, each of which averages what arrives."""

    user_exponent: float  # What a user passes on is divided by this power of the user's degree.
    decay: float = 1.0  # The factor for each further link of that user between the two items.
    later: bool = True  # Whether the step leads to the items that the user took later.
    earlier: bool = True  # Whether it leads to those that the user took earlier.
    via: Via = Via.USERS

    @property
    def transposed(self) -> "Step":
        """The same step in the opposite direction."""
        return self._replace(later=self.earlier, earlier=self.later, via=_REVERSE_OF.get(self.via, self.via))


class Path(NamedTuple):
    """The steps from a source's links to the items that they score.

    Attributes
    ----------
    item_exponent
        An amount is divided by this power of the degree of the item that it leaves, and multiplied by
        this power of the degree of the item where it arrives.
    history_decay
        The amount that a link sends is multiplied by this for each newer link of the source.
    """

    steps: tuple[Step, ...]
    item_exponent: float = 0.5
    history_decay: float = 1.0

    @property
    def start(self) -> tuple[float, float]:
        """The history decay and the item exponent. Paths that agree in both start from the same amounts."""
        return self.history_decay, self.item_exponent


# A walk is the key of the amounts that it starts from, and its steps.
_Walk = tuple[Hashable, tuple[Step, ...]]


class Terms(ABC):
    """The terms of one model: one for each path, linear in a source's links, and then the items' trends.

    Saved coefficients refer to the terms by position, so to change the terms is to change the model file.

    Attributes
    ----------
    n_trends
        The number of trends. These terms depend on the item and the time, and no link sends them.
    gates
        The positions of the few terms on whose strength the weight of every basis function depends.
    whitening_epsilon
        The smallest difference between basis functions that fitting may magnify, for all or for each.
    """

    paths: ClassVar[tuple[Path, ...]]
    n_trends: ClassVar[int] = 0
    gates: ClassVar[tuple[int, ...]]
    whitening_epsilon: ClassVar[float | np.ndarray]

    def __init__(self, links: Links) -> None:
        self.links = links
        self.item_degrees = np.maximum(links.item_degrees, 1)
        bytes_per_item = 8 * LANES * self.n_terms()
        advice = "Leave out the rarest items with core(G, items=...), or take RP3Beta."
        require_memory("The walks", links.by_item.n_rows, bytes_per_item, advice, unit="items")

    @abstractmethod
    def link_amounts(self, sources: Sources, history_decay: float) -> np.ndarray:
        """Return the amount that each link of `sources` sends."""

    @abstractmethod
    def take_step(self, step: Step, block: np.ndarray, out: np.ndarray) -> None:
        """Write into `out` where `step` leads from `block`. Both are items x lanes."""

    def trends_at(self, sources: Sources) -> tuple[np.ndarray, np.ndarray]:
        """Return a table of trends x items x periods, and the period of each source."""
        no_trends = np.empty((0, self.links.by_item.n_rows, 1), np.float32)
        return no_trends, np.zeros(len(sources.users), np.intp)

    @classmethod
    def n_terms(cls) -> int:
        return len(cls.paths) + cls.n_trends

    @cached_property
    def arrival_factors(self) -> np.ndarray:
        """An array of terms x items, by which the blocks of `walk_forward` are still to be multiplied."""
        exponents = [path.item_exponent for path in self.paths] + [0.0] * self.n_trends
        return np.array([self.item_degrees**exponent for exponent in exponents], np.float32)

    def walk_forward(self, sources: Sources) -> np.ndarray:
        """Return terms x items x lanes, for up to `LANES` sources. The thread's next walk overwrites it."""
        degrees = self.item_degrees[sources.links.indices]
        starts = {}
        for history_decay, item_exponent in {path.start for path in self.paths}:
            amounts = self.link_amounts(sources, history_decay) / degrees**item_exponent
            starts[history_decay, item_exponent] = sources.links._replace(data=amounts)
        walks = [(path.start, path.steps) for path in self.paths]
        blocks, _ = self._walk(starts, walks, len(sources.users))

        trends, periods = self.trends_at(sources)
        for trend, block in zip(trends, blocks[len(walks) :], strict=False):
            lane_periods = np.resize(periods, block.shape[1])
            # No period is out of range, but in its default mode `take` would write to a buffer first.
            trend.take(lane_periods, axis=1, out=block, mode="clip")
        return blocks[: self.n_terms()]

    def walk_backward(self, items: np.ndarray) -> "BackwardWalk":
        """Walk each path in reverse from up to `LANES` items. The thread's next walk overwrites it."""
        start = one_hot_rows(items).scaled(1 / self.item_degrees[items])
        walks = []
        for path in self.paths:
            reversed_steps = tuple(step.transposed for step in reversed(path.steps))
            walks.append(("items", reversed_steps))
        blocks, end_slots = self._walk({"items": start}, walks, len(items))
        return BackwardWalk(self, items, blocks, end_slots)

    def _walk(
        self, starts: Mapping[Any, CSR], walks: Sequence[_Walk], n_rows: int
    ) -> tuple[np.ndarray, list[int]]:
        """Take the steps of each walk from its start. Walks that begin alike share those steps.

        Returns an array of blocks, and the slot in it where each walk ends. The ends of the walks come
        first, then a free slot for each trend, and then the stages on the way.
        """
        # A stage is a walk's first few steps. The dicts serve as sets that keep their order.
        stages = dict.fromkeys((start, steps[:n]) for start, steps in walks for n in range(len(steps) + 1))
        slot_order = dict.fromkeys([*walks, *range(self.n_trends), *stages])
        slots = {stage: slot for slot, stage in enumerate(slot_order)}
        n_lanes = 1 if n_rows == 1 else LANES
        shape = (len(slots), len(self.item_degrees), n_lanes)
        blocks = scratch("terms", math.prod(shape), np.float32).reshape(shape)
        for start, steps in stages:
            out = blocks[slots[start, steps]]
            if steps:
                previous_stage = blocks[slots[start, steps[:-1]]]
                self.take_step(steps[-1], previous_stage, out)
            else:
                out.fill(0)
                write_lanes(starts[start], out, 1.0)
        return blocks, [slots[walk] for walk in walks]


class BackwardWalk(NamedTuple):
    """The paths of some terms, walked in reverse from a few items, with a lane for each of those items."""

    terms: Terms
    items: np.ndarray
    blocks: np.ndarray
    end_slots: list[int]  # For each path, the block in which it ends.

    def link_parts(self, sources: Sources, lanes: np.ndarray) -> np.ndarray:
        """Return paths x links: what each link adds to each term of the item in its source's lane."""
        terms = self.terms
        link_items = sources.links.indices
        link_lanes = lanes.repeat(sources.links.row_lengths)
        cells = link_items.astype(np.intp) * self.blocks.shape[2] + link_lanes
        degrees = terms.item_degrees[link_items]
        degree_ratios = terms.item_degrees[self.items][link_lanes] / degrees

        # A step divides by the degree of the item where it arrives, so the backward walk has divided by that
        # of the link's item, which a forward walk does not. Multiplying by `degrees` undoes this.
        sent = {}
        for history_decay, item_exponent in {path.start for path in terms.paths}:
            amounts = terms.link_amounts(sources, history_decay)
            sent[history_decay, item_exponent] = amounts * degrees * degree_ratios**item_exponent

        parts = np.empty((len(terms.paths), len(cells)), np.float32)
        for row, slot, path in zip(parts, self.end_slots, terms.paths, strict=True):
            row[:] = self.blocks[slot].take(cells) * sent[path.start]
        return parts


class PlainWalks(Terms):
    """The terms of `GraphFilter`: one to four steps of a walk like the cosine, and then of NBI's walk."""

    paths: ClassVar[tuple[Path, ...]] = (
        *(Path((Step(0.5),) * n_steps) for n_steps in range(1, 5)),
        *(Path((Step(1.0),) * n_steps, item_exponent=1.0) for n_steps in range(1, 5)),
    )
    gates: ClassVar[tuple[int, ...]] = (0, 2, 4)
    # On dense data, a user's taste shows in small differences between the powers of a walk.
    whitening_epsilon: ClassVar[float | np.ndarray] = 3e-4
    # The weights, by term, from which fitting starts. The two terms are NBI, and NBI twice.
    prior_weights: ClassVar = {4: 4.0, 5: 2.0}

    def link_amounts(self, sources: Sources, history_decay: float) -> np.ndarray:
        return np.maximum(sources.degrees, 1).repeat(sources.links.row_lengths) ** -0.5

    def take_step(self, step: Step, block: np.ndarray, out: np.ndarray) -> None:
        n_users = self.links.by_user.n_rows
        on_users = scratch("on users", n_users * block.shape[1], np.float32).reshape(n_users, -1)
        pull_lanes(self.links.by_user, block, self.user_shares[step.user_exponent], on_users)
        pull_lanes(self.links.by_item, on_users, 1 / self.item_degrees, out)

    @cached_property
    def user_shares(self) -> dict[float, np.ndarray]:
        """For each user exponent, the share that each user passes on.

        The shares are scaled so that a step keeps the sum of the links' amounts, whether or not some
        links are held out.
        """
        degrees = self.links.user_degrees
        shares_by_exponent = {}
        for exponent in {path.steps[0].user_exponent for path in self.paths}:
            shares = np.maximum(degrees, 1) ** -exponent
            shares_by_exponent[exponent] = shares / np.average(shares * degrees, weights=degrees)
        return shares_by_exponent
