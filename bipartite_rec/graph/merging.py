"""Two graphs as one: the graph that reading the rows of both would give."""

from __future__ import annotations

from collections import Counter
from copy import deepcopy
from dataclasses import replace
from typing import NamedTuple

import networkx as nx
import numpy as np
import pandas as pd

from bipartite_rec.errors import Argument, DataError, require_choice
from bipartite_rec.graph.biadjacency import (
    Biadjacency,
    GraphLike,
    SameKind,
    biadjacency_of,
    in_kind_of,
    link_numbers,
    rules_of,
    with_all_attributes,
)
from bipartite_rec.graph.from_networkx import attribute_column
from bipartite_rec.graph.history import occurrences_for, values_at, with_rules
from bipartite_rec.graph.occurrences import (
    OCCURRENCE_ATTRIBUTES,
    Occurrences,
    as_numbers,
    concatenate,
    is_bare_dislike,
    is_liked,
    links_from,
)
from bipartite_rec.graph.pairs import entry_pairs, find_entries, group_pairs
from bipartite_rec.graph.rules import AUTO, BY_ORDER, REPEATS, Rules, without_rules
from bipartite_rec.graph.side import Side


class _Part(NamedTuple):
    """One of the two graphs, and the position of each of its users and items in the merged graph."""

    graph: Biadjacency
    user_positions: np.ndarray
    item_positions: np.ndarray


def merge(G: SameKind, newer: GraphLike, repeats: str | None = None) -> SameKind:
    """Add newer data to a graph.

    The rows of `newer` are read by the rules that `G` was read with. So the ``min_rating`` of `G` applies,
    amounts add up, and of ratings the latest is kept. A row that both graphs have, with the same time and
    value, counts once.

    Parameters
    ----------
    G : networkx.Graph or Biadjacency
        The older data.
    newer : networkx.Graph or Biadjacency
        The data to add. The ids 7 and "7" are the same node.
    repeats : {"last", "sum", "mean", "count"}, optional
        How to combine the ratings of a pair that has several rows. By default the older data's rule applies.
        "sum" also adds up a link's other numbers, except its ``time``. For amounts that add up, "last" treats
        the newer amounts as new totals.

    Returns
    -------
    networkx.Graph or Biadjacency
        A graph of the same type as `G`, with the nodes, links, dislikes and attributes of both.

    See Also
    --------
    subset : Select users, items or a period.
    Recommender.update : Add newer links to a fitted model.

    Examples
    --------
    >>> import pandas as pd
    >>> import bipartite_rec as br
    >>> may = br.from_frame(pd.DataFrame({"user": ["ann"], "song": ["x"], "plays": [40]}))
    >>> june = br.from_frame(pd.DataFrame({"user": ["ann"], "song": ["x"], "plays": [1]}))
    >>> br.merge(may, june)["user:ann"]["item:x"]
    {'rating': 41.0}
    """
    require_choice("repeats", repeats, (*REPEATS, None))
    if has_no_nodes(G) and has_no_nodes(newer):
        return deepcopy(G)
    if has_no_nodes(newer):
        return in_kind_of(G, with_all_attributes(G))
    if has_no_nodes(G):
        return in_kind_of(G, _read_as(G, with_all_attributes(newer)))
    return in_kind_of(G, _merged(with_all_attributes(G), with_all_attributes(newer), repeats))


def has_no_nodes(G: GraphLike) -> bool:
    """Tell whether `G` is what a table without rows gives."""
    if isinstance(G, Biadjacency):
        return G.matrix.shape == (0, 0)
    return isinstance(G, nx.Graph) and not len(G)


def _read_as(empty: GraphLike, new: Biadjacency) -> Biadjacency:
    """Return `new` under the rules that a graph without nodes was read with."""
    graph_attributes = empty.graph_attributes if isinstance(empty, Biadjacency) else empty.graph
    stated = Rules.of(graph_attributes).as_attributes()
    return with_rules(new, rules_of(new)._replace(**stated)) if stated else new


def _merged(old: Biadjacency, new: Biadjacency, repeats: str | None) -> Biadjacency:
    users = old.user_side.union(new.user_side)
    items = old.item_side.union(new.item_side)
    _require_distinct_names(users.side, items.side)
    shape = (len(users.side), len(items.side))
    old_part = _Part(old, users.old_positions, items.old_positions)
    new_part = _Part(new, users.new_positions, items.new_positions)

    rules = _merged_rules(old, new)
    replaces_totals = repeats == "last" and rules.uses_every_row
    if repeats is not None and not replaces_totals:
        rules = rules._replace(repeats=repeats)
    if replaces_totals and not rules_of(new).uses_every_row:
        # The earlier rows of a pair in the newer graph are no part of its total.
        new_part = new_part._replace(graph=replace(new, occurrences=None))
    other_names = _other_attributes(old, new)
    old_rows = _rows_of(old_part, rules, other_names)
    new_rows = _rows_of(new_part, rules, other_names)
    if rules.time == BY_ORDER and _are_numbered_apart(old_rows, new_rows, shape, rules):
        new_rows = _numbered_after(old_rows, new_rows, len(users.side))

    if replaces_totals:
        old_rows = old_rows.take(~old_rows.are_of_pairs_in(new_rows, shape))
    new_rows = new_rows.take(~_are_in_older(new_rows, old_rows, shape, rules))
    old_rows = old_rows.take(~_are_replaced(old_rows, new_rows, shape, rules))
    links = links_from(shape, concatenate([old_rows, new_rows]), rules, by_time=True)

    graph_attributes = without_rules(old.graph_attributes) | without_rules(new.graph_attributes)
    graph_attributes |= rules.as_attributes()
    merged = biadjacency_of(links, users.side, items.side, graph_attributes)
    others = _merged_attributes(merged, old_part, new_part, other_names, adds_up=repeats == "sum")
    return replace(merged, link_values=merged.link_values | others)


def _require_distinct_names(users: Side, items: Side) -> None:
    """Refuse two nodes of one name, which would become one node of a NetworkX graph."""
    if on_both_sides := set(users.names or ()) & set(items.names or ()):
        node = min(on_both_sides, key=str)
        raise DataError(f"The node {node!r} is a user in one graph and an item in the other. Rename one.")
    for side in (users, items):
        for node, count in Counter(side.names or ()).most_common(1):
            if count > 1:
                raise DataError(
                    f"The node {node!r} has another id in each graph. Give it the same '{side.kind}_id' in "
                    "both, or rename one."
                )


def _merged_rules(old: Biadjacency, new: Biadjacency) -> Rules:
    """Return the rules of `old`. Those of `new` fill in what it leaves open, but for ``min_rating``."""
    old_rules = rules_of(old)
    new_rules = rules_of(new)
    if "rating" not in old.link_values and old_rules.repeats is None:
        return old_rules._replace(repeats=new_rules.repeats, rating_name=new_rules.rating_name)
    if old_rules.repeats not in (None, AUTO) or new_rules.repeats not in REPEATS or _has_repeats(old):
        return old_rules
    # The ratings of the older graph are no counts of rows, so the newer counts are added to them.
    return old_rules._replace(repeats="sum" if new_rules.adds_up else new_rules.repeats)


def _has_repeats(B: Biadjacency) -> bool:
    """Tell whether some pair has several rows, so that a rule for repeats has made its rating."""
    rows = B.occurrences
    return rows is not None and group_pairs(B.matrix.shape, rows.users, rows.items).has_repeats


def _other_attributes(old: Biadjacency, new: Biadjacency) -> list[str]:
    """Return the edge attributes that occurrences do not hold: all but ratings and times that are numbers."""
    names = [
        name
        for B in (old, new)
        for name, values in B.link_values.items()
        if name not in OCCURRENCE_ATTRIBUTES or as_numbers(values) is None
    ]
    return list(dict.fromkeys(names))


def _rows_of(part: _Part, rules: Rules, other_names: list[str]) -> Occurrences:
    """Return a graph's occurrences, at the positions that their nodes have in the merged graph."""
    B = part.graph
    has_other_numbers = any(as_numbers(B.link_values.get(name)) is not None for name in other_names)
    if has_other_numbers and "rating" not in B.link_values and rules.repeats == "sum":
        # The amounts to add up are in another attribute, so the links need no count as their rating.
        rules = rules._replace(repeats=None)
    return occurrences_for(B, rules).moved(part.user_positions, part.item_positions)


def _are_numbered_apart(
    old_rows: Occurrences, new_rows: Occurrences, shape: tuple[int, int], rules: Rules
) -> bool:
    """Tell whether some user has two different rows of one number, which two parts of one log never have."""
    new_rows = new_rows.take(~_are_in_older(new_rows, old_rows, shape, rules))
    old_rows = old_rows.take(np.isin(old_rows.users, new_rows.users))
    old_numbers = pd.MultiIndex.from_arrays([old_rows.users, old_rows.column("time")])
    new_numbers = pd.MultiIndex.from_arrays([new_rows.users, new_rows.column("time")])
    return bool(new_numbers.dropna().isin(old_numbers).any())


def _numbered_after(old_rows: Occurrences, new_rows: Occurrences, n_users: int) -> Occurrences:
    """Let the numbers of each user's newer rows go on from those of the older."""
    highest = np.zeros(n_users)
    np.fmax.at(highest, old_rows.users, old_rows.column("time"))
    return new_rows.with_values(time=new_rows.column("time") + highest[new_rows.users])


def _are_in_older(
    new_rows: Occurrences, old_rows: Occurrences, shape: tuple[int, int], rules: Rules
) -> np.ndarray:
    """Mark the new rows that `old_rows` has too, with the same pair, time and rating.

    Where one log has a row twice and the other has it once, it occurred twice. Rows without a time cannot
    be recognized, since 40 plays may be followed by 40 more. The exception is a dislike that lacks a time in
    data that has times, because each period of that data holds a copy of it.
    """
    can_be_recognized = is_bare_dislike(new_rows)
    if "time" in new_rows.values:
        is_dislike = ~is_liked(new_rows.values, rules, len(new_rows))
        new_times = new_rows.values["time"]
        # A row that is later than all old ones is new, as nearly all are in a nightly update.
        latest_old_time = np.fmax.reduce(old_rows.column("time").astype(float), initial=-np.inf)
        can_be_recognized |= np.where(np.isnan(new_times), is_dislike, new_times <= latest_old_time)
    is_in_older = np.zeros(len(new_rows), bool)
    if not can_be_recognized.any():
        return is_in_older
    # Most pairs are in one graph only, and need no closer look.
    old_rows = old_rows.take(old_rows.are_of_pairs_in(new_rows, shape))
    candidates = np.flatnonzero(can_be_recognized & new_rows.are_of_pairs_in(old_rows, shape))
    tables = [_numbered_copies(old_rows), _numbered_copies(new_rows.take(candidates))]
    is_in_older[candidates] = pd.concat(tables).duplicated().to_numpy()[len(old_rows) :]
    return is_in_older


def _are_replaced(
    old_rows: Occurrences, new_rows: Occurrences, shape: tuple[int, int], rules: Rules
) -> np.ndarray:
    """Mark the dated old rows of the pairs of which the newer graph has only a verdict without a time.

    That verdict is the latest, though it has no place among the dates. Amounts are added instead.
    """
    is_dated = ~np.isnan(new_rows.column("time"))
    is_verdict = is_bare_dislike(new_rows) if rules.uses_every_row else ~is_dated
    if "time" not in old_rows.values or not is_verdict.any():
        return np.zeros(len(old_rows), bool)
    is_replaced = old_rows.are_of_pairs_in(new_rows.take(is_verdict), shape)
    is_replaced &= ~old_rows.are_of_pairs_in(new_rows.take(is_dated), shape)
    return is_replaced & ~np.isnan(old_rows.values["time"])


def _numbered_copies(rows: Occurrences) -> pd.DataFrame:
    """Return the rows as a table, with a column that numbers the copies of each row."""
    columns = {name: rows.column(name).astype(float) for name in OCCURRENCE_ATTRIBUTES}
    table = pd.DataFrame({"user": rows.users, "item": rows.items, **columns})
    return table.assign(copy=table.groupby(list(table), dropna=False, sort=False).cumcount())


def _merged_attributes(
    merged: Biadjacency, old: _Part, new: _Part, names: list[str], *, adds_up: bool
) -> dict[str, np.ndarray]:
    """Return the merged links' values of these edge attributes: the newer graph's, or else the older's."""
    if not names:
        return {}
    old_entries = _entries_of_merged_links(merged, old)
    new_entries = _entries_of_merged_links(merged, new)
    columns = {}
    for name in names:
        is_numeric = all(
            as_numbers(part.graph.link_values[name]) is not None
            for part in (old, new)
            if name in part.graph.link_values
        )
        if adds_up and is_numeric:
            columns[name] = _amounts(old.graph, name, old_entries) + _amounts(new.graph, name, new_entries)
        else:
            old_values = _attribute_at(old.graph, name, old_entries)
            new_values = _attribute_at(new.graph, name, new_entries)
            columns[name] = attribute_column(np.where(pd.isna(new_values), old_values, new_values).tolist())
    return columns


def _entries_of_merged_links(merged: Biadjacency, part: _Part) -> np.ndarray:
    """Return the place that each merged link has among the links of one of the two graphs, or -1."""
    users, items = entry_pairs(part.graph.matrix)
    places = find_entries(merged.matrix, part.user_positions[users], part.item_positions[items])
    entries = np.full(merged.matrix.nnz, -1)
    entries[places[places >= 0]] = np.flatnonzero(places >= 0)
    return entries


def _attribute_at(B: Biadjacency, name: str, entries: np.ndarray) -> np.ndarray:
    if name not in B.link_values:
        return np.full(len(entries), None)
    return values_at(B.link_values[name].astype(object), entries)


def _amounts(B: Biadjacency, name: str, entries: np.ndarray) -> np.ndarray:
    """Return the amount at each entry, and 0 for -1. In a graph without the attribute, a link counts 1."""
    if name in B.link_values:
        amounts = link_numbers(B, name, Argument("repeats", "sum"))
    else:
        amounts = np.ones(B.matrix.nnz)
    return np.append(amounts, 0.0)[entries]
