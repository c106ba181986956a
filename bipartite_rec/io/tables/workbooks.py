"""A sheet of an Excel workbook to cells."""

import io
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from bipartite_rec.errors import Argument, DataError
from bipartite_rec.io.columns import listed, names_links
from bipartite_rec.io.source import Source, log, reading, require_room
from bipartite_rec.io.tables.cells import Cells, Row, trimmed
from bipartite_rec.io.values import Origin
from bipartite_rec.progress import progress_bar

_ROWS_TO_TELL = 50
_MOST_ROWS = 1 << 20  # Excel's own limit


def sheet_cells(source: Source, sheet: str | None) -> Cells:
    """The sheet of that name, or else the one that holds a table."""
    with reading(source.name, "an Excel workbook"), warnings.catch_warnings(action="ignore"):
        require_room(
            source.name, sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(source.data)).filelist)
        )
        pages = _pages(source, stored_values=False)
        name = _chosen(source, pages, sheet)
        log.info("Sheet: %r.", name)
        rows = list(_rows(pages[name].values))
        formulas = [(r, p) for r, row in enumerate(rows) for p, cell in enumerate(row) if cell[:1] == "="]
        if formulas:
            # openpyxl gives either the formulas or their values. A value that was never stored has the type "n".
            stored = list(_pages(source, stored_values=True)[name].rows)
            rows = list(_rows([cell.value for cell in row] for row in stored))
            formulas = [
                (r, p) for r, p in formulas if (stored[r][p].value, stored[r][p].data_type) == (None, "n")
            ]
        return Cells.of_rows(Origin(source.name), rows, formulas)


def _pages(source: Source, stored_values: bool) -> dict[str, Any]:
    from openpyxl import load_workbook

    book = load_workbook(io.BytesIO(source.data), read_only=True, data_only=stored_values)
    for page in book.worksheets:
        page.reset_dimensions()  # or one formatted cell far out would widen every row
    return {page.title: page for page in book.worksheets}


def _chosen(source: Source, pages: dict[str, Any], sheet: str | None) -> str:
    tops = {name: list(_rows(islice(page.values, _ROWS_TO_TELL))) for name, page in pages.items()}
    known = [name for name, rows in tops.items() if any(map(names_links, rows))]
    wide = [name for name, rows in tops.items() if any(sum(map(bool, row)) > 1 for row in rows)]
    filled = [name for name, rows in tops.items() if any(rows)]
    choices = (known or wide or filled[:1] or list(tops)[:1]) if sheet is None else [sheet] * (sheet in tops)
    if len(choices) != 1:
        raise DataError(
            f"{source.name} has the sheets {listed(list(tops))}. Say which to read, such as ",
            *(Argument("sheet", (choices or list(tops))[0]), "."),
        )
    return choices[0]


def _rows(values: Iterable[Iterable[Any]]) -> Iterator[Row]:
    with progress_bar("Reading (rows)") as bar:
        for count, row in enumerate(values):
            if count == _MOST_ROWS:
                raise ValueError("it has more rows than a sheet can")
            yield trimmed(list(map(cell_text, row)))
            bar.update()


def cell_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value)) if abs(value) < 2**53 else repr(value)
    # An array formula is an object of its own.
    return "" if value is None or value != value else "=" if hasattr(value, "ref") else str(value)
