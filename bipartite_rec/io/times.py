"""A table's column of times, as Unix seconds."""

import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from bipartite_rec.graph.dates import unix_seconds
from bipartite_rec.io.options import Options, ambiguity_error
from bipartite_rec.io.values import NUMBER, Distinct, Origin, to_numbers

_ANY_NUMBER = NUMBER + r"|[0-9]+,[0-9]+|[0-9]{1,3}(?:[^-/:0-9][0-9]{3})+(?:[.,][0-9]+)?|"
_SHORT_DATE = r"^(\d\d?)([-/.]) ?(\d\d?)[-/.] ?(?:\d{4}|\d\d)\.?$"
# Given less, pandas would make up the rest; given a month 13, it would take that for the day.
_OTHER_DATE = r"^\d{4}[-/.] ?(?:0?\d|1[012])[-/.] ?\d\d?\.?$|[a-z]{3}.*(?:\d{4}|\d\D+\d\d)|\d.*[a-z]{3}.*\d\d"
_CLOCK = r"(?:T|,? +)(\d+:\d\d[\d:.]*(?: ?[AaPp][Mm])?(?: ?(?:Z|UTC|GMT))?(?: ?[-+]\d[\d:]*)?)(?: \(.*\))?"
_LATEST_SECOND = 1e11  # the year 5138: a larger time is in a finer unit
_SHEET_DAY_1970 = 25_569
_WAY_OUT = ambiguity_error(" Correct it, or do without the column:", time=False).args


def to_seconds(column: pd.Series, options: Options, origin: Origin) -> np.ndarray:
    """A column as Unix seconds, with NaN for an empty cell."""
    column = _typed_if_plain(column)
    if column.dtype.kind == "M":
        return unix_seconds(pd.DatetimeIndex(column))
    if column.dtype.kind not in "iuf":
        found = Distinct(column, origin)
        if not (text := found.text()).str.fullmatch(_ANY_NUMBER).all():
            return found.by_row(_from_dates(found, text, options.dayfirst))
    numbers = column if column.dtype == np.int64 else to_numbers(column, options.decimal, origin, "time")
    return _from_count(np.asarray(numbers), column, origin)


def _typed_if_plain(column: pd.Series) -> pd.Series:
    """Times are mostly distinct, so text that Arrow can convert as it stands is not hashed first."""
    if isinstance(column.array, pd.arrays.ArrowExtensionArray) and column.dtype.type is str:
        text = pa.array(column)
        for plain in (pa.int64(), pa.timestamp("us"), pa.timestamp("us", "UTC")):
            with suppress(pa.ArrowInvalid):
                text[:100].cast(plain)  # a failure is slow for each cell
                typed = text.cast(plain).to_numpy(zero_copy_only=False)
                return pd.Series(typed, column.index, name=column.name, copy=False)
    return column


def _from_count(numbers: np.ndarray, column: pd.Series, origin: Origin) -> np.ndarray:
    """Seconds from seconds, from a finer unit, from dates such as 20240131, or from a spreadsheet's days."""
    low, high = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    in_days = low >= _SHEET_DAY_1970 and high < 3 * _SHEET_DAY_1970
    if in_days and ("date" in str(column.name).lower() or (numbers % 1 > 0).any()):
        return np.rint((numbers - _SHEET_DAY_1970) * 86_400)
    if low >= 1900_01_01 and high <= 2100_12_31:
        days = Distinct(pd.Series(numbers), origin)
        dates = pd.to_datetime(days.values.astype(np.int64).astype(str), format="%Y%m%d", errors="coerce")
        if not dates.hasnans:
            return days.by_row(unix_seconds(dates))
    unit = 1.0
    while high / unit > _LATEST_SECOND:
        unit *= 1000
    if unit > 1 and (coarser := (numbers > 0) & (numbers <= _LATEST_SECOND * unit / 1000)).any():
        odd = int(coarser.argmax() if coarser.mean() < 0.5 else np.nanargmax(numbers))
        problem = f"{numbers[odd]:.0f} is in another unit than other times, as milliseconds are to seconds."
        raise origin.error(column, odd, problem, *_WAY_OUT)
    return numbers if unit == 1 else numbers / unit


def _from_dates(found: Distinct, text: pd.Index, dayfirst: bool | None) -> np.ndarray:
    iso = text.where(text.str.match(r"\d{4}-\d\d(?:-\d\d|$)|\d{8}"))
    seconds = unix_seconds(pd.to_datetime(iso, format="ISO8601", utc=True, errors="coerce"))
    # The general parser is slow, so it gets days and clock times apart: there are few distinct ones of each.
    rest = text.where(np.isnan(seconds), "").str.replace("[\xa0\u202f]", " ", regex=True)
    days = rest.str.replace(_CLOCK, "", regex=True)
    clocks = rest.where(days != rest, " 0:00").str.replace(f"^.*?{_CLOCK}.*", r"1970-01-01 \1", regex=True)
    codes, days = pd.factorize(days)
    parts = days.str.extract(_SHORT_DATE)
    first, second = (parts[place].astype(float).to_numpy() for place in (0, 2))
    if dayfirst is None:
        dotted = (parts[1].dropna() == ".").all()
        dayfirst = bool((first > 12).any() or (dotted and not (second > 12).any()))
        if not dayfirst and not (second > 12).any():
            problem = ambiguity_error("could have the day or the month first. Pass", dayfirst=(True, False))
            found.refuse((abs(first - second) > 0)[codes], *problem.args)
    short = _parsed(days.where((second if dayfirst else first) <= 12), dayfirst)
    starts = np.fmax(short, _parsed(days.where(days.str.contains(_OTHER_DATE, case=False))))
    clocks = clocks.str.replace("(?:GMT|UTC) ?([-+])", r"\1", regex=True)  # to pandas, GMT+2 is behind GMT
    seconds = np.fmax(seconds, starts[codes] + _parsed(clocks))
    found.refuse(np.isnan(seconds) & (text != ""), "is not a date with its year.", *_WAY_OUT)
    return seconds


def _parsed(text: pd.Index, dayfirst: bool = False) -> np.ndarray:
    codes, values = pd.factorize(text, use_na_sentinel=False)
    with warnings.catch_warnings(action="ignore"):
        dates = pd.to_datetime(values, format="mixed", dayfirst=dayfirst, utc=True, errors="coerce")
    return unix_seconds(dates)[codes]
