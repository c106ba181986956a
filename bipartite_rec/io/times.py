"""Converting a column of times to Unix seconds.

The column may hold pandas' dates, dates as text, or numbers. The size of the numbers tells whether they are
Unix seconds, a finer unit, dates such as 20240131, or a spreadsheet's count of days.
"""

import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from bipartite_rec.graph.times import unix_seconds
from bipartite_rec.io.options import Options, ambiguity_error
from bipartite_rec.io.values import NUMBER_PATTERN, DistinctValues, Origin, to_numbers

# A number may also have a decimal comma or groups of thousands.
_NUMBER_OR_EMPTY = NUMBER_PATTERN + r"|[0-9]+,[0-9]+|[0-9]{1,3}(?:[^-/:0-9][0-9]{3})+(?:[.,][0-9]+)?|"
_ISO_DATE_START = r"\d{4}-\d\d(?:-\d\d|$)|\d{8}"
# This matches 31/01/2024 and 1.2.24. Its groups are the first number, the separator and the second number.
_YEAR_LAST_DATE = r"^(\d\d?)([-/.]) ?(\d\d?)[-/.] ?(?:\d{4}|\d\d)\.?$"
# This matches dates that start with the year, or have the month in words. The pattern is strict because
# pandas would make up the missing parts of a date, and would take a month 13 for the day.
_UNAMBIGUOUS_DATE = (
    r"^\d{4}[-/.] ?(?:0?\d|1[012])[-/.] ?\d\d?\.?$"
    r"|[a-z]{3}.*(?:\d{4}|\d\D+\d\d)"
    r"|\d.*[a-z]{3}.*\d\d"
)
# The one group is the time with its zone, without what leads up to it or a remark in parentheses.
_TIME_OF_DAY = (
    r"(?:T|,? +)(\d+:\d\d[\d:.]*(?: ?[AaPp][Mm])?(?: ?(?:Z|UTC|GMT))?(?: ?[-+]\d[\d:]*)?)(?: \(.*\))?"
)

# This is in the year 5138, so a larger time must be in a finer unit than seconds.
_MAX_SECONDS = 1e11
_MIN_COMPACT_DATE = 1900_01_01
_MAX_COMPACT_DATE = 2100_12_31
# Spreadsheets number the days. These numbers are those of 1 January 1970 and of a day in 2110.
_SPREADSHEET_DAY_OF_1970 = 25_569
_MAX_SPREADSHEET_DAY = 3 * _SPREADSHEET_DAY_OF_1970
_SECONDS_PER_DAY = 86_400
_MONTHS = 12
_TRIAL_CAST_ROWS = 100
_ADVICE = ambiguity_error(" Correct it, or do without the column:", time=False).args


def to_seconds(column: pd.Series, options: Options, origin: Origin) -> np.ndarray:
    """Return a column as Unix seconds, with NaN for an empty cell."""
    column = _try_arrow_cast(column)
    if column.dtype.kind == "M":
        return unix_seconds(pd.DatetimeIndex(column))
    if column.dtype.kind not in "iuf":
        distinct = DistinctValues(column, origin)
        text = distinct.as_text()
        if not text.str.fullmatch(_NUMBER_OR_EMPTY).all():
            return distinct.by_row(_seconds_from_text(text, distinct, options.dayfirst))
    if column.dtype == np.int64:
        numbers = np.asarray(column)
    else:
        numbers = to_numbers(column, options.decimal, origin, "time")
    return _seconds_from_numbers(numbers, column, origin)


def _try_arrow_cast(column: pd.Series) -> pd.Series:
    """Return text as integers or dates if Arrow can convert it as it stands, and any other column unchanged.

    Times are mostly distinct, so this is much cheaper than finding the distinct values first.
    """
    is_arrow_text = isinstance(column.array, pd.arrays.ArrowExtensionArray) and column.dtype.type is str
    if not is_arrow_text:
        return column
    text = pa.array(column)
    for arrow_type in (pa.int64(), pa.timestamp("us"), pa.timestamp("us", "UTC")):
        with suppress(pa.ArrowInvalid):
            # Each cell that fails is slow, so a few cells are tried before the whole column.
            text[:_TRIAL_CAST_ROWS].cast(arrow_type)
            converted = text.cast(arrow_type).to_numpy(zero_copy_only=False)
            return pd.Series(converted, column.index, name=column.name, copy=False)
    return column


def _seconds_from_numbers(numbers: np.ndarray, column: pd.Series, origin: Origin) -> np.ndarray:
    """Convert a spreadsheet's days, dates such as 20240131, or Unix time in seconds or a finer unit."""
    earliest = np.fmin.reduce(numbers)
    latest = np.fmax.reduce(numbers)

    could_be_days = earliest >= _SPREADSHEET_DAY_OF_1970 and latest < _MAX_SPREADSHEET_DAY
    if could_be_days and ("date" in str(column.name).lower() or (numbers % 1 > 0).any()):
        return np.rint((numbers - _SPREADSHEET_DAY_OF_1970) * _SECONDS_PER_DAY)

    if earliest >= _MIN_COMPACT_DATE and latest <= _MAX_COMPACT_DATE:
        distinct = DistinctValues(pd.Series(numbers), origin)
        digits = distinct.values.astype(np.int64).astype(str)
        dates = pd.to_datetime(digits, format="%Y%m%d", errors="coerce")
        if not dates.hasnans:
            return distinct.by_row(unix_seconds(dates))

    units_per_second = 1.0
    while latest / units_per_second > _MAX_SECONDS:
        units_per_second *= 1000
    if units_per_second == 1:
        return numbers
    _require_one_unit(numbers, units_per_second, column, origin)
    return numbers / units_per_second


def _require_one_unit(
    numbers: np.ndarray, units_per_second: float, column: pd.Series, origin: Origin
) -> None:
    """Refuse a column in which some times are in a coarser unit than the latest one."""
    is_coarser = (numbers > 0) & (numbers <= _MAX_SECONDS * units_per_second / 1000)
    if not is_coarser.any():
        return
    # The error points at a row of the minority.
    row = int(is_coarser.argmax() if is_coarser.mean() < 0.5 else np.nanargmax(numbers))
    problem = f"{numbers[row]:.0f} is in another unit than other times, as milliseconds are to seconds."
    raise origin.cell_error(column, row, problem, *_ADVICE)


def _seconds_from_text(text: pd.Index, distinct: DistinctValues, dayfirst: bool | None) -> np.ndarray:
    """Return the seconds of each distinct value, given as `text`. ISO dates take pandas' fast parser."""
    iso_text = text.where(text.str.match(_ISO_DATE_START))
    iso_seconds = unix_seconds(pd.to_datetime(iso_text, format="ISO8601", utc=True, errors="coerce"))

    # The general parser is slow. It gets the days and the times of day apart, since each has few values.
    other_text = text.where(np.isnan(iso_seconds), "").str.replace("[\xa0\u202f]", " ", regex=True)
    days = other_text.str.replace(_TIME_OF_DAY, "", regex=True)
    day_starts = _parse_days(days, distinct, dayfirst)
    has_time_of_day = days != other_text
    seconds_into_day = _parse_times_of_day(other_text.where(has_time_of_day, " 0:00"))

    seconds = np.fmax(iso_seconds, day_starts + seconds_into_day)
    distinct.refuse(np.isnan(seconds) & (text != ""), "is not a date with its year.", *_ADVICE)
    return seconds


def _parse_days(days: pd.Index, distinct: DistinctValues, dayfirst: bool | None) -> np.ndarray:
    """Return the second at which each of `days` starts, or NaN. There is one for each distinct value."""
    codes, distinct_days = pd.factorize(days)
    parts = distinct_days.str.extract(_YEAR_LAST_DATE)
    first_numbers = parts[0].astype(float).to_numpy()
    separators = parts[1].dropna()
    second_numbers = parts[2].astype(float).to_numpy()

    if dayfirst is None:
        if (first_numbers > _MONTHS).any():
            dayfirst = True
        elif (second_numbers > _MONTHS).any():
            dayfirst = False
        elif (separators == ".").all():
            dayfirst = True
        else:
            # The order matters unless the two numbers are equal, as in 01/01/2024.
            is_ambiguous = abs(first_numbers - second_numbers) > 0
            question = ambiguity_error("could have the day or the month first. Pass", dayfirst=(True, False))
            distinct.refuse(is_ambiguous[codes], *question.args)
            dayfirst = False

    months = second_numbers if dayfirst else first_numbers
    year_last_starts = _parse_any_format(distinct_days.where(months <= _MONTHS), dayfirst)
    is_unambiguous = distinct_days.str.contains(_UNAMBIGUOUS_DATE, case=False)
    other_starts = _parse_any_format(distinct_days.where(is_unambiguous))
    return np.fmax(year_last_starts, other_starts)[codes]


def _parse_times_of_day(text: pd.Index) -> np.ndarray:
    """Return the seconds from midnight in UTC to the time of day that each text holds."""
    on_first_day = text.str.replace(f"^.*?{_TIME_OF_DAY}.*", r"1970-01-01 \1", regex=True)
    # pandas takes GMT+2 to be behind GMT, so only the offset is kept.
    on_first_day = on_first_day.str.replace("(?:GMT|UTC) ?([-+])", r"\1", regex=True)
    return _parse_any_format(on_first_day)


def _parse_any_format(text: pd.Index, dayfirst: bool = False) -> np.ndarray:
    """Return Unix seconds, or NaN, by pandas' general parser. Each distinct text is parsed once."""
    codes, distinct_text = pd.factorize(text, use_na_sentinel=False)
    with warnings.catch_warnings(action="ignore"):
        dates = pd.to_datetime(distinct_text, format="mixed", dayfirst=dayfirst, utc=True, errors="coerce")
    return unix_seconds(dates)[codes]
