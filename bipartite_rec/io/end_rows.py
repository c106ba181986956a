"""Finding the rows at the top or the bottom of a table that are no links, such as totals and row counts.

There are two signs of such a row: its user is the only text in a column of numbers, and its value is the sum
of the other rows' values. A row with both signs is passed over. A row with one of them is in doubt.
"""

import math
import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from bipartite_rec.errors import Argument, DataError
from bipartite_rec.io.columns import is_headerless
from bipartite_rec.io.missing_ids import IdColumn
from bipartite_rec.io.options import ROLES, FileOptions, Options, ambiguity_error
from bipartite_rec.io.source import log
from bipartite_rec.io.tables.cells import CellTable, is_word
from bipartite_rec.io.values import NUMBER_PATTERN, Origin, are_several_numbers, to_numbers

# A table may end in several such rows, as in a total, a mean and a count.
_MAX_ROWS_AT_AN_END = 3
# Several digits count as a number even with a letter at one end, as in 034545104X or C536379.
_NUMBER = re.compile(NUMBER_PATTERN + "|[A-Z]?[0-9]{3,}[A-Z]?")
# A small value, or one below few others, is often their sum by chance: 1 + 2 = 3.
_MIN_SUMMED_ROWS = 3
_MAX_SUM_BY_CHANCE = 5
_DROP_ADVICE = ambiguity_error(Argument("drop_missing", False), "; if not,", drop_missing=True).args


def find_rows_to_skip(
    table: CellTable,
    roles: Mapping[str, int],
    columns: Mapping[str, pd.Series],
    encoded: Mapping[str, IdColumn],
    options: Options,
) -> list[int]:
    """Return the numbers of the first and last rows that are no links, or ask about them.

    `columns` are those of the `table` that have `roles`, without the rows that lack a user or an item.
    """
    if options.drop_missing is False:
        return []
    origin = table.origin
    ratings = columns.get("rating")
    text_rows = _rows_with_lone_text(encoded["user"]) or _rows_of_prose(encoded["item"], ratings)
    candidates = text_rows or _rows_with_new_name(encoded["user"])
    total_rows = _total_rows(candidates, text_rows, ratings, options.decimal, origin)

    skipped_rows = []
    for row in text_rows or total_rows:
        could_be_header = row == 0 and _could_start_with_header(table)
        is_proven = row in text_rows and row in total_rows
        if not (is_proven or options.drop_missing):
            if could_be_header and isinstance(options, FileOptions) and options.header is False:
                continue
            reason = "the only text among numbers" if text_rows else "a name beside the sum of the other rows"
            advice = _header_advice(roles) if could_be_header else _DROP_ADVICE
            cells = [str(columns[role].iloc[row]).strip() for role in ROLES if role in columns]
            problem = f"{', '.join(cells)[:60]!r} has {reason}, and may be no link. If it is one, pass "
            raise origin.cell_error(columns["user"].rename(None), row, problem, *advice)
        log.info("%s is no link, and is passed over.", origin.locate(columns["user"], row).capitalize())
        skipped_rows.append(row)
    return skipped_rows


def find_lists_to_skip(users: pd.Series, encoded: IdColumn, options: Options, origin: Origin) -> list[int]:
    """Return the numbers of an adjacency list's last rows whose user is the only text, or ask about them."""
    if options.drop_missing is False:
        return []
    # The first rows were judged as titles already.
    rows = [row for row in _rows_with_lone_text(encoded) if row >= len(users) / 2]
    if rows and not options.drop_missing:
        problem = f"{users.iloc[rows[0]]!r} is the only text among numbers. If it is a user, pass "
        raise origin.cell_error(users, rows[0], problem, *_DROP_ADVICE)
    return rows


def _rows_with_lone_text(encoded: IdColumn) -> list[int]:
    """Return the rows at the two ends whose ids are text, if these differ and all other ids are numbers."""
    codes, ids = encoded
    row_count = len(codes)
    # The middle row rules out nearly every column of names at once.
    if ids.dtype.kind in "iu" or not _NUMBER.fullmatch(str(ids[codes[(row_count - 1) // 2]])):
        return []
    first_rows = range(row_count)[:_MAX_ROWS_AT_AN_END]
    last_rows = range(row_count)[::-1][:_MAX_ROWS_AT_AN_END]
    text_rows = set()
    for rows in (first_rows, last_rows):
        for row in rows:
            if _NUMBER.fullmatch(str(ids[codes[row]])):
                break
            text_rows.add(row)
    if not text_rows:
        return []

    text_codes = codes[list(text_rows)]
    # A text that recurs is the id of a node with several links.
    if np.isin(codes, text_codes).sum() > len(set(text_codes)):
        return []
    other_ids = ids.delete(text_codes)
    return sorted(text_rows) if are_several_numbers(other_ids) else []


def _rows_of_prose(items: IdColumn, ratings: pd.Series | None) -> list[int]:
    """Return the end rows such as "3 rows selected", whose item and rating are text among numbers."""
    if ratings is None:
        return []
    return [row for row in _rows_with_lone_text(items) if is_word(str(ratings.iloc[row]))]


def _rows_with_new_name(encoded: IdColumn) -> list[int]:
    """Return the first and the last row, each if its id is text that no other row has."""
    codes, ids = encoded
    return [
        row
        for row in sorted({0, len(codes) - 1})
        if not _NUMBER.fullmatch(str(ids[codes[row]])) and np.count_nonzero(codes == codes[row]) == 1
    ]


def _total_rows(
    candidates: list[int], text_rows: list[int], column: pd.Series | None, decimal: str | None, origin: Origin
) -> list[int]:
    """Return those `candidates` whose value in `column` is the sum of the others, without the `text_rows`."""
    if column is None or not candidates:
        return []
    # Most candidates have a small rating, which shows without the cost of converting the whole column.
    if all(_is_small_number(column.iloc[row]) for row in candidates):
        return []
    try:
        values = np.nan_to_num(to_numbers(column, decimal, origin))
    except DataError:
        # The cell at fault may be in a row that is no link. If it is not, it is reported later.
        return []
    total_rows = []
    for row in candidates:
        others = np.delete(values, [row, *text_rows])
        could_be_chance = np.count_nonzero(others) < _MIN_SUMMED_ROWS or values[row] <= _MAX_SUM_BY_CHANCE
        if not could_be_chance and math.isclose(values[row], others.sum()):
            total_rows.append(row)
    return total_rows


def _is_small_number(cell: object) -> bool:
    return re.fullmatch(NUMBER_PATTERN, str(cell)) is not None and float(str(cell)) <= _MAX_SUM_BY_CHANCE


def _could_start_with_header(table: CellTable) -> bool:
    """Tell whether a file has no header so far, and its first row could name all of its columns."""
    if not (table.top_rows and is_headerless(table.names)):
        return False
    return sum(bool(cell.strip()) for cell in table.top_rows[0]) == len(table.names)


def _header_advice(roles: Mapping[str, int]) -> tuple[str | Argument, ...]:
    positions = {role: roles[role] for role in ROLES if role in roles}
    return ambiguity_error(Argument("header", False), "; if not,", header=True, **positions).args
