"""Reading files that have a row for each link: any table, and NetworkX's edge lists."""

import re
from ast import literal_eval
from collections.abc import Collection, Hashable
from typing import Any

import pandas as pd

from bipartite_rec.errors import Argument, DataError
from bipartite_rec.graph.rules import BY_ORDER
from bipartite_rec.graph.side import KINDS
from bipartite_rec.io.column_advice import require_id_columns
from bipartite_rec.io.columns import is_headerless
from bipartite_rec.io.formats.lists import LOST_SIDES_ADVICE
from bipartite_rec.io.options import ROLES, FileOptions, ambiguity_error
from bipartite_rec.io.source import Source, as_utf8, reading
from bipartite_rec.io.tables.cells import CellTable, Row, is_number_or_date, is_word, trimmed
from bipartite_rec.io.tables.hints import HeaderHints
from bipartite_rec.io.tables.opening import open_table
from bipartite_rec.io.tables.rows import list_advice
from bipartite_rec.io.tables.top_row import column_values
from bipartite_rec.io.values import Origin

# This matches a line such as "ann tea {'weight': 2}".
_NETWORKX_LINE = re.compile(r"(?P<nodes>[^{[]+)(?P<sep>[ ,;\t|])(?P<attributes>\{(?:'.*)?\})\s*")
_MAX_FIRST_LINE_BYTES = 2000


def open_link_table(source: Source, options: FileOptions, *, may_be_matrix: bool) -> CellTable:
    """Return the table in a file, if its rows could be links.

    `may_be_matrix` says that the file's format is only a guess, so that what looks like a matrix is refused.
    """
    first_line = source.data[:_MAX_FIRST_LINE_BYTES].split(b"\n")[0].decode("latin-1")
    if _NETWORKX_LINE.fullmatch(first_line):
        return _read_networkx_edge_list(source, options.encoding)
    given_columns = [
        column
        for role, column in options.columns.items()
        if column is not False and (role, column) != ("time", BY_ORDER)
    ]
    table = open_table(source, options, HeaderHints(options.header, given_columns))
    ids_are_given = options.user is not None and options.item is not None
    if not (table.top_rows and is_headerless(table.names)):
        if not ids_are_given:
            require_id_columns(table, options, may_be_matrix=may_be_matrix)
        return table
    if ids_are_given:
        return _name_text_columns(table, given_columns)
    _require_link_rows(table, options, may_be_matrix)
    return table


def _name_text_columns(table: CellTable, given_columns: Collection[Hashable]) -> CellTable:
    """Name the columns that the caller did not ask for, if none of them has a digit.

    Such columns hold no ratings or times, which they would be taken for as long as they have no names.
    """
    other_positions = [position for position in range(len(table.names)) if position not in given_columns]
    values = {value for position in other_positions for value in column_values(table.top_rows, position)}
    if not any(map(is_word, values)) or any(re.search(r"\d", value) for value in values):
        return table
    names = [f"text {name}" if name in other_positions else name for name in table.names]
    return table._replace(names=list(names))


def _require_link_rows(table: CellTable, options: FileOptions, may_be_matrix: bool) -> None:
    """Refuse a table without a header if it could as well be a matrix or lists."""
    width = len(table.names)
    # Building the last column refuses rows of several lengths.
    table.column(width - 1)
    rows = [trimmed(row) for row in table.top_rows]
    is_matrix = width > 2 and _looks_like_matrix(rows)
    third_is_text = all(len(row) > 2 and is_word(row[2]) for row in rows)
    ratings_are_words = options.rating is None and third_is_text
    is_in_doubt = width > len(ROLES) or ratings_are_words or (is_matrix and may_be_matrix)
    if not is_in_doubt:
        return

    problem = f"Cannot tell what the {width} unnamed columns of {table.origin.name} are."
    advice = [] if is_matrix else list_advice(rows)
    if _has_numeric_interior(rows):
        advice += [" For a matrix, pass ", Argument("format", "incidence"), "."]
    if is_matrix and width > len(ROLES):
        raise DataError(problem, *advice)
    rating = False if third_is_text else 2
    raise ambiguity_error(problem, *advice, " For a row a link, pass", user=0, item=1, rating=rating)


def _looks_like_matrix(rows: list[Row]) -> bool:
    """Tell whether the cells are all zeros and ones, or are numbers beside an empty corner."""
    if {cell for row in rows for cell in row} <= {"0", "1", ""}:
        return True
    return rows[0][:1] == [""] and _has_numeric_interior(rows)


def _has_numeric_interior(rows: list[Row]) -> bool:
    """Tell whether all filled cells are numbers, apart from the row and column that would hold names."""
    body = rows[1:] or rows
    return all(is_number_or_date(cell) for row in body for cell in row[1:] if cell)


def _read_networkx_edge_list(source: Source, encoding: str | None) -> CellTable:
    """Read what ``nx.bipartite.write_edgelist`` writes: a user, an item and a dict of attributes."""
    records = []
    with reading(source.name, "an edge list of NetworkX"):
        lines = as_utf8(source, encoding).decode().splitlines()
        for line_number, line in enumerate(lines, 1):
            record = _parse_networkx_line(line)
            if record is not None:
                records.append(record)
            elif line.strip() and not line.startswith("#"):
                raise ValueError(f"line {line_number} is not two nodes and a dict")
        frame = pd.DataFrame(records, dtype=object)
        on_both_sides = set(frame["user"]) & set(frame["item"])
        if on_both_sides:
            raise DataError(f"{min(on_both_sides)!r} is in both columns. {LOST_SIDES_ADVICE}")
    for kind in KINDS:
        frame[kind] = frame[kind].str.removeprefix(f"{kind}:")
    return CellTable.from_frame(frame, Origin(source.name))


def _parse_networkx_line(line: str) -> dict[str, Any] | None:
    """Return a line's user, item and attributes, or None if it has another form."""
    match = _NETWORKX_LINE.fullmatch(line)
    if match is None:
        return None
    nodes = match["nodes"].split(match["sep"])
    if len(nodes) != 2:
        return None
    # NumPy's numbers are written as np.float64(1.5).
    attributes = literal_eval(re.sub(r"np\.\w+\(([^()]*)\)", r"\1", match["attributes"]))
    ids = {"user": nodes[0], "item": nodes[1]}
    # The ids are the first columns, and no attribute of the same name may replace them.
    return ids | attributes | ids
