"""Matrices of users x items: an incidence table, MatrixMarket and SciPy's npz."""

import io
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
from bipartite_rec.io.source import Source, as_utf8, checked_archive, log, reading
from bipartite_rec.io.tables.cells import is_word, trimmed
from bipartite_rec.io.tables.header import HeaderHints, first_row, table_from
from bipartite_rec.io.tables.opening import open_cells
from bipartite_rec.io.values import Origin, ids_of, to_numbers
from bipartite_rec.memory import require_memory

_MOST_NODES = 100_000_000
_TOTALS = ("total", "totals", "sum", "grandtotal", "all")


def read_incidence(source: Source, options: FileOptions) -> Biadjacency:
    """Rows are users and columns items, named in the first column and row. A bare matrix counts from 0."""
    cells = open_cells(source, options, hints := HeaderHints(header=False))
    start = first_row(cells, hints)
    top, below = cells.top[start], cells.below(start)
    # R and pandas may leave out the corner cell.
    if cells.sep and below and {len(row) for row in below} == {len(top) + 1} and any(r[-1] for r in below):
        top = ["", *top]
    offset = min(next(p for p, cell in enumerate(trimmed(row)) if cell) for row in [top, *below])
    names: list[Any] = trimmed(top)[offset:]
    has_header = not names[0] or any(map(is_word, names)) if options.header is None else options.header
    named = int(has_header or is_word(names[0]))
    if not has_header:
        names = list(range(-named, max(len(trimmed(row)) for row in [top, *below]) - offset - named))
    table = table_from(cells, start + has_header, names, offset, hints, top * has_header)
    columns = [table.column(position) for position in range(len(names))]
    if not (len(columns[0]) and columns[named:]):
        raise DataError(f"There are no rows in {source.name}: it is empty.")
    # As one column, so that every cell tells what a comma in another means.
    text = pd.concat(columns[named:]).replace(["x", "X"], "1").rename(None)
    values = np.nan_to_num(to_numbers(text, options.decimal, cells.origin)).reshape(-1, len(columns[0]))
    values, items = _without_totals(values, ids_of(names[named:], cells.origin))
    users = ids_of(columns[0] if named else range(len(columns[0])), cells.origin)
    values, users = _without_totals(values.T, users)
    return matrix_links(source, values, users, items, options)


def _without_totals(matrix: np.ndarray, ids: pd.Index) -> tuple[np.ndarray, pd.Index]:
    """Drop a first or last row that adds the others up, or holds the Web of Life's abundances."""
    for end in (-1, 0):
        name = plain_name(ids[end]) if len(ids) > 1 else ""
        if name == "abundance" or (name in _TOTALS and np.allclose(matrix.sum(axis=0), 2 * matrix[end])):
            log.info("%r holds totals and is passed over.", ids[end])
            matrix, ids = np.delete(matrix, end, 0), ids.delete(end)
    return matrix, ids_of(ids, Origin(""))


def matrix_links(source: Source, matrix: Any, users: Any, items: Any, options: FileOptions) -> Biadjacency:
    """The links of a file's matrix. Entries that repeat add up, unless `options` has another rule."""
    with reading(source.name, "a matrix"):
        if options.repeats and matrix.dtype.kind in "biuf":
            entries = sparse.coo_array(matrix, dtype=float, copy=True)
            entries.eliminate_zeros()
            values, rule = {"": entries.data}, {"": options.repeats}
            pattern, values = link_pairs(entries.shape, entries.row, entries.col, values, rule)
            matrix = with_values(pattern, values[""])
        return Biadjacency.from_scipy(matrix, users, items)


def read_mtx(source: Source, options: FileOptions) -> Biadjacency:
    """Rows are users and columns items, numbered from 1 as in the file."""
    from scipy.io import mminfo, mmread

    with reading(source.name, "MatrixMarket"):
        data = as_utf8(source, options.encoding).replace(b"\r", b"\n").replace(b"\n\n", b"\n").strip() + b"\n"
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
        matrix = rebuilt(sparse.load_npz(checked_archive(source)))
    _require_size(source, sum(matrix.shape))
    return matrix_links(source, matrix, None, None, options)


def _require_size(source: Source, nodes: int) -> None:
    if nodes > _MOST_NODES:
        raise DataError(f"{source.name} declares {nodes:,} nodes, over the limit of {_MOST_NODES:,}.")
    require_memory(source.name, nodes, 40, "Number its rows and columns without gaps.", unit="nodes")
