"""Deciding whether a table's first row is its header. No later row can be.

A header has the usual names, or names above numbers. A row is data if it has a number or a numbered id where
the other rows do, or if some of its cells occur again in their columns. Any other row is in doubt.
"""

from collections.abc import Hashable

from bipartite_rec.errors import Argument, DataError
from bipartite_rec.graph.side import KINDS
from bipartite_rec.io.columns import plain_name, usual_columns
from bipartite_rec.io.options import ambiguity_error
from bipartite_rec.io.source import log
from bipartite_rec.io.tables.cells import (
    Cells,
    CellTable,
    Row,
    first_filled_position,
    is_name,
    is_number_or_date,
    trimmed,
)
from bipartite_rec.io.tables.hints import HeaderHints
from bipartite_rec.io.tables.rows import list_advice, table_from
from bipartite_rec.io.tables.title_lines import first_row
from bipartite_rec.io.tables.top_row import ID_COLUMNS, TopRow, column_values


def find_table(cells: Cells, hints: HeaderHints) -> CellTable:
    """Return the table in `cells`, without titles, blank rows, comments and empty outer columns."""
    first = TopRow(cells, first_row(cells, hints))
    if first.number:
        log.info("Lines above the table, which are passed over: %d.", cells.lines[first.number] - 1)
    if _is_header(first, hints):
        return _table_with_header(first, hints)
    return _table_without_header(first, hints)


# The decision.


def _is_header(first: TopRow, hints: HeaderHints) -> bool:
    if hints.header is not None:
        return hints.header
    if hints.asked():
        return True
    if hints.names_columns(first.raw):
        return _is_usual_header(first, hints)
    if not first.below:
        return False
    if first.names_numeric_columns() or _is_default_header(first) or _leaves_row_names_unnamed(first):
        return True
    if hints.ask and _starts_matrix(first):
        raise ambiguity_error(
            f"{first.cells.origin.name} starts like a matrix, with {first.values[0]!r} in its corner. "
            "For a row a link, pass ",
            Argument("header", False),
            "; for a matrix,",
            format="incidence",
        )
    if hints.ask and _is_in_doubt(first):
        raise _header_question(first, hints)
    return False


def _is_usual_header(first: TopRow, hints: HeaderHints) -> bool:
    """Tell whether a row with the usual names is a header. It is data if both names recur as ids."""
    if not hints.ask or not first.recurring or first.names_above_numbers:
        return True
    name_positions = usual_columns(first.values, "user") + usual_columns(first.values, "item")
    names_recur = set(name_positions) <= set(first.recurring)
    # "user,item" is far more likely a header than "student,book" is.
    starts_with_roles = tuple(map(plain_name, first.values[:ID_COLUMNS])) == KINDS
    if starts_with_roles and not names_recur:
        return True
    if names_recur and not starts_with_roles:
        return False
    raise _header_question(first, hints)


def _is_default_header(first: TopRow) -> bool:
    """Tell whether the row is the 0, 1, ... that pandas writes, above a column of ids that are text."""
    numbers = _default_names(first.raw)
    offset = len(first.values) - len(numbers)
    return any(
        not any(map(is_number_or_date, column_values(first.below, offset + number)))
        for number in numbers[:ID_COLUMNS]
    )


def _default_names(row: Row) -> list[int]:
    """Return the numbers that pandas writes above columns with no names, if `row` is those."""
    names = trimmed(row)
    if names[:1] == [""]:
        names = names[1:]
    numbers = list(range(len(names)))
    return numbers if len(names) > 1 and names == list(map(str, numbers)) else []


def _leaves_row_names_unnamed(first: TopRow) -> bool:
    """Tell whether the row names every column but a first one of row names, as R and pandas do."""
    corner, *names = first.values
    if corner or len(names) < ID_COLUMNS or not all(map(is_name, names)):
        return False
    row_names = set(column_values(first.below, 0))
    return len(row_names) == len(first.below) and not first.recurring


def _starts_matrix(first: TopRow) -> bool:
    """Tell whether the row is the name of a column of ids, followed by numbers that name items."""
    corner, *others = first.values
    if len(others) < 2 or not all(map(is_number_or_date, others)):
        return False
    return bool(usual_columns([corner], *KINDS) or first.names_above_numbers) and not first.recurring


def _is_in_doubt(first: TopRow) -> bool:
    """Tell whether a first row could be a title or a header, as well as a link."""
    if len(first.values) < ID_COLUMNS or not first.values[0]:
        return False
    if first.has_only_text():
        if first.names_value_columns():
            return True
        if first.names_above_numbers:
            return not first.recurs_anywhere()
        if first.is_isolated():
            return True
    return _could_be_title(first)


def _could_be_title(first: TopRow) -> bool:
    """Tell whether a row that could be a link still shows a sign of a title, as "Orders, 2024" does."""
    if not is_name(first.values[0]) or 0 in first.recurring:
        return False
    if first.is_prose() or (first.has_numbers() and first.is_isolated()):
        return True
    # Between spaces, any title with the right number of words fits the table.
    return first.cells.sep == " " and first.is_above_gap()


def _header_question(first: TopRow, hints: HeaderHints) -> DataError:
    cells = first.cells
    problem = f"Cannot tell whether {cells.origin.name} starts with a header or a link. For a link, pass "
    header = first
    if first.is_prose() or first.has_numbers():
        # The line may be a title, with the header below it.
        following = TopRow(cells, first.number + 1)
        if len(following.values) > 1 and following.has_only_text() and not following.recurs_anywhere():
            header = following

    answer: list[str | Argument]
    if header is first and (hints.columns or hints.names_columns(first.raw)):
        answer = [Argument("header", True)]
    else:
        answer = header.name_arguments()
    advice = [] if hints.columns else list_advice([first.raw, *first.below])
    return DataError(problem, Argument("header", False), "; for a header, ", *answer, ".", *advice)


# The table.


def _table_without_header(first: TopRow, hints: HeaderHints) -> CellTable:
    """Return the table whose columns are numbered from 0, without the empty ones at either side."""
    cells = first.cells
    rows = [first.raw, *first.below]
    offset = min(first_filled_position(trimmed(row)) for row in rows)
    if cells.sep:
        # A row of another length is an error, and must not widen the table.
        rows = [row for row in rows if len(row) == len(first.raw)]
    width = max(len(trimmed(row)) for row in rows)
    return table_from(cells, first.number, list(range(width - offset)), offset, hints)


def _table_with_header(header: TopRow, hints: HeaderHints) -> CellTable:
    cells = header.cells
    names: list[Hashable] = list(header.values)
    if cells.sep == " " and not cells.is_content(header.raw):
        # The mark in "# user item" is a cell by itself.
        names = names[1:]
    offset = 1 if _has_unnamed_row_numbers(header) else 0

    default_names = _default_names(header.raw)
    if default_names and not hints.asked():
        offset = len(names) - len(default_names)
        names = list(default_names)
    return table_from(cells, header.number + 1, names, offset, hints, header.raw)


def _has_unnamed_row_numbers(header: TopRow) -> bool:
    """Tell whether each row has its number in front, with no cell for it in the header, as R writes it."""
    return len(header.below) > 1 and all(
        len(row) == len(header.raw) + 1 and row[0] == str(number) and row[-1]
        for number, row in enumerate(header.below, 1)
    )
