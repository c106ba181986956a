"""A sheet of an Excel workbook to cells."""

import warnings
from collections.abc import Iterable
from itertools import islice
from typing import Any

import pyarrow as pa

from bipartite_rec.io.columns import listed, names_links
from bipartite_rec.io.options import ambiguity_error
from bipartite_rec.io.source import Source, checked_archive, log
from bipartite_rec.io.tables.cells import Cells, Row, trimmed
from bipartite_rec.io.values import Origin

_ROWS_TO_TELL = 50
_MOST_ROWS = 1 << 20  # Excel's own limit


def sheet_cells(source: Source, sheet: str | None) -> Cells:
    """The sheet of that name, or else the one that holds a table."""
    with warnings.catch_warnings(action="ignore"):
        pages = _pages(source, stored_values=False)
        tops = {name: _text(islice(page.values, _ROWS_TO_TELL)) for name, page in pages.items()}
        known = [name for name, rows in tops.items() if any(map(names_links, rows))]
        wide = [name for name, rows in tops.items() if any(sum(map(bool, row)) > 1 for row in rows)]
        fullest = max(tops, key=lambda name: any(tops[name]))
        choices = [name for name in tops if name == sheet] if sheet else known or wide or [fullest]
        if len(choices) != 1:
            problem = f"{source.name} has the sheets {listed(list(tops))}. Say which to read, such as"
            raise ambiguity_error(problem, sheet=(choices or [fullest])[0])
        log.info("Sheet: %r.", choices[0])
        rows = _text(islice(pages[choices[0]].values, _MOST_ROWS))
        formulas = [(r, p) for r, row in enumerate(rows) for p, cell in enumerate(row) if cell[:1] == "="]
        if formulas:
            # openpyxl gives formulas or their values. A value that was never stored has the type "n".
            stored = list(islice(_pages(source, stored_values=True)[choices[0]].rows, _MOST_ROWS))
            rows = _text([cell.value for cell in row] for row in stored)
    cells = cells_of(source, rows)
    cells.uncomputed = [
        (r, p) for r, p in formulas if stored[r][p].value is None and stored[r][p].data_type == "n"
    ]
    return cells


def cells_of(source: Source, rows: Iterable[Iterable[Any]]) -> Cells:
    return Cells(Origin(source.name), "", pa.array(_text(rows), pa.large_list(pa.large_string())))


def _pages(source: Source, stored_values: bool) -> dict[str, Any]:
    from openpyxl import load_workbook

    book = load_workbook(checked_archive(source), read_only=True, data_only=stored_values)
    for page in book.worksheets:
        page.reset_dimensions()  # or one formatted cell far out would widen every row
    return {page.title: page for page in book.worksheets}


def _text(rows: Iterable[Iterable[Any]]) -> list[Row]:
    return [trimmed(list(map(_cell_text, row))) for row in rows]


def _cell_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    return "" if value is None else "=" if hasattr(value, "ref") else str(value)  # an array formula has a ref
