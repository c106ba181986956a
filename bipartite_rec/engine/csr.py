"""Sparse rows in the form that kernels take, and their division into blocks of work.

`CSR` is a CSR matrix as three plain arrays, with no values where all are 1. Work arrays are kept for each
thread and used again, since fresh memory costs a page fault for every 4 kB.
"""

import threading
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from bipartite_rec.engine.jit import lean_kernel

UNWEIGHTED = np.empty(0)
_MOST_BLOCKS = 2000


class CSR(NamedTuple):
    """A CSR matrix. Unsigned indices spare numba its check for negative ones."""

    indptr: np.ndarray  # uint32
    indices: np.ndarray  # uint32
    data: np.ndarray  # float64, or ALL_ONES

    @property
    def row_lengths(self) -> np.ndarray:
        return (self.indptr[1:] - self.indptr[:-1]).astype(np.intp)

    @property
    def n_rows(self) -> int:
        return len(self.indptr) - 1

    @property
    def entry_rows(self) -> np.ndarray:
        """The row of each entry."""
        return np.arange(self.n_rows).repeat(self.row_lengths)

    def part(self, rows: slice) -> "CSR":
        starts = self.indptr[rows.start : rows.stop + 1]
        entries = slice(starts[0], starts[-1])
        return CSR(starts - starts[0], self.indices[entries], self.data[entries])

    def take(self, rows: np.ndarray) -> "CSR":
        if len(rows) == 1:
            return self.part(slice(rows[0], rows[0] + 1))
        starts = indptr_of(self.indptr[rows + 1] - self.indptr[rows])
        out = CSR(
            starts, np.empty(starts[-1], np.uint32), np.empty(starts[-1]) if len(self.data) else UNWEIGHTED
        )
        _copy_rows(self, rows.astype(np.intp, copy=False), out)
        return out

    def scaled(self, factors: np.ndarray) -> "CSR":
        """The rows with each entry multiplied by its own factor."""
        return CSR(self.indptr, self.indices, self.data * factors if len(self.data) else factors)

    def scaled_by_column(self, factors: np.ndarray | None) -> "CSR":
        """The rows with each entry multiplied by the factor of its column; None is 1."""
        return self if factors is None else self.scaled(factors.take(self.indices))

    def to_scipy(self, width: int) -> sparse.csr_array:
        values = self.data if len(self.data) else np.ones(len(self.indices))
        indices = self.indices.view(np.int32), self.indptr.view(np.int32)
        return sparse.csr_array((values, *indices), shape=(self.n_rows, width))


@lean_kernel
def _copy_rows(source: CSR, rows: np.ndarray, out: CSR) -> None:
    for row in range(len(rows)):
        origin, target, length = (
            source.indptr[rows[row]],
            out.indptr[row],
            out.indptr[row + 1] - out.indptr[row],
        )
        for entry in range(length):
            out.indices[target + entry] = source.indices[origin + entry]
        if len(source.data):
            for entry in range(length):
                out.data[target + entry] = source.data[origin + entry]


def _unsigned(indices: np.ndarray) -> np.ndarray:
    # Writable, since numba would compile every kernel again for an array that is not.
    return np.require(indices, np.int32, ["C", "W"]).view(np.uint32)


def indptr_of(lengths: np.ndarray) -> np.ndarray:
    starts = np.zeros(len(lengths) + 1, np.uint32)
    np.cumsum(lengths, out=starts[1:], dtype=np.uint32)
    return starts


def as_csr(matrix: sparse.csr_array | sparse.csc_array, weighted: bool = False) -> CSR:
    """The rows of a CSR matrix, or the columns of a CSC one."""
    values = np.require(matrix.data, float, ["C", "W"]) if weighted else UNWEIGHTED
    return CSR(_unsigned(matrix.indptr), _unsigned(matrix.indices), values)


def one_row(columns: np.ndarray) -> CSR:
    return CSR(np.array([0, len(columns)], np.uint32), _unsigned(columns), UNWEIGHTED)


def one_hot_rows(columns: np.ndarray) -> CSR:
    """A row for each of `columns` that holds it alone; an empty row for a negative one."""
    return CSR(indptr_of(columns >= 0), _unsigned(columns[columns >= 0]), UNWEIGHTED)


def empty_rows(height: int) -> CSR:
    return CSR(np.zeros(height + 1, np.uint32), np.empty(0, np.uint32), UNWEIGHTED)


def stacked(parts: Iterable[CSR], room: int, kind: type = np.float64) -> CSR:
    """The parts, one under another. Each is let go once copied, and spare `room` is never touched."""
    values: np.ndarray = np.empty(room, kind)
    columns, lengths, filled = np.empty(room, np.uint32), [], 0
    for part in parts:
        entries = slice(filled, filled + len(part.indices))
        columns[entries], values[entries], filled = part.indices, part.data, entries.stop
        lengths.append(part.row_lengths)
    columns.resize(filled, refcheck=False)
    values.resize(filled, refcheck=False)
    return CSR(indptr_of(np.concatenate(lengths)), columns, values)


@lean_kernel
def _side_by_side(left: CSR, right: CSR, columns: np.ndarray) -> None:
    filled = 0
    for row in range(len(left.indptr) - 1):
        for part in (left, right):
            for entry in range(part.indptr[row], part.indptr[row + 1]):
                columns[np.uint64(filled)] = part.indices[entry]
                filled += 1


def side_by_side(left: CSR, right: CSR) -> CSR:
    """Each row with the columns of both, unsorted and without values."""
    columns = np.empty(len(left.indices) + len(right.indices), np.uint32)
    _side_by_side(left, right, columns)
    return CSR(left.indptr + right.indptr, columns, UNWEIGHTED)


class Links(NamedTuple):
    """A link matrix read from either side. A degree is the sum of a node's weights."""

    by_user: CSR
    by_item: CSR
    user_degrees: np.ndarray
    item_degrees: np.ndarray

    @property
    def swapped(self) -> "Links":
        return Links(self.by_item, self.by_user, self.item_degrees, self.user_degrees)


def links_of(matrix: sparse.csr_array, weighted: bool = False) -> Links:
    """The Links of a users x items matrix."""
    by_user = as_csr(matrix, weighted)
    by_item = transposed(by_user, matrix.shape[1])
    if weighted:
        return Links(by_user, by_item, matrix.sum(axis=1), matrix.sum(axis=0))
    return Links(by_user, by_item, by_user.row_lengths.astype(float), by_item.row_lengths.astype(float))


def transposed(rows: CSR, width: int) -> CSR:
    """A sorted row for each column."""
    # One byte an entry is the least that SciPy will carry through a transposition.
    carried = rows if len(rows.data) else rows._replace(data=np.ones(len(rows.indices), bool))
    return as_csr(carried.to_scipy(width).tocsc(), weighted=len(rows.data) > 0)


@lean_kernel
def product_steps(left: CSR, right: CSR, steps: np.ndarray) -> None:
    """Count the additions that each row of ``left @ right`` takes."""
    for row in range(len(steps)):
        total = 0.0
        for entry in range(left.indptr[row], left.indptr[row + 1]):
            middle = left.indices[entry]
            total += right.indptr[middle + 1] - right.indptr[middle]
        steps[row] = total


def multiplication_counts(left: CSR, right: CSR) -> np.ndarray:
    steps = np.empty(left.n_rows)
    product_steps(left, right, steps)
    return steps


def balanced_blocks(steps: np.ndarray) -> list[slice]:
    """Cut rows into runs of like work: enough to share out and to interrupt, few enough to cost nothing."""
    reached = np.cumsum(steps + 100)
    if not len(steps) or reached[-1] < 1e6:
        return [slice(0, len(steps))]
    size = np.clip(reached[-1] / 16, min(reached[-1] / 2, 2e6), np.clip(reached[-1] / _MOST_BLOCKS, 4e6, 5e7))
    cuts = np.unique([0, *np.searchsorted(reached, np.arange(size, reached[-1], size)), len(steps)])
    return [slice(start, stop) for start, stop in pairwise(cuts.tolist())]


_scratch = threading.local()


def scratch(name: str, length: int, dtype: type) -> np.ndarray:
    """This thread's buffer of that name, aligned to a cache line: zeros at first, then as it was left."""
    name += dtype.__name__
    buffer = getattr(_scratch, name, None)
    if buffer is None or len(buffer) < length:
        buffer = aligned_zeros(length, dtype)
        setattr(_scratch, name, buffer)
    return buffer[:length]


def aligned_zeros(length: int, dtype: type) -> np.ndarray:
    size = length * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    skip = -raw.ctypes.data % 64
    return raw[skip : skip + size].view(dtype)
