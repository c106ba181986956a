"""Matrices of users x items: an incidence table, MatrixMarket and SciPy's npz."""

import io
import zipfile
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec.errors import DataError
from bipartite_rec.graph.biadjacency import Biadjacency, with_values
from bipartite_rec.graph.pairs import link_pairs
from bipartite_rec.graph.sparse_checks import rebuilt
from bipartite_rec.io.columns import plain_name
from bipartite_rec.io.options import FileOptions
from bipartite_rec.io.source import Source, as_utf8, log, naming, reading, require_room
from bipartite_rec.io.tables.cells import is_word, trimmed
from bipartite_rec.io.tables.header import HeaderHints, first_row
from bipartite_rec.io.tables.opening import open_cells
from bipartite_rec.io.values import ids_of, to_numbers
from bipartite_rec.memory import require_memory

_MOST_NODES = 100_000_000
_NODE_BYTES = 40
_TOTALS = ("total", "totals", "sum", "grandtotal", "all")


def read_incidence(source: Source, options: FileOptions) -> Biadjacency:
    """Rows are users and columns items, named in the first column and row. A bare matrix counts from 0."""
    cells = open_cells(source, options)
    start = first_row(cells, HeaderHints(header=False))
    cells.require_computed(start)
    top, below = cells.top[start], cells.content(cells.top[start + 1 :])
    # R and pandas may leave out the corner cell.
    if (
        cells.sep
        and below
        and all(len(row) == len(top) + 1 for row in below)
        and any(row[-1] for row in below)
    ):
        top = ["", *top]
    offset = min(next(p for p, cell in enumerate(trimmed(row)) if cell) for row in [top, *below])
    top = trimmed(top)[offset:]
    is_name = [not cell or (is_word(cell) and cell not in "xX") for cell in top]
    has_header = any(is_name) or top[-1] in "xX" if options.header is None else options.header
    has_names = has_header or (is_name[0] and top[0] != "")
    width = offset + len(top) if has_header else max(len(trimmed(row)) for row in [cells.top[start], *below])
    rows, positions, text = cells.filled()
    numbers = np.unique(rows[rows >= start + has_header])
    marked = numbers[pd.arrays.ArrowExtensionArray(cells.column(offset))[numbers].astype(str) < "&"]
    for number, row in zip(marked, cells.rows(marked), strict=True):
        if cells.is_comment(row) and (len(trimmed(row)) == 1 or len(row) != width or cells.sep == " "):
            numbers = numbers[numbers != number]
    if not len(numbers):
        raise DataError(f"There are no rows in {source.name}: it is empty.")
    inside = np.isin(rows, numbers)
    short = numbers[cells.column(width - 1).is_null().to_numpy()[numbers]] if cells.sep else []
    for faulty in (short, rows[inside & ((positions >= width) | (positions < offset))]):
        if len(faulty):
            raise DataError(
                f"{source.name}, line {cells.lines[faulty[0]]}: the row does not have the matrix's "
                f"{width - offset} cells. Is the file cut short? Correct the line."
            )
    users = cells.column(offset).take(numbers).to_pylist() if has_names else list(range(len(numbers)))
    items = top[1:] if has_header else list(range(width - offset - has_names))
    inside &= positions >= offset + has_names
    rows, positions = rows[inside], positions[inside] - offset - has_names
    labels = pd.Categorical(items).take(positions)
    places = pd.MultiIndex.from_arrays([cells.lines[rows], labels], names=["line", "column"])
    column = pd.Series(pd.arrays.ArrowExtensionArray(text.filter(inside)), places).replace(["x", "X"], "1")
    values = np.nan_to_num(to_numbers(column, options.decimal, cells.origin))
    matrix = sparse.csr_array((values, (np.searchsorted(numbers, rows), positions)), (len(users), len(items)))
    matrix, users = _without_totals(matrix, users)
    matrix, items = _without_totals(matrix.T.tocsr(), items)
    return matrix_links(source, matrix.T, ids_of(users, cells.origin), ids_of(items, cells.origin), options)


def _without_totals(matrix: sparse.csr_array, names: list[Any]) -> tuple[sparse.csr_array, list[Any]]:
    """Drop a first or last row that adds the others up, or holds abundances, as in the Web of Life's files."""
    for end in (len(names) - 1, 0):
        name = plain_name(names[end]) if len(names) > 1 else ""
        if name == "abundance" or (
            name in _TOTALS and np.allclose(matrix.sum(axis=0), 2 * matrix[[end]].toarray())
        ):
            log.info("%r holds totals and is passed over.", names[end])
            matrix, names = matrix[np.arange(len(names)) != end], names[:end] + names[end + 1 :]
    return matrix, names


def matrix_links(source: Source, matrix: Any, users: Any, items: Any, options: FileOptions) -> Biadjacency:
    """The links of a file's matrix. Entries that repeat add up, unless `options` has another rule."""
    with naming(source):
        if options.repeats and matrix.dtype.kind in "biuf":
            entries = sparse.coo_array(matrix, dtype=float, copy=True)
            entries.eliminate_zeros()
            rule = {"value": options.repeats}
            pattern, values = link_pairs(
                entries.shape, entries.row, entries.col, {"value": entries.data}, rule
            )
            matrix = with_values(pattern, values.get("value", entries.data))
        return Biadjacency.from_scipy(matrix, users, items)


def read_mtx(source: Source, options: FileOptions) -> Biadjacency:
    """Rows are users and columns items, numbered from 1 as in the file."""
    from scipy.io import mminfo, mmread

    with reading(source.name, "MatrixMarket"):
        data = as_utf8(source, options.encoding).strip() + b"\n"
        if 0 in data:  # SciPy's parser would crash the process
            raise ValueError("it holds a zero byte")
        users, items, entries, _, _, symmetry = mminfo(io.BytesIO(data))
        if symmetry != "general" and users != items:
            raise ValueError(f"it is {symmetry}, but not square")
        if entries > len(data) * 2 or not users * items:
            raise ValueError(f"it cannot hold {entries:,} entries")
        _require_size(source, users + items)
        matrix = mmread(io.BytesIO(data), spmatrix=False)
    return matrix_links(source, matrix, np.arange(users) + 1, np.arange(items) + 1, options)


def read_npz(source: Source, options: FileOptions) -> Biadjacency:
    """Rows are users and columns items, numbered from 0."""
    with reading(source.name, "a matrix from scipy.sparse.save_npz"):
        require_room(
            source.name, sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(source.data)).filelist)
        )
        matrix = rebuilt(sparse.load_npz(io.BytesIO(source.data)), source.name)
    _require_size(source, sum(matrix.shape))
    return matrix_links(source, matrix, None, None, options)


def _require_size(source: Source, nodes: int) -> None:
    if nodes > _MOST_NODES:
        raise DataError(f"{source.name} declares {nodes:,} nodes, over the limit of {_MOST_NODES:,}.")
    require_memory(source.name, nodes, _NODE_BYTES, "Number its rows and columns without gaps.", unit="nodes")
