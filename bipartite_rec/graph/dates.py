"""Dates as Unix seconds. A time without a zone counts as UTC."""

import datetime
import re
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from bipartite_rec.errors import Argument, UsageError, require_number


def unix_seconds(dates: pd.DatetimeIndex) -> np.ndarray:
    """Floats, with NaN for no date."""
    naive = dates if dates.tz is None else dates.tz_convert(None)
    return (naive.to_numpy("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "s")


def require_time(name: str, value: Any) -> float:
    """Return the argument `name` as Unix seconds, if it is a date, a date as text, or such seconds.

    >>> require_time("since", "1970-01-02")
    86400.0
    """
    if isinstance(value, str) and re.fullmatch(r"(?!(19|20)\d\d(\d{4})?$)\d+(\.\d+)?", value):
        return float(value)
    if isinstance(value, Real):
        return require_number(name, value)
    if isinstance(value, datetime.date | np.datetime64) or (
        isinstance(value, str) and re.search(r"\d", value)
    ):
        # A month in words leaves no doubt about the order, as 01/02/2024 would.
        worded = re.fullmatch(r"(\d\d? [A-Za-z]+|[A-Za-z]+ \d\d?,?) \d{4}", str(value))
        dates = pd.to_datetime([value], format="mixed" if worded else "ISO8601", utc=True, errors="coerce")
        if not dates.hasnans:
            return float(unix_seconds(dates)[0])
    raise UsageError(
        Argument(name, bare=True), f" must be a date such as '2024-01-31', or Unix seconds, not {value!r}."
    )
