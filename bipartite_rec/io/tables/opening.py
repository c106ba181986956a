"""A file of any tabular kind to its cells, or to its table."""

import json
from collections.abc import Sequence

import pandas as pd
import pyarrow as pa

from bipartite_rec.errors import DataError
from bipartite_rec.files import PathLike
from bipartite_rec.io.formula_escapes import unescape_formulas
from bipartite_rec.io.options import FileOptions
from bipartite_rec.io.source import Source, as_utf8, open_sources, reading
from bipartite_rec.io.tables.cells import Cells, CellTable
from bipartite_rec.io.tables.delimited import split_text
from bipartite_rec.io.tables.header import HeaderHints, find_table
from bipartite_rec.io.tables.workbooks import cell_text, sheet_cells
from bipartite_rec.io.values import Origin

_EXCEL = (".xlsx", ".xlsm")
_PARQUET = (".parquet", ".pq")
_JSON = (".json", ".jsonl", ".ndjson")
_OTHER_SHEETS = (".xls", ".xlsb", ".ods", ".numbers")


def is_text(source: Source) -> bool:
    return source.file.suffix not in _EXCEL + _PARQUET + _JSON + _OTHER_SHEETS


def open_cells(source: Source, options: FileOptions, *, lists: bool = False) -> Cells:
    """The file's cells as text. With `lists`, its rows are not expected to have one width."""
    if is_text(source):
        return split_text(as_utf8(source, options.encoding), source.name, options.sep, lists=lists)
    if source.file.suffix in _EXCEL:
        return sheet_cells(source, options.sheet)
    frame = _typed_frame(source, options.encoding)
    frame = frame.reset_index() if any(frame.index.names) or frame.index.inferred_type == "string" else frame
    rows = [frame.columns.tolist(), *frame.astype(object).where(frame.notna(), None).to_numpy().tolist()]
    return Cells.of_rows(Origin(source.name), [list(map(cell_text, row)) for row in rows])


def open_table(source: Source, options: FileOptions, hints: HeaderHints) -> CellTable:
    """The file's table. Parquet and JSON records know their columns; in the others they must be found."""
    if source.file.suffix in _PARQUET + _JSON:
        return CellTable.of_frame(_typed_frame(source, options.encoding), Origin(source.name))
    return find_table(open_cells(source, options), hints)


def _typed_frame(source: Source, encoding: str | None) -> pd.DataFrame:
    if source.file.suffix in _OTHER_SHEETS:
        raise DataError(f"Cannot read {source.name}. Save it as .xlsx or .csv first.")
    if source.file.suffix in _PARQUET:
        with reading(source.name, "Parquet"):
            # Or a column of integers with a gap would become floats, which merge large ids.
            return pd.read_parquet(pa.BufferReader(source.data), dtype_backend="numpy_nullable")
    text = as_utf8(source, encoding).strip()
    with reading(source.name, "JSON records"):
        lines = (json.loads(line) for line in text.splitlines() if line.strip())
        records = json.loads(text) if text[:1] == b"[" else list(lines)
        if b"\\ud" in text.lower():
            json.dumps(records, ensure_ascii=False).encode()  # refuses half of a surrogate pair
        return pd.DataFrame(records, dtype=object)


def read_text_table(path: PathLike, columns: Sequence[str]) -> pd.DataFrame:
    """The table whose header has the `columns`: all as text, under names in lower case."""
    cells = open_cells(open_sources(path)[0], FileOptions())
    hints = HeaderHints(True, columns)
    table = find_table(cells, hints)
    frame = pd.DataFrame(
        {str(name).lower(): table.column(p).fillna("").tolist() for p, name in enumerate(table.names)},
        dtype=object,
    )
    # A cell may start with a space of its own, so spaces are padding only where the header has them too.
    if any(all(name.startswith(" ") for name in row[1:]) for row in cells.top if hints.names_columns(row)):
        frame = frame.map(str.strip).astype(object)
    return unescape_formulas(frame) if table.origin.escaped else frame
