"""The data of a `Communities`, as columns with a row for each node: what is summarized and what is stored."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from bipartite_rec.graph import Nodes, Side


@dataclass(frozen=True, eq=False, repr=False)
class PartitionTable:
    """A partition, and what is known of it from the graph that it was found on.

    Attributes
    ----------
    sides, labels, degrees, inside, modularity, modularity_kind, weight, names
        As `Communities` documents them.
    strengths, inside_strengths
        If there is a `weight`: the same as `degrees` and `inside`, but as sums of that weight.
    stabilities
        From `consensus`: how firmly each node belongs.
    """

    sides: tuple[Side, ...]
    labels: np.ndarray
    degrees: np.ndarray
    inside: np.ndarray
    modularity: float = np.nan
    modularity_kind: str | None = None
    weight: str | None = None
    strengths: np.ndarray | None = None
    inside_strengths: np.ndarray | None = None
    stabilities: np.ndarray | None = None
    names: dict[int, str] = field(default_factory=dict)

    @cached_property
    def nodes(self) -> Nodes:
        return Nodes(self.sides)

    @cached_property
    def sizes(self) -> np.ndarray:
        """The number of nodes in each community."""
        return np.bincount(self.labels)

    @property
    def knows_its_graph(self) -> bool:
        """False for a partition that came as plain sets, a dict or a table."""
        return not np.isnan(self.degrees).all()
