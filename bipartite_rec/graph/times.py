"""Dates and lengths of time, in seconds. A date without a zone is in UTC."""

import datetime
import re
from contextlib import suppress
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bipartite_rec.errors import Argument, UsageError, require_number

Period = str | float | datetime.timedelta

SECONDS_PER_DAY = 86_400
# This is in the year 5138, so a larger Unix time must be in a finer unit than seconds.
MAX_UNIX_SECONDS = 1e11
# Times from 0 up to this, which as Unix seconds are in 1970, more likely count steps or seconds from a start.
MAX_COUNTER = 365 * SECONDS_PER_DAY
_SECONDS_PER_YEAR = 365.2425 * SECONDS_PER_DAY
_MONTHS_PER_UNIT = {"M": 1, "Q": 3, "Y": 12}
# No calendar period is longer than a thousand years.
_MAX_MONTHS = 12_000

_NUMBER_AS_TEXT = re.compile(r"\d+(\.\d+)?")
# "31 Jan 2024" or "January 31, 2024". Unlike 01/02/2024, these leave no doubt about which is the month.
_MONTH_IN_WORDS = re.compile(r"(\d\d? [A-Za-z]+|[A-Za-z]+ \d\d?,?) \d{4}")
_CALENDAR_PERIOD = re.compile(r"(?P<count>\d*) ?(?P<unit>[MQY])")


class DigitLayout(NamedTuple):
    """A way to write a date as one whole number, and the range of the numbers that are taken for one."""

    format: str
    lowest: int
    highest: int


DIGIT_LAYOUTS = (
    DigitLayout("%Y", 1000, 2999),
    DigitLayout("%Y%m", 1900_01, 2100_12),
    DigitLayout("%Y%m%d", 1900_01_01, 2100_12_31),
    DigitLayout("%Y%m%d%H%M", 1900_01_01_00_00, 2100_12_31_23_59),
    DigitLayout("%Y%m%d%H%M%S", 1900_01_01_00_00_00, 2100_12_31_23_59_59),
)


def unix_seconds(dates: pd.DatetimeIndex) -> np.ndarray:
    """Return dates as floats, with NaN for no date."""
    in_utc = dates if dates.tz is None else dates.tz_convert(None)
    since_1970 = in_utc.to_numpy("datetime64[us]") - np.datetime64(0, "us")
    return since_1970 / np.timedelta64(1, "s")


def dates_in_layout(numbers: np.ndarray, layout: DigitLayout) -> np.ndarray:
    """Return the Unix seconds of each number that spells a date in this layout, and NaN for any other."""
    fits = (numbers >= layout.lowest) & (numbers <= layout.highest) & (numbers % 1 == 0)
    digits = np.where(fits, numbers, layout.lowest).astype(np.int64)
    # A short layout is completed to the 14 digits of a time, as 2024 is to 2024 01 01 00 00 00.
    missing_digits = "0101000000"[len(str(layout.lowest)) - 4 :]
    digits = digits * 10 ** len(missing_digits) + int(missing_digits or 0)
    second, minute, hour, day, month = (digits // 100**place % 100 for place in range(5))
    year = digits // 100**5

    month_start = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    date = month_start.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
    # A day 0, or a 31 April, would land in another month.
    is_date = (month >= 1) & (month <= 12) & (date.astype("datetime64[M]") == month_start)
    is_time_of_day = (hour < 24) & (minute < 60) & (second < 60)
    seconds = date.astype(np.int64) * SECONDS_PER_DAY + hour * 3600 + minute * 60 + second
    return np.where(fits & is_date & is_time_of_day, seconds, np.nan)


def are_dates(seconds: np.ndarray) -> bool:
    """Tell whether a graph's times are dates, and not the steps of a counter."""
    return bool(seconds.max() >= MAX_COUNTER)


def units_per_second(latest: float) -> float:
    """Return 1 if the latest of some Unix times is in seconds, 1000 if it is in milliseconds, and so on."""
    units = 1.0
    while latest / units > MAX_UNIX_SECONDS:
        units *= 1000
    return units


def numbers_as_seconds(numbers: np.ndarray) -> np.ndarray:
    """Return times as Unix seconds, if all are years, dates such as 20240131, or Unix times in any unit.

    >>> numbers_as_seconds(np.array([1970, 1971])).tolist()
    [0.0, 31536000.0]
    """
    if not len(numbers):
        return numbers
    earliest = np.fmin.reduce(numbers)
    latest = np.fmax.reduce(numbers)
    for layout in DIGIT_LAYOUTS:
        if layout.lowest <= earliest and latest <= layout.highest:
            seconds = dates_in_layout(numbers, layout)
            if np.array_equal(np.isnan(seconds), np.isnan(numbers)):
                return seconds
    units = units_per_second(latest)
    return numbers if units == 1 else numbers / units


def require_time(name: str, value: Any, times: np.ndarray) -> float:
    """Return the argument `name` as Unix seconds, to compare with the data's `times`.

    A number means what it would in a column of times, so 2015 is a year. But where the data's times only
    count steps or seconds from 0, a number within their range is one of them.

    >>> require_time("since", "1970-01-02", np.array([0, 1e9]))
    86400.0
    """
    if isinstance(value, str) and _NUMBER_AS_TEXT.fullmatch(value):
        value = float(value)
    if isinstance(value, Real):
        number = require_number(name, value)
        if _is_step_among(number, times):
            return number
        seconds = float(numbers_as_seconds(np.array([number]))[0])
        # 20241331 is a mistyped date, and not a moment in August 1970.
        looks_like_date = any(layout.lowest <= number <= layout.highest for layout in DIGIT_LAYOUTS)
        if not (looks_like_date and seconds == number):
            return seconds
    # Text needs a digit, since pandas would take a word such as "now" for a date.
    is_text_with_digit = isinstance(value, str) and re.search(r"\d", value)
    if isinstance(value, datetime.date | np.datetime64) or is_text_with_digit:
        date_format = "mixed" if _MONTH_IN_WORDS.fullmatch(str(value)) else "ISO8601"
        dates = pd.to_datetime([value], format=date_format, utc=True, errors="coerce")
        if not dates.hasnans:
            return float(unix_seconds(dates)[0])
    raise UsageError(
        Argument(name, bare=True),
        f" must be a date such as '2024-01-31', a year, or Unix seconds, not {value!r}.",
    )


def _is_step_among(number: float, times: np.ndarray) -> bool:
    """Tell whether `times` are those of a counter, and span `number`."""
    if not len(times):
        return False
    return bool(0 <= np.fmin.reduce(times) <= number <= np.fmax.reduce(times) < MAX_COUNTER)


class Duration(NamedTuple):
    """A length of time. A calendar period has its `months`, and `seconds` is then its mean length."""

    seconds: float
    months: int = 0

    def period_starts(self, times: np.ndarray, first: float) -> np.ndarray:
        """Return the start of the period that holds each of `times`.

        Periods of a fixed length count from the time `first`. Calendar periods count from the start of
        its year if they are whole years, of its quarter if whole quarters, and else of its month.
        """
        if not self.months:
            return first + (times - first) // self.seconds * self.seconds
        unit = max(unit for unit in _MONTHS_PER_UNIT.values() if self.months % unit == 0)
        first_month = _months_since_1970(np.array(first)) // unit * unit
        starts = first_month + (_months_since_1970(times) - first_month) // self.months * self.months
        return starts.astype("datetime64[M]").astype("datetime64[s]").astype(float)

    def before(self, time: float, count: float) -> float:
        """Return the time that is `count` periods earlier. Whole months go by the calendar."""
        if not self.months:
            return time - count * self.seconds
        whole_months, fraction = divmod(count * self.months, 1)
        second = np.floor(time)
        date = pd.Timestamp(np.datetime64(int(second), "s")) - pd.DateOffset(months=int(whole_months))
        earlier = unix_seconds(pd.DatetimeIndex([date]))[0] + (time - second)
        return float(earlier - fraction * _SECONDS_PER_YEAR / 12)


def _months_since_1970(times: np.ndarray) -> np.ndarray:
    return np.floor(times).astype("datetime64[s]").astype("datetime64[M]").astype(np.int64)


def require_period(name: str, period: Any) -> Duration:
    """Return the argument `name`, if it is a length of time such as "3D" or "1M", or a number above 0.

    >>> require_period("every", "12h"), require_period("every", "1Y").months
    (Duration(seconds=43200.0, months=0), 12)
    """
    seconds = 0.0
    months = 0
    calendar_period = _CALENDAR_PERIOD.fullmatch(period) if isinstance(period, str) else None
    if calendar_period:
        months = int(calendar_period["count"] or 1) * _MONTHS_PER_UNIT[calendar_period["unit"]]
        seconds = months / 12 * _SECONDS_PER_YEAR
    elif isinstance(period, str) and period.isdecimal():
        # pandas would take bare digits for nanoseconds.
        seconds = float(period)
    elif isinstance(period, str | datetime.timedelta | np.timedelta64):
        with suppress(ValueError, OverflowError):
            seconds = pd.Timedelta(period).total_seconds()
    elif isinstance(period, Real) and not isinstance(period, bool):
        seconds = float(period)
    if not 0 < seconds < np.inf or months > _MAX_MONTHS:
        raise UsageError(
            Argument(name, bare=True),
            " must be a length of time above 0, such as '12h', '3D', '1M', '1Y' or a number of seconds, "
            f"not {period!r}.",
        )
    return Duration(seconds, months)
