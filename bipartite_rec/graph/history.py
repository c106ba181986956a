"""A graph as the log that it was made from, and the graph of some rows of that log."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from bipartite_rec.errors import Argument, DataError
from bipartite_rec.graph.biadjacency import Biadjacency, biadjacency_of, link_numbers, rules_of, select_links
from bipartite_rec.graph.occurrences import (
    OCCURRENCE_ATTRIBUTES,
    Occurrences,
    as_numbers,
    concatenate,
    is_liked,
    links_from,
)
from bipartite_rec.graph.pairs import entry_pairs, find_entries, group_pairs
from bipartite_rec.graph.rules import Rules
from bipartite_rec.graph.times import SECONDS_PER_DAY, numbers_as_seconds


def all_occurrences(B: Biadjacency) -> Occurrences:
    """Return every row behind the links and dislikes of `B`. A pair's rows come oldest first."""
    parts = [_links_as_rows(B)]
    if B.disliked is not None:
        users, items = entry_pairs(B.disliked)
        # A pair that someone has made both is a link.
        is_dislike = find_entries(B.matrix, users, items) < 0
        parts.append(Occurrences(users, items, {"liked": np.zeros(len(users))}).take(is_dislike))
    if B.occurrences is None:
        return concatenate(parts)

    remembered_pairs = group_pairs(B.matrix.shape, B.occurrences.users, B.occurrences.items).matrix
    parts = [part.take(part.entries_in(remembered_pairs) < 0) for part in parts]
    if len(parts) > 1 and not len(parts[1]):
        del parts[1]
    return concatenate([*parts, B.occurrences])


def _links_as_rows(B: Biadjacency) -> Occurrences:
    """Return a row for each link. One that was added or changed by hand stays a link, whatever its rating."""
    numbers = {name: as_numbers(B.link_values.get(name)) for name in OCCURRENCE_ATTRIBUTES}
    values = {name: column for name, column in numbers.items() if column is not None}
    would_be_link = is_liked(values, rules_of(B), B.matrix.nnz)
    if not would_be_link.all():
        values["liked"] = np.where(would_be_link, np.nan, 1.0)
    return Occurrences(*entry_pairs(B.matrix), values)


def occurrences_for(B: Biadjacency, rules: Rules) -> Occurrences:
    """Return all occurrences of `B`, ready to be made into links by other `rules` than its own."""
    rows = all_occurrences(B)
    read_by = rules_of(B)
    if read_by.min_rating is not None and (rules.min_rating is None or rules.min_rating < read_by.min_rating):
        # What was read as a dislike stays one.
        is_dislike = rows.entries_in(B.disliked) >= 0
        rows = rows.with_values(liked=np.where(is_dislike, 0.0, rows.column("liked")))

    is_stated_dislike = rows.column("liked") == 0
    starts_counting = rules.repeats == "count" and read_by.repeats != "count"
    if starts_counting or (rules.adds_up and "rating" not in rows.values):
        return rows.with_values(rating=np.where(is_stated_dislike, np.nan, 1.0))
    if rules.min_rating is not None and "rating" not in rows.values:
        # Data without ratings gives `min_rating` nothing to judge.
        return rows.with_values(liked=np.where(is_stated_dislike, 0.0, 1.0))
    return rows


def with_occurrences(B: Biadjacency, rows: Occurrences) -> Biadjacency:
    """Return the nodes of `B`, with the links and dislikes that `rows` make. A pair's last row is its latest.

    A link keeps those of its attributes in `B` that the rows do not give.
    """
    links = links_from(B.matrix.shape, rows, rules_of(B), by_time=False)
    link_values = dict(links.link_values)
    other_names = [name for name in B.link_values if name not in link_values]
    if other_names:
        entries = find_entries(B.matrix, *entry_pairs(links.matrix))
        for name in other_names:
            link_values[name] = values_at(B.link_values[name], entries)
    links = links._replace(link_values=link_values)
    return biadjacency_of(links, B.user_side, B.item_side, B.graph_attributes)


def values_at(column: np.ndarray, entries: np.ndarray) -> np.ndarray:
    """Return an edge attribute's values at `entries`, with a gap where the entry is -1."""
    if (entries >= 0).all():
        return column[entries]
    if column.dtype.kind == "f":
        return np.append(column, np.nan)[entries]
    return np.append(column.astype(object), np.array(None))[entries]


def with_rules(B: Biadjacency, rules: Rules) -> Biadjacency:
    """Return `B` as if its rows had been read by these `rules`."""
    rows = occurrences_for(B, rules)
    return with_occurrences(replace(B, graph_attributes=B.graph_attributes | rules.as_attributes()), rows)


# Up to this share of the links may be taken for strays, whose dates are wrong.
_MAX_STRAY_SHARE = 0.01
_MIN_LINKS_TO_JUDGE = 20
_YEAR = 365 * SECONDS_PER_DAY


class Timeline:
    """All occurrences of a graph, with their times.

    Attributes
    ----------
    rows
        The occurrences.
    seconds
        The time of each as Unix seconds, also where someone gave the graph years. It is NaN only for a
        dislike, such as one that was set by hand. Those belong to every period.
    """

    def __init__(self, B: Biadjacency, purpose: str | Argument) -> None:
        """An error says that `purpose` needs a time on every link."""
        link_times = link_numbers(B, "time", purpose)
        if as_numbers(B.link_values.get("time")) is None:
            # The times are numbers written as text, or there are no links.
            B = replace(B, link_values=B.link_values | {"time": link_times})
        self.graph = B
        self.rows = all_occurrences(B)
        self.seconds = numbers_as_seconds(self.rows.column("time").astype(float))
        self._require_times(purpose)

    def _require_times(self, purpose: str | Argument) -> None:
        """Refuse a link that has a time, but also an occurrence without one."""
        B = self.graph
        undated = self.rows.take(np.isnan(self.seconds))
        is_of_link = (undated.entries_in(B.matrix) >= 0) & is_liked(undated.values, rules_of(B), len(undated))
        if is_of_link.any():
            row = is_of_link.argmax()
            pair = (B.user_side.nodes[undated.users[row]], B.item_side.nodes[undated.items[row]])
            raise DataError(
                purpose, f" needs a time on every row, but a row of {pair!r} has none. Date it, or drop it."
            )

    def graph_of(self, is_chosen: np.ndarray) -> Biadjacency:
        """Return all nodes, with the links and dislikes of the chosen rows and of the undated ones."""
        B = self.graph
        if B.occurrences is None:
            # The rows are the links, in their order, and then any dislikes, which have no time.
            return select_links(B, is_chosen[: B.matrix.nnz])
        return with_occurrences(B, self.rows.take(is_chosen | np.isnan(self.seconds)))

    @cached_property
    def entries(self) -> np.ndarray:
        """The link of each row, as its place in ``matrix.indices``; -1 for a row of a dislike."""
        return self.rows.entries_in(self.graph.matrix)

    def first_link_time(self) -> float:
        """Return the time of the first row that is a link by itself, or is part of one."""
        is_link = is_liked(self.rows.values, rules_of(self.graph), len(self.rows))
        return float(np.nanmin(self.seconds[is_link | (self.entries >= 0)]))

    def first_times(self) -> np.ndarray:
        """Return the time at which each link first occurred."""
        is_of_link = self.entries >= 0
        first = np.full(self.graph.matrix.nnz, np.inf)
        np.fmin.at(first, self.entries[is_of_link], self.seconds[is_of_link])
        return first


def require_no_stray_future(B: Biadjacency, model: str) -> None:
    """Refuse a few links that lie far after all the others, since `model` would take their time for now.

    They are stray if the gap before them is over a year, and longer than the span of all the other links.
    """
    times = link_numbers(B, "time", model)
    if len(times) < _MIN_LINKS_TO_JUDGE:
        return
    max_strays = max(int(_MAX_STRAY_SHARE * len(times)), 1)
    latest = np.sort(np.partition(times, -max_strays - 1)[-max_strays - 1 :])
    is_gap = np.diff(latest) > np.maximum(latest[:-1] - times.min(), _YEAR)
    if not is_gap.any():
        return
    last_usual = latest[is_gap.argmax()]
    link = int(times.argmax())
    users, items = entry_pairs(B.matrix)
    stray_day, usual_day = np.array([times[link], last_usual]).astype("datetime64[s]").astype("datetime64[D]")
    raise DataError(
        f"The link ({B.user_side.nodes[users[link]]!r}, {B.item_side.nodes[items[link]]!r}) is dated "
        f"{stray_day}, but nearly all others end on {usual_day}. {model} would take that date for now. "
        "Correct it, or leave it out with ",
        Argument("until", str(usual_day + 1)),
        " in subset.",
    )
