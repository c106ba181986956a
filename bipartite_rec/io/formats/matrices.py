"""Reading matrices of users x items: an incidence table, a MatrixMarket file, or SciPy's npz file."""

import io
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec.errors import DataError
from bipartite_rec.graph.biadjacency import Biadjacency, with_values
from bipartite_rec.graph.pairs import group_pairs
from bipartite_rec.graph.sparse_checks import rebuilt
from bipartite_rec.io.columns import plain_name
from bipartite_rec.io.options import FileOptions
from bipartite_rec.io.source import Source, as_utf8, checked_archive, log, reading
from bipartite_rec.io.tables.cells import Cells, CellTable, Row, first_filled_position, is_word, trimmed
from bipartite_rec.io.tables.header import HeaderHints, first_row, table_from
from bipartite_rec.io.tables.opening import open_cells
from bipartite_rec.io.values import Origin, to_ids, to_numbers
from bipartite_rec.resource_limits import require_memory

_MAX_NODES = 100_000_000
_BYTES_PER_NODE = 40
# A MatrixMarket file that declares more entries than this for each of its bytes cannot hold them.
_MAX_ENTRIES_PER_BYTE = 2
_NAMES_OF_TOTALS = ("total", "totals", "sum", "grandtotal", "all")


def read_incidence(source: Source, options: FileOptions) -> Biadjacency:
    """Read a table whose rows are users and whose columns are items. An "x" in a cell counts as 1.

    The first column and the first row hold the names. Without names, users and items are numbered from 0.
    """
    hints = HeaderHints(header=False)
    cells = open_cells(source, options, hints)
    table, has_user_names = _find_matrix(cells, hints, options.header)
    columns = [table.column(position) for position in range(len(table.names))]
    user_count = len(columns[0])
    first_item = 1 if has_user_names else 0
    item_columns = columns[first_item:]
    if not user_count or not item_columns:
        raise DataError(f"There are no rows in {source.name}: it is empty.")

    # All cells are converted as one column, so that each can tell what a comma in another means.
    text = pd.concat(item_columns).replace(["x", "X"], "1").rename(None)
    numbers = np.nan_to_num(to_numbers(text, options.decimal, cells.origin))
    items_by_users = numbers.reshape(-1, user_count)

    items = to_ids(table.names[first_item:], cells.origin)
    items_by_users, items = _drop_totals(items_by_users, items)
    users = to_ids(columns[0] if has_user_names else range(user_count), cells.origin)
    users_by_items, users = _drop_totals(items_by_users.T, users)
    return matrix_links(source, users_by_items, users, items, options)


def _find_matrix(cells: Cells, hints: HeaderHints, has_header: bool | None) -> tuple[CellTable, bool]:
    """Return the matrix among `cells` as a table, and whether its first column holds the users' names."""
    start = first_row(cells, hints)
    top_row = cells.top_rows[start]
    body = cells.content_below(start)
    if cells.sep and _lacks_corner_cell(top_row, body):
        top_row = ["", *top_row]
    trimmed_rows = [trimmed(row) for row in (top_row, *body)]
    indent = min(map(first_filled_position, trimmed_rows))
    names: list[Any] = trimmed_rows[0][indent:]

    if has_header is None:
        has_header = not names[0] or any(map(is_word, names))
    if has_header:
        return table_from(cells, start + 1, names, indent, hints, top_row), True

    has_user_names = is_word(names[0])
    width = max(map(len, trimmed_rows)) - indent
    # The items are numbered from 0, so a column of names before them gets the number -1.
    first_number = -1 if has_user_names else 0
    names = list(range(first_number, first_number + width))
    return table_from(cells, start, names, indent, hints), has_user_names


def _lacks_corner_cell(top_row: Row, body: list[Row]) -> bool:
    """Tell whether the top row is one cell short of all others, as R and pandas may write it."""
    return all(len(row) == len(top_row) + 1 for row in body) and any(row[-1] for row in body)


def _drop_totals(matrix: np.ndarray, row_ids: pd.Index) -> tuple[np.ndarray, pd.Index]:
    """Drop a first or last row that adds the others up, or that holds the Web of Life's abundances."""
    for row in (-1, 0):
        if len(row_ids) < 2:
            break
        name = plain_name(row_ids[row])
        # A row of totals is half of the sum of all rows, itself included.
        is_total = name in _NAMES_OF_TOTALS and np.allclose(matrix.sum(axis=0), 2 * matrix[row])
        if is_total or name == "abundance":
            log.info("%r holds totals and is passed over.", row_ids[row])
            matrix = np.delete(matrix, row, axis=0)
            row_ids = row_ids.delete(row)
    # The ids are converted again, since without a name such as "Total" they may all be integers.
    return matrix, to_ids(row_ids, Origin(""))


def matrix_links(source: Source, matrix: Any, users: Any, items: Any, options: FileOptions) -> Biadjacency:
    """Return the links of a file's matrix. Entries that repeat add up, unless `options` has another rule."""
    with reading(source.name, "a matrix"):
        if options.repeats and matrix.dtype.kind in "biuf":
            matrix = _merge_repeated_entries(matrix, options.repeats)
        return Biadjacency.from_scipy(matrix, users, items)


def _merge_repeated_entries(matrix: Any, repeats: str) -> sparse.csr_array:
    entries = sparse.coo_array(matrix, dtype=float, copy=True)
    entries.eliminate_zeros()
    groups = group_pairs(entries.shape, entries.row, entries.col)
    return with_values(groups.matrix, groups.combined(entries.data, repeats))


def read_mtx(source: Source, options: FileOptions) -> Biadjacency:
    """Read a MatrixMarket file. Rows are users and columns are items, numbered from 1 as in the file."""
    from scipy.io import mminfo, mmread

    with reading(source.name, "MatrixMarket"):
        data = as_utf8(source, options.encoding)
        data = data.replace(b"\r", b"\n").replace(b"\n\n", b"\n").strip() + b"\n"
        # On a zero byte, SciPy's parser would crash the process.
        if b"\0" in data:
            raise ValueError("it holds a zero byte")
        user_count, item_count, entry_count, _, _, symmetry = mminfo(io.BytesIO(data))
        if symmetry != "general" and user_count != item_count:
            raise ValueError(f"it is {symmetry}, but not square")
        if entry_count > len(data) * _MAX_ENTRIES_PER_BYTE or user_count == 0 or item_count == 0:
            raise ValueError(f"it cannot hold {entry_count:,} entries")
        _require_memory_for_nodes(source, user_count + item_count)
        matrix = mmread(io.BytesIO(data), spmatrix=False)
    return matrix_links(source, matrix, np.arange(user_count) + 1, np.arange(item_count) + 1, options)


def read_npz(source: Source, options: FileOptions) -> Biadjacency:
    """Read a matrix that SciPy saved. Rows are users and columns are items, numbered from 0."""
    with reading(source.name, "a matrix from scipy.sparse.save_npz"):
        matrix = rebuilt(sparse.load_npz(checked_archive(source)))
    _require_memory_for_nodes(source, sum(matrix.shape))
    return matrix_links(source, matrix, None, None, options)


def _require_memory_for_nodes(source: Source, node_count: int) -> None:
    """Refuse a matrix with too many rows and columns, which even a tiny sparse file can declare."""
    if node_count > _MAX_NODES:
        raise DataError(f"{source.name} declares {node_count:,} nodes, over the limit of {_MAX_NODES:,}.")
    advice = "Number its rows and columns without gaps."
    require_memory(source.name, node_count, _BYTES_PER_NODE, advice, unit="nodes")
