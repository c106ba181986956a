"""The terms of a score: what reaches each item along each of a few paths from a user's links."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from bipartite_rec.engine.csr import CSR, Links, one_hot_rows, scratch
from bipartite_rec.engine.lanes import LANES, place
from bipartite_rec.engine.lists import Sources
from bipartite_rec.memory import require_memory


class Step(NamedTuple):
    """From items to their users and on to those users' items, each of which takes the mean of what comes."""

    user_exponent: float  # a user passes on their degree to the power of minus this
    fade: float = 1.0  # what is left after each further link of that user between the two items
    later: bool = True  # whether it leads to the items that the user took later
    earlier: bool = True

    @property
    def transposed(self) -> "Step":
        return self._replace(later=self.earlier, earlier=self.later)


class Path(NamedTuple):
    """The way from a user's links to the items that they score."""

    steps: tuple[Step, ...]
    spread: float = 0.5  # amounts leave divided by this power of the item's degree, and arrive times it
    memory: float = 1.0  # what is left of a link's amount after each newer link


class Terms(ABC):
    """A term for each of `paths`, linear in a source's links, and then `trends`, which no link sends.

    Saved coefficients refer to the terms by position: to change them is to change the model file.
    """

    paths: ClassVar[tuple[Path, ...]]
    trends: ClassVar[int] = 0
    gates: ClassVar[tuple[int, int, int]]  # the terms on whose strength every coefficient depends
    resolution: ClassVar[float]  # the smallest difference between bent terms that fitting may magnify

    def __init__(self, links: Links) -> None:
        self.links, self.item_degrees = links, np.maximum(links.item_degrees, 1)
        advice = "Leave out the rarest items with core(G, items=...), or take RP3Beta."
        require_memory("The walks", links.by_item.n_rows, 8 * LANES * self.count(), advice, unit="items")

    @abstractmethod
    def amounts(self, sources: Sources, memory: float) -> np.ndarray:
        """What each link of `sources` sends."""

    @abstractmethod
    def take_step(self, step: Step, block: np.ndarray, out: np.ndarray) -> None:
        """Write into `out` where `step` leads from `block`. Both are items x lanes."""

    def trends_at(self, sources: Sources) -> tuple[np.ndarray, np.ndarray]:
        """A table of trends x items x periods, and the period of each source."""
        return np.empty((0, self.links.by_item.n_rows, 1), np.float32), np.zeros(len(sources.users), np.intp)

    @classmethod
    def count(cls) -> int:
        return len(cls.paths) + cls.trends

    @cached_property
    def lifts(self) -> np.ndarray:
        """Terms x items: what the blocks of `onward` are still to be multiplied by."""
        exponents = [path.spread for path in self.paths] + [0.0] * self.trends
        return np.array([self.item_degrees**exponent for exponent in exponents], np.float32)

    def onward(self, sources: Sources) -> np.ndarray:
        """Terms x items x lanes, for up to `LANES` sources. The thread's next walk overwrites it."""
        degrees = self.item_degrees[sources.links.indices]
        walks = [((path.memory, path.spread), path.steps) for path in self.paths]
        starts = {
            (memory, spread): sources.links._replace(data=self.amounts(sources, memory) / degrees**spread)
            for memory, spread in {start for start, _ in walks}
        }
        blocks, _ = self._walk(starts, walks, len(sources.users))
        table, periods = self.trends_at(sources)
        for trend, block in zip(table, blocks[len(walks) :], strict=False):
            trend.take(np.resize(periods, block.shape[1]), axis=1, out=block, mode="clip")
        return blocks[: self.count()]

    def back(self, items: np.ndarray) -> Callable[[Sources, np.ndarray], np.ndarray]:
        """Walk back from up to `LANES` items, until the thread's next walk overwrites it.

        The result takes sources, and for each a position in `items`. It gives paths x links:
        what each link adds to each term of that item.
        """
        walks = [(None, tuple(step.transposed for step in reversed(path.steps))) for path in self.paths]
        start = one_hot_rows(items).scaled(1 / self.item_degrees[items])
        blocks, slots = self._walk({None: start}, walks, len(items))

        def parts(sources: Sources, lanes: np.ndarray) -> np.ndarray:
            columns, lanes = sources.links.indices, lanes.repeat(sources.links.row_lengths)
            cells, degrees = columns.astype(np.intp) * blocks.shape[2] + lanes, self.item_degrees[columns]
            ratios = self.item_degrees[items][lanes] / degrees
            sent = {
                (memory, spread): self.amounts(sources, memory) * degrees * ratios**spread
                for memory, spread in {(path.memory, path.spread) for path in self.paths}
            }
            found = np.empty((len(slots), len(cells)), np.float32)
            for row, slot, path in zip(found, slots, self.paths, strict=True):
                row[:] = blocks[slot].take(cells) * sent[path.memory, path.spread]
            return found

        return parts

    def _walk(
        self, starts: Mapping[Any, CSR], walks: Sequence[tuple[Any, tuple[Step, ...]]], lanes: int
    ) -> tuple[np.ndarray, list[int]]:
        """Take the steps of each walk from its start, sharing what walks have in common.

        Returns blocks, and the one in which each walk ends. Those come first, with room for the trends.
        """
        stages = dict.fromkeys((start, steps[:n]) for start, steps in walks for n in range(len(steps) + 1))
        in_order = dict.fromkeys([*walks, *range(self.trends), *stages])
        slots = {stage: slot for slot, stage in enumerate(in_order)}
        shape = len(slots), len(self.item_degrees), 1 if lanes == 1 else LANES
        blocks = scratch("terms", math.prod(shape), np.float32).reshape(shape)
        for start, steps in stages:
            out = blocks[slots[start, steps]]
            if steps:
                self.take_step(steps[-1], blocks[slots[start, steps[:-1]]], out)
            else:
                out.fill(0)
                place(starts[start], out, 1.0)
        return blocks, [slots[walk] for walk in walks]
