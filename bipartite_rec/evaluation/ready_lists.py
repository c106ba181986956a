"""Turn a table of lists that something else made into the form that a model's ranking has.

The table has the columns user, item and rank. Each of its rows is an entry of one user's list.
"""

import logging
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from bipartite_rec.engine.csr import CSR
from bipartite_rec.engine.jit import kernel
from bipartite_rec.errors import DataError
from bipartite_rec.graph import Biadjacency, Side
from bipartite_rec.graph.biadjacency import known_pairs
from bipartite_rec.graph.side import id_index
from bipartite_rec.recommenders.candidates import Candidates

log = logging.getLogger("bipartite_rec")
_COLUMNS = ["user", "item", "rank"]


class Ranking(NamedTuple):
    """What the metrics need to know of a model's lists, or of ready-made ones."""

    top_items: np.ndarray  # A row for each user who has a list, padded with -1.
    positions: np.ndarray  # The position of each probe link, from 1; NaN if its user's list lacks it.
    max_length: float = np.inf  # The greatest length at which the lists can be judged.


class _Entries(NamedTuple):
    """The entries of the lists, sorted by user and then by rank."""

    users: np.ndarray  # Positions among the users of the probe.
    items: np.ndarray  # Columns of the link matrix, or -1 for an item that the data lacks.


def rank_by_ready_lists(
    name: Hashable,
    frame: pd.DataFrame,
    B: Biadjacency,
    *,
    users: np.ndarray,
    exclude: CSR,
    probe: CSR,
    candidates: Candidates,
    n: int,
) -> Ranking:
    """Return the ranking that the lists in `frame` give `users`, with the top `n` items of each list.

    `exclude` and `probe` have a row for each of `users`. As in any model's list, the items in `exclude` take
    no place, and nor do those outside any `candidates`. Otherwise an item that `B` lacks keeps its place, and
    is no hit.
    """
    entries = _read_entries(name, frame, B, users)
    entries = _without_excluded(name, entries, exclude, len(B.items))
    if candidates is not None:
        entries = _among(entries, candidates, len(B.items))
    list_lengths = np.bincount(entries.users, minlength=len(users))
    has_list = list_lengths > 0
    _warn_of_misses(name, entries, has_list)

    list_starts = np.cumsum(list_lengths) - list_lengths
    places = np.arange(len(entries.users)) - list_starts[entries.users]

    probe_links = _matching_links(entries, probe, len(B.items))
    is_hit = probe_links >= 0
    positions = np.full(len(probe.indices), np.nan)
    positions[probe_links[is_hit]] = places[is_hit] + 1

    is_in_top = places < n
    top_items = np.full((len(users), min(n, list_lengths.max())), -1, np.int32)
    top_items[entries.users[is_in_top], places[is_in_top]] = entries.items[is_in_top]
    return Ranking(top_items[has_list], positions, _median_length(B, users[has_list], list_lengths[has_list]))


def _without_excluded(name: Hashable, entries: _Entries, exclude: CSR, n_items: int) -> _Entries:
    is_excluded = _matching_links(entries, exclude, n_items) >= 0
    if not is_excluded.any():
        return entries
    log.warning(f"{name}: passed over {is_excluded.sum():,} listed items that their users already have.")
    return _Entries(entries.users[~is_excluded], entries.items[~is_excluded])


def _among(entries: _Entries, candidates: np.ndarray | CSR, n_items: int) -> _Entries:
    if isinstance(candidates, CSR):
        is_candidate = _matching_links(entries, candidates, n_items) >= 0
    else:
        is_candidate = (entries.items >= 0) & candidates[entries.items]
    return _Entries(entries.users[is_candidate], entries.items[is_candidate])


def _warn_of_misses(name: Hashable, entries: _Entries, has_list: np.ndarray) -> None:
    n_unknown = np.count_nonzero(entries.items < 0)
    if n_unknown:
        log.warning(f"{name}: {n_unknown:,} entries name items that the data lacks, and count as misses.")
    n_without = np.count_nonzero(~has_list)
    if n_without:
        log.warning(f"{name}: {n_without:,} of {len(has_list):,} users have no list, and count as misses.")


def _median_length(B: Biadjacency, users: np.ndarray, list_lengths: np.ndarray) -> float:
    """Return the lower median of the lengths of these users' lists, or 0 if there are none."""
    if not len(users):
        return 0
    seen = known_pairs(B)
    unseen_counts = len(B.items) - np.diff(seen.indptr)[users]
    # A list that ends because its user has nothing left to be offered is long enough for any length.
    lengths = np.sort(np.where(list_lengths >= unseen_counts, np.inf, list_lengths))
    return lengths[(len(lengths) - 1) // 2]


def _matching_links(entries: _Entries, links: CSR, n_items: int) -> np.ndarray:
    """Return for each entry the number of the same link in `links`, or -1."""
    matches = np.full(len(entries.items), -1)
    # The spare entry at the end is what an unknown item, -1, looks up.
    link_by_item = np.full(n_items + 1, -1)
    _match_links(links, entries.users, entries.items, link_by_item, matches)
    return matches


@kernel
def _match_links(
    links: CSR, users: np.ndarray, items: np.ndarray, link_by_item: np.ndarray, matches: np.ndarray
) -> None:
    for entry, user in enumerate(users):
        if entry == 0 or user != users[entry - 1]:
            for link in range(links.indptr[user], links.indptr[user + 1]):
                link_by_item[links.indices[link]] = link
        # The users ascend, so what earlier users left in `link_by_item` is below this user's first link.
        if link_by_item[items[entry]] >= links.indptr[user]:
            matches[entry] = link_by_item[items[entry]]


# Reading and checking the table.


def _read_entries(name: Hashable, frame: pd.DataFrame, B: Biadjacency, users: np.ndarray) -> _Entries:
    """Return the entries of the lists of `users`. The lists of other users are ignored."""
    ranks = _checked_ranks(name, frame)
    graph_users = _locate_nodes(name, frame["user"], B.user_side)
    items = _locate_nodes(name, frame["item"], B.item_side)

    # The spare entry at the end is what an unknown user, -1, looks up.
    place_of_user = np.full(len(B.users) + 1, -1)
    place_of_user[users] = np.arange(len(users))
    probe_users = place_of_user[graph_users]
    if (probe_users < 0).all():
        raise DataError(f"The lists {name!r} are for no user of the probe. Make them from the same split.")

    rows = _rows_by_user_and_rank(name, frame, probe_users, ranks)
    entries = _Entries(probe_users[rows], items[rows])
    # Each unknown item gets a negative key of its own, so that it never counts as repeated.
    keys = np.where(entries.items < 0, -1 - rows, entries.users * len(B.items) + entries.items)
    if (np.diff(np.sort(keys)) == 0).any():
        raise _repetition_error(name, frame, "item", rows[pd.Index(keys).duplicated()])
    return entries


def _checked_ranks(name: Hashable, frame: pd.DataFrame) -> np.ndarray:
    """Return the ranks as floats, if the table has its three columns and every row is complete."""
    if any(list(frame.columns).count(column) != 1 for column in _COLUMNS):
        raise DataError(f"The lists {name!r} need the columns {_COLUMNS}, and have {list(frame.columns)}.")
    ranks = pd.to_numeric(frame["rank"], errors="coerce").to_numpy(float, na_value=np.nan)
    is_incomplete = ~np.isfinite(ranks) | frame["user"].isna() | frame["item"].isna()
    if is_incomplete.any():
        row = frame.loc[is_incomplete, _COLUMNS].head(1).to_dict("records")[0]
        raise DataError(f"The lists {name!r} need a user, an item and a number as rank in each row: {row}.")
    return ranks


def _locate_nodes(name: Hashable, column: pd.Series, side: Side) -> np.ndarray:
    """Return the position of each id, node name or title in `column`, or -1 for an unknown one."""
    codes, distinct = pd.factorize(column)
    ids = id_index(distinct)
    positions = side.match_ids(ids)
    unmatched = np.flatnonzero(positions < 0)
    if len(unmatched):
        positions[unmatched] = side.match_names(ids[unmatched].tolist())
    # Lists often hold ids that the data lacks, and the id "2012" must not pass for the film of that name.
    # So titles are tried only in a column that holds no known id or node name, and never for a bare number.
    if (positions < 0).all():
        may_be_title = [place for place, key in enumerate(ids.tolist()) if not str(key).isdecimal()]
        positions[may_be_title] = side.look_up(ids[may_be_title].tolist(), missing="skip")
    if (positions < 0).all():
        raise DataError(
            f"The lists {name!r} share no {side.kind} with the data: they have {ids[:3].tolist()}, "
            f"and it has {side.describe([0])}. Give both the same ids."
        )
    return positions[codes]


def _rows_by_user_and_rank(
    name: Hashable, frame: pd.DataFrame, users: np.ndarray, ranks: np.ndarray
) -> np.ndarray:
    """Return the rows of `frame` whose user is not -1, sorted by user and then by rank."""
    rows = np.flatnonzero(users >= 0)
    rows = rows[np.argsort(users[rows], kind="stable")]
    sorted_users = users[rows]
    same_user_as_previous = sorted_users[1:] == sorted_users[:-1]
    # If each user's ranks ascend already, the sort by two keys is not needed.
    if not (same_user_as_previous & (np.diff(ranks[rows]) <= 0)).any():
        return rows

    rows = rows[np.lexsort((ranks[rows], sorted_users))]
    repeats_rank = same_user_as_previous & (np.diff(ranks[rows]) == 0)
    if repeats_rank.any():
        raise _repetition_error(name, frame, "rank", rows[1:][repeats_rank])
    return rows


def _repetition_error(name: Hashable, frame: pd.DataFrame, column: str, rows: np.ndarray) -> DataError:
    """Return the error that names the first of `rows`, which repeat an item or a rank in a list."""
    row = frame.iloc[rows[:1]].to_dict("records")[0]
    return DataError(
        f"The lists {name!r} give the user {row['user']!r} the {column} {row[column]!r} twice. "
        "Give each user one list, with each item and each rank once."
    )
