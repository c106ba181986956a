"""The files of ``--among`` and ``--exclude``: items for everyone, or a table of each user's items."""

import sys
from argparse import Namespace
from collections.abc import Hashable

import pandas as pd

from bipartite_rec.cli.inputs import read_keys
from bipartite_rec.cli.messages import say
from bipartite_rec.errors import DataError
from bipartite_rec.graph import Biadjacency
from bipartite_rec.io.columns import person_columns, plain_name, usual_columns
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
    names = _column_names(path)
    user_columns = person_columns(names)
    item_columns = usual_columns(names, "item")
    if user_columns and item_columns:
        id_names = [plain_name(names[user_columns[0]]), plain_name(names[item_columns[0]])]
        return read_columns(path, id_names).set_axis(["user", "item"], axis=1)
    return _read_item_list(arguments, path, B)


def _column_names(path: str) -> list[Hashable]:
    try:
        return list(read_text_table(path, ("user", "item")))
    except DataError:
        # The file is no table. If it is no list either, the reader of lists says why.
        return []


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
    names = _column_names(path)
    if user_columns := person_columns(names):
        return read_columns(path, [plain_name(names[user_columns[0]])]).iloc[:, 0].tolist()
    return read_keys(path, B.user_side)
