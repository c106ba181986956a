"""Sparse rows in the form that kernels take, and their division into blocks of work.

`Rows` is a CSR matrix as three plain arrays, with no values where all are 1. Work arrays are kept for each
thread and used again, since fresh memory costs a page fault for every 4 kB.
"""

import threading
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from bipartite_rec.engine.jit import lean_kernel

ALL_ONES = np.empty(0)
_MOST_BLOCKS = 2000


class Rows(NamedTuple):
    """A CSR matrix. Unsigned indices spare numba its check for negative ones."""

    starts: np.ndarray  # uint32
    columns: np.ndarray  # uint32
    values: np.ndarray  # float64, or ALL_ONES

    @property
    def lengths(self) -> np.ndarray:
        return (self.starts[1:] - self.starts[:-1]).astype(np.intp)

    @property
    def height(self) -> int:
        return len(self.starts) - 1

    def part(self, rows: slice) -> "Rows":
        starts = self.starts[rows.start : rows.stop + 1]
        entries = slice(starts[0], starts[-1])
        return Rows(starts - starts[0], self.columns[entries], self.values[entries])

    def take(self, rows: np.ndarray) -> "Rows":
        if len(rows) == 1:
            return self.part(slice(rows[0], rows[0] + 1))
        starts = starts_of(self.starts[rows + 1] - self.starts[rows])
        out = Rows(
            starts, np.empty(starts[-1], np.uint32), np.empty(starts[-1]) if len(self.values) else ALL_ONES
        )
        _copy_rows(self, rows.astype(np.intp, copy=False), out)
        return out

    def scaled(self, factors: np.ndarray) -> "Rows":
        """The rows with each entry multiplied by its own factor."""
        return Rows(self.starts, self.columns, self.values * factors if len(self.values) else factors)

    def scaled_by_column(self, factors: np.ndarray | None) -> "Rows":
        """The rows with each entry multiplied by the factor of its column; None is 1."""
        return self if factors is None else self.scaled(factors.take(self.columns))

    def to_csr(self, width: int) -> sparse.csr_array:
        values = self.values if len(self.values) else np.ones(len(self.columns))
        indices = self.columns.view(np.int32), self.starts.view(np.int32)
        return sparse.csr_array((values, *indices), shape=(self.height, width))


@lean_kernel
def _copy_rows(source: Rows, rows: np.ndarray, out: Rows) -> None:
    for row in range(len(rows)):
        origin, target, length = (
            source.starts[rows[row]],
            out.starts[row],
            out.starts[row + 1] - out.starts[row],
        )
        for entry in range(length):
            out.columns[target + entry] = source.columns[origin + entry]
        if len(source.values):
            for entry in range(length):
                out.values[target + entry] = source.values[origin + entry]


def _unsigned(indices: np.ndarray) -> np.ndarray:
    # Writable, since numba would compile every kernel again for an array that is not.
    return np.require(indices, np.int32, ["C", "W"]).view(np.uint32)


def starts_of(lengths: np.ndarray) -> np.ndarray:
    starts = np.zeros(len(lengths) + 1, np.uint32)
    np.cumsum(lengths, out=starts[1:], dtype=np.uint32)
    return starts


def rows_of(matrix: sparse.csr_array | sparse.csc_array, weighted: bool = False) -> Rows:
    """The rows of a CSR matrix, or the columns of a CSC one."""
    values = np.require(matrix.data, float, ["C", "W"]) if weighted else ALL_ONES
    return Rows(_unsigned(matrix.indptr), _unsigned(matrix.indices), values)


def one_row(columns: np.ndarray) -> Rows:
    return Rows(np.array([0, len(columns)], np.uint32), _unsigned(columns), ALL_ONES)


def single_entries(columns: np.ndarray) -> Rows:
    """A row for each of `columns` that holds it alone; an empty row for a negative one."""
    return Rows(starts_of(columns >= 0), _unsigned(columns[columns >= 0]), ALL_ONES)


def no_entries(height: int) -> Rows:
    return Rows(np.zeros(height + 1, np.uint32), np.empty(0, np.uint32), ALL_ONES)


def stacked(parts: Iterable[Rows], room: int, kind: type = np.float64) -> Rows:
    """The parts, one under another. Each is let go once copied, and spare `room` is never touched."""
    values: np.ndarray = np.empty(room, kind)
    columns, lengths, filled = np.empty(room, np.uint32), [], 0
    for part in parts:
        entries = slice(filled, filled + len(part.columns))
        columns[entries], values[entries], filled = part.columns, part.values, entries.stop
        lengths.append(part.lengths)
    columns.resize(filled, refcheck=False)
    values.resize(filled, refcheck=False)
    return Rows(starts_of(np.concatenate(lengths)), columns, values)


@lean_kernel
def _side_by_side(left: Rows, right: Rows, columns: np.ndarray) -> None:
    filled = 0
    for row in range(len(left.starts) - 1):
        for part in (left, right):
            for entry in range(part.starts[row], part.starts[row + 1]):
                columns[np.uint64(filled)] = part.columns[entry]
                filled += 1


def side_by_side(left: Rows, right: Rows) -> Rows:
    """Each row with the columns of both, unsorted and without values."""
    columns = np.empty(len(left.columns) + len(right.columns), np.uint32)
    _side_by_side(left, right, columns)
    return Rows(left.starts + right.starts, columns, ALL_ONES)


class Links(NamedTuple):
    """A link matrix read from either side. A degree is the sum of a node's weights."""

    by_user: Rows
    by_item: Rows
    user_degrees: np.ndarray
    item_degrees: np.ndarray

    @property
    def swapped(self) -> "Links":
        return Links(self.by_item, self.by_user, self.item_degrees, self.user_degrees)


def links_of(matrix: sparse.csr_array, weighted: bool = False) -> Links:
    """The Links of a users x items matrix."""
    by_user = rows_of(matrix, weighted)
    by_item = transposed(by_user, matrix.shape[1])
    if weighted:
        return Links(by_user, by_item, matrix.sum(axis=1), matrix.sum(axis=0))
    return Links(by_user, by_item, by_user.lengths.astype(float), by_item.lengths.astype(float))


def transposed(rows: Rows, width: int) -> Rows:
    """A sorted row for each column."""
    # One byte an entry is the least that SciPy will carry through a transposition.
    carried = rows if len(rows.values) else rows._replace(values=np.ones(len(rows.columns), bool))
    return rows_of(carried.to_csr(width).tocsc(), weighted=len(rows.values) > 0)


@lean_kernel
def product_steps(left: Rows, right: Rows, steps: np.ndarray) -> None:
    """Count the additions that each row of ``left @ right`` takes."""
    for row in range(len(steps)):
        total = 0.0
        for entry in range(left.starts[row], left.starts[row + 1]):
            middle = left.columns[entry]
            total += right.starts[middle + 1] - right.starts[middle]
        steps[row] = total


def steps_of(left: Rows, right: Rows) -> np.ndarray:
    steps = np.empty(left.height)
    product_steps(left, right, steps)
    return steps


def blocks_of(steps: np.ndarray) -> list[slice]:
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
