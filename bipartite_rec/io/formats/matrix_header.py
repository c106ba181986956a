"""Finding where an incidence matrix starts among a file's cells, and which row names its columns.

A pivot table has further rows around that one. In those of Excel and pandas, the second row names the items::

    Sum of rating,Column Labels,          ,rating,rating
    Row Labels,x,y                        item,x,y
    a,5,3                                 user,,
                                          a,5,3
"""

from typing import Any

from bipartite_rec.io.tables.cells import Cells, CellTable, Row, first_filled_position, is_word, trimmed
from bipartite_rec.io.tables.hints import HeaderHints
from bipartite_rec.io.tables.rows import table_from
from bipartite_rec.io.tables.title_lines import first_row

_MAX_HEADER_ROWS = 10


def find_matrix(cells: Cells, hints: HeaderHints, has_header: bool | None) -> tuple[CellTable, bool]:
    """Return the matrix among `cells` as a table, and whether its first column holds the users' names."""
    start = first_row(cells, hints)
    top_row = cells.top_rows[start]
    body = cells.content_below(start)
    lacks_corner = bool(cells.sep) and _lacks_corner_cell(top_row, body)
    if lacks_corner:
        top_row = ["", *top_row]
    trimmed_rows = [trimmed(row) for row in (top_row, *body)]
    indent = min(map(first_filled_position, trimmed_rows))
    width = max(map(len, trimmed_rows)) - indent
    names: list[Any] = trimmed_rows[0][indent:]

    if has_header is None:
        has_header = not names[0] or any(map(is_word, names))
    if not has_header:
        has_user_names = is_word(names[0])
        # The items are numbered from 0, so a column of names before them gets the number -1.
        first_number = -1 if has_user_names else 0
        names = list(range(first_number, first_number + width))
        return table_from(cells, start, names, indent, hints), has_user_names
    if lacks_corner:
        return table_from(cells, start + 1, names, indent, hints, top_row), True

    rows = [trimmed(row)[indent:] for row in cells.top_rows[: start + _MAX_HEADER_ROWS + 1]]
    header = _row_of_item_names(rows, start, width)
    first_user = header + 2 if _has_index_name_below(rows, header) else header + 1
    names = list(rows[header])
    return table_from(cells, first_user, names, indent, hints, cells.top_rows[header]), True


def _lacks_corner_cell(top_row: Row, body: list[Row]) -> bool:
    """Tell whether the top row is one cell short of all others, as R and pandas may write it."""
    return all(len(row) == len(top_row) + 1 for row in body) and any(row[-1] for row in body)


def _row_of_item_names(rows: list[Row], start: int, width: int) -> int:
    """Return the first row with a distinct name for each column, if it cannot be data; or else `start`."""
    for number in range(start, len(rows)):
        labels = rows[number][1:]
        if len(set(labels) - {""}) < width - 1:
            continue
        if number == start or len(labels) < 2:
            return start
        # Numbers may be the names of items too, if the rows around them are those of a pivot table.
        row_above = rows[number - 1]
        has_caption_above = len(row_above) == 2 and all(map(is_word, [*row_above, rows[number][0]]))
        if all(map(is_word, labels)) or has_caption_above or _has_index_name_below(rows, number):
            return number
        break
    return start


def _has_index_name_below(rows: list[Row], header: int) -> bool:
    """Tell whether the row below `header` only names the index, as it does in a pivot table of pandas."""
    if not 0 < header < len(rows) - 1:
        return False
    row_above = rows[header - 1]
    row_below = rows[header + 1]
    has_upper_level = len(row_above) > 1 and not row_above[0] and is_word(row_above[1])
    return has_upper_level and len(row_below) == 1 and is_word(row_below[0])
