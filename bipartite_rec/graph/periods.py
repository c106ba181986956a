"""Lengths of time, as arguments give them."""

import datetime
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from bipartite_rec.errors import Argument, UsageError

Period = str | float | datetime.timedelta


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
