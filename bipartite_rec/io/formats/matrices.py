"""Matrices of users x items: an incidence table, MatrixMarket and SciPy's npz."""

import io
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec.errors import DataError
from bipartite_rec.graph.biadjacency import Biadjacency
from bipartite_rec.io.columns import plain_name
from bipartite_rec.io.formats.delimited import Body
from bipartite_rec.io.formats.layout import filled_width, first_row, is_value, sample_rows
from bipartite_rec.io.formats.tables import Reading
from bipartite_rec.io.links import log
from bipartite_rec.io.source import Source, as_utf8, naming, reading
from bipartite_rec.io.values import CellError, Origin, encode_ids, to_numbers

MOST_NODES = 100_000_000
_TOTALS = ("total", "totals", "sum", "grandtotal")


def read_incidence(source: Source, how: Reading, decimal: str | None) -> Biadjacency:
    """Rows are users and columns items, named in the first column and row. A bare matrix counts from 0."""
    source, sep = how.text(source)
    sep, numbered = sample_rows(source, sep)
    sample = [row for _, row in numbered]
    start = first_row(source, sample, sep)
    top, below = sample[start], [row for row in sample[start + 1 :] if filled_width(row)]
    # R and pandas may leave out the corner cell.
    if below and all(len(row) == len(top) + 1 for row in below) and any(row[-1] for row in below):
        top = ["", *top]
    width = filled_width(top)
    offset = min(next(p for p, cell in enumerate(row) if cell.strip()) for row in [top, *below])
    bare = all(map(is_value, top[offset:width]))
    above = (numbered[start - 1][0] if start else 0) if bare else numbered[start][0]
    columns = Body(source, sep, above, width, width).columns(range(offset, width))
    lines = columns[0].index
    text = pd.concat(columns, ignore_index=True)
    filled = (text.str.strip() != "").to_numpy(bool).reshape(len(columns), -1).any(axis=0)
    if not filled.any():
        raise DataError(f"There are no rows in {source.name}: it is empty.")
    origin = Origin(source.name, semicolons=sep == ";")
    try:
        values = to_numbers(text.iloc[0 if bare else len(lines) :].replace(["x", "X"], "1"), decimal, origin)
    except CellError as error:
        column, row = divmod(error.position, len(lines))
        place = (
            f"line {lines[row]}, column {top[offset + column + 1]!r}" if not bare else f"line {lines[row]}"
        )
        raise error.at(source.name, place) from None
    matrix = np.nan_to_num(values).reshape(-1, len(lines)).T[filled]
    if bare:
        return Biadjacency.from_scipy(matrix)
    users, items = columns[0][filled].tolist(), top[offset + 1 : width]
    if plain_name(users[-1]) in _TOTALS and np.allclose(matrix[:-1].sum(axis=0), matrix[-1]):
        log.info(f"The last row, {users.pop()!r}, holds totals and is passed over.")
    if plain_name(items[-1]) in _TOTALS and np.allclose(matrix[:, :-1].sum(axis=1), matrix[:, -1]):
        log.info(f"The last column, {items.pop()!r}, holds totals and is passed over.")
    return named_matrix(source, matrix[: len(users), : len(items)], users, items)


def named_matrix(source: Source, matrix: object, users: Sequence[str], items: Sequence[str]) -> Biadjacency:
    """A matrix whose rows and columns are named in text."""
    with naming(source):
        return Biadjacency.from_scipy(matrix, file_ids(users), file_ids(items))


def file_ids(names: Sequence[str]) -> pd.Index:
    """The id that each of `names` stands for."""
    try:
        codes, ids = encode_ids(pd.Series(names, dtype=object), Origin("", is_file=True, escaped=True))
    except CellError as error:
        raise DataError(error.problem) from None
    if (codes < 0).any():
        raise DataError(f"Name number {codes.argmin() + 1} of a side is empty. Name every user and item.")
    return ids[codes]


def read_mtx(source: Source) -> Biadjacency:
    """Rows are users and columns items, numbered from 1 as in the file."""
    from scipy.io import mminfo, mmread

    with reading(source.name, "MatrixMarket"):
        data = bytes(as_utf8(source, None).data).rstrip() + b"\n"
        if 0 in data:  # SciPy's parser would crash the process
            raise ValueError("it holds a zero byte")
        users, items, entries, _, _, symmetry = mminfo(io.BytesIO(data))
        if symmetry != "general" and users != items:
            raise ValueError(f"it is {symmetry}, but not square")
        if entries > len(data) * 2:
            raise ValueError(f"it is too short for {entries:,} entries")
        require_size(source, users + items)
        matrix = mmread(io.BytesIO(data), spmatrix=False)
    return _numbered(source, matrix, 1)


def read_npz(source: Source) -> Biadjacency:
    """Rows are users and columns items, numbered from 0."""
    with reading(source.name, "a matrix from scipy.sparse.save_npz"):
        matrix = sparse.load_npz(io.BytesIO(source.data))
        if hasattr(matrix, "check_format"):
            matrix.check_format()
    require_size(source, sum(matrix.shape))
    return _numbered(source, matrix, 0)


def require_size(source: Source, nodes: int) -> None:
    if nodes > MOST_NODES:
        raise DataError(f"{source.name} declares {nodes:,} nodes, over the limit of {MOST_NODES:,}.")


def _numbered(source: Source, matrix: sparse.sparray, first: int) -> Biadjacency:
    with naming(source):
        return Biadjacency.from_scipy(matrix, *(np.arange(size) + first for size in matrix.shape[:2]))
