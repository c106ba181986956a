"""Which partition a caller means: every form of one, read into labels on the nodes of a graph.

A partition comes as a `Communities`, as sets of nodes, as a dict or Series from node to community, or as a
table. `read_partition` turns each into an `Assignment`, and `Assignment.on` lays that on any graph.

Three words are kept apart. A community's label is its index in our arrays, from 0. Its number is what the
caller numbered it, which figures and files show. Its name is text that the caller gave it.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from numbers import Real
from typing import Any, TypeAlias, cast

import numpy as np
import pandas as pd

from bipartite_rec.errors import DataError, UsageError
from bipartite_rec.graph.arrow import from_arrow
from bipartite_rec.graph.nodes import Nodes
from bipartite_rec.graph.side import KINDS, Side, id_index, is_missing

Partition: TypeAlias = Iterable[Iterable[Hashable]] | Mapping[Any, Hashable] | pd.Series | pd.DataFrame
NO_COMMUNITY = -1
_KEY_COLUMNS = ("node", "item", "user")


@dataclass(frozen=True, eq=False)
class Assignment:
    """The community of each of some nodes.

    Attributes
    ----------
    nodes
        The nodes.
    labels
        Each node's label, or `NO_COMMUNITY`.
    numbers
        The number of each label: the caller's own where there is one, and else the label itself.
    names
        The names of those communities that have one, by label.
    values
        What the caller gave for each label: the value in a dict, a Series or a table, be it a number or
        anything else, or a set's place in its list. None for a `Communities`.
    holds_keys
        Whether `nodes` are only the caller's keys, which may be ids or titles, and not a graph's nodes.
        They are then one side, whose kind is "user" or "item" if a column's name says so, and else "node".
    """

    nodes: Nodes
    labels: np.ndarray
    numbers: np.ndarray
    names: dict[int, str] = field(default_factory=dict)
    values: list[Hashable] | None = None
    holds_keys: bool = False

    @property
    def count(self) -> int:
        """The number of communities, those that have none of `nodes` included."""
        return len(self.numbers)

    @property
    def given_values(self) -> list[Hashable]:
        """What the caller calls each label: its entry in `values`, or for a `Communities` its number."""
        return self.numbers.tolist() if self.values is None else self.values

    def on(self, nodes: Nodes, likely_kind: str | None = None) -> "Assignment":
        """Return the same communities on `nodes`, with their numbers and names.

        Nodes that are not among `nodes` are left out, and a node that the partition lacks gets
        `NO_COMMUNITY`. `likely_kind` is the side that ids are taken on if some fit both.
        """
        if not self.holds_keys:
            positions = self.nodes.match_nodes(nodes)
            labels = np.where(positions >= 0, self.labels[positions], NO_COMMUNITY)
        else:
            positions = nodes.match(self.nodes.names, self.nodes.sides[0].kind, likely_kind)
            is_known = positions >= 0
            repeated = np.flatnonzero(np.bincount(positions[is_known]) > 1)
            if len(repeated):
                raise _in_two_communities_error(nodes.names[repeated[0]])
            labels = np.full(len(nodes), NO_COMMUNITY)
            labels[positions[is_known]] = self.labels[is_known]
        return replace(self, nodes=nodes, labels=labels, holds_keys=False)

    def node_names(self, known: Nodes) -> list[Hashable]:
        """Return the names of `nodes`, with the `known` nodes' names in place of their ids and titles."""
        if not self.holds_keys:
            return self.nodes.names
        keys = self.nodes.names
        positions = known.match(keys, self.nodes.sides[0].kind).tolist()
        return [key if place < 0 else known.names[place] for key, place in zip(keys, positions, strict=True)]

    def require_some_node(self) -> None:
        """Refuse a partition that has been laid on a graph of which it holds no node."""
        if (self.labels == NO_COMMUNITY).all():
            raise DataError(
                f"The communities hold none of the graph's nodes, such as {self.nodes.names[0]!r}. "
                "Pass communities of this graph, made of node names, ids or titles."
            )

    def labels_with_singletons(self) -> np.ndarray:
        """Return the labels, with each node that has no community alone in a new one."""
        return with_singletons(self.labels, self.count)


class AssignedNodes(ABC):
    """A partition that already holds its `Assignment`. `Communities`, in a higher layer, is the one."""

    @abstractmethod
    def _assignment(self) -> Assignment: ...


def partition_on(nodes: Nodes, partition: Partition, likely_kind: str | None = None) -> Assignment:
    """Lay any form of partition on `nodes`, of which it must hold one at least."""
    assignment = read_partition(partition).on(nodes, likely_kind)
    assignment.require_some_node()
    return assignment


def read_partition(partition: Partition) -> Assignment:
    """Take any form of partition, with its nodes as the caller named them.

    A node whose community is None or NaN is left out.

    >>> assignment = read_partition({"a": 1999, "b": 7, "c": 7, "d": None})
    >>> assignment.nodes.names, assignment.labels.tolist(), assignment.numbers.tolist()
    (['a', 'b', 'c'], [1, 0, 0], [7, 1999])
    """
    if isinstance(partition, AssignedNodes):
        return partition._assignment()
    partition = from_arrow(partition)
    if isinstance(partition, pd.DataFrame):
        return _read_table(partition)
    if isinstance(partition, pd.Series):
        return _read_columns(partition.index.tolist(), partition.tolist(), partition.index.name)
    if isinstance(partition, Mapping):
        return _read_columns(list(partition.keys()), list(partition.values()))
    return _read_sets(partition)


def common_nodes(assignments: Sequence[Assignment]) -> Nodes:
    """Return the nodes on which several partitions can meet, where no graph is given.

    They are those of the first partition that knows its graph, or else of the first that knows its side.
    """
    for assignment in assignments:
        if not assignment.holds_keys:
            return assignment.nodes
    for assignment in assignments:
        (side,) = assignment.nodes.sides
        if side.kind in KINDS:
            # These keys are known to be on one side, so they also answer to names such as "item:7".
            return Nodes((Side(side.kind, side.ids),))
    return assignments[0].nodes


def largest_first(labels: np.ndarray) -> np.ndarray:
    """Relabel communities by falling size. A tie goes to the one whose first node comes first."""
    codes = pd.factorize(labels)[0]
    order = np.argsort(-np.bincount(codes), kind="stable")
    new_labels = np.empty_like(order)
    new_labels[order] = np.arange(len(order))
    return new_labels[codes]


def with_singletons(labels: np.ndarray, first_new_label: int) -> np.ndarray:
    """Return `labels`, with each node that has `NO_COMMUNITY` alone under a new label."""
    lacking = np.flatnonzero(labels == NO_COMMUNITY)
    completed = labels.copy()
    completed[lacking] = first_new_label + np.arange(len(lacking))
    return completed


def first_members(labels: np.ndarray) -> np.ndarray:
    """Return the position of the first node of each label."""
    return np.unique(labels, return_index=True)[1]


def _read_table(table: pd.DataFrame) -> Assignment:
    """Read a table such as `Communities.to_frame` gives, or one period of `track`."""
    if table.index.name in _KEY_COLUMNS and table.index.name not in table:
        table = table.reset_index()
    key_column = next((name for name in _KEY_COLUMNS if name in table), None)
    if key_column is None or "community" not in table:
        raise UsageError(
            "A table of communities needs the columns 'node' (or 'item' or 'user') and 'community', "
            f"but has {list(table.columns)}."
        )
    assignment = _read_columns(table[key_column].tolist(), table["community"].tolist(), key_column)
    if "name" not in table or assignment.values is None:
        return assignment
    # A column of this name may as well describe the nodes, and then differs inside a community.
    names = table.groupby("community")["name"].unique()
    if (names.map(len) > 1).any():
        return assignment
    named = {}
    for label, value in enumerate(assignment.values):
        (name,) = names[value]
        if not is_missing(name):
            named[label] = str(name)
    return replace(assignment, names=assignment.names | named)


def _read_sets(partition: Any) -> Assignment:
    """Read NetworkX's form of a partition. Sets have no numbers, so they are numbered by size."""
    if not isinstance(partition, Iterable):
        raise _not_a_partition_error(partition)
    keys: list[Hashable] = []
    places: list[int] = []
    for place, members in enumerate(partition):
        if isinstance(members, AssignedNodes):
            raise UsageError("This is a list of partitions, such as a hierarchy. Pass one, as in levels[0].")
        if isinstance(members, str) or not isinstance(members, Iterable):
            raise _not_a_partition_error(partition)
        keys.extend(members)
        places += [place] * (len(keys) - len(places))
    assignment = _read_columns(keys, places)
    return replace(assignment, numbers=np.arange(assignment.count))


def _read_columns(keys: list[Any], communities: list[Any], key_kind: Hashable = None) -> Assignment:
    """Read the nodes' keys, and the community of each."""
    code_of_value: dict[Hashable, int] = {}
    try:
        codes = np.array([code_of_value.setdefault(value, len(code_of_value)) for value in communities], int)
        has_repeated_key = len(set(keys)) < len(keys)
    except TypeError:
        raise TypeError(
            "Communities must put each node in one community, so neither a node nor its community may be a "
            "list or a set."
        ) from None
    if has_repeated_key:
        raise _in_two_communities_error(Counter(keys).most_common(1)[0][0])

    distinct_values = list(code_of_value)
    has_community = np.array([not is_missing(value) for value in distinct_values], bool)[codes]
    if not has_community.any():
        raise DataError("The communities are empty: they hold no node.")
    keys = list(compress(keys, has_community))
    codes = codes[has_community]
    labels = largest_first(codes)
    values = [distinct_values[code] for code in codes[first_members(labels)]]
    if all(map(_is_whole_number, values)):
        numbers = np.array(values, np.int64)
        names = {}
    else:
        numbers = np.arange(len(values))
        names = {label: str(value) for label, value in enumerate(values)}
    kind = str(key_kind) if key_kind in KINDS else "node"
    nodes = Nodes((Side(kind, id_index(keys), keys),))
    return Assignment(nodes, labels, numbers, names, values, holds_keys=True)


def _is_whole_number(value: Any) -> bool:
    """Tell whether `value` can be a community's number, which is kept as a 64-bit integer."""
    if isinstance(value, bool) or not isinstance(value, Real):
        return False
    return -(2**63) < cast(float, value) < 2**63 and value % 1 == 0


def _not_a_partition_error(partition: Any) -> TypeError:
    return TypeError(
        "Communities must be a Communities, a list of sets of nodes, a dict from node to community or a "
        f"table, not this {type(partition).__name__}."
    )


def _in_two_communities_error(node: Hashable) -> DataError:
    return DataError(f"The node {node!r} is in two communities. Put each node in exactly one.")
