"""Files with a line for each user: adjacency lists and baskets."""

import re

import numpy as np
import pandas as pd
from pyarrow import compute

from bipartite_rec.errors import Argument, DataError
from bipartite_rec.graph.biadjacency import Biadjacency
from bipartite_rec.graph.side import Side
from bipartite_rec.io.columns import plain_name
from bipartite_rec.io.links import linked
from bipartite_rec.io.options import FileOptions
from bipartite_rec.io.source import Source
from bipartite_rec.io.tables.cells import trimmed
from bipartite_rec.io.tables.opening import open_cells
from bipartite_rec.io.values import encode_ids

# A line such as "book,game" is a basket, so only these make a header.
_COLUMN_NAME = re.compile(r"(user|customer)(id)?|(item|product)(s|ids?)?\d*")


def read_lists(source: Source, options: FileOptions, *, baskets: bool) -> Biadjacency:
    """A line is a user and then their items; with `baskets`, only the items, and users are numbered from 0."""
    cells = open_cells(source, options, lists=True)
    rows, positions, text = cells.filled()
    marked = rows[(positions == 0) & compute.match_substring_regex(text, "^[#%]").to_numpy()]
    skipped = [n for n, row in zip(marked, cells.rows(marked), strict=True) if cells.is_comment(trimmed(row))]
    skipped += [0] * (cells.top[0][:1] == ["sep="] if cells.top else 0)
    keep = ~np.isin(rows, skipped)
    if keep.any() and options.header is not False:
        first = rows == rows[keep][0]
        names = text.filter(first).to_pylist()
        if options.header or (
            len(names) > 1 and all(_COLUMN_NAME.fullmatch(plain_name(name)) for name in names)
        ):
            keep &= ~first
    cells.require_computed(0)
    column = pd.Series(pd.arrays.ArrowExtensionArray(text), cells.lines[rows])[keep]
    rows, positions = rows[keep], positions[keep]
    is_head = np.diff(rows, prepend=-1) > 0
    lines, heads = np.cumsum(is_head) - 1, column[is_head]
    counted = heads.tolist() == list(map(str, np.bincount(lines) - 1))
    is_item = ~is_head if counted or not baskets else np.ones(len(rows), bool)
    if not is_item.any():
        raise DataError(
            f"{source.name} lists no items. If its separator is unusual, pass ", Argument("sep"), "."
        )
    items, item_ids = encode_ids(column[is_item], cells.origin)
    if baskets:
        users, user_ids = np.arange(len(heads)), pd.Index(np.arange(len(heads)))
    else:
        users, user_ids = encode_ids(heads, cells.origin)
        users = np.where(positions[is_head] > positions.min(), -1, users)
        # Users 1, 2, 3 may happen to have 1, 2 and 3 items.
        if counted and not (
            user_ids[0] <= 1 and (users == np.arange(len(users))).all() and user_ids[-1] <= len(users)
        ):
            raise DataError(
                f"Each line of {source.name} starts with its number of items, not with a user. Pass ",
                *(Argument("format", "baskets"), "."),
            )
    for codes, own in ((users, heads), (items, column[is_item])):
        if (codes < 0).any() and not options.drop_missing:
            problem = "a user or an item is missing. Fill it in, or pass "
            raise cells.origin.error(own, int(codes.argmin()), problem, Argument("drop_missing", True), ".")
    owners = users[lines[is_item]]
    whole = (owners >= 0) & (items >= 0)
    if not baskets:
        # NetworkX gives every node a line, and lists only those neighbors whose line is yet to come.
        own_lines = pd.Series(np.arange(len(users)), user_ids.append(pd.Index([None]))[users])
        own_lines = own_lines[~own_lines.index.duplicated()].reindex(item_ids).to_numpy()
        stamped = re.search(rb"(?m)^# GMT ", source.data[:2000])
        if (
            whole.all()
            and (stamped or item_ids.dtype.kind != "i")
            and (own_lines[items] > lines[is_item]).all()
        ):
            raise DataError(
                f"{source.name} is an adjacency list of NetworkX, which does not keep the sides. "
                "Write the graph with networkx.bipartite.write_edgelist, or as GraphML."
            )
    sides = Side("user", user_ids), Side("item", item_ids)
    return linked(sides[0], owners[whole], sides[1], items[whole], {}, options.repeats or "last")
