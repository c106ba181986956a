"""Finding the rows of a table that have no user or no item.

Such a cell is empty, or holds a placeholder such as NULL. A placeholder could also be an id, so the caller
decides with `drop_missing`.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from bipartite_rec.errors import Argument, DataError
from bipartite_rec.io.options import Options, ambiguity_error
from bipartite_rec.io.source import log
from bipartite_rec.io.values import MISSING_MARKERS, DistinctValues, Origin, are_numbers, are_several_numbers

# Programs write these for a missing value, and they are hardly ever a name.
_PLACEHOLDERS = ("NULL", "null", "(null)", "\\N", "N/A", "n/a", "#N/A", "<NA>", "NaN")
# NA, None and nan may be names, so these count as placeholders only in a column of numbers.
_PLACEHOLDERS_AMONG_NUMBERS = (
    *_PLACEHOLDERS,
    *MISSING_MARKERS,
    *map(str.upper, MISSING_MARKERS),
    *map(str.title, MISSING_MARKERS),
    "?",
    ".",
)


class IdColumn(NamedTuple):
    """A column of users or items: its distinct `ids`, and each row's position among them, or -1."""

    codes: np.ndarray
    ids: pd.Index


def clear_placeholders(
    encoded: IdColumn, kind: str, column: pd.Series, options: Options, origin: Origin
) -> IdColumn:
    """Give the code -1 to the rows whose id is a placeholder, or ask whether it is one."""
    codes, ids = encoded
    if options.drop_missing is False or ids.dtype.kind in "iu":
        return encoded
    is_placeholder = _find_placeholders(encoded)
    if not is_placeholder.any():
        return encoded
    # The code -1 picks the False that is appended here.
    has_placeholder = np.append(is_placeholder, False)[codes]
    if options.drop_missing:
        return IdColumn(np.where(has_placeholder, -1, codes), ids)

    # A single row makes no heavy node, so it matters only if it would turn integer ids into text.
    rows = np.flatnonzero(has_placeholder)
    other_ids = ids[~is_placeholder].astype(str)
    if len(rows) == 1 and not other_ids.str.fullmatch(r"0|-?[1-9][0-9]*(?:\.0+)?").all():
        return encoded
    question = ambiguity_error(
        f"{ids[codes[rows[0]]]!r} may mean that the {kind} is missing. To keep it as an id, pass ",
        Argument("drop_missing", False),
        f"; to pass over such rows ({len(rows):,} in all),",
        drop_missing=True,
    )
    raise origin.cell_error(column, rows[0], *question.args)


def _find_placeholders(encoded: IdColumn) -> np.ndarray:
    """Tell for each id whether it may stand for a missing value."""
    codes, ids = encoded
    is_candidate = _is_among(ids, _PLACEHOLDERS_AMONG_NUMBERS)
    if not is_candidate.any():
        return is_candidate
    is_number = are_numbers(ids)
    is_name = ~is_number & ~is_candidate
    # A row of totals at either end leaves a column of numbers what it is.
    names = np.flatnonzero(is_name)
    is_total_only = names.tolist() in ([codes[0]], [codes[-1]]) and are_several_numbers(ids[is_number])
    if is_number.any() and (not len(names) or is_total_only):
        return is_candidate
    return _is_among(ids, _PLACEHOLDERS)


def _is_among(ids: pd.Index, texts: Sequence[str]) -> np.ndarray:
    # pandas' `isin` converts the texts one by one, which takes longer than searching a small table.
    return np.asarray(compute.is_in(pa.array(ids.astype(str)), pa.array(texts)))


def find_complete_rows(
    users: np.ndarray,
    items: np.ndarray,
    columns: Iterable[pd.Series],
    locations: pd.Series,
    options: Options,
    origin: Origin,
) -> np.ndarray:
    """Tell for each row whether it has both a user and an item, whose codes are `users` and `items`.

    A row that has only one of them, or only a value in one of the other `columns`, is an error unless the
    caller passed `drop_missing`. The error takes the row's line from the index of `locations`.
    """
    is_complete = (users >= 0) & (items >= 0)
    if is_complete.all():
        return is_complete
    is_partial = (users >= 0) != (items >= 0)
    rows_without_ids = np.flatnonzero((users < 0) & (items < 0))
    for column in columns:
        distinct = DistinctValues(column.iloc[rows_without_ids], origin)
        is_partial[rows_without_ids] |= distinct.by_row(np.asarray(distinct.as_text() != "", bool), False)

    partial_rows = np.flatnonzero(is_partial)
    if len(partial_rows) and not options.drop_missing:
        missing_kind = "item" if users[partial_rows[0]] >= 0 else "user"
        question = ambiguity_error(
            f"the {missing_kind} is missing. "
            f"Fill it in, or pass over such rows ({len(partial_rows):,} in all) with",
            drop_missing=True,
        )
        raise origin.cell_error(locations, partial_rows[0], *question.args)
    if options.drop_missing:
        log.info("Rows with no user or no item, which are passed over: %s.", f"{(~is_complete).sum():,}")
    if not is_complete.any():
        raise DataError(f"No row of {origin.name} has a user and an item: it is empty.")
    return is_complete
