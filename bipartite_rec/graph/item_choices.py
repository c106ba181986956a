"""Which items a caller means by ``among=`` or ``exclude=``: the same for everyone, or some for each user."""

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


class ItemChoice(NamedTuple):
    """Some items. At most one field is set, and with neither it stands for all items."""

    for_everyone: np.ndarray | None = None  # A mask of the items.
    by_user: sparse.csr_array | None = None  # A users x items matrix.

    def chosen_of(self, links: sparse.csr_array) -> sparse.csr_array:
        """Return those entries of a users x items matrix that are among the chosen."""
        if self.by_user is not None:
            return sparse.csr_array(links.multiply(self.by_user))
        if self.for_everyone is not None:
            return select_entries(links, np.flatnonzero(self.for_everyone[links.indices]))
        return links

    def counts(self, n_items: int) -> np.ndarray | int:
        """Return how many items are chosen: for each user, or for all alike."""
        if self.by_user is not None:
            return np.diff(self.by_user.indptr)
        return n_items if self.for_everyone is None else int(self.for_everyone.sum())


def read_item_choice(given: Any, B: Biadjacency, missing: str) -> ItemChoice:
    """Read a collection of items; or a dict from user to items, a table of both, or a graph.

    A user whom `B` lacks is passed over. So is an unknown item, if `missing` is "skip".
    """
    pairs = _keys_of_pairs(from_arrow(given), B.item_side)
    if pairs is None:
        _refuse_dict_by_user(given, B)
        return ItemChoice(for_everyone=B.item_side.mask_of(given, missing))
    user_keys, item_keys = pairs
    users = B.user_side.look_up(user_keys, missing="skip")
    items = B.item_side.look_up(item_keys, missing)
    if missing == "raise" and len(users) and (users < 0).all():
        raise DataError(f"Items are given for users, but for none of this graph's: one is {user_keys[0]!r}.")
    is_known = (users >= 0) & (items >= 0)
    marks = np.ones(np.count_nonzero(is_known), bool)
    return ItemChoice(by_user=sparse.csr_array((marks, (users[is_known], items[is_known])), B.matrix.shape))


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
        if "user" in given and "item" in given and given["user"].notna().any():
            return given["user"].tolist(), given["item"].tolist()
        return None
    if not isinstance(given, Mapping | pd.Series) or not any(_are_items(value) for _, value in given.items()):
        return None
    user_keys: list[Any] = []
    item_keys: list[Any] = []
    for user, keys in given.items():
        listed = items.key_list(keys)
        user_keys += [user] * len(listed)
        item_keys += listed
    return user_keys, item_keys


def _are_items(value: Any) -> bool:
    """Tell whether a mapping's value lists items. In ``G[user]`` it is a dict of a link's attributes."""
    return isinstance(value, Collection) and not isinstance(value, str | dict)
