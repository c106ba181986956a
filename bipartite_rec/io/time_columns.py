"""Finding the columns of times that their names alone do not tell.

A table may have its dates in one column and the times of day in another. A table without a header may have
its times where the ratings usually are.
"""

import re
from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import pandas as pd

from bipartite_rec.graph.times import DIGIT_LAYOUTS, dates_in_layout
from bipartite_rec.io.columns import columns_named, plain_name, usual_columns
from bipartite_rec.io.options import Options
from bipartite_rec.io.tables.cells import CellTable
from bipartite_rec.io.times import SAMPLE_ROWS, holds_times_of_day
from bipartite_rec.io.values import MISSING_MARKERS

# This is the role of a column whose times are added to the dates in the column of the role "time".
TIME_OF_DAY = "time_of_day"

# As Unix seconds this is in 1973, and no rating is as large.
_MIN_TIMESTAMP = 1e8
DATE_PATTERN = r"\d{1,4}[-/.]\d\d?[-/.]\d.*"
_DAY_LAYOUT = next(layout for layout in DIGIT_LAYOUTS if layout.format == "%Y%m%d")


def find_date_and_time(table: CellTable, options: Options) -> dict[str, int]:
    """Return the positions of a column of dates and of its times of day, by role, or nothing.

    The caller may have chosen either of the two as `time`.
    """
    if options.time is False:
        return {}
    names = table.names
    chosen = usual_columns(names, "time") if options.time is None else _given_column(names, options.time)
    other_roles = [column for role, column in options.columns.items() if role != "time"]
    taken = {position for column in other_roles for position in _given_column(names, column)}
    for date, time in _named_pairs(names, chosen):
        # With a third column that could be the time, the caller is asked as usual.
        is_free = taken.isdisjoint((date, time)) and set(chosen) <= {date, time}
        if is_free and holds_times_of_day(table.column(time), table.origin):
            return {"time": date, TIME_OF_DAY: time}
    return {}


def _given_column(names: Sequence[Hashable], column: Hashable) -> list[int]:
    """Return the positions of the columns that a caller's name or number may mean."""
    if isinstance(column, str):
        return columns_named(names, re.escape(plain_name(column)))
    if column is False:
        return []
    return [position for position in range(len(names)) if position == column]


def _named_pairs(names: Sequence[Hashable], chosen: list[int]) -> list[tuple[int, int]]:
    """Return the pairs of columns that are named like a date and its time, and of which one is `chosen`.

    "Order date" goes with "Order time", or else with "Time".
    """
    usual_dates = [
        position for position in columns_named(names, ".*date") if usual_columns([names[position]], "time")
    ]
    pairs = []
    for position in chosen:
        name = plain_name(names[position])
        for pattern in (re.escape(name.replace("date", "time")), "time|timeofday"):
            pairs += [(position, time) for time in columns_named(names, pattern)]
        dates = columns_named(names, re.escape(name.replace("time", "date")), "date|day")
        pairs += [(date, position) for date in dates or usual_dates]
    return [(date, time) for date, time in dict.fromkeys(pairs) if date != time]


def take_times_from_third_column(
    table: CellTable, roles: Mapping[str, int], options: Options
) -> dict[str, int]:
    """Return the `roles` of a table without a header, corrected if its ratings are in fact times.

    The fourth column then has the ratings or the times of day. If the caller chose the time column, there
    are no ratings.
    """
    roles = dict(roles)
    if not _looks_like_times(table.column(roles["rating"]), table.column(roles["user"])):
        return roles
    third_position = roles.pop("rating")
    if options.time is not None:
        return roles
    fourth_position = roles.get("time")
    roles["time"] = third_position
    if fourth_position is not None:
        is_time_of_day = holds_times_of_day(table.column(fourth_position), table.origin)
        roles[TIME_OF_DAY if is_time_of_day else "rating"] = fourth_position
    return roles


def _looks_like_times(column: pd.Series, users: pd.Series) -> bool:
    """Tell whether a column's first cells are dates or Unix times, apart from gaps and a row of totals."""
    sample = column.iloc[:SAMPLE_ROWS].astype(str).str.strip()
    numbers = pd.to_numeric(sample, errors="coerce").to_numpy(float, na_value=np.nan)
    is_time = sample.str.fullmatch(DATE_PATTERN).to_numpy(bool) | (numbers > _MIN_TIMESTAMP)
    if (numbers >= _DAY_LAYOUT.lowest).any() and not is_time.all():
        is_time |= ~np.isnan(dates_in_layout(np.nan_to_num(numbers), _DAY_LAYOUT))
    if is_time.all() or not is_time.any():
        return bool(is_time.any())

    is_gap = sample.isna() | sample.str.lower().isin(MISSING_MARKERS) | (numbers == 0)
    is_link = pd.to_numeric(users.iloc[:SAMPLE_ROWS].astype(str), errors="coerce").notna().to_numpy()
    is_judged = ~is_gap.to_numpy()
    if is_link.mean() > 0.5:
        is_judged &= is_link
    return bool(is_judged.any() and is_time[is_judged].all())
