"""The files of ``--among`` and ``--exclude``: items for everyone, or a table of each user's items."""

import sys
from argparse import Namespace
from collections.abc import Hashable

import pandas as pd

from bipartite_rec.cli.inputs import read_keys
from bipartite_rec.cli.messages import say
from bipartite_rec.errors import DataError
from bipartite_rec.graph import Biadjacency
from bipartite_rec.io.columns import columns_named, person_columns, plain_name, usual_columns
from bipartite_rec.io.frames import read_columns
from bipartite_rec.io.personal_lists import read_basket
from bipartite_rec.io.tables import read_text_table

_MAX_ENTRIES_QUOTED = 3


def read_items(
    arguments: Namespace, path: str | None, B: Biadjacency
) -> pd.DataFrame | list[Hashable] | None:
    """Return a table if the file has a column of users and one of items, and else the items that it lists."""
    if path is None:
        return None
    table = _text_table(path)
    user_column = _user_column(table, B)
    item_column = _column_of(table, "item")
    if user_column is None or item_column is None:
        return _read_item_list(arguments, path, B)
    return read_columns(path, [user_column, item_column]).set_axis(["user", "item"], axis=1)


def _text_table(path: str) -> pd.DataFrame:
    try:
        return read_text_table(path, ("user", "item")).rename(columns=plain_name)
    except DataError:
        # The file is no table. If it is no list either, the reader of lists says why.
        return pd.DataFrame()


def _column_of(table: pd.DataFrame, role: str) -> str | None:
    """Return the column that is named "user" or "item", or else the one with the most usual name for that."""
    names = list(table)
    positions = columns_named(names, role) or usual_columns(names, role)
    return str(names[positions[0]]) if positions else None


def _user_column(table: pd.DataFrame, B: Biadjacency) -> str | None:
    """Return the column of users. One such as "author" may describe the items, so it must name a user."""
    name = _column_of(table, "user")
    if name is None or person_columns([name]):
        return name
    names_a_user = (B.user_side.look_up(table[name].tolist(), missing="skip") >= 0).any()
    return name if names_a_user else None


def _read_item_list(arguments: Namespace, path: str, B: Biadjacency) -> list[Hashable]:
    """Read some items. Each counts, however low a rating the file gives it."""
    candidates = read_basket(path, B, min_rating=-sys.float_info.max)
    unknown = candidates.missing
    if unknown:
        quoted = "; ".join(unknown[:_MAX_ENTRIES_QUOTED])
        if len(unknown) > _MAX_ENTRIES_QUOTED:
            quoted += "; ..."
        problem = f"{path} has {len(unknown):,} entries that name no item, or several: {quoted}"
        if arguments.missing == "raise":
            raise DataError(problem, ". To pass over them, add --missing skip.")
        say(arguments, f"{problem}. They are passed over.")
    return candidates.liked


def read_users(path: str, B: Biadjacency) -> list[Hashable]:
    """Return the users in a file's column of users, as an audience has it, or else one from each line."""
    user_column = _user_column(_text_table(path), B)
    if user_column is None:
        return read_keys(path, B.user_side)
    return read_columns(path, [user_column])[user_column].tolist()
