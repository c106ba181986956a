"""Finding the margins of a matrix: an outer row or column that only sums up the others.

A first or last row and column are margins in these cases:

- Both equal the sums of the rest, or both equal the means, whatever their names. Means count only where
  the values vary, so the full row of a matrix of zeros and ones is data.
- Both are named as totals, and each of their values lies between the smallest value and the sum of its line.
  This covers a pivot table's maxima, medians and means of repeated pairs, which its cells cannot reproduce.
- One alone is named as a total, and equals the sums or the means.

The rules apply again to what is left, since a total may stand below a pivot table's own. Rows and columns
without any value, such as a note below the table, do not count as first or last.

Here a line is a row or a column without its margin, and NaN is an empty cell.
"""

import logging
import re
from collections.abc import Hashable
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

log = logging.getLogger("bipartite_rec")

_NAMES_OF_TOTALS = ("total", "totals", "sum", "grandtotal", "all", "mean", "average")
_LAST_AND_FIRST = (-1, 0)
_SAMPLE_ROWS = 20
# Numbers with more decimals than this are taken not to be rounded.
_MAX_DECIMALS = 6
_RELATIVE_TOLERANCE = 1e-6
# Where no name speaks for margins, rounding may explain only this share of the range of the values.
_MAX_ROUNDING_SHARE = 0.1


class DataPositions(NamedTuple):
    """The positions of the rows and of the columns that are no margins."""

    rows: np.ndarray
    columns: np.ndarray


class _Rounding(NamedTuple):
    """By how much one number may have been rounded, and by how much a margin may be off in all."""

    error: float
    limit: float = np.inf


def without_margins(frame: pd.DataFrame) -> pd.DataFrame:
    """Return a table of numbers without its margins. Any other table is returned as it is.

    >>> without_margins(pd.crosstab(pd.Series([1, 1, 2]), pd.Series([7, 8, 8]), margins=True)).index.tolist()
    [1, 2]
    """
    if not all(dtype.kind in "biuf" for dtype in frame.dtypes):
        return frame
    rows, columns = find_data(frame.to_numpy(float, na_value=np.nan), frame.index, frame.columns)
    if (len(rows), len(columns)) == frame.shape:
        return frame
    data = frame.iloc[rows, columns]
    # Beside a name such as "All", integers were held as objects.
    data = data.set_axis(data.index.infer_objects(), axis="index")
    return data.set_axis(data.columns.infer_objects(), axis="columns")


def find_data(values: np.ndarray, row_names: pd.Index, column_names: pd.Index) -> DataPositions:
    """Return the rows and the columns of the matrix `values` that are no margins."""
    is_filled = ~np.isnan(values)
    filled = DataPositions(np.flatnonzero(is_filled.any(axis=1)), np.flatnonzero(is_filled.any(axis=0)))
    rows, columns = filled
    if values.shape != (len(rows), len(columns)):
        values = values[np.ix_(rows, columns)]
    # An infinite value gives NaN here, which matches nothing. The caller refuses it later.
    with np.errstate(invalid="ignore", over="ignore"):
        while inside := _inside_of_margins(values, row_names[rows], column_names[columns]):
            values = values[inside]
            rows = rows[inside[0]]
            columns = columns[inside[1]]
        _warn_of_kept_totals(values, column_names[columns])
        _warn_of_kept_totals(values.T, row_names[rows])
    return DataPositions(
        np.delete(np.arange(len(row_names)), np.setdiff1d(filled.rows, rows)),
        np.delete(np.arange(len(column_names)), np.setdiff1d(filled.columns, columns)),
    )


def _inside_of_margins(
    values: np.ndarray, row_names: pd.Index, column_names: pd.Index
) -> tuple[slice, slice] | None:
    """Return the rows and the columns that are left without one outer margin or pair of them, if any."""
    if (corner := _find_corner(values, row_names, column_names)) is not None:
        return _others(corner[0]), _others(corner[1])
    if (column := _find_lone_total(values, column_names)) is not None:
        return slice(None), _others(column)
    if (row := _find_lone_total(values.T, row_names)) is not None:
        return _others(row), slice(None)
    return None


def _others(end: int) -> slice:
    """Return the positions other than `end`, which is 0 for the first or -1 for the last."""
    return slice(1, None) if end == 0 else slice(None, -1)


def _find_corner(values: np.ndarray, row_names: pd.Index, column_names: pd.Index) -> tuple[int, int] | None:
    """Return the positions of a row and a column that are margins together, if there are such."""
    if min(values.shape) < 2:
        return None
    for row, column in product(_LAST_AND_FIRST, repeat=2):
        row_name = row_names[row]
        column_name = column_names[column]
        # The matrix is flipped so that the margins in question come last.
        flipped = values[::-1] if row == 0 else values
        flipped = flipped[:, ::-1] if column == 0 else flipped

        are_named = _is_named_as_total(row_name) and _is_named_as_total(column_name)
        if are_named and _is_within_bounds(flipped[:-1]) and _is_within_bounds(flipped.T[:-1]):
            log.info("The row %r and the column %r hold totals, and are passed over.", row_name, column_name)
            return row, column
        next_row_name = row_names[1 if row == 0 else -2]
        if _is_named_as_total(row_name) and next_row_name == column_name:
            # The column belongs to the next row, and this row is a second total.
            continue
        share_name = _is_only_shared_name(row_name, column_name, row_names, column_names)
        if _ends_in_margins(flipped, share_name):
            level = logging.INFO if share_name else logging.WARNING
            message = "The row %r and the column %r equal the sums or means of the rest, and are passed over."
            log.log(level, message, row_name, column_name)
            return row, column
    return None


def _find_lone_total(values: np.ndarray, column_names: pd.Index) -> int | None:
    """Return the position of a first or last column that is named as a total, and sums up the others."""
    for end in _LAST_AND_FIRST:
        if len(column_names) < 2 or not _is_named_as_total(column_names[end]):
            continue
        lines = values[:, _others(end)]
        margin = values[:, end]
        rounding = _Rounding(_rounding_error(margin))
        # A mean beside a sum leaves the sum out.
        is_data = [not _is_named_as_total(name) for name in column_names[_others(end)]]
        for summed in (lines, lines[:, is_data]):
            if _matching_summaries(summed, margin, rounding) & _telling_summaries(summed):
                log.info("%r holds totals and is passed over.", column_names[end])
                return end
    return None


def _warn_of_kept_totals(values: np.ndarray, column_names: pd.Index) -> None:
    """Warn of a first or last column that has the name of a total or its values, but not both."""
    if len(column_names) < 2:
        return
    for end in _LAST_AND_FIRST:
        name = column_names[end]
        if _is_named_as_total(name):
            log.warning("%r is named as a total but does not add up, so it is kept.", name)
        elif _are_sums(values[:, _others(end)], values[:, end]):
            log.warning("%r equals the sums of the rest, but is kept. If it is a total, call it Total.", name)


def _are_sums(lines: np.ndarray, margin: np.ndarray) -> bool:
    """Tell whether `margin` has the sum of each line. At least two must be sums of several values."""
    rounding = _Rounding(0.0)
    for rows in (slice(_SAMPLE_ROWS), slice(None)):
        if "sum" not in _matching_summaries(lines[rows], margin[rows], rounding):
            return False
    has_several_values = (lines > 0).sum(axis=1) > 1
    return bool(has_several_values.sum() > 1)


# Names.


def _is_named_as_total(name: Hashable) -> bool:
    """Tell whether a name is that of a total. Of a name with several levels, any level may be."""
    levels = name if isinstance(name, tuple) else (name,)
    return any(re.sub(r"[\W_]", "", str(level).casefold()) in _NAMES_OF_TOTALS for level in levels)


def _is_only_shared_name(
    row_name: Hashable, column_name: Hashable, row_names: pd.Index, column_names: pd.Index
) -> bool:
    """Tell whether a row and a column have the same word as their name, and no others do."""
    if not (isinstance(row_name, str) and isinstance(column_name, str) and row_name == column_name):
        return False
    shared_names = set(row_names.tolist()) & set(column_names.tolist())
    shared_words = [name for name in shared_names if isinstance(name, str) and re.search(r"[^\W\d]", name)]
    return shared_words == [row_name]


# Numbers.


def _ends_in_margins(values: np.ndarray, share_name: bool) -> bool:
    """Tell whether the last row and the last column both hold the sums of the rest, or both the means."""
    body = values[:-1, :-1]
    last_column = values[:-1, -1]
    last_row = values[-1, :-1]
    error = _rounding_error(np.append(last_column, last_row))
    rounding = _Rounding(error)
    if share_name and not error:
        # Means may have been rounded to whole numbers.
        rounding = _Rounding(0.5, limit=0.5)
    # A few rows rule out nearly every matrix that has no margins.
    if not _matching_summaries(body[:_SAMPLE_ROWS], last_column[:_SAMPLE_ROWS], rounding):
        return False

    is_filled = np.nan_to_num(body) != 0
    if is_filled.sum() < 2:
        return False
    if not share_name:
        # Where no line has two values to sum up, the margins would only be copies, as data often is.
        longest_line = max(is_filled.sum(axis=0).max(), is_filled.sum(axis=1).max())
        if min(body.shape) < 2 or longest_line < 2:
            return False
        rounding = _Rounding(error, limit=_MAX_ROUNDING_SHARE * np.ptp(body[is_filled]))

    summaries = _telling_summaries(body)
    summaries &= _matching_summaries(body, last_column, rounding)
    summaries &= _matching_summaries(body.T, last_row, rounding)
    corner = values[-1:, -1]
    if np.nan_to_num(corner).any():
        # The corner sums up all cells, or one of the margins.
        lines = (body.reshape(1, -1), last_row[None], last_column[None])
        summaries &= set().union(*(_matching_summaries(line, corner, rounding) for line in lines))
    return bool(summaries)


def _matching_summaries(lines: np.ndarray, margin: np.ndarray, rounding: _Rounding) -> set[str]:
    """Return the names of those summaries of each row of `lines` that equal `margin`.

    A pivot table's mean leaves out empty cells, which may since have been filled with zeros.
    """
    numbers = np.nan_to_num(lines)
    sums = numbers.sum(axis=1)
    nonzero_counts = np.count_nonzero(numbers, axis=1)
    counts = np.count_nonzero(~np.isnan(lines), axis=1)
    # The margin may be rounded, and so may each number in it. In a mean their errors do not pile up.
    sum_error = rounding.error * (1 + nonzero_counts)
    mean_error = rounding.error * 2
    summaries = {
        "sum": (sums, sum_error),
        "mean": (sums / np.maximum(counts, 1), mean_error),
        "mean without zeros": (sums / np.maximum(nonzero_counts, 1), mean_error),
    }
    stated = np.nan_to_num(margin)
    return {
        name
        for name, (summary, error) in summaries.items()
        if (
            abs(summary - stated) <= np.minimum(error, rounding.limit) + _RELATIVE_TOLERANCE * abs(stated)
        ).all()
    }


def _telling_summaries(body: np.ndarray) -> set[str]:
    """Return the summaries that can tell a margin from data. The mean of equal values cannot."""
    numbers = body[~np.isnan(body)]
    summaries = {"sum"}
    for name, values in (("mean", numbers), ("mean without zeros", numbers[numbers != 0])):
        if len(values) and np.ptp(values) > 0:
            summaries.add(name)
    return summaries


def _is_within_bounds(rows: np.ndarray) -> bool:
    """Tell whether each row's last value lies between the smallest and the sum of its other values."""
    lines = rows[:, :-1]
    margin = np.nan_to_num(rows[:, -1])
    sums = np.nansum(lines, axis=1)
    # For negative values the sum is the lower bound.
    lowest = np.fmin(np.fmin.reduce(lines, axis=1), sums)
    highest = np.fmax(np.fmax.reduce(lines, axis=1), sums)
    slack = _rounding_error(margin) * rows.shape[1] + _RELATIVE_TOLERANCE * abs(margin)
    return bool(((lowest - slack <= margin) & (margin <= highest + slack)).all())


def _rounding_error(numbers: np.ndarray) -> float:
    """Return half a unit of the last decimal that `numbers` show. Whole numbers are taken to be exact."""
    numbers = numbers[np.isfinite(numbers)]
    for decimals in range(_MAX_DECIMALS + 1):
        if np.allclose(numbers, numbers.round(decimals), rtol=1e-12, atol=0):
            return 0.5 / 10**decimals if decimals else 0.0
    return 0.0
