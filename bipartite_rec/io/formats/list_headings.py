"""Telling a title or a header from the first lines of an adjacency list or a file of baskets.

Any line could be a list, so only a header with the usual names is passed over unasked, with any lone cells
above it. First lines are in doubt if they have words and all other lines have only numbers. They are also in
doubt if none of their cells occurs again, and they stand out: above the file's only gap, as its only lone
cells, or as its only prose.
"""

import re
from itertools import takewhile

import numpy as np
import pandas as pd

from bipartite_rec.io.columns import plain_name
from bipartite_rec.io.options import ambiguity_error
from bipartite_rec.io.tables.cells import TOP_ROWS, Cells, Row, is_name, is_word
from bipartite_rec.io.tables.top_row import TopRow

# A line such as "book,game" is a basket, so only these few names make a header.
_HEADER = re.compile(r"((user|customer|item|product)(s|ids?)?\d*){2,}")
# Excel takes the separator from a first line such as "sep=;".
_SEPARATOR_HINT = "sep="
_MAX_TITLE_ROWS = 5
# With fewer rows than this below them, first lines cannot be said to stand out.
_MIN_ROWS_BELOW_TITLE = 2
_MIN_ROWS_BELOW_LONE_CELL = 3


def count_heading_rows(rows: pd.Series, cells: Cells, has_header: bool | None) -> int:
    """Return how many of the `rows`, which are the content of `cells`, are titles or a header."""
    if has_header is False or rows.empty:
        return 0
    if rows.iloc[0][0].startswith(_SEPARATOR_HINT):
        return 1 + count_heading_rows(rows.iloc[1:], cells, has_header)

    header_count = _count_down_to_header(rows)
    if header_count and _is_certain_header(rows, header_count):
        return header_count
    title_count = header_count or _count_title_rows(rows, cells)
    if has_header:
        return max(title_count, 1)
    if title_count:
        problem = f"Does {cells.origin.name} start with a title, or with data? Pass"
        raise ambiguity_error(problem, header=(True, False))
    return 0


def _has_usual_names(row: Row) -> bool:
    return _HEADER.fullmatch(plain_name("".join(row))) is not None


def _count_down_to_header(rows: pd.Series) -> int:
    """Return the number of rows up to one with the usual names, or 0 if there is none or data precedes it."""
    for position, row in enumerate(rows.iloc[: _MAX_TITLE_ROWS + 1]):
        if _has_usual_names(row):
            return 0 if _recurs(rows, position) else position + 1
    return 0


def _is_certain_header(rows: pd.Series, count: int) -> bool:
    """Tell whether the first `count` rows are lone cells and a header, and not baskets like "item1,item2"."""
    has_only_lone_cells_above = all(len(row) == 1 for row in rows.iloc[: count - 1])
    has_similar_rows_below = any(map(_has_usual_names, rows.iloc[count:TOP_ROWS]))
    return has_only_lone_cells_above and not has_similar_rows_below and not _recurs(rows, count)


def _count_title_rows(rows: pd.Series, cells: Cells) -> int:
    """Return the number of first rows that may be a title."""
    top_rows = rows.iloc[:TOP_ROWS].tolist()
    max_count = min(_MAX_TITLE_ROWS, len(rows) - _MIN_ROWS_BELOW_TITLE)
    count = _count_words_above_numbers(top_rows)
    if 0 < count <= max_count:
        return count
    counts = [_count_above_only_gap(rows), _count_lone_cells(rows), _count_prose(rows, cells)]
    return max((count for count in counts if 0 < count <= max_count and not _recurs(rows, count)), default=0)


def _count_words_above_numbers(rows: list[Row]) -> int:
    """Return the number of first rows that have words, if none of the other rows has any."""
    count = len(list(takewhile(lambda row: any(map(is_name, row)), rows)))
    other_cells = {cell for row in rows[count:] for cell in row} if count else set()
    return 0 if any(map(is_word, other_cells)) else count


def _count_above_only_gap(rows: pd.Series) -> int:
    """Return the number of rows above the file's only gap, if they start with a word."""
    rows_before_gaps = np.flatnonzero(np.diff(rows.index) > 1)
    if len(rows_before_gaps) != 1 or not any(map(is_name, rows.iloc[0])):
        return 0
    return int(rows_before_gaps[0]) + 1


def _count_lone_cells(rows: pd.Series) -> int:
    """Return the number of first rows that are a single name, if no later row is a single cell."""
    count = len(list(takewhile(lambda row: len(row) == 1 and is_name(row[0]), rows)))
    other_rows = rows.iloc[count:]
    if not count or len(other_rows) < _MIN_ROWS_BELOW_LONE_CELL:
        return 0
    return count if other_rows.map(len).min() > 1 else 0


def _count_prose(rows: pd.Series, cells: Cells) -> int:
    """Return the number of first rows that are punctuated like prose."""
    numbers = cells.lines.get_indexer(rows.index[:_MAX_TITLE_ROWS])
    top_rows = (TopRow(cells, number) for number in numbers if number < len(cells.top_rows))
    return len(list(takewhile(TopRow.is_prose, top_rows)))


def _recurs(rows: pd.Series, count: int) -> bool:
    """Tell whether a cell of the first `count` rows occurs in a later row."""
    first_cells = {cell for row in rows.iloc[:count] for cell in row if cell}
    return bool(first_cells) and not all(map(first_cells.isdisjoint, rows.iloc[count:]))
