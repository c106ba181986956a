"""Reading a sheet of an Excel workbook. Its cells become text, so that a CSV file's rules apply to them."""

import re
import warnings
from collections.abc import Iterable
from itertools import islice
from typing import Any

import pyarrow as pa

from bipartite_rec.io.columns import format_names, is_link_header
from bipartite_rec.io.options import ambiguity_error
from bipartite_rec.io.source import Source, checked_archive, log
from bipartite_rec.io.tables.cells import Cells, Row, trimmed
from bipartite_rec.io.values import FLOAT_INTEGER_LIMIT, Origin

# This is Excel's own limit.
_MAX_SHEET_ROWS = 1 << 20
# The choice between sheets looks at this many rows of each.
_SAMPLE_ROWS = 50
# A workbook stores a carriage return as _x000D_, and at times a line feed as _x000A_. openpyxl leaves both.
_ESCAPED_LINE_BREAK = re.compile("_x000D_(?:\n|_x000A_)?|_x000A_", re.IGNORECASE)


def read_sheet(source: Source, sheet_name: str | None) -> Cells:
    """Return the cells of the sheet of that name, or else of the one that holds a table."""
    with warnings.catch_warnings(action="ignore"):
        sheets = _open_sheets(source, stored_values=False)
        sheet_name = _choose_sheet(sheets, sheet_name, source.name)
        log.info("Sheet: %r.", sheet_name)
        rows = _rows_as_text(islice(sheets[sheet_name].values, _MAX_SHEET_ROWS))
        formulas = [
            (row_number, position)
            for row_number, row in enumerate(rows)
            for position, cell in enumerate(row)
            if cell.startswith("=")
        ]
        if not formulas:
            return cells_from_values(rows, source.name)
        # openpyxl gives either the formulas or their values, so the workbook is opened a second time.
        sheet = _open_sheets(source, stored_values=True)[sheet_name]
        stored_rows = list(islice(sheet.rows, _MAX_SHEET_ROWS))

    values = ([cell.value for cell in row] for row in stored_rows)
    cells = cells_from_values(values, source.name)
    for row_number, position in formulas:
        cell = stored_rows[row_number][position]
        # A value that was never stored has the type "n".
        if cell.value is None and cell.data_type == "n":
            cells.uncomputed_formulas.append((row_number, position))
    return cells


def cells_from_values(rows: Iterable[Iterable[Any]], name: str) -> Cells:
    """Return rows of Python values as the cells of a sheet. `name` is what messages call the file."""
    text = pa.array(_rows_as_text(rows), pa.large_list(pa.large_string()))
    return Cells(Origin(name), "", text)


def _open_sheets(source: Source, *, stored_values: bool) -> dict[str, Any]:
    """Return the sheets by name. With `stored_values`, a formula's cell holds its last result instead."""
    from openpyxl import load_workbook

    workbook = load_workbook(checked_archive(source), read_only=True, data_only=stored_values)
    for sheet in workbook.worksheets:
        # Otherwise one formatted cell far out would widen every row.
        sheet.reset_dimensions()
    return {sheet.title: sheet for sheet in workbook.worksheets}


def _choose_sheet(sheets: dict[str, Any], wanted_name: str | None, file_name: str) -> str:
    """Return the name of the sheet to read.

    Unless the caller named one, it is the sheet with the usual header, or else the one with several columns,
    or else the first that is not empty.
    """
    samples = {name: _rows_as_text(islice(sheet.values, _SAMPLE_ROWS)) for name, sheet in sheets.items()}
    first_filled = max(samples, key=lambda name: any(samples[name]))
    if wanted_name:
        candidates = [name for name in samples if name == wanted_name]
    else:
        with_header = [name for name, rows in samples.items() if any(map(is_link_header, rows))]
        with_columns = [name for name, rows in samples.items() if any(map(_has_several_values, rows))]
        candidates = with_header or with_columns or [first_filled]
    if len(candidates) != 1:
        problem = f"{file_name} has the sheets {format_names(list(samples))}. Say which to read, such as"
        raise ambiguity_error(problem, sheet=candidates[0] if candidates else first_filled)
    return candidates[0]


def _has_several_values(row: Row) -> bool:
    return sum(map(bool, row)) > 1


def _rows_as_text(rows: Iterable[Iterable[Any]]) -> list[Row]:
    return [trimmed(list(map(_cell_as_text, row))) for row in rows]


def _cell_as_text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return _ESCAPED_LINE_BREAK.sub("\n", value) if "_x000" in value else value
    if isinstance(value, float) and value.is_integer() and abs(value) < FLOAT_INTEGER_LIMIT:
        return str(int(value))
    # openpyxl gives an array formula as an object with a range, and other formulas as text.
    if hasattr(value, "ref"):
        return "="
    return str(value)
