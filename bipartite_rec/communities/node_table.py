"""A partition as columns with a row for each node: what is summarized and what is stored."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

import numpy as np

from bipartite_rec.graph import Side

OPTIONAL_COLUMNS = ("strengths", "inside_strengths", "stabilities")


@dataclass(frozen=True, eq=False, repr=False)
class NodeTable:
    """The data of a `Communities`, which documents it."""

    sides: tuple[Side, ...]
    labels: np.ndarray
    degrees: np.ndarray
    inside: np.ndarray
    modularity: float = np.nan
    modularity_kind: str | None = None
    weight: str | None = None
    strengths: np.ndarray | None = None  # `degrees` and `inside` as sums of `weight`
    inside_strengths: np.ndarray | None = None
    stabilities: np.ndarray | None = None
    names: dict[int, str] = field(default_factory=dict)

    @cached_property
    def nodes(self) -> list[Hashable]:
        """The node names: users, then items."""
        return list(chain.from_iterable(side.nodes for side in self.sides))

    @cached_property
    def sizes(self) -> np.ndarray:
        """The number of nodes in each community."""
        return np.bincount(self.labels)

    def attribute(self, name: str) -> np.ndarray:
        """A node attribute for each of `nodes`, with None where a node lacks it."""
        return np.concatenate([side.attributes.get(name, np.full(len(side), None)) for side in self.sides])

    def rows(self, side: int) -> slice:
        """Where the nodes of ``sides[side]`` stand among `nodes`."""
        return slice(len(self.labels) - len(self.sides[-1]), None) if side else slice(len(self.sides[0]))
