"""A table's columns as ids, numbers and times.

Text is interpreted once for each distinct value, so that a long column costs little more than hashing it.
"""

import re
import warnings
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from bipartite_rec.errors import DataError
from bipartite_rec.graph.side import id_index, node_order
from bipartite_rec.graph.spreadsheets import unescape_text

TEXT = pd.StringDtype("pyarrow")
CONTROL = "[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"  # what XML, and so GraphML and GEXF, cannot hold
_NO_VALUE = ("", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "-", "\\n")
_NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_GROUPED = r"[-+]?[1-9][0-9]{{0,2}}(?:[{0} '’\xa0\u202f][0-9]{{3}})+(?:[{1}][0-9]*)?"
_ANY_NUMBER = _NUMBER + r"|[0-9]+,[0-9]+|[0-9]{1,3}(?:[^-/:0-9][0-9]{3})+(?:[.,][0-9]+)?"
_SHORT_DATE = r"^(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)\b"
_LATEST_SECOND = 1e11  # the year 5138: a larger time is in a finer unit
_SHEET_DAY_1970 = 25_569
_TRIAL = 100


@dataclass(frozen=True)
class Origin:
    """Where a table comes from, as far as that bears on its cells.

    In a file, spaces around an id go, and a column of plain integers gives ints. `escaped` text may have
    an apostrophe before what a spreadsheet would run. Between `semicolons`, a point may mark thousands.
    """

    name: str
    is_file: bool = False
    escaped: bool = False
    semicolons: bool = False


class CellError(Exception):
    """A value that cannot be used. Whoever knows the table says where it is."""

    def __init__(self, position: int, problem: str) -> None:
        self.position, self.problem = position, problem

    def at(self, source: str, place: str) -> DataError:
        return DataError(f"{source}, {place}: {self.problem}")


def distinct(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """The values that occur, and each row's position among them: -1 where it has none."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        codes, values = pd.factorize(column)
        return codes, values
    codes, values = column.array.codes, column.array.categories
    used = np.zeros(len(values) + 1, bool)
    used[codes] = True
    if used[:-1].all():
        return codes, values
    return np.append(np.cumsum(used[:-1]) - 1, -1)[codes], values[used[:-1]]


def encode_ids(column: pd.Series, origin: Origin) -> tuple[np.ndarray, pd.Index]:
    """The sorted ids, and each row's position among them: -1 for an empty cell."""
    if column.dtype in (np.int64, np.int32) and len(column):
        numbers = column.to_numpy()
        if numbers.min() >= 0 and (top := int(numbers.max())) < 4 * len(numbers):
            # Small integers need no hashing.
            used = np.zeros(top + 1, bool)
            used[numbers] = True
            return (np.cumsum(used, dtype=np.int32) - 1).take(numbers), pd.Index(np.flatnonzero(used))
    codes, values = distinct(column)
    if values.inferred_type == "string":
        text = values.astype(TEXT).str.strip() if origin.is_file else values.astype(TEXT)
        text = unescape_text(text) if origin.escaped else text
        _refuse(text.str.contains(CONTROL), codes, text, "the id {!r} holds a control character. Remove it.")
        merged, values = pd.factorize(text.where(text != ""))
        if origin.is_file and values.str.fullmatch("0|-?[1-9][0-9]{0,99}").all():
            values = _integers(values)
    elif values.dtype.kind in "iu":
        merged = np.arange(len(values))
    else:
        merged, values = pd.factorize(id_index([_plain_id(value) for value in values]))
    order = node_order(values)
    rank = np.full(len(values) + 1, -1, np.int32)
    rank[order] = np.arange(len(values))
    return rank[np.append(merged, -1)][codes], id_index(values[order])


def _integers(text: pd.Index) -> pd.Index:
    try:
        return pd.Index(pa.array(text).cast(pa.int64()).to_numpy())
    except pa.ArrowInvalid:
        return pd.Index([int(value) for value in text], dtype=object)


def _plain_id(value: Any) -> int | str:
    """Integers and text stay. pandas turns integers into floats at the least excuse, so these turn back."""
    if isinstance(value, int | float | np.number) and not isinstance(value, bool) and value % 1 == 0:
        return int(value)
    return re.sub(CONTROL, " ", str(value))


def to_numbers(column: pd.Series, decimal: str | None, origin: Origin, way_out: str = "") -> np.ndarray:
    """A column as floats, with NaN for an empty cell."""
    if column.dtype.kind in "biuf":
        numbers = column.to_numpy(float, na_value=np.nan)
    else:
        codes, text = _distinct_text(column)
        plain = _with_decimal_point(text.str.lower(), codes, decimal, origin)
        plain = plain.where(plain != "true", "1").where(plain != "false", "0")
        problem = f"{{!r}} is not a number. Correct it{way_out}."
        _refuse(~plain.str.fullmatch(_NUMBER) & (plain != ""), codes, text, problem)
        numbers = _spread(_floats(plain), codes)
    if (infinite := np.isinf(numbers)).any():
        raise CellError(int(infinite.argmax()), f"the number is infinite. Correct it{way_out}.")
    return numbers


def _with_decimal_point(text: pd.Index, codes: np.ndarray, decimal: str | None, origin: Origin) -> pd.Index:
    """Rewrite "3,5" and "1,234.5" as Python would. Of "1,234", the rest of the column must tell."""
    text = text.str.replace("\u2212", "-")
    if decimal is None:
        either = text.str.fullmatch(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")
        telling = text[~either]
        # The last mark is the decimal one, unless it repeats.
        if telling.str.contains(r"^[^,]*,[0-9]*$|\..*\.").any():
            decimal = ","
        elif not telling.str.contains("[.,]").any():
            problem = "the mark in {!r} could set off decimals or thousands. Pass decimal=',' or decimal='.'."
            _refuse(either & (origin.semicolons | text.str.contains(",")), codes, text, problem)
        decimal = decimal or "."
    grouped = text.str.fullmatch(_GROUPED.format("." if decimal == "," else ",", decimal))
    text = text.where(~grouped, text.str.replace(f"[^-0-9{decimal}]", "", regex=True))
    return text.str.replace(decimal, ".")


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
        codes, text = _distinct_text(column)
        if (text.str.fullmatch(_ANY_NUMBER) | (text == "")).all():
            seconds = _from_count(to_numbers(column, decimal, origin, way_out), name)
        else:
            dates = _from_dates(_year_first(text, codes, dayfirst))
            _refuse(
                np.isnan(dates) & (text != ""), codes, text, f"{{!r}} is not a date. Correct it{way_out}."
            )
            seconds = _spread(dates, codes)
    return whole_if_possible(seconds)


def _typed_if_plain(column: pd.Series) -> pd.Series:
    """Times are mostly distinct, so text that Arrow can convert as it stands is not hashed first."""
    if column.dtype == object or not pd.api.types.is_string_dtype(column.dtype) or column.dtype == "category":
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
            return _spread(_unix(dates), codes)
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
        _floats(text[short].str.replace(f"{_SHORT_DATE}.*", rf"\{n}", regex=True)) for n in (1, 2)
    )
    if dayfirst is None:
        dayfirst = bool(first.max() > 12 or (second.max() <= 12 and text[short].str.match(r"\d+\.").all()))
        if not dayfirst and second.max() <= 12:
            doubtful = np.zeros(len(text), bool)
            doubtful[np.asarray(short, bool)] = first != second
            problem = "{!r} could have the day or the month first. Pass dayfirst=True or dayfirst=False."
            _refuse(doubtful, codes, text, problem)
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


def _distinct_text(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    codes, values = distinct(column)
    text = values.astype(TEXT).str.strip()
    return codes, text.where(~text.str.lower().isin(_NO_VALUE), "")


def _floats(text: pd.Index) -> np.ndarray:
    return pa.array(text.where(text != "")).cast(pa.float64()).to_numpy(zero_copy_only=False)


def _spread(numbers: np.ndarray, codes: np.ndarray) -> np.ndarray:
    return np.append(numbers, np.nan)[codes]


def _refuse(faulty: Any, codes: np.ndarray, text: pd.Index, problem: str) -> None:
    """Raise for the first row whose distinct value is `faulty`."""
    if faulty.any():
        position = int(np.append(np.asarray(faulty, bool), False)[codes].argmax())
        raise CellError(position, problem.format(text[codes[position]][:80]))
