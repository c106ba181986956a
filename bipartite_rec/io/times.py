"""Converting a column of times to Unix seconds.

The column may hold pandas' dates, dates as text, or numbers. The size of the numbers tells whether they are
Unix seconds, a finer unit, years, dates such as 20240131, or a spreadsheet's count of days.
"""

import datetime
import math
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa

from bipartite_rec.errors import Argument
from bipartite_rec.graph.times import (
    DIGIT_LAYOUTS,
    MAX_UNIX_SECONDS,
    SECONDS_PER_DAY,
    DigitLayout,
    dates_in_layout,
    units_per_second,
    unix_seconds,
)
from bipartite_rec.io.options import Options, ambiguity_error
from bipartite_rec.io.source import log
from bipartite_rec.io.values import (
    NUMBER_PATTERN,
    DistinctValues,
    Origin,
    is_arrow_text,
    to_numbers,
    try_cast,
)

# A number may also have a decimal comma or groups of thousands.
_NUMBER_OR_EMPTY = NUMBER_PATTERN + r"|[0-9]+,[0-9]+|[0-9]{1,3}(?:[^-/:0-9][0-9]{3})+(?:[.,][0-9]+)?|"
# A spreadsheet keeps six digits of a number that has twelve or more.
_SHORTENED_NUMBER = r"[1-9](?:[.,][0-9]{1,5})?E\+1[1-9]"
_ISO_DATE_START = r"\d{4}-\d\d(?:-\d\d|$)|\d{8}"
# This matches 31/01/2024 and 1.2.24. Its groups are the first number, the separator and the second number.
_YEAR_LAST_DATE = r"^(\d\d?)([-/.]) ?(\d\d?)[-/.] ?(?:\d{4}|\d\d)\.?$"
# This matches 24-01-31. Its groups are the year, the separator, the month and the day.
_SHORT_YEAR_FIRST_DATE = r"^(\d\d)([-/.]) ?(\d\d?)[-/.] ?(\d\d?)\.?$"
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

# Spreadsheets and pandas put one of these days before a time that has no date.
_NO_DATE = r"^(?:1899-12-3[01]|1900-01-01|1970-01-01)[ T]"
# This matches a length of time that no clock shows, such as 25:10.
_LONG_DURATION = r"(?:2[5-9]|[3-9]\d|[1-9]\d\d+):[0-5]\d(?::[\d.]+)?|24:(?:0[1-9]|[1-5]\d)(?::[\d.]+)?"

# Spreadsheets number the days. These numbers are those of 1 January 1970 and of a day in 2110.
_SPREADSHEET_DAY_OF_1970 = 25_569
_MAX_SPREADSHEET_DAY = 3 * _SPREADSHEET_DAY_OF_1970
_MONTHS = 12
_MAX_DAY_OF_MONTH = 31
# What a column holds is judged by about this many of its rows.
SAMPLE_ROWS = 1000
_EXAMPLE_DATE = datetime.datetime(2024, 1, 31, 12, 30)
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
        problem = "is how a spreadsheet shortens a number."
        distinct.refuse(text.str.fullmatch(_SHORTENED_NUMBER), problem, *_ADVICE)
    if column.dtype == np.int64:
        numbers = np.asarray(column)
    else:
        numbers = to_numbers(column, options.decimal, origin, "time")
    return _seconds_from_numbers(numbers, column, origin)


def _try_arrow_cast(column: pd.Series) -> pd.Series:
    """Return text as integers or dates if Arrow can convert it as it stands, and any other column unchanged.

    Times are mostly distinct, so this is much cheaper than finding the distinct values first.
    """
    if not is_arrow_text(column):
        return column
    text = pa.array(column)
    for arrow_type in (pa.int64(), pa.timestamp("us"), pa.timestamp("us", "UTC")):
        converted = try_cast(text, arrow_type)
        if converted is not None:
            return pd.Series(converted, column.index, name=column.name, copy=False)
    return column


def _seconds_from_numbers(numbers: np.ndarray, column: pd.Series, origin: Origin) -> np.ndarray:
    """Convert a spreadsheet's days, years, dates such as 20240131, or Unix time in any unit."""
    known = numbers if numbers.dtype.kind == "i" else numbers[~np.isnan(numbers)]
    if not len(known):
        return numbers
    sample = known[:: math.ceil(len(known) / SAMPLE_ROWS)]

    is_day = _is_spreadsheet_day(sample)
    is_named_as_date = "date" in str(column.name).lower()
    if is_named_as_date and _are_most(is_day, sample) and _stand_apart(is_day, sample):
        _refuse_strays(numbers, _is_spreadsheet_day(numbers), "a spreadsheet's day", column, origin)
    if is_day.all() and _is_spreadsheet_day(known).all() and (is_named_as_date or (known % 1 > 0).any()):
        return np.rint((numbers - _SPREADSHEET_DAY_OF_1970) * SECONDS_PER_DAY)

    for layout in DIGIT_LAYOUTS:
        if _has_layout(sample, layout):
            seconds = dates_in_layout(numbers, layout)
            what = "a year" if layout.format == "%Y" else f"a date such as {_EXAMPLE_DATE:{layout.format}}"
            _refuse_strays(numbers, ~np.isnan(seconds), what, column, origin)
            return seconds

    units = units_per_second(known.max())
    if units == 1:
        return numbers
    _require_one_unit(numbers, units, column, origin)
    return numbers / units


def _is_spreadsheet_day(numbers: np.ndarray) -> np.ndarray:
    return (numbers >= _SPREADSHEET_DAY_OF_1970) & (numbers < _MAX_SPREADSHEET_DAY)


def _has_layout(sample: np.ndarray, layout: DigitLayout) -> bool:
    """Tell whether a column's numbers spell dates in this layout, apart from some strays."""
    if not ((sample >= layout.lowest) & (sample <= layout.highest)).any():
        return False
    is_date = ~np.isnan(dates_in_layout(sample, layout))
    if layout.format == "%Y":
        return _are_most(is_date, sample) and _stand_apart(is_date, sample)
    # Few numbers spell a whole date by chance, so half of them are enough.
    return _are_most(is_date, sample) or ("%d" in layout.format and is_date.mean() >= 0.5)


def _are_most(fits: np.ndarray, sample: np.ndarray) -> bool:
    """Tell whether most rows fit, or most distinct numbers do, as where many rows have 0 for no date."""
    return bool(fits.mean() > 0.5 or len(np.unique(sample[fits])) > len(np.unique(sample[~fits])))


def _stand_apart(fits: np.ndarray, sample: np.ndarray) -> bool:
    """Tell whether the numbers that fit are closer to each other than to any of the rest.

    A counter may run through the range of the years or of a spreadsheet's days, but it leaves no such gap.
    """
    lowest = sample[fits].min()
    highest = sample[fits].max()
    span = highest - lowest
    others = sample[~fits]
    return bool(((others < lowest - span) | (others > highest + span)).all())


def _refuse_strays(
    numbers: np.ndarray, fits: np.ndarray, what: str, column: pd.Series, origin: Origin
) -> None:
    """Raise for the first number that does not fit. `what` says what the others are."""
    is_stray = ~fits & ~np.isnan(numbers)
    if is_stray.any():
        row = int(is_stray.argmax())
        problem = f"{numbers[row]:.15g} is not {what}, as the other times are."
        raise origin.cell_error(column, row, problem, *_ADVICE)


def _require_one_unit(numbers: np.ndarray, units: float, column: pd.Series, origin: Origin) -> None:
    """Refuse a column in which some times are in a coarser unit than the latest one."""
    is_coarser = (numbers > 0) & (numbers <= MAX_UNIX_SECONDS * units / 1000)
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
    year_first_starts = _parse_short_years_first(distinct_days, codes, distinct, dayfirst)
    if year_first_starts is not None:
        return year_first_starts[codes]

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
            could_be_year = distinct_days.str.fullmatch(r"\d\d-\d\d-[0-3]\d").any()
            remark = " If the year is first, write it with four digits instead." if could_be_year else ""
            distinct.refuse(is_ambiguous[codes], *question.args, remark)
            dayfirst = False

    months = second_numbers if dayfirst else first_numbers
    year_last_starts = _parse_any_format(distinct_days.where(months <= _MONTHS), dayfirst)
    return np.fmax(year_last_starts, _parse_unambiguous(distinct_days))[codes]


def _parse_unambiguous(days: pd.Index) -> np.ndarray:
    """Return the start of each day that begins with a full year or has its month in words, or else NaN."""
    return _parse_any_format(days.where(days.str.contains(_UNAMBIGUOUS_DATE, case=False)))


def _parse_short_years_first(
    days: pd.Index, codes: np.ndarray, distinct: DistinctValues, dayfirst: bool | None
) -> np.ndarray | None:
    """Return the start of each of the distinct `days` if they are written as 24-01-31, and else None.

    Only dates that cannot start with the month are read so, and only if the caller says that they do not
    start with the day. `codes` has the position in `days` of each of the `distinct` values.
    """
    is_short = np.asarray(days.str.match(_SHORT_YEAR_FIRST_DATE), bool)
    if dayfirst or not is_short.any():
        return None
    parts = days.str.extract(_SHORT_YEAR_FIRST_DATE)
    first_numbers = parts[0].dropna().astype(int)
    last_numbers = parts[3].dropna().astype(int)
    # With slashes or points the year is usually last, unless the first numbers vary less, as years do.
    could_be_years = (parts[1] == "-").any() or first_numbers.nunique() < last_numbers.nunique()
    could_be_months = first_numbers.between(1, _MONTHS).all()
    if could_be_months or not could_be_years or (last_numbers > _MAX_DAY_OF_MONTH).any():
        return None

    if dayfirst is None:
        advice: list[str | Argument] = [
            "could start with the year. If so, pass ",
            Argument("dayfirst", False),
        ]
        if first_numbers.between(1, _MAX_DAY_OF_MONTH).all():
            advice += ["; if it starts with the day, ", Argument("dayfirst", True)]
        distinct.refuse(is_short[codes], *advice, ".")
    dates = pd.to_datetime(parts[0] + "-" + parts[2] + "-" + parts[3], format="%y-%m-%d", errors="coerce")
    return np.fmax(unix_seconds(pd.DatetimeIndex(dates)), _parse_unambiguous(days))


def holds_times_of_day(column: pd.Series, origin: Origin) -> bool:
    """Tell whether most of a column's values are times such as 14:30, and none is a longer duration."""
    if column.dtype.kind in "biufm":
        return False
    # A column of other text may have a million distinct values, so its first rows are tried alone.
    sample = _clock_text(DistinctValues(column.iloc[:SAMPLE_ROWS].astype(str), origin))
    is_time = sample.str.fullmatch(_TIME_OF_DAY)
    if is_time.sum() < (~is_time & (sample != " ")).sum():
        return False
    text = _clock_text(DistinctValues(column, origin))
    return bool(
        text.str.fullmatch(_TIME_OF_DAY).any() and not text.str.fullmatch(f" (?:{_LONG_DURATION})").any()
    )


def add_times_of_day(day_starts: np.ndarray, column: pd.Series, origin: Origin) -> np.ndarray:
    """Add a `column` of times such as 14:30 to dates, unless these have times. An empty cell adds nothing."""
    if (day_starts % SECONDS_PER_DAY > 0).any():
        log.info("The column %r is not used: the dates have their times.", column.name)
        return day_starts
    distinct = DistinctValues(column, origin)
    text = _clock_text(distinct)
    text = text.where(text != " ", " 0:00")
    seconds = _parse_times_of_day(text.where(text.str.fullmatch(_TIME_OF_DAY)))
    distinct.refuse(np.isnan(seconds), "is not a time of day.", *_ADVICE)
    return day_starts + distinct.by_row(seconds, 0)


def _clock_text(distinct: DistinctValues) -> pd.Index:
    """Return the values as a time of day would follow a date: after a space."""
    text = distinct.as_text().str.replace("[\xa0\u202f]", " ", regex=True)
    return " " + text.str.replace(_NO_DATE, "", regex=True)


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
