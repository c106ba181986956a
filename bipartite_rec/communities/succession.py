"""Which communities of a newer partition continue those of an older one, and so keep their numbers."""

from collections.abc import Collection, Mapping
from itertools import count
from typing import NamedTuple

import numpy as np
import pandas as pd

from bipartite_rec.graph.partitions import first_members, largest_first

# A community continues an earlier one only if they overlap this much, on a scale from 0 to 1.
_MIN_OVERLAP = 0.15
# The nodes that the two share must also be this many standard errors above chance.
_MIN_Z_SCORE = 3
# Among few nodes nothing is significant, and then it is enough that more than this share stay together.
_MIN_SHARE_TOGETHER = 2 / 3


class Members(NamedTuple):
    """The communities of some linked nodes. Each array has a value for each of those nodes."""

    nodes: np.ndarray  # The node's position in the whole graph.
    labels: np.ndarray
    strengths: np.ndarray

    @property
    def shares(self) -> np.ndarray:
        """Each node's share of its community's links."""
        return self.strengths / np.bincount(self.labels, self.strengths)[self.labels]


def renumbered(labels: np.ndarray, numbers: Mapping[int, int], reserved: Collection[int] = ()) -> np.ndarray:
    """Give the labels in `numbers` those numbers. The others get the lowest free ones, the largest first.

    A number is not free if it is `reserved`.
    """
    taken = {*numbers.values(), *reserved}
    free_numbers = (number for number in count() if number not in taken)
    ranks = largest_first(labels)
    labels_by_size = labels[first_members(ranks)].tolist()
    new_numbers = [numbers[label] if label in numbers else next(free_numbers) for label in labels_by_size]
    return np.array(new_numbers, np.intp)[ranks]


def predecessors_of(before: Members, after: Members) -> dict[int, int]:
    """Map the label of each community that continues an earlier one to the label of that one."""
    pairs = _matching_pairs(before, after).sort_values("overlap", ascending=False, kind="stable")
    predecessors: dict[int, int] = {}
    continued = set()
    for old_label, new_label in zip(pairs["old"], pairs["new"], strict=True):
        if new_label not in predecessors and old_label not in continued:
            predecessors[new_label] = old_label
            continued.add(old_label)
    return predecessors


def _matching_pairs(before: Members, after: Members) -> pd.DataFrame:
    """Return the pairs of an ``old`` and a ``new`` community that could be the same, with their ``overlap``.

    The overlap adds up, over the nodes that they share, the lesser of each node's two shares. So a node
    that strays in with one link counts for little.
    """
    _, old_rows, new_rows = np.intersect1d(before.nodes, after.nodes, assume_unique=True, return_indices=True)
    nodes = pd.DataFrame({"old": before.labels[old_rows], "new": after.labels[new_rows]})
    nodes["overlap"] = np.minimum(before.shares[old_rows], after.shares[new_rows])
    pairs = nodes.groupby(["old", "new"])["overlap"].agg(["sum", "size"]).reset_index()
    pairs = pairs.rename(columns={"sum": "overlap"})

    # These are shares of the nodes that have links in both periods.
    in_old = pairs.groupby("old")["size"].transform("sum") / len(nodes)
    in_new = pairs.groupby("new")["size"].transform("sum") / len(nodes)
    in_both = pairs["size"] / len(nodes)
    excess = in_both - in_old * in_new
    standard_deviation = np.sqrt(in_old * (1 - in_old) * in_new * (1 - in_new))
    is_significant = excess * np.sqrt(len(nodes)) > _MIN_Z_SCORE * standard_deviation
    stays_together = in_both > _MIN_SHARE_TOGETHER * np.maximum(in_old, in_new)
    return pairs[(is_significant | stays_together) & (pairs["overlap"] >= _MIN_OVERLAP)]
