"""Files with a row for each link: any table, NetworkX's edge lists and KONECT."""

import re
from ast import literal_eval
from dataclasses import replace

import numpy as np
import pandas as pd

from bipartite_rec.errors import Argument, DataError
from bipartite_rec.graph.biadjacency import Biadjacency, mark_disliked
from bipartite_rec.graph.side import KINDS
from bipartite_rec.io.columns import is_headless
from bipartite_rec.io.formats.lists import SIDES_LOST
from bipartite_rec.io.links import choose_columns, table_links
from bipartite_rec.io.options import ROLES, FileOptions, ambiguity_error
from bipartite_rec.io.source import Source, as_utf8, reading
from bipartite_rec.io.tables.cells import CellTable, is_value, is_word, trimmed
from bipartite_rec.io.tables.header import HeaderHints, list_advice
from bipartite_rec.io.tables.opening import open_table
from bipartite_rec.io.values import Origin

_NETWORKX_LINE = re.compile(r"([^{[]+)([ ,;\t|])(\{(?:'.*)?\})\s*")


def link_table(source: Source, options: FileOptions, *, surely: bool) -> CellTable:
    """The table in a file. Unless it `surely` has a row a link, one that may be a matrix is refused."""
    if _NETWORKX_LINE.fullmatch(source.data[:2000].split(b"\n")[0].decode("latin-1")):
        return _networkx_table(source, options.encoding)
    asked = [column for column in options.columns.values() if column is not False]
    table = open_table(source, options, HeaderHints(options.header, asked))
    if not (table.top and is_headless(table.names)) or set(KINDS) <= options.columns.keys():
        return table
    table.column(len(table.names) - 1)  # refuses rows of several lengths
    rows, width = [trimmed(row) for row in table.top], len(table.names)
    inner = [cell for row in rows[1:] or rows for cell in row[1:] if cell]
    binary = width > 2 and {cell for row in rows for cell in row} <= {"0", "1", ""}
    matrix = binary or (width > 2 and rows[0][:1] == [""] and all(map(is_value, inner)))
    words = options.rating is None and all(len(row) > 2 and is_word(row[2]) for row in rows)
    if width > len(ROLES) or words or (matrix and not surely):
        advice = [] if matrix else list_advice(rows)
        advice += [" For a matrix, pass ", Argument("format", "incidence"), "."] * all(map(is_value, inner))
        problem = f"Cannot tell what the {width} unnamed columns of {source.name} are."
        raise ambiguity_error(
            problem, *advice, " For a row a link, pass", user=0, item=1, rating=not words and 2
        )
    return table


def _networkx_table(source: Source, encoding: str | None) -> CellTable:
    """What ``nx.bipartite.write_edgelist`` writes: a user, an item and a dict of the edge's attributes."""
    records = []
    with reading(source.name, "an edge list of NetworkX"):
        for number, line in enumerate(as_utf8(source, encoding).decode().splitlines(), 1):
            parts = _NETWORKX_LINE.fullmatch(line)
            if parts and len(ends := parts[1].split(parts[2])) == 2:
                # NumPy's numbers are written as np.float64(1.5).
                values = literal_eval(re.sub(r"np\.\w+\(([^()]*)\)", r"\1", parts[3]))
                records.append((ids := dict(zip(KINDS, ends, strict=True))) | values | ids)
            elif line.strip() and not line.startswith("#"):
                raise ValueError(f"line {number} is not two nodes and a dict")
        frame = pd.DataFrame(records, dtype=object)
        if both := set(frame["user"]) & set(frame["item"]):
            raise DataError(f"{min(both)!r} is in both columns. {SIDES_LOST}")
    frame = frame.assign(**{kind: frame[kind].str.removeprefix(f"{kind}:") for kind in KINDS})
    return CellTable.of_frame(frame, Origin(source.name))


def read_konect(source: Source, options: FileOptions) -> Biadjacency:
    """User, item, weight and time, under a comment that gives the network's type."""
    first = as_utf8(source, options.encoding)[:100].decode(errors="ignore")
    sides, kind, *_ = [*first.split("\n")[0].removeprefix("%").split(), "", ""]
    if sides in ("sym", "asym"):
        raise DataError(f"{source.name} is a one-mode network: it is marked {sides!r}, not 'bip'.")
    table = link_table(source, replace(options, sep=options.sep or " "), surely=True)
    roles = choose_columns(table, options)
    if kind == "dynamic" and len(table.names) > 2:
        # 1 adds a link, and -1 takes it away again.
        return replace(table_links(table, roles | {"sign": 2}, options), disliked=None)
    adds_up = sides == "bip" and kind not in ("weighted", "multiweighted", "rating", "multirating")
    B = table_links(table, roles, replace(options, repeats=options.repeats or ("sum" if adds_up else "last")))
    weights = B.link_values.get("rating", np.ones(0))
    if kind.endswith("signed"):
        return mark_disliked(B, weights <= 0)
    if "rating" not in roles and not options.repeats and (options.rating is False or (weights == 1).all()):
        B.link_values.pop("rating", None)
    return B
