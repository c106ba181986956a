"""The rows of a log, each an occurrence of a pair of a user and an item, and the links that they make.

A pair is one link, or one dislike, however often it occurs. A link that occurred once says all there is to
say about that occurrence. The occurrences of the other pairs, those that repeat and the dislikes, are
remembered beside the links. So the whole log can be had back, to take a period from it or to add to it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.graph.pairs import PairGroups, find_entries, group_pairs, select_entries
from bipartite_rec.graph.rules import Rules

# The edge attributes that each occurrence has its own value of.
OCCURRENCE_ATTRIBUTES = ("rating", "time")
# Times are held as integers only if they are well within 64 bits.
_MAX_INTEGER_TIME = 2**62
# From this many rows on, it pays to gather each column in a thread of its own.
_MIN_ROWS_FOR_THREADS = 500_000


@dataclass(frozen=True, eq=False)
class Occurrences:
    """Rows of a log.

    Attributes
    ----------
    users, items
        The position of each row's user, and of its item.
    values
        Any of ``rating``, ``time`` and ``liked``, with a number or NaN for each row. ``liked`` is 1 for a
        row that is a link whatever its rating, and 0 for one that is a dislike whatever its rating.
    """

    users: np.ndarray
    items: np.ndarray
    values: dict[str, np.ndarray]

    def __len__(self) -> int:
        return len(self.users)

    def column(self, name: str) -> np.ndarray:
        """Return the values of that name, which are all NaN if there are none."""
        values = self.values.get(name)
        return np.full(len(self), np.nan) if values is None else values

    def take(self, rows: np.ndarray) -> "Occurrences":
        """Return the rows that a mask marks, or those of these numbers."""
        values = {name: column[rows] for name, column in self.values.items()}
        return Occurrences(self.users[rows], self.items[rows], values)

    def with_values(self, **columns: np.ndarray) -> "Occurrences":
        return Occurrences(self.users, self.items, self.values | columns)

    def moved(self, user_positions: np.ndarray, item_positions: np.ndarray) -> "Occurrences":
        """Return the rows with each node at its new position, without those of a node whose is -1."""
        moved = Occurrences(user_positions[self.users], item_positions[self.items], self.values)
        stays = (moved.users >= 0) & (moved.items >= 0)
        return moved if stays.all() else moved.take(stays)

    def entries_in(self, matrix: sparse.csr_array | None) -> np.ndarray:
        """Return the place of each row's pair in ``matrix.indices``, or -1."""
        return find_entries(matrix, self.users, self.items)

    def are_of_pairs_in(self, other: "Occurrences", shape: tuple[int, int]) -> np.ndarray:
        """Mark the rows whose pair `other` has too, in a graph of that shape."""
        return self.entries_in(group_pairs(shape, other.users, other.items).matrix) >= 0

    def fits(self, shape: tuple[int, int]) -> bool:
        """Tell whether the arrays have one length, and name only nodes of a graph of that shape."""
        arrays = [self.users, self.items, *self.values.values()]
        if not all(array.shape == (len(self),) and array.dtype.kind in "iuf" for array in arrays):
            return False
        return all(
            positions.dtype.kind == "i" and positions.min(initial=0) >= 0 and positions.max(initial=-1) < size
            for positions, size in zip((self.users, self.items), shape, strict=True)
        )


def concatenate(parts: Sequence[Occurrences]) -> Occurrences:
    """Join rows in the order given. A part that lacks a column gets NaN in it."""
    names = dict.fromkeys(name for part in parts for name in part.values)
    # A part without rows would make floats of the others' whole numbers.
    parts = [part for part in parts if len(part)] or parts
    return Occurrences(
        np.concatenate([part.users for part in parts]),
        np.concatenate([part.items for part in parts]),
        {name: np.concatenate([part.column(name) for part in parts]) for name in names},
    )


def remembered(rows: Occurrences) -> Occurrences | None:
    """Return `rows` in the form in which a graph holds them: without empty columns, and None for no rows."""
    if not len(rows):
        return None
    names = [name for name in (*OCCURRENCE_ATTRIBUTES, "liked") if not np.isnan(rows.column(name)).all()]
    values = {name: rows.values[name] for name in names}
    if "time" in values:
        values["time"] = _as_integers_if_whole(values["time"])
    return Occurrences(rows.users.astype(np.int32), rows.items.astype(np.int32), values)


def is_bare_dislike(rows: Occurrences) -> np.ndarray:
    """Mark the rows that say no more than that their pair is disliked."""
    return (rows.column("liked") == 0) & np.isnan(rows.column("rating")) & np.isnan(rows.column("time"))


def is_liked(values: Mapping[str, np.ndarray], rules: Rules, count: int) -> np.ndarray:
    """Mark which of `count` pairs or rows with these `values` are links, and not dislikes."""
    if "rating" in values:
        verdicts = rules.reach_min_rating(values["rating"])
    else:
        verdicts = np.full(count, rules.min_rating is None)
    if "liked" not in values:
        return verdicts
    return np.where(np.isnan(values["liked"]), verdicts, values["liked"] > 0)


class LinkArrays(NamedTuple):
    """The fields of a `Biadjacency` that describe its pairs."""

    matrix: sparse.csr_array
    link_values: dict[str, np.ndarray]
    disliked: sparse.csr_array | None
    occurrences: Occurrences | None


def links_from(shape: tuple[int, int], rows: Occurrences, rules: Rules, *, by_time: bool) -> LinkArrays:
    """Make a link or a dislike of each pair among `rows`.

    A pair's latest row is the one with the latest time if `by_time`, and else the one that comes last.
    """
    groups = group_pairs(shape, rows.users, rows.items, rows.values.get("time") if by_time else None)
    pair_values = _pair_values(groups, rows, rules)
    is_link = is_liked(pair_values, rules, groups.matrix.nnz)
    has_dislikes = not is_link.all()

    occurrences = None
    if groups.has_repeats or has_dislikes:
        occurrences = _rows_to_remember(groups, rows, is_link)
    matrix = groups.matrix
    link_values = {name: pair_values[name] for name in OCCURRENCE_ATTRIBUTES if name in pair_values}
    disliked = None
    if has_dislikes:
        links = np.flatnonzero(is_link)
        matrix = select_entries(groups.matrix, links)
        link_values = {name: values[links] for name, values in link_values.items()}
        disliked = select_entries(groups.matrix, np.flatnonzero(~is_link))
    if "time" in link_values:
        link_values["time"] = _as_integers_if_whole(link_values["time"])
    return LinkArrays(matrix, link_values, disliked, occurrences)


def _pair_values(groups: PairGroups, rows: Occurrences, rules: Rules) -> dict[str, np.ndarray]:
    """Return the values of each pair: those of its latest row, but a rating that follows the `rules`."""

    def combine(_: None, name: str) -> np.ndarray:
        column = rows.values[name]
        is_combined = name == "rating" and groups.has_repeats
        return groups.combined(column, rules.combination(column) if is_combined else "last")

    names = list(rows.values)
    if len(rows) < _MIN_ROWS_FOR_THREADS:
        return {name: combine(None, name) for name in names}
    return dict(zip(names, map_blocks(combine, None, names, label="Reading"), strict=True))


def _rows_to_remember(groups: PairGroups, rows: Occurrences, is_link: np.ndarray) -> Occurrences | None:
    """Return the rows of the pairs that repeat or are disliked, sorted by pair and oldest first."""
    is_dislike = ~is_link
    if "liked" in rows.values:
        is_dislike &= ~is_bare_dislike(rows)[groups.latest_rows()]
    if groups.has_repeats:
        row_counts = groups.row_counts()
        is_remembered = (is_dislike | (row_counts > 1)).repeat(row_counts)
    else:
        is_remembered = is_dislike
    return remembered(rows.take(groups.order[is_remembered]))


def still_valid(links: LinkArrays, rules: Rules) -> Occurrences | None:
    """Return the remembered occurrences of the pairs that still are what those occurrences make them.

    In a NetworkX graph, anyone may remove an edge, or change its rating or time. The edge then counts as it
    stands, and its earlier occurrences are forgotten.
    """
    rows = links.occurrences
    if rows is None:
        return None
    if rules.repeats is not None and not rules.uses_every_row:
        # Whether the ratings are on a scale was settled when they were read.
        rules = rules._replace(repeats="last")
    groups = group_pairs(links.matrix.shape, rows.users, rows.items)
    pair_values = _pair_values(groups, rows, rules)
    pairs = rows.take(groups.latest_rows())
    is_link = is_liked(pair_values, rules, len(pairs))

    entries = pairs.entries_in(links.matrix)
    is_valid = np.where(is_link, entries >= 0, (entries < 0) & (pairs.entries_in(links.disliked) >= 0))
    linked = np.flatnonzero(is_valid & is_link)
    for name in OCCURRENCE_ATTRIBUTES:
        expected = pair_values.get(name, np.full(len(pairs), np.nan))[linked]
        actual = as_numbers(links.link_values.get(name))
        actual = np.full(len(linked), np.nan) if actual is None else actual[entries[linked]]
        # A file may round a rating, but a change in a time's twelfth digit is a real one.
        tolerance = 1e-9 if name == "rating" else 0
        is_valid[linked] &= np.isclose(actual, expected, rtol=tolerance, atol=0, equal_nan=True)
    return remembered(rows.take(groups.order[is_valid.repeat(groups.row_counts())]))


def as_numbers(column: np.ndarray | None) -> np.ndarray | None:
    """Return an edge attribute as numbers, with NaN for a gap; or None if it holds anything else."""
    if column is None or column.dtype.kind in "iuf":
        return column
    numeric_types = ("integer", "floating", "mixed-integer-float", "empty")
    if pd.api.types.infer_dtype(column) not in numeric_types:
        return None
    return np.where(pd.isna(column), np.nan, column).astype(float)


def _as_integers_if_whole(times: np.ndarray) -> np.ndarray:
    if times.dtype.kind == "f" and ((times == np.rint(times)) & (abs(times) < _MAX_INTEGER_TIME)).all():
        return times.astype(np.int64)
    return times
