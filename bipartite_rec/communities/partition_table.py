"""The data of a `Communities`, as columns with a row for each node: what is summarized and what is stored."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from bipartite_rec.graph import Nodes, Side

# Each number takes memory even if it has no nodes, so a damaged file must not claim a huge one.
_MAX_NUMBER_WITH_GAPS = 10_000_000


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
    stored_traits
        From a saved file: the communities' traits. The file lacks most attributes that they came from.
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
    stored_traits: pd.DataFrame | None = None

    @cached_property
    def nodes(self) -> Nodes:
        return Nodes(self.sides)

    @cached_property
    def sizes(self) -> np.ndarray:
        """The number of nodes in each community."""
        return np.bincount(self.labels)

    @cached_property
    def has_links(self) -> np.ndarray:
        """Whether each node has links. If the graph is unknown, all count as having some.

        A link of weight zero is none.
        """
        return (self.degrees if self.strengths is None else self.strengths) != 0

    @cached_property
    def linked_sizes(self) -> np.ndarray:
        """The number of nodes with links in each community."""
        return np.bincount(self.labels[self.has_links], minlength=len(self.sizes))

    def largest(self, count: int) -> np.ndarray:
        """Return the numbers, in order, of up to `count` communities that have most nodes with links."""
        by_size = np.argsort(-self.linked_sizes, kind="stable")[:count]
        return np.sort(by_size[self.linked_sizes[by_size] > 0])

    @property
    def is_lone(self) -> np.ndarray:
        """Whether each node is without links and alone in its community, and so belongs nowhere."""
        return ~self.has_links & (self.sizes[self.labels] == 1)

    @property
    def has_valid_labels(self) -> bool:
        """Whether the labels, as they came from a file, can be the numbers of communities."""
        # `Communities.on` may leave gaps, so a number can exceed the number of nodes.
        return bool(
            self.labels.min() >= 0 and self.labels.max() < max(len(self.labels), _MAX_NUMBER_WITH_GAPS)
        )

    @property
    def knows_its_graph(self) -> bool:
        """False for a partition that came as plain sets, a dict or a table."""
        return not np.isnan(self.degrees).all()
