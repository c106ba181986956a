"""Dates and lengths of time, in seconds. A date without a zone is in UTC."""

import datetime
import re
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from bipartite_rec.errors import Argument, UsageError, require_number

Period = str | float | datetime.timedelta

# Unix seconds as text: any number but one that looks like a year (2024) or a date (20240131).
_SECONDS_AS_TEXT = re.compile(r"(?!(19|20)\d\d(\d{4})?$)\d+(\.\d+)?")
# "31 Jan 2024" or "January 31, 2024". Unlike 01/02/2024, these leave no doubt about which is the month.
_MONTH_IN_WORDS = re.compile(r"(\d\d? [A-Za-z]+|[A-Za-z]+ \d\d?,?) \d{4}")


def unix_seconds(dates: pd.DatetimeIndex) -> np.ndarray:
    """Return dates as floats, with NaN for no date."""
    in_utc = dates if dates.tz is None else dates.tz_convert(None)
    since_1970 = in_utc.to_numpy("datetime64[us]") - np.datetime64(0, "us")
    return since_1970 / np.timedelta64(1, "s")


def require_time(name: str, value: Any) -> float:
    """Return the argument `name` as Unix seconds, if it is a date, a date as text, or such seconds.

    >>> require_time("since", "1970-01-02")
    86400.0
    """
    if isinstance(value, str) and _SECONDS_AS_TEXT.fullmatch(value):
        return float(value)
    if isinstance(value, Real):
        return require_number(name, value)
    # Text needs a digit, since pandas would take a word such as "now" for a date.
    is_text_with_digit = isinstance(value, str) and re.search(r"\d", value)
    if isinstance(value, datetime.date | np.datetime64) or is_text_with_digit:
        date_format = "mixed" if _MONTH_IN_WORDS.fullmatch(str(value)) else "ISO8601"
        dates = pd.to_datetime([value], format=date_format, utc=True, errors="coerce")
        if not dates.hasnans:
            return float(unix_seconds(dates)[0])
    raise UsageError(
        Argument(name, bare=True), f" must be a date such as '2024-01-31', or Unix seconds, not {value!r}."
    )


def require_period(name: str, period: Any) -> float:
    """Return the argument `name` in seconds, if it is a length of time such as "3D", or a number above 0."""
    seconds = 0.0
    if isinstance(period, str) and period.isdecimal():
        # pandas would take bare digits for nanoseconds.
        seconds = float(period)
    elif isinstance(period, str | datetime.timedelta | np.timedelta64):
        with suppress(ValueError, OverflowError):
            seconds = pd.Timedelta(period).total_seconds()
    elif isinstance(period, Real) and not isinstance(period, bool):
        seconds = float(period)
    if not 0 < seconds < np.inf:
        raise UsageError(
            Argument(name, bare=True),
            f" must be a length of time above 0, such as '3D', '12h' or a number of seconds, not {period!r}.",
        )
    return seconds
