"""Advice for a table with a header whose user or item column is unknown, judged by the table's cells."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from bipartite_rec.errors import Argument, DataError
from bipartite_rec.graph.rules import BY_ORDER
from bipartite_rec.graph.side import KINDS
from bipartite_rec.io.columns import find_link_columns, unknown_ids_error, unused_names
from bipartite_rec.io.options import ROLES, Options
from bipartite_rec.io.tables.cells import TOP_ROWS, CellTable, Row, is_word
from bipartite_rec.io.time_columns import DATE_PATTERN, find_date_and_time
from bipartite_rec.io.values import WHITESPACE

# In fewer rows than this, ids may by chance be all the same, or count up.
_MIN_ROWS_TO_JUDGE = 10
# A matrix may have a few columns of text that describe its rows.
_MIN_SHARE_OF_NUMERIC_COLUMNS = 0.75
_MIN_SHARE_OF_ZEROS = 1 / 3
_MANY_COLUMNS = 12
_ZEROS = ("", "0", "0.0")
_MARKS = (*_ZEROS, "1", "1.0", "x", "X")
# This matches a fraction, or a date that starts with digits.
_MEASUREMENT = r"-?\d*[.,]\d*[1-9]\d*|" + DATE_PATTERN


def require_id_columns(table: CellTable, options: Options, *, may_be_matrix: bool) -> None:
    """Refuse a table whose names do not tell its users and its items, with advice that fits its cells.

    With `may_be_matrix`, a wide table of zeros and ones is refused even if a column has an item's usual name.
    """
    name = table.origin.name
    is_wide = len(table.names) > len(ROLES)
    if may_be_matrix and is_wide and table.top_rows and _has_only_marks(table.top_rows):
        raise _matrix_error(table)
    if options.time == BY_ORDER or find_date_and_time(table, options):
        options = replace(options, time=False)
    positions = find_link_columns(table.names, options, name)
    missing_count = sum(kind not in positions for kind in KINDS)
    if not missing_count:
        return

    rows = _sample_rows(table)
    matrix_advice: list[str | Argument] = []
    if _could_be_matrix(rows):
        if len(table.names) >= _MANY_COLUMNS or _is_sparse(rows):
            raise _matrix_error(table)
        if "rating" not in positions and "time" not in positions:
            matrix_advice = ["If it is a matrix of users x items, ", *_way_to_read_matrix(table), ". "]
    candidates = _id_candidates(table, unused_names(table.names, positions), missing_count)
    raise unknown_ids_error(table.names, positions, name, candidates, *matrix_advice)


def _matrix_error(table: CellTable) -> DataError:
    return DataError(
        f"{table.origin.name} looks like a matrix of users x items: ",
        *_way_to_read_matrix(table),
        ". If it has a row for each link, name its user and item columns instead.",
    )


def _way_to_read_matrix(table: CellTable) -> list[str | Argument]:
    if table.origin.is_file:
        return ["pass ", Argument("format", "incidence")]
    return ["give it to Biadjacency.from_scipy, with the users as its index"]


def _sample_rows(table: CellTable) -> list[Row]:
    """Return the table's first rows as text, all of one length."""
    width = len(table.names)
    if table.top_rows:
        frame = pd.DataFrame([(row + [""] * width)[:width] for row in table.top_rows])
    else:
        columns = [table.column(position).iloc[:TOP_ROWS].tolist() for position in range(width)]
        frame = pd.DataFrame(columns, dtype=object).T
    return [
        [str(cell).strip(WHITESPACE) for cell in row] for row in frame.astype(object).fillna("").to_numpy()
    ]


def _has_only_marks(rows: Sequence[Row]) -> bool:
    """Tell whether each row has a name of its own, followed by nothing but zeros, ones and crosses."""
    return all(cell in _MARKS for row in rows for cell in row[1:]) and _has_distinct_first_cells(rows)


def _has_distinct_first_cells(rows: Sequence[Row]) -> bool:
    return len({tuple(row[:1]) for row in rows}) == len(rows)


def _could_be_matrix(rows: list[Row]) -> bool:
    """Tell whether each row has a name of its own, and is followed mostly by columns of numbers."""
    columns = list(zip(*rows, strict=True))[1:]
    if len(columns) < 2 or not _has_distinct_first_cells(rows):
        return False
    is_numeric = [not any(map(is_word, set(column).difference(_MARKS))) for column in columns]
    return bool(np.mean(is_numeric) >= _MIN_SHARE_OF_NUMERIC_COLUMNS)


def _is_sparse(rows: list[Row]) -> bool:
    """Tell whether many cells are zero or empty, and most columns have such a cell."""
    is_zero = np.isin(np.array(rows)[:, 1:], _ZEROS)
    return bool(is_zero.mean() >= _MIN_SHARE_OF_ZEROS and is_zero.any(axis=0).mean() > 0.5)


def _id_candidates(table: CellTable, names: list[Hashable], count: int) -> list[Hashable]:
    """Return the first `count` of `names` whose columns could hold ids, or all if there are too few."""
    likely_names = (name for name in names if _could_hold_ids(table.column(table.names.index(name))))
    candidates = list(islice(likely_names, count))
    return candidates if len(candidates) == count else names


def _could_hold_ids(column: pd.Series) -> bool:
    """Tell whether a column holds something other than fractions, dates, one value, or row numbers."""
    text = column.astype(str)
    sample = text.iloc[:TOP_ROWS]
    if sample.str.fullmatch(_MEASUREMENT).any():
        return False
    if len(sample) < _MIN_ROWS_TO_JUDGE:
        return True
    steps = pd.to_numeric(sample, errors="coerce").diff().iloc[1:]
    return text.nunique() > 1 and not (steps == 1).all()
