"""A table's column of times, as Unix seconds."""

import warnings
from collections.abc import Hashable
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from bipartite_rec.io.values import (
    NUMBER,
    Origin,
    distinct_text,
    floats,
    is_arrow_text,
    refuse,
    spread,
    to_numbers,
)

_ANY_NUMBER = NUMBER + r"|[0-9]+,[0-9]+|[0-9]{1,3}(?:[^-/:0-9][0-9]{3})+(?:[.,][0-9]+)?"
_SHORT_DATE = r"^(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)\b"
_LATEST_SECOND = 1e11  # the year 5138: a larger time is in a finer unit
_SHEET_DAY_1970 = 25_569
_TRIAL = 100


def to_seconds(column: pd.Series, dayfirst: bool | None, decimal: str | None, origin: Origin) -> np.ndarray:
    """A column as Unix seconds: ints if all are whole, else floats with NaN for an empty cell."""
    way_out = ", or pass time=False to do without times"
    name, column = column.name, _typed_if_plain(column)
    if column.dtype.kind == "M":
        seconds = _unix(pd.DatetimeIndex(column))
    elif column.dtype == np.int64:
        seconds = _from_count(column.to_numpy(), name)
    elif column.dtype.kind in "iuf":
        seconds = _from_count(to_numbers(column, None, origin, way_out), name)
    else:
        codes, text = distinct_text(column)
        if (text.str.fullmatch(_ANY_NUMBER) | (text == "")).all():
            seconds = _from_count(to_numbers(column, decimal, origin, way_out), name)
        else:
            dates = _from_dates(_year_first(text, codes, dayfirst))
            refuse(np.isnan(dates) & (text != ""), codes, text, f"{{!r}} is not a date. Correct it{way_out}.")
            seconds = spread(dates, codes)
    return whole_if_possible(seconds)


def _typed_if_plain(column: pd.Series) -> pd.Series:
    """Times are mostly distinct, so text that Arrow can convert as it stands is not hashed first."""
    if not is_arrow_text(column):
        return column
    text = pa.array(column.where(column != ""))
    for plain in (pa.int64(), pa.float64(), pa.timestamp("us"), pa.timestamp("us", "UTC")):
        with suppress(pa.ArrowInvalid):
            text[:_TRIAL].cast(plain)  # a failure is slow for each cell
            return pd.Series(text.cast(plain).to_numpy(zero_copy_only=False), copy=False)
    return column


def whole_if_possible(seconds: np.ndarray) -> np.ndarray:
    whole = seconds.dtype.kind == "i" or (seconds == np.rint(seconds)).all()
    return seconds.astype(np.int64, copy=False) if whole else seconds


def _from_count(numbers: np.ndarray, name: Hashable) -> np.ndarray:
    """Seconds from seconds, from a finer unit, from dates such as 20240131, or from a spreadsheet's days."""
    low, high = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    if "date" in str(name).lower() and low >= _SHEET_DAY_1970 and high < 3 * _SHEET_DAY_1970:
        return np.rint((numbers - _SHEET_DAY_1970) * 86_400)
    if low >= 1900_01_01 and high <= 2100_12_31:
        codes, days = pd.factorize(numbers)
        dates = pd.to_datetime(days.astype(np.int64).astype(str), format="%Y%m%d", errors="coerce")
        if not dates.hasnans:
            return spread(_unix(dates), codes)
    unit = 1
    while high / unit > _LATEST_SECOND:
        unit *= 1000
    return numbers if unit == 1 else numbers // unit + numbers % unit / unit


def _year_first(text: pd.Index, codes: np.ndarray, dayfirst: bool | None) -> pd.Index:
    """Rewrite dates such as 31/01/2024, all in one order, which a day above 12 or dots give away."""
    short = text.str.match(_SHORT_DATE)
    if not short.any():
        return text
    first, second = (
        floats(text[short].str.replace(f"{_SHORT_DATE}.*", rf"\{n}", regex=True)) for n in (1, 2)
    )
    if dayfirst is None:
        dayfirst = bool(first.max() > 12 or (second.max() <= 12 and text[short].str.match(r"\d+\.").all()))
        if not dayfirst and second.max() <= 12:
            doubtful = np.zeros(len(text), bool)
            doubtful[np.asarray(short, bool)] = first != second
            problem = "{!r} could have the day or the month first. Pass dayfirst=True or dayfirst=False."
            refuse(doubtful, codes, text, problem)
    for pattern, replacement in (
        (_SHORT_DATE, r"\3-\2-\1" if dayfirst else r"\3-\1-\2"),
        (r"^([0-6]\d-)", r"20\1"),
        (r"^([7-9]\d-)", r"19\1"),
    ):
        text = text.where(~short, text.str.replace(pattern, replacement, regex=True))
    return text


def _from_dates(text: pd.Index) -> np.ndarray:
    seconds = _unix(pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce"))
    # The general parser is slow, and would make up today's date for "12:30" or swap a month 13 for the day.
    rest = np.isnan(seconds) & np.asarray(
        text.str.contains(r"^\d{4}[-/.](?:0?\d|1[012])[-/.]|[A-Za-z]{3}.*\d\d"), bool
    )
    with warnings.catch_warnings(action="ignore"):
        seconds[rest] = _unix(pd.to_datetime(text[rest], format="mixed", utc=True, errors="coerce"))
    return seconds


def _unix(dates: pd.DatetimeIndex) -> np.ndarray:
    """A time without a zone counts as UTC."""
    naive = dates if dates.tz is None else dates.tz_convert(None)
    return (naive.to_numpy("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "s")
