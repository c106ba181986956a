"""Files with a line for each user: adjacency lists and baskets."""

import re

import numpy as np
import pandas as pd

from bipartite_rec.errors import DataError
from bipartite_rec.graph.biadjacency import Biadjacency
from bipartite_rec.graph.side import Side
from bipartite_rec.io.columns import plain_name
from bipartite_rec.io.links import linked, whole_rows
from bipartite_rec.io.options import FileOptions, ambiguity_error
from bipartite_rec.io.source import Source
from bipartite_rec.io.tables.opening import open_cells
from bipartite_rec.io.values import encode_ids

SIDES_LOST = "Such a file does not keep the sides: use networkx.bipartite.write_edgelist, or GraphML."
# A line such as "book,game" is a basket, so only these make a header; or Excel's hint "sep=;".
_HEADER = re.compile(r"sep|((user|customer|item|product)(s|ids?)?\d*){2,}")


def read_lists(source: Source, options: FileOptions, *, baskets: bool) -> Biadjacency:
    """A line is a user and then their items; or, in `baskets`, only items, with users numbered from 0."""
    cells = open_cells(source, options)
    rows = cells.content()
    has_header = bool(_HEADER.fullmatch(plain_name("".join(rows[:1].sum() or ""))))
    gaps = np.flatnonzero(np.diff(rows.index) > 1).tolist()
    if options.header is None and not has_header and gaps == [0] and len(rows) > 2 and not rows.iloc[0][1:]:
        raise ambiguity_error(
            f"Is the first line of {source.name} a title, or data? Pass", header=(True, False)
        )
    rows = rows.iloc[int(has_header if options.header is None else options.header) :]
    offset = min((next(p for p, cell in enumerate(row) if cell) for row in rows), default=0)
    heads = rows.map(lambda row: row[offset])
    counted = all(row[offset] == str(len(row) - offset - 1) for row in rows)
    listed = rows.map(lambda row: list(filter(None, row[offset + (counted or not baskets) :])))
    lines, names = np.repeat(np.arange(len(rows)), listed.map(len).astype(int)), listed.explode().dropna()
    if not len(lines):
        raise ambiguity_error(f"{source.name} lists no items. If its separator is unusual, pass", sep=...)
    items, item_ids = encode_ids(names, cells.origin)
    users, user_ids = encode_ids(pd.Series(range(len(rows))) if baskets else heads, cells.origin)
    # Users 1, 2 and 3 may happen to have 1, 2 and 3 items.
    is_numbering = user_ids[users].tolist() in ([*range(len(rows))], [*range(1, len(rows) + 1)])
    if counted and not baskets and not is_numbering:
        problem = f"Each line of {source.name} starts with its number of items, not with a user. Pass"
        raise ambiguity_error(problem, format="baskets")
    # NetworkX stamps its files, gives every node a line, and lists the neighbors whose line is yet to come.
    later = item_ids.dtype.kind != "i" and names.map({head: n for n, head in enumerate(heads)}) > lines
    if not baskets and (b"\n# GMT " in source.data[:2000] or np.all(later)):
        raise DataError(f"{source.name} is an adjacency list of NetworkX. {SIDES_LOST}")
    ends = whole_rows({"user": users[lines], "item": items}, names, options, cells.origin)
    return linked(Side("user", user_ids), Side("item", item_ids), ends, options.repeats or "last")
