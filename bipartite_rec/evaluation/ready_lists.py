"""Lists that something else made, put in the form that a model's ranking has."""

import logging
from collections.abc import Hashable

import numpy as np
import pandas as pd

from bipartite_rec.engine.csr import CSR
from bipartite_rec.engine.jit import kernel
from bipartite_rec.errors import DataError
from bipartite_rec.graph import Biadjacency, Side
from bipartite_rec.graph.side import id_index

log = logging.getLogger("bipartite_rec")
_COLUMNS = ["user", "item", "rank"]


def place_in_lists(
    name: Hashable, frame: pd.DataFrame, B: Biadjacency, users: np.ndarray, skip: CSR, probe: CSR, n: int
) -> tuple[np.ndarray, np.ndarray, float]:
    """The top `n` of those `users` who have a list, the position of each probe link, and the lists' reach.

    `skip` and `probe` have a row for each of `users`. As in any model's list, the items in `skip` take
    no place. An item that `B` lacks keeps its place, and is no hit.
    """
    owners, items = _entries(name, frame, B, users)
    width = len(B.items)

    def links_in(rows: CSR) -> np.ndarray:
        found = np.full(len(items), -1)
        _find_links(rows, owners, items, np.full(width + 1, -1), found)
        return found

    if (seen := links_in(skip) >= 0).any():
        log.warning(f"{name}: passed over {seen.sum():,} listed items that their users already have.")
        owners, items = owners[~seen], items[~seen]
    if strangers := np.count_nonzero(items < 0):
        log.warning(f"{name}: {strangers:,} entries name items that the data lacks, and count as misses.")
    lengths = np.bincount(owners, minlength=len(users))
    listed = lengths > 0
    if not listed.all():
        log.warning(f"{name}: {(~listed).sum():,} of {len(users):,} users have no list, and count as misses.")
    places = np.arange(len(owners)) - (np.cumsum(lengths) - lengths)[owners]

    positions, sought = np.full(len(probe.indices), np.nan), links_in(probe)
    positions[sought[sought >= 0]] = places[sought >= 0] + 1
    top = np.full((len(users), min(n, lengths.max())), -1, np.int32)
    top[owners[places < n], places[places < n]] = items[places < n]

    # A list that ends because its user has nothing left to be offered is long enough for any length.
    taken = np.diff((B.matrix if B.disliked is None else B.matrix + B.disliked).indptr)[users]
    reaches = np.sort(np.where(lengths >= width - taken, np.inf, lengths)[listed])
    return top[listed], positions, reaches[(len(reaches) - 1) // 2] if len(reaches) else 0


@kernel
def _find_links(
    rows: CSR, owners: np.ndarray, items: np.ndarray, links: np.ndarray, found: np.ndarray
) -> None:
    """For each entry, the number of the same link in `rows`. `owners` ascend, and `links` is -1 by item."""
    for entry, owner in enumerate(owners):
        if entry == 0 or owner != owners[entry - 1]:
            for link in range(rows.indptr[owner], rows.indptr[owner + 1]):
                links[rows.indices[link]] = link
        if links[items[entry]] >= rows.indptr[owner]:
            found[entry] = links[items[entry]]


def _entries(
    name: Hashable, frame: pd.DataFrame, B: Biadjacency, users: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each entry's place in `users` and its column, or -1, by user and then by rank."""

    def refuse_repeats(column: str, repeated: np.ndarray) -> None:
        for row in frame.iloc[repeated[:1]].to_dict("records"):
            raise DataError(
                f"The lists {name!r} give the user {row['user']!r} the {column} {row[column]!r} twice. "
                "Give each user one list, with each item and each rank once."
            )

    if any(list(frame.columns).count(column) != 1 for column in _COLUMNS):
        raise DataError(f"The lists {name!r} need the columns {_COLUMNS}, and have {list(frame.columns)}.")
    ranks = pd.to_numeric(frame["rank"], errors="coerce").to_numpy(float, na_value=np.nan)
    if (faulty := ~np.isfinite(ranks) | frame["user"].isna() | frame["item"].isna()).any():
        row = frame.loc[faulty, _COLUMNS].head(1).to_dict("records")[0]
        raise DataError(f"The lists {name!r} need a user, an item and a number as rank in each row: {row}.")
    rows, columns = (_located(name, frame[side.kind], side) for side in (B.user_side, B.item_side))
    places = np.full(len(B.users) + 1, -1)
    places[users] = np.arange(len(users))
    owners = places[rows]
    if (owners < 0).all():
        raise DataError(f"The lists {name!r} are for no user of the probe. Make them from the same split.")
    order = np.flatnonzero(owners >= 0)
    order = order[np.argsort(owners[order], kind="stable")]
    owners = owners[order]
    same_user = owners[1:] == owners[:-1]
    if (same_user & (np.diff(ranks[order]) <= 0)).any():
        order = order[np.lexsort((ranks[order], owners))]
        refuse_repeats("rank", order[1:][same_user & (np.diff(ranks[order]) == 0)])
    columns = columns[order]
    pairs = np.where(columns < 0, -1 - order, owners * len(B.items) + columns)
    if not np.diff(np.sort(pairs)).all():
        refuse_repeats("item", order[pd.Index(pairs).duplicated()])
    return owners, columns


def _located(name: Hashable, column: pd.Series, side: Side) -> np.ndarray:
    """The position of each id, node name or title; -1 for an unknown one."""
    codes, distinct = pd.factorize(column)
    ids = id_index(distinct)
    found = side.match_ids(ids)
    unmatched = np.flatnonzero(found < 0)
    found[unmatched] = side.look_up(ids[unmatched].tolist(), missing="skip")
    if (found < 0).all():
        raise DataError(
            f"The lists {name!r} share no {side.kind} with the data: they have {ids[:3].tolist()}, "
            f"and it has {side.describe([0])}. Give both the same ids."
        )
    return found[codes]
