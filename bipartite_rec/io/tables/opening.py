"""Opening a tabular file of any format, as its cells or as its table. The file's suffix tells the format."""

import json
from collections.abc import Sequence

import pandas as pd

from bipartite_rec.errors import DataError
from bipartite_rec.files import PathLike
from bipartite_rec.graph.arrow import arrow_to_frame
from bipartite_rec.io.arrow_files import ARROW_SUFFIXES, PARQUET_SUFFIXES, read_arrow_file
from bipartite_rec.io.formula_escapes import unescape_formulas
from bipartite_rec.io.options import FileOptions
from bipartite_rec.io.source import PACKED_SUFFIXES, Source, as_utf8, open_sources, reading
from bipartite_rec.io.tables.cells import Cells, CellTable
from bipartite_rec.io.tables.delimited import split_text
from bipartite_rec.io.tables.header import find_table
from bipartite_rec.io.tables.hints import HeaderHints
from bipartite_rec.io.tables.separators import choose_separator
from bipartite_rec.io.tables.workbooks import cells_from_values, read_sheet
from bipartite_rec.io.values import Origin

_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
_UNSUPPORTED_SUFFIXES = (".xls", ".xlsb", ".ods", ".numbers")
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
# These formats state the names and the types of their columns.
_TYPED_SUFFIXES = (*ARROW_SUFFIXES, *_JSON_SUFFIXES)
# A file with such a name is not read as plain delimited text.
NON_TEXT_SUFFIXES = (*_WORKBOOK_SUFFIXES, *_UNSUPPORTED_SUFFIXES, *_TYPED_SUFFIXES, *PACKED_SUFFIXES)


def open_cells(source: Source, options: FileOptions, hints: HeaderHints | None = None) -> Cells:
    """Return the file's cells as text. Without `hints` the file holds lists, whose rows differ in length."""
    suffix = source.file.suffix
    if suffix in _UNSUPPORTED_SUFFIXES:
        raise DataError(f"Cannot read {source.name}. Save it as .xlsx or .csv first.")
    if suffix in _WORKBOOK_SUFFIXES:
        with reading(source.name, "an Excel workbook"):
            return read_sheet(source, options.sheet)
    if suffix in _TYPED_SUFFIXES:
        return _cells_from_frame(_read_typed_file(source, options.encoding), source.name)
    with reading(source.name, "delimited text"):
        text = as_utf8(source, options.encoding)
        sep = choose_separator(text, source.name, options.sep, hints)
        return split_text(text, source.name, sep, is_table=hints is not None)


def open_table(source: Source, options: FileOptions, hints: HeaderHints) -> CellTable:
    """Return the file's table. Parquet, Feather and JSON state their columns; others must be searched."""
    if source.file.suffix in _TYPED_SUFFIXES:
        return CellTable.from_frame(_read_typed_file(source, options.encoding), Origin(source.name))
    return find_table(open_cells(source, options, hints), hints)


def _cells_from_frame(frame: pd.DataFrame, name: str) -> Cells:
    """Lay a frame out as a sheet, with its index as the first columns unless it holds row numbers."""
    # A pivot table may have the name of its values above all its columns.
    while frame.columns.nlevels > 1 and frame.columns.get_level_values(0).nunique() == 1:
        frame = frame.droplevel(0, axis="columns")
    if any(frame.index.names) or frame.index.dtype.kind == "O":
        frame = frame.reset_index()
    rows = frame.astype(object).where(frame.notna(), None).to_numpy()
    return cells_from_values([frame.columns, *rows], name)


def _read_typed_file(source: Source, encoding: str | None) -> pd.DataFrame:
    if source.file.suffix in _JSON_SUFFIXES:
        return _read_json_records(source, encoding)
    with reading(source.name, "Parquet" if source.file.suffix in PARQUET_SUFFIXES else "Feather"):
        return arrow_to_frame(read_arrow_file(source.data))


def _read_json_records(source: Source, encoding: str | None) -> pd.DataFrame:
    """Read a JSON list of records, or a file with a record on each line."""
    text = as_utf8(source, encoding).strip()
    with reading(source.name, "JSON records"):
        if text.startswith(b"["):
            records = json.loads(text)
        else:
            records = [json.loads(line) for line in text.splitlines() if line.strip()]
        if b"\\ud" in text.lower():
            # JSON can spell half of a surrogate pair, which is no text. Encoding it raises an error.
            json.dumps(records, ensure_ascii=False).encode()
        return pd.DataFrame(records, dtype=object)


def read_text_table(path: PathLike, columns: Sequence[str]) -> pd.DataFrame:
    """Return the table whose header has the `columns`, with all cells as text and its names in lower case."""
    hints = HeaderHints(header=True, columns=columns)
    cells = open_cells(open_sources(path)[0], FileOptions(), hints)
    table = find_table(cells, hints)
    frame = pd.DataFrame(
        {str(name).lower(): list(table.column(position)) for position, name in enumerate(table.names)}
    )
    # A cell may start with a space of its own, so spaces count as padding only if the header has them too.
    headers = filter(hints.names_columns, cells.top_rows)
    if any(all(name.startswith(" ") for name in header[1:]) for header in headers):
        frame = frame.map(str.strip)
    return unescape_formulas(frame.astype(object))
