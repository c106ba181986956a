"""Which items a caller means by ``among=`` or ``exclude=``: the same for everyone, or some for each user."""

import re
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec.errors import DataError
from bipartite_rec.graph.arrow import from_arrow
from bipartite_rec.graph.biadjacency import Biadjacency, as_biadjacency
from bipartite_rec.graph.pairs import select_entries
from bipartite_rec.graph.side import Side

_USER_COLUMN = re.compile(r"user[ _]?(id)?", re.IGNORECASE)


class ItemsByUser(NamedTuple):
    """Some items for each user. The matrix has a row for each user of the graph, and then for others."""

    matrix: sparse.csr_array
    row_by_unknown_user: dict[str, int]  # The keys are the ids as text.

    @property
    def of_known_users(self) -> sparse.csr_array:
        n_known_users = self.matrix.shape[0] - len(self.row_by_unknown_user)
        return self.matrix[:n_known_users]

    def rows_of(self, users: np.ndarray, ids: Any) -> np.ndarray:
        """Return the row of each user, or -1. An unknown user, whose position is -1, is found by its id."""
        rows = users.astype(np.intp)
        for place in np.flatnonzero(users < 0):
            rows[place] = self.row_by_unknown_user.get(_as_text(ids[place]), -1)
        return rows


class ItemChoice(NamedTuple):
    """Some items. With neither field set, it stands for all items.

    Only a choice to exclude may have both fields set, and then it stands for the items of either.
    """

    for_everyone: np.ndarray | None = None  # A mask of the items.
    by_user: ItemsByUser | None = None

    def chosen_of(self, links: sparse.csr_array) -> sparse.csr_array:
        """Return those entries of a users x items matrix that are among the chosen."""
        if self.by_user is not None:
            return sparse.csr_array(links.multiply(self.by_user.of_known_users))
        if self.for_everyone is not None:
            return select_entries(links, np.flatnonzero(self.for_everyone[links.indices]))
        return links

    def counts(self, n_items: int) -> np.ndarray | int:
        """Return how many items are chosen: for each user, or for all alike."""
        if self.by_user is not None:
            return np.diff(self.by_user.of_known_users.indptr)
        return n_items if self.for_everyone is None else int(self.for_everyone.sum())


def read_item_choice(given: Any, B: Biadjacency, missing: str) -> ItemChoice:
    """Read None; a collection of items; or a dict from user to items, a table of both, or a graph.

    An unknown item is passed over if `missing` is "skip".
    """
    if given is None:
        return ItemChoice()
    if isinstance(given, ItemChoice):
        return given
    pairs = _keys_of_pairs(from_arrow(given), B.item_side)
    if pairs is None:
        _refuse_dict_by_user(given, B)
        return ItemChoice(for_everyone=B.item_side.mask_of(given, missing))
    return ItemChoice(by_user=_items_by_user(*pairs, B, missing))


def _items_by_user(user_keys: list[Any], item_keys: list[Any], B: Biadjacency, missing: str) -> ItemsByUser:
    rows = B.user_side.look_up(user_keys, missing="skip")
    items = B.item_side.look_up(item_keys, missing)
    if missing == "raise" and len(rows) and (rows < 0).all():
        raise DataError(f"Items are given for users, but for none of this graph's: one is {user_keys[0]!r}.")

    # With missing="skip" an unknown user gets a list too, and so that user's items are kept.
    row_by_unknown_user: dict[str, int] = {}
    for pair in np.flatnonzero(rows < 0):
        next_row = len(B.users) + len(row_by_unknown_user)
        rows[pair] = row_by_unknown_user.setdefault(_as_text(user_keys[pair]), next_row)

    is_known_item = items >= 0
    marks = np.ones(np.count_nonzero(is_known_item), bool)
    shape = (len(B.users) + len(row_by_unknown_user), len(B.items))
    matrix = sparse.csr_array((marks, (rows[is_known_item], items[is_known_item])), shape)
    return ItemsByUser(matrix, row_by_unknown_user)


def _refuse_dict_by_user(given: Any, B: Biadjacency) -> None:
    """Refuse a plain dict whose keys all name users, since we would take them for items."""
    if not isinstance(given, dict) or not given:
        return
    if (B.user_side.look_up(list(given), missing="skip") >= 0).all():
        raise DataError(
            "The keys of this dict name users. For each user's own items, give each a list, as in "
            "{user: [item]}. If the keys are items, pass list() of it."
        )


def _keys_of_pairs(given: Any, items: Side) -> tuple[list[Any], list[Any]] | None:
    """Return the user and the item of each pair, or None if `given` names only items."""
    if isinstance(given, nx.Graph | Biadjacency):
        graph = as_biadjacency(given)
        rows, columns = graph.matrix.nonzero()
        return graph.users[rows].tolist(), graph.items[columns].tolist()
    if isinstance(given, pd.DataFrame):
        # A newcomer's list has a column of users too, but it is empty.
        names = [name for name in ("user", *given) if name in given and _USER_COLUMN.fullmatch(str(name))]
        if names and "item" in given and given[names[0]].notna().any():
            return given[names[0]].tolist(), given["item"].tolist()
        return None
    if not isinstance(given, Mapping | pd.Series) or not _holds_lists(given, items):
        return None
    user_keys: list[Any] = []
    item_keys: list[Any] = []
    for user, keys in given.items():
        listed = items.key_list(keys)
        user_keys += [user] * len(listed)
        item_keys += listed
    return user_keys, item_keys


def require_one_list(given: Any) -> None:
    """Refuse a dict of lists by user, in a call that has no users. Its keys would pass for the nodes."""
    if isinstance(given, Mapping) and _holds_lists(given):
        raise DataError("This dict gives a list for each key, but this call takes only one list. Pass that.")


def _holds_lists(mapping: Mapping[Any, Any] | pd.Series, items: Side | None = None) -> bool:
    """Tell whether a mapping's values list items. Those of ``G[user]`` are the attributes of links."""

    def is_list(value: Any) -> bool:
        if isinstance(value, tuple) and items is not None and value in items.ids:
            return False
        return isinstance(value, Collection) and not isinstance(value, str | Mapping)

    return any(is_list(value) for _, value in mapping.items())


def _as_text(user: Any) -> str:
    """Return one text for the ids 7, 7.0 and "7"."""
    is_whole_float = isinstance(user, float) and user.is_integer()
    return str(int(user) if is_whole_float else user)
