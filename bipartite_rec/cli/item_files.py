"""The files of ``--among`` and ``--exclude``: items for everyone, or a table of each user's items."""

import sys
from argparse import Namespace
from collections.abc import Hashable

import pandas as pd

from bipartite_rec.cli.inputs import read_keys
from bipartite_rec.cli.messages import say
from bipartite_rec.errors import DataError
from bipartite_rec.graph import Biadjacency
from bipartite_rec.io.frames import read_columns
from bipartite_rec.io.personal_lists import read_basket

_MAX_ENTRIES_QUOTED = 3


def read_items(
    arguments: Namespace, path: str | None, B: Biadjacency
) -> pd.DataFrame | list[Hashable] | None:
    """Return a table if the file has the columns user and item, and else the items that it lists."""
    if path is None:
        return None
    try:
        return read_columns(path, ids=("user", "item"), numbers=())
    except DataError:
        # Any other fault of the file is met again, and reported, by the reader of lists.
        return _read_item_list(arguments, path, B)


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
    """Return the users in a file's column ``user``, as an audience has it, or else one from each line."""
    try:
        return read_columns(path, ids=("user",))["user"].tolist()
    except DataError:
        return read_keys(path, B.user_side)
