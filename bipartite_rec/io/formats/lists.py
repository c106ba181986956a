"""Reading files that have a line for each user: adjacency lists and baskets."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from bipartite_rec.errors import DataError
from bipartite_rec.graph.biadjacency import Biadjacency
from bipartite_rec.graph.side import Side
from bipartite_rec.io.end_rows import find_lists_to_skip
from bipartite_rec.io.formats.list_headings import count_heading_rows
from bipartite_rec.io.linking import build_links
from bipartite_rec.io.links import complete_rows
from bipartite_rec.io.missing_ids import IdColumn, clear_placeholders
from bipartite_rec.io.options import FileOptions, ambiguity_error
from bipartite_rec.io.source import Source
from bipartite_rec.io.tables.cells import first_filled_position
from bipartite_rec.io.tables.opening import open_cells
from bipartite_rec.io.values import Origin, encode_ids

LOST_SIDES_ADVICE = "Such a file does not keep the sides: use networkx.bipartite.write_edgelist, or GraphML."
# NetworkX writes the time into a comment near the top of its files.
_NETWORKX_STAMP = b"\n# GMT "
_MAX_BYTES_TO_STAMP = 2000


class _Lists(NamedTuple):
    """The rows of a file below its header, and the number of empty columns to the left of all of them."""

    rows: pd.Series
    indent: int
    origin: Origin

    def first_cells(self) -> pd.Series:
        return self.rows.map(lambda row: row[self.indent])

    def start_with_counts(self) -> bool:
        """Tell whether every row starts with the number of cells that follow it."""
        indent = self.indent
        return all(row[indent] == str(len(row) - indent - 1) for row in self.rows)


class _ListedItems(NamedTuple):
    """All mentions of items in a file.

    Attributes
    ----------
    names
        The text of each mention, indexed by line.
    row_numbers
        The row of each mention, counted from 0.
    positions
        The position of each mention's item in `ids`, or -1.
    ids
        The sorted ids of the items.
    """

    names: pd.Series
    row_numbers: np.ndarray
    positions: np.ndarray
    ids: pd.Index


def read_baskets(source: Source, options: FileOptions) -> Biadjacency:
    """Read a file in which each line is one user's items. The users are numbered from 0.

    If every line starts with the number of items on it, that number is skipped.
    """
    lists = _open_lists(source, options)
    items = _list_items(lists, options, skip_first_cell=lists.start_with_counts())
    row_users, user_ids = encode_ids(pd.Series(range(len(lists.rows))), lists.origin)
    return _link_items(row_users, user_ids, items, options, lists.origin)


def read_adjacency_list(source: Source, options: FileOptions) -> Biadjacency:
    """Read a file in which each line is a user, and then that user's items."""
    lists = _open_lists(source, options)
    lists = _without_false_users(lists, options)
    items = _list_items(lists, options, skip_first_cell=True)
    user_names = lists.first_cells()
    row_users, user_ids = encode_ids(user_names, lists.origin)

    # Users 1, 2 and 3 may happen to have 1, 2 and 3 items.
    if lists.start_with_counts() and not _are_row_numbers(user_ids[row_users].tolist()):
        problem = f"Each line of {source.name} starts with its number of items, not with a user. Pass"
        raise ambiguity_error(problem, format="baskets")
    if _is_from_networkx(user_names, items):
        raise _networkx_error(source)
    return _link_items(row_users, user_ids, items, options, lists.origin)


def _open_lists(source: Source, options: FileOptions) -> _Lists:
    if _NETWORKX_STAMP in source.data[:_MAX_BYTES_TO_STAMP]:
        raise _networkx_error(source)
    cells = open_cells(source, options)
    rows = cells.content()
    rows = rows.iloc[count_heading_rows(rows, cells, options.header) :]
    indent = min(map(first_filled_position, rows), default=0)
    return _Lists(rows, indent, cells.origin)


def _without_false_users(lists: _Lists, options: FileOptions) -> _Lists:
    """Drop the lines that start with a placeholder or are a total at the end, or ask about them."""
    if lists.rows.empty:
        return lists
    names = lists.first_cells()
    users = IdColumn(*encode_ids(names, lists.origin))
    is_user = clear_placeholders(users, "user", names, options, lists.origin).codes == users.codes
    is_user[find_lists_to_skip(names, users, options, lists.origin)] = False
    return lists._replace(rows=lists.rows[is_user])


def _networkx_error(source: Source) -> DataError:
    return DataError(f"{source.name} is an adjacency list of NetworkX. {LOST_SIDES_ADVICE}")


def _list_items(lists: _Lists, options: FileOptions, *, skip_first_cell: bool) -> _ListedItems:
    start = lists.indent + 1 if skip_first_cell else lists.indent
    names_by_row = lists.rows.map(lambda row: list(filter(None, row[start:])))
    row_numbers = np.repeat(np.arange(len(names_by_row)), names_by_row.map(len).astype(int))
    if not len(row_numbers):
        problem = f"{lists.origin.name} lists no items. If its separator is unusual, pass"
        raise ambiguity_error(problem, sep=...)
    names = names_by_row.explode().dropna()
    encoded = IdColumn(*encode_ids(names, lists.origin))
    # A program that pads short lists fills them with a placeholder, such as NULL.
    is_item = clear_placeholders(encoded, "item", names, options, lists.origin).codes == encoded.codes
    if not is_item.all():
        names = names[is_item]
        row_numbers = row_numbers[is_item]
        encoded = IdColumn(*encode_ids(names, lists.origin))
    return _ListedItems(names, row_numbers, encoded.codes, encoded.ids)


def _are_row_numbers(ids: list[object]) -> bool:
    """Tell whether the ids count up from 0 or from 1."""
    return ids in (list(range(len(ids))), list(range(1, len(ids) + 1)))


def _is_from_networkx(user_names: pd.Series, items: _ListedItems) -> bool:
    """Tell whether NetworkX wrote the file, in which case its lines are those of users and of items.

    NetworkX gives every node a line, and lists the neighbors whose line is yet to come.
    """
    if items.ids.dtype.kind == "i":
        return False
    row_by_name = {name: row for row, name in enumerate(user_names)}
    has_later_row = items.names.map(row_by_name) > items.row_numbers
    return bool(has_later_row.all())


def _link_items(
    row_users: np.ndarray, user_ids: pd.Index, items: _ListedItems, options: FileOptions, origin: Origin
) -> Biadjacency:
    """Link each listed item to the user of its row. `row_users` holds positions in `user_ids`."""
    pairs = {"user": row_users[items.row_numbers], "item": items.positions}
    pairs = complete_rows(pairs, items.names, options, origin)
    return build_links(Side("user", user_ids), Side("item", items.ids), pairs, options)
