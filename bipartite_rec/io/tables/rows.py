"""Taking a table's rows from the cells of a file, once it is known where the table starts.

Blank rows, comments and a repeated header are passed over. Any other row that does not fit is an error.
"""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from pyarrow import compute

from bipartite_rec.errors import Argument, DataError
from bipartite_rec.io.options import ambiguity_error
from bipartite_rec.io.source import log
from bipartite_rec.io.tables.cells import Cells, CellTable, Row, is_blank, is_word, trimmed
from bipartite_rec.io.tables.hints import HeaderHints
from bipartite_rec.io.tables.top_row import names_above_numbers

# Empty text, spaces and the marks of comments all sort before this character.
_FIRST_ORDINARY_CHARACTER = "&"
_MAX_ROW_LENGTH_SHOWN = 60
# Rows are lists, and no damaged table, if at least this share of them differs from the most common length.
_MIN_SHARE_OF_OTHER_LENGTHS = 0.2
# The items in lists are all words or all numbers, but for this share of them.
_MAX_SHARE_OF_OTHER_KIND = 0.2


class _Layout(NamedTuple):
    """Where a table lies among the `cells`.

    Attributes
    ----------
    start
        The number of the first row of data.
    offset
        The number of unused cells at the left of each row.
    width
        The number of cells in a row, with the unused ones.
    header
        The cells of the header. A table without one has none.
    top_rows
        The first rows of data, without the unused cells at the left.
    """

    cells: Cells
    start: int
    offset: int
    width: int
    header: Row
    top_rows: list[Row]


def table_from(
    cells: Cells,
    start: int,
    names: list[Hashable],
    offset: int,
    hints: HeaderHints,
    header: Sequence[str] = (),
) -> CellTable:
    """Return the table of the rows from `start` on, whose columns begin at `offset` and have the `names`."""
    top_rows = [row[offset:] for row in cells.content_below(start - 1)]
    layout = _Layout(cells, start, offset, offset + len(names), list(header), top_rows)
    first_named = next((position for position, name in enumerate(names) if name != ""), 0)
    is_data = _mark_data_rows(layout, offset + first_named, hints)
    # A slice takes no copy of a column.
    selection = slice(start, None) if is_data[start:].all() else np.flatnonzero(is_data)
    # The rows of a sheet end at their last filled cell, so none of them is too short.
    min_length = cells.lengths[selection].min(initial=layout.width) if cells.sep else layout.width

    def column(position: int) -> pd.Series:
        cells.require_computed(start, offset + position)
        # Between spaces, an empty cell would shift the rest, so every row must be whole.
        needed_length = layout.width if cells.sep == " " else offset + position + 1
        if min_length < needed_length:
            is_too_short = is_data & (cells.lengths < needed_length)
            raise _uneven_row_error(layout, int(is_too_short.argmax()))
        text = pd.arrays.ArrowExtensionArray(cells.column(offset + position))[selection]
        return pd.Series(text, cells.lines[selection], name=names[position], copy=False)

    return CellTable(names, column, cells.origin, top_rows)


def _mark_data_rows(layout: _Layout, key_position: int, hints: HeaderHints) -> np.ndarray:
    """Return for each row of the file whether it is data. A row that is too long is an error."""
    cells = layout.cells
    is_data = np.ones(len(cells.lengths), bool)
    is_data[: layout.start] = False
    numbers = np.flatnonzero(is_data & _mark_unusual_rows(layout, key_position))
    for number, row in zip(numbers.tolist(), cells.rows(numbers), strict=True):
        if _is_blank_or_comment(row, layout):
            is_data[number] = False
        elif row == layout.header and _is_repeated_header(layout, number, hints):
            log.info("Line %d repeats the header, and is passed over.", cells.lines[number])
            is_data[number] = False
        elif len(trimmed(row)) > layout.width:
            raise _uneven_row_error(layout, number)
    return is_data


def _mark_unusual_rows(layout: _Layout, key_position: int) -> np.ndarray:
    """Mark the few rows that need a closer look, by their length and by their cell at `key_position`."""
    cells = layout.cells
    key_column = cells.column(key_position)
    is_unusual = compute.less(key_column, _FIRST_ORDINARY_CHARACTER).to_numpy()
    # A code fence or a ruled line is a lone cell, or lies right below the header.
    is_unusual = is_unusual | (cells.lengths == 1)
    is_unusual[layout.start : layout.start + 1] = True
    if key_position < len(layout.header):
        is_unusual = is_unusual | compute.equal(key_column, layout.header[key_position]).to_numpy()
    if cells.lengths.max() > layout.width:
        # One empty cell too many is only a trailing separator.
        has_extra_value = compute.not_equal(cells.column(layout.width), "").to_numpy()
        is_unusual = is_unusual | has_extra_value | (cells.lengths > layout.width + 1)
    return is_unusual


def _is_blank_or_comment(row: Row, layout: _Layout) -> bool:
    """Tell whether a row is blank, or starts like a comment and does not fit the table."""
    cells = layout.cells
    if cells.is_content(row):
        return False
    if cells.sep == " " or is_blank(row):
        return True
    is_too_short = bool(cells.sep) and len(row) < layout.width
    return is_too_short or not 1 < len(trimmed(row)) <= layout.width


def _is_repeated_header(layout: _Layout, number: int, hints: HeaderHints) -> bool:
    """Tell whether a copy of the header is where two files were joined, or is data."""
    names = layout.header[layout.offset :]
    other_rows = [row for row in layout.top_rows if row != names]
    if names_above_numbers(names, other_rows):
        return True
    if hints.header or not hints.ask:
        return False
    filled_names = set(filter(None, names))
    if not all(map(filled_names.isdisjoint, other_rows)):
        cells = layout.cells
        raise ambiguity_error(
            f"In {cells.origin.name}, line {cells.lines[number]} repeats the header, "
            "whose names are ids too. Delete it, or keep it as a link with",
            header=True,
        )
    return True


def _uneven_row_error(layout: _Layout, number: int) -> DataError:
    cells = layout.cells
    row = cells.row(number)
    text = cells.sep.join(row)[:_MAX_ROW_LENGTH_SHOWN]
    cause = (
        "Is the file cut short?" if len(row) < layout.width else "Does a cell hold the separator unquoted?"
    )
    advice = [] if layout.header else list_advice(layout.top_rows)
    return DataError(
        f"{cells.origin.name}, line {cells.lines[number]}: "
        f"the table has {layout.width} columns, but {text!r} has {len(row)}. {cause}",
        *advice,
    )


def list_advice(rows: Sequence[Row]) -> list[str | Argument]:
    """Return the advice to read `rows` as baskets or as an adjacency list, if they look like lists."""
    lists = [row for row in map(trimmed, rows) if row]
    if not _look_like_lists(lists):
        return []
    advice: list[str | Argument] = [" If each line is one user's items, pass ", Argument("format", "baskets")]
    if _start_with_users(lists):
        advice += ["; if it is a user and then their items, ", Argument("format", "adjlist")]
    return [*advice, "."]


def _look_like_lists(rows: list[Row]) -> bool:
    """Tell whether the rows hold one kind of item, and either differ in length or share items freely."""
    items = [cell for row in rows for cell in row[1:] if cell]
    if not items:
        return False
    share_of_words = np.mean([is_word(item) for item in items])
    if _MAX_SHARE_OF_OTHER_KIND < share_of_words < 1 - _MAX_SHARE_OF_OTHER_KIND:
        return False
    _, usual_length_count = Counter(map(len, rows)).most_common(1)[0]
    if 1 - usual_length_count / len(rows) >= _MIN_SHARE_OF_OTHER_LENGTHS:
        return True
    # In a table each column has values of its own, and in lists an item may be in any place.
    placed_items = {(position, cell) for row in rows for position, cell in enumerate(row[1:]) if cell}
    has_repeat_in_row = any(len(set(row[1:])) < len(row[1:]) for row in rows)
    return len(placed_items) > len(set(items)) and not has_repeat_in_row


def _start_with_users(rows: list[Row]) -> bool:
    """Tell whether the first cells could be users: they differ, count nothing, and are no items."""
    first_cells = [row[0] for row in rows]
    are_counts = all(row[0] == str(len(row) - 1) for row in rows)
    items = {cell for row in rows for cell in row[1:]}
    # A user and an item may well have the same number.
    are_items = any(map(is_word, items.intersection(first_cells)))
    return len(set(first_cells)) == len(first_cells) and not are_counts and not are_items
