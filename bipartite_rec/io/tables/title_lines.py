"""Finding the first row of a table, below any titles and comments.

A line is a title if it fills only one cell, or if it shows two of these signs: it has another width than the
table, it is punctuated like prose, and a blank line sets it apart. Above a header, one sign is enough.
A line that fills a row, and has something in common with the rows below it, may be data despite these signs.
"""

from collections import Counter
from typing import NamedTuple

from bipartite_rec.errors import Argument
from bipartite_rec.io.options import ambiguity_error
from bipartite_rec.io.tables.cells import Cells, is_blank, is_number_or_date, trimmed
from bipartite_rec.io.tables.hints import HeaderHints
from bipartite_rec.io.tables.top_row import TopRow, names_above_numbers

_MAX_LINES_ABOVE_HEADER = 50
# A header without the usual names is looked for only in this many lines.
_MAX_LINES_ABOVE_UNUSUAL_HEADER = 10
_SIGNS_OF_A_TITLE = 2


class _Shape(NamedTuple):
    """The number of cells in most rows, and the fewest that such a row has up to its last filled one."""

    width: int
    min_filled_width: int

    def fits(self, row: TopRow) -> bool:
        return len(row.raw) == self.width and len(row.values) >= self.min_filled_width


def first_row(cells: Cells, hints: HeaderHints) -> int:
    """Return the number of the table's first row, which may be its header."""
    if cells.top_rows and hints.names_columns(cells.top_rows[0]):
        return 0
    shape = _measure_shape(cells)
    rows = (TopRow(cells, number) for number in range(len(cells.top_rows)))
    first = next((row for row in rows if not _is_above_table(row, shape)), None)

    header = _find_header(cells, hints)
    if header is not None:
        # A header may itself look like a comment or a title.
        if first is None or header.number <= first.number:
            return header.number
        if _has_only_titles_above(header, first, shape, hints):
            return header.number
        _ask_about_later_header(header, first, shape, hints)
    if first is None:
        problem = "holds no table of two or more columns" if cells.content_below(-1) else "is empty"
        raise ambiguity_error(f"{cells.origin.name} {problem}. If it has an unusual separator, pass", sep=...)
    return first.number


def _measure_shape(cells: Cells) -> _Shape:
    """Return the shape of most rows that have several cells. Of two that tie, the later one counts."""
    rows = [row for row in reversed(cells.content_below(-1)) if len(row) > 1]
    if not rows:
        return _Shape(0, 0)
    width, _ = Counter(map(len, rows)).most_common(1)[0]
    # Titles may be padded to the table's width, so only the later half of the rows is measured.
    table_rows = [row for row in rows if len(row) == width]
    later_rows = table_rows[: (len(table_rows) + 1) // 2]
    return _Shape(width, min(len(trimmed(row)) for row in later_rows))


# Lines that are no part of the table, whatever follows them.


def _is_above_table(row: TopRow, shape: _Shape) -> bool:
    """Tell whether a row is blank, a comment or a title."""
    if is_blank(row.raw):
        return True
    if not row.cells.is_content(row.raw):
        return not _could_be_data(row, shape)
    filled = list(filter(None, row.values))
    if is_number_or_date(filled[0]) or 0 in row.recurring:
        return False
    if len(filled) == 1:
        # After an empty corner, a lone cell names the only column of a matrix.
        return not (len(row.raw) == shape.width == 2 and row.values[0] == "")
    if len(row.raw) != shape.width and row.values[0].startswith(("#", "%")):
        return True
    signs = [not shape.fits(row), row.is_prose(), _is_set_apart(row, shape)]
    if signs.count(True) < _SIGNS_OF_A_TITLE:
        return False
    return not shape.fits(row) or row.is_isolated()


def _could_be_data(comment: TopRow, shape: _Shape) -> bool:
    """Tell whether a line that starts like a comment fits the table, as "# c,tea,5" does."""
    fills_row = len(comment.raw) == shape.width and len(comment.values) > 1
    if not fills_row or not comment.below or comment.cells.sep == " ":
        return False
    return not comment.is_prose() and not comment.names_numeric_columns()


def _is_set_apart(row: TopRow, shape: _Shape) -> bool:
    """Tell whether a blank line follows the row, before any line that looks like a row of the table."""
    last_number = min(row.number + _MAX_LINES_ABOVE_UNUSUAL_HEADER, len(row.cells.top_rows) - 1)
    for number in range(row.number + 1, last_number + 1):
        following = TopRow(row.cells, number)
        if not following.values:
            return TopRow(row.cells, number - 1).is_above_gap()
        if shape.fits(following) and not following.is_prose():
            break
    return False


# Lines above a header.


def _find_header(cells: Cells, hints: HeaderHints) -> TopRow | None:
    """Return the first row with the wanted names, or else the first with names above numbers."""
    if hints.header is False:
        return None
    for number, row in enumerate(cells.top_rows[:_MAX_LINES_ABOVE_HEADER]):
        if hints.names_columns(row):
            return TopRow(cells, number)
    for number in range(min(len(cells.top_rows), _MAX_LINES_ABOVE_UNUSUAL_HEADER)):
        candidate = TopRow(cells, number)
        if _is_unusual_header(candidate):
            return candidate
    return None


def _is_unusual_header(row: TopRow) -> bool:
    """Tell whether a row has names above numbers, and a cell for each cell of the row below it."""
    if len(row.values) < 2 or not row.has_only_text() or not row.cells.is_content(row.raw):
        return False
    if not row.below or len(row.values) != len(trimmed(row.below[0])):
        return False
    return bool(row.names_above_numbers) and not row.recurring


def _has_only_titles_above(header: TopRow, first: TopRow, shape: _Shape, hints: HeaderHints) -> bool:
    """Tell whether each line from `first` down to the `header` shows a sign of a title."""
    cells = header.cells
    for number in range(first.number, header.number):
        row = TopRow(cells, number)
        has_other_width = bool(cells.sep) and len(row.raw) != shape.width
        if len(row.values) < 2 or has_other_width or row.is_prose() or _is_above_table(row, shape):
            continue
        if not (_is_certain(header, hints) and _is_unlike_data(row, header, hints)):
            return False
    return True


def _is_certain(header: TopRow, hints: HeaderHints) -> bool:
    """Tell whether a header cannot be a row of data, so that a line above it may be a title."""
    if hints.names_columns(header.raw):
        return bool(hints.asked() or header.names_above_numbers)
    return bool(hints.header) and header.names_value_columns()


def _is_unlike_data(row: TopRow, header: TopRow, hints: HeaderHints) -> bool:
    """Tell whether a line above the `header` differs from the rows below the header."""
    if 0 in row.recurring:
        return False
    return bool(
        _is_below_gap(header)
        or len(row.values) < len(header.values)
        or names_above_numbers(row.values, header.below)
        or (hints.asked() and row.is_isolated())
    )


def _is_below_gap(row: TopRow) -> bool:
    return not trimmed(row.cells.top_rows[row.number - 1])


def _ask_about_later_header(header: TopRow, first: TopRow, shape: _Shape, hints: HeaderHints) -> None:
    """Raise a question about a header below lines that may be data, unless those recur as data does."""
    if hints.header is not None or not hints.ask or hints.names_columns(first.raw):
        return
    cells = header.cells
    if first.recurs_anywhere() and not _is_below_gap(header):
        return
    problem = f"In {cells.origin.name}, line {cells.lines[header.number]} could be a header. If so, "
    remedy: list[str | Argument] = ["delete the lines above it"]
    named_hints = hints._replace(columns=header.values)
    if _has_only_titles_above(header, first, shape, named_hints):
        remedy = ["pass ", *header.name_arguments()]
    raise ambiguity_error(problem, *remedy, "; if not, pass", header=False)
