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
from bipartite_rec.io.tables.workbooks import cells_of, sheet_cells
from bipartite_rec.io.values import Origin

_TYPED = (".parquet", ".pq", ".json", ".jsonl", ".ndjson")


def open_cells(source: Source, options: FileOptions, hints: HeaderHints | None = None) -> Cells:
    """The file's cells as text. With no `hints` they are lists, whose rows differ in width."""
    if source.file.suffix in (".xls", ".xlsb", ".ods", ".numbers"):
        raise DataError(f"Cannot read {source.name}. Save it as .xlsx or .csv first.")
    if source.file.suffix in (".xlsx", ".xlsm"):
        with reading(source.name, "an Excel workbook"):
            return sheet_cells(source, options.sheet)
    if source.file.suffix in _TYPED:
        frame = _typed_frame(source, options.encoding)
        frame = frame.reset_index() if any(frame.index.names) or frame.index.dtype.kind == "O" else frame
        return cells_of(source, [frame.columns, *frame.astype(object).where(frame.notna(), None).to_numpy()])
    with reading(source.name, "delimited text"):
        return split_text(as_utf8(source, options.encoding), source.name, options.sep, hints)


def open_table(source: Source, options: FileOptions, hints: HeaderHints) -> CellTable:
    """The file's table. Parquet and JSON records know their columns; in the others they must be found."""
    if source.file.suffix in _TYPED:
        return CellTable.of_frame(_typed_frame(source, options.encoding), Origin(source.name))
    return find_table(open_cells(source, options, hints), hints)


def _typed_frame(source: Source, encoding: str | None) -> pd.DataFrame:
    if "json" not in source.file.suffix:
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
    cells = open_cells(open_sources(path)[0], FileOptions(), hints := HeaderHints(True, columns))
    table = find_table(cells, hints)
    frame = pd.DataFrame({str(name).lower(): list(table.column(p)) for p, name in enumerate(table.names)})
    # A cell may start with a space of its own, so spaces are padding only where the header has them too.
    padded = any(all(name[:1] == " " for name in row[1:]) for row in cells.top if hints.names_columns(row))
    return unescape_formulas((frame.map(str.strip) if padded else frame).astype(object))
