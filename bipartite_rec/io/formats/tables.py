"""Tables with a row for each link: delimited text, Excel, Parquet and JSON."""

import csv
import io
import json
import warnings
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
import pyarrow as pa

from bipartite_rec.errors import DataError
from bipartite_rec.io.columns import ROLES, Options, listed
from bipartite_rec.io.formats.delimited import Body
from bipartite_rec.io.formats.layout import Layout, filled_width, find_layout, is_value, names_columns
from bipartite_rec.io.formula_escapes import escape_formula
from bipartite_rec.io.frames import Table, choose_columns
from bipartite_rec.io.links import log
from bipartite_rec.io.parsing import AS_TEXT
from bipartite_rec.io.source import Source, as_utf8, reading
from bipartite_rec.io.values import Origin
from bipartite_rec.progress import Progress

_EXCEL = (".xlsx", ".xlsm")
_PARQUET = (".parquet", ".pq")
_JSON = (".json", ".jsonl", ".ndjson")
_OTHER_SHEETS = (".xls", ".xlsb", ".ods", ".numbers")
_TOP_ROWS = 50
_MOST_DECIMALS = 15


@dataclass(frozen=True)
class Reading:
    """How to get at a file's text: the arguments of `read_graph` that `from_frame` lacks."""

    sep: str | None = None
    encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None and not (isinstance(value, str) and value):
                raise ValueError(f"{name} must be text, not {value!r}.")
        if self.sep is not None and set(self.sep) & set('"\r\n'):
            raise ValueError(f"sep cannot hold a quote or a line break, as {self.sep!r} does.")

    def text(self, source: Source) -> tuple[Source, str | None]:
        """Any table as delimited UTF-8, and its separator if that is known."""
        if source.file.suffix in _OTHER_SHEETS:
            raise DataError(f"Cannot read {source.name}. Save it as .xlsx or .csv first.")
        if source.file.suffix in _EXCEL:
            return replace(source, data=_sheet_text(source, self.sheet)), ","
        if (frame := self.typed_frame(source)) is not None:
            return replace(source, data=frame.to_csv(index=False).encode()), ","
        # A shell passes \t on as two characters, and pandas' users write \s+.
        return as_utf8(source, self.encoding), {"\\t": "\t", "\\s+": " "}.get(self.sep or "", self.sep)

    def typed_frame(self, source: Source) -> pd.DataFrame | None:
        """The table of a format that knows its columns: Parquet or JSON records."""
        if source.file.suffix in _PARQUET:
            with reading(source.name, "Parquet"):
                frame = pd.read_parquet(pa.BufferReader(source.data))
            return frame.reset_index() if any(frame.index.names) else frame
        if source.file.suffix not in _JSON:
            return None
        text = as_utf8(source, self.encoding).data.strip()
        with reading(source.name, "JSON records"):
            lines = (json.loads(line) for line in text.splitlines() if line.strip())
            return pd.DataFrame(json.loads(text) if text[:1] == b"[" else list(lines), dtype=object)


def read_table(source: Source, how: Reading, options: Options, *, surely: bool) -> Table:
    """Read a row for each link. Unless it `surely` is such a table, one that may be a matrix is refused."""
    if (frame := how.typed_frame(source)) is not None:
        return Table(frame, choose_columns(frame, options, source.name), Origin(source.name, is_file=True))
    source, sep = how.text(source)
    named = [column for column in options.given.values() if column is not False]
    layout = find_layout(source, sep, named)
    names, offset = column_names(layout)
    if layout.header is None and not {"user", "item"} <= options.given.keys():
        _require_edge_list(source, layout, len(names), surely)
    if above := layout.lines_above - (layout.header is not None):
        log.info(f"Lines above the table, which are passed over: {above}.")
    sample = pd.DataFrame(
        [(row[offset:] + [""] * len(names))[: len(names)] for row in layout.rows], columns=names
    )
    roles = choose_columns(sample, options, source.name)
    needed = max(position for role, position in roles.items() if role in ROLES) + 1
    advice = "" if layout.header else ", or pass format='adjlist' if each line is a user and their items"
    body = Body(source, layout.sep, layout.lines_above, offset + needed, offset + len(names), advice)
    origin = Origin(source.name, is_file=True, escaped=b"'" in source.data, semicolons=layout.sep == ";")
    columns = None
    if roles.keys() <= set(ROLES):
        # Where 1.200 may be twelve hundred, the general path decides.
        decimals = 2 if origin.semicolons or options.decimal == "," else _MOST_DECIMALS
        kinds = {offset + p: decimals * (role == "rating") for role, p in roles.items()}
        for position in (roles["user"], roles["item"]):
            if not all(
                cell.isdecimal() and cell[0] != "0"
                for cell in sample.iloc[:, position].tolist()
                if cell != "0"
            ):
                kinds[offset + position] = AS_TEXT
        columns = body.plain(kinds)
    columns = columns or body.columns([offset + position for position in roles.values()])
    frame = pd.DataFrame(dict(enumerate(columns)), copy=False)
    frame.columns = pd.Index([names[position] for position in roles.values()], dtype=object)
    roles = {role: position for position, role in enumerate(roles)}
    if layout.header and columns[0].dtype.kind not in "if":
        frame = _without_repeated_header(frame, roles)
    return Table(frame, roles, origin)


def column_names(layout: Layout) -> tuple[list[Hashable], int]:
    """A table's names, or numbers if it has no header, and how many cells come before its first column."""
    if layout.header is None:
        offset = min(next(p for p, cell in enumerate(row) if cell.strip()) for row in layout.rows)
        widths = [filled_width(row) for row in layout.rows]
        width = max(w for w, row in zip(widths, layout.rows, strict=True) if len(row) == len(layout.rows[0]))
        return list(range(width - offset)), offset
    names: list[Hashable] = list(layout.header[: filled_width(layout.header)])
    # R leaves its row numbers without a name in the header.
    numbered = all(
        len(row) == len(layout.header) + 1 and row[0] == str(n) and row[-1]
        for n, row in enumerate(layout.rows, 1)
    )
    return names, int(numbered and len(layout.rows) > 1)


def _require_edge_list(source: Source, layout: Layout, width: int, surely: bool) -> None:
    cells = {cell.strip() for row in layout.rows for cell in row}
    top = layout.rows[0]
    matrix = (width > 2 and cells <= {"0", "1", ""}) or (not top[0] and is_value(layout.rows[-1][0] or "_"))
    if width > len(ROLES) or (matrix and not surely):
        raise DataError(
            f"Cannot tell what the {width} unnamed columns of {source.name} are. For a row a link, pass "
            "columns such as user=0, item=1, rating=2; for a matrix, format='incidence'; "
            "for a user and their items on each line, format='adjlist'."
        )


def _without_repeated_header(frame: pd.DataFrame, roles: Mapping[str, int]) -> pd.DataFrame:
    """Files that were joined end to end have their header again in the middle."""
    users, items = (frame.iloc[:, roles[kind]] for kind in ROLES[:2])
    if not (again := users == users.name).any():
        return frame
    again &= items == items.name
    log.info(f"Lines that repeat the header, which are passed over: {again.sum()}.")
    return frame[~again]


def _sheet_text(source: Source, sheet: str | None) -> bytes:
    """The sheet with the table, as CSV, so that one set of rules finds the table in both."""
    from openpyxl import load_workbook

    with reading(source.name, "an Excel workbook"), warnings.catch_warnings(action="ignore"):
        book = load_workbook(io.BytesIO(source.data), read_only=True, data_only=True)
        tops = {}
        for page in book.worksheets:
            page.reset_dimensions()  # many programs record them wrongly
            tops[page.title] = [
                list(map(_cell_text, row)) for row in page.iter_rows(1, _TOP_ROWS, values_only=True)
            ]
        known = [name for name, rows in tops.items() if any(names_columns(row, ()) for row in rows)]
        filled = [name for name, rows in tops.items() if any(sum(map(bool, row)) > 1 for row in rows)]
        choices = (known or filled or list(tops)[:1]) if sheet is None else [sheet] * (sheet in tops)
        if len(choices) != 1:
            raise DataError(
                f"{source.name} has the sheets {listed(list(tops))}. "
                f"Say which to read, such as sheet={(choices or list(tops))[0]!r}."
            )
        log.info(f"Sheet: {choices[0]!r}.")
        rows = []
        with Progress("Reading (rows)") as bar:
            for row in book[choices[0]].values:
                rows.append(list(map(_cell_text, row)))
                bar.advance()
    width, text = max(map(len, rows), default=0), io.StringIO()
    csv.writer(text).writerows(row + [""] * (width - len(row)) for row in rows)
    return text.getvalue().encode()


def _cell_text(value: Any) -> str:
    if isinstance(value, str):
        return escape_formula(value)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)
