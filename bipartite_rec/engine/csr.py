"""Sparse matrices in the form that kernels take, and the division of their rows into blocks of work.

numba cannot take SciPy's matrices, so `CSR` holds the same three arrays in a named tuple. A matrix whose
values are all 1 stores none. `Links` holds a graph's link matrix by rows and by columns.
"""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from bipartite_rec.engine.jit import no_alloc_kernel

# This stands in `CSR.data` for values that are all 1. Kernels test for it by ``len(data) == 0``.
UNWEIGHTED = np.empty(0)

# How `balanced_blocks` cuts up a job. A step is one addition of a sparse product, or work of a like cost.
_OVERHEAD_STEPS_PER_ROW = 100
_MIN_STEPS_TO_SPLIT = 1e6
_PREFERRED_BLOCKS = 16
_MIN_BLOCK_STEPS = 2e6
_PREFERRED_MAX_BLOCK_STEPS = 4e6
_PREFERRED_MAX_BLOCKS = 2000
_MAX_BLOCK_STEPS = 5e7


class CSR(NamedTuple):
    """A matrix in compressed sparse row form. Unsigned indices spare numba its check for negative ones."""

    indptr: np.ndarray  # uint32: row r has the entries from ``indptr[r]`` up to ``indptr[r + 1]``.
    indices: np.ndarray  # uint32: the column of each entry.
    data: np.ndarray  # The value of each entry, usually as float64, or `UNWEIGHTED`.

    @property
    def row_lengths(self) -> np.ndarray:
        """The number of entries in each row."""
        return (self.indptr[1:] - self.indptr[:-1]).astype(np.intp)

    @property
    def n_rows(self) -> int:
        return len(self.indptr) - 1

    @property
    def entry_rows(self) -> np.ndarray:
        """The row of each entry."""
        return np.arange(self.n_rows).repeat(self.row_lengths)

    def part(self, rows: slice) -> "CSR":
        """Return consecutive rows, without copying their entries. The slice needs a start and a stop."""
        indptr = self.indptr[rows.start : rows.stop + 1]
        entries = slice(indptr[0], indptr[-1])
        return CSR(indptr - indptr[0], self.indices[entries], self.data[entries])

    def take(self, rows: np.ndarray) -> "CSR":
        """Return the given rows, in the given order. A single row shares its entries with this matrix."""
        if len(rows) == 1:
            return self.part(slice(rows[0], rows[0] + 1))
        indptr = indptr_of(self.indptr[rows + 1] - self.indptr[rows])
        n_entries = indptr[-1]
        data = np.empty(n_entries) if len(self.data) else UNWEIGHTED
        out = CSR(indptr, np.empty(n_entries, np.uint32), data)
        _copy_rows(self, rows.astype(np.intp, copy=False), out)
        return out

    def merged(self, groups: np.ndarray, n_groups: int) -> "CSR":
        """Return a row for each group, with the entries of its rows one after another."""
        in_order = self.take(np.argsort(groups, kind="stable"))
        return in_order._replace(
            indptr=indptr_of(np.bincount(groups, self.row_lengths, n_groups).astype(np.intp))
        )

    def scaled(self, factors: np.ndarray) -> "CSR":
        """Return the matrix with each entry multiplied by its own factor."""
        data = self.data * factors if len(self.data) else factors
        return CSR(self.indptr, self.indices, data)

    def scaled_by_column(self, factors: np.ndarray | None) -> "CSR":
        """Return the matrix with each entry multiplied by the factor of its column. None stands for 1."""
        if factors is None:
            return self
        return self.scaled(factors.take(self.indices))

    def to_scipy(self, width: int) -> sparse.csr_array:
        """Return a SciPy matrix of `width` columns, which may share its arrays with this one."""
        data = self.data if len(self.data) else np.ones(len(self.indices))
        indices = self.indices.view(np.int32)
        indptr = self.indptr.view(np.int32)
        return sparse.csr_array((data, indices, indptr), shape=(self.n_rows, width))


@no_alloc_kernel
def _copy_rows(source: CSR, rows: np.ndarray, out: CSR) -> None:
    """Copy the entries of `rows` into `out`, whose `indptr` is already filled."""
    for out_row in range(len(rows)):
        source_start = source.indptr[rows[out_row]]
        out_start = out.indptr[out_row]
        length = out.indptr[out_row + 1] - out_start
        for offset in range(length):
            out.indices[out_start + offset] = source.indices[source_start + offset]
        if len(source.data):
            for offset in range(length):
                out.data[out_start + offset] = source.data[source_start + offset]


def _as_uint32(indices: np.ndarray) -> np.ndarray:
    # The array must be writable, since numba would compile every kernel again for one that is not.
    return np.require(indices, np.int32, ["C", "W"]).view(np.uint32)


def indptr_of(lengths: np.ndarray) -> np.ndarray:
    """Return the `CSR.indptr` for rows of the given lengths."""
    indptr = np.zeros(len(lengths) + 1, np.uint32)
    np.cumsum(lengths, out=indptr[1:], dtype=np.uint32)
    return indptr


def as_csr(matrix: sparse.csr_array | sparse.csc_array, weighted: bool = False) -> CSR:
    """Return the rows of a SciPy CSR matrix, or the columns of a CSC one, with its values if `weighted`."""
    data = np.require(matrix.data, float, ["C", "W"]) if weighted else UNWEIGHTED
    return CSR(_as_uint32(matrix.indptr), _as_uint32(matrix.indices), data)


def one_row(columns: np.ndarray) -> CSR:
    """Return a matrix of one row, with a 1 in each of `columns`."""
    return CSR(np.array([0, len(columns)], np.uint32), _as_uint32(columns), UNWEIGHTED)


def one_hot_rows(columns: np.ndarray) -> CSR:
    """Return a matrix whose row r has a 1 in ``columns[r]``, or is empty if that is negative."""
    has_entry = columns >= 0
    return CSR(indptr_of(has_entry), _as_uint32(columns[has_entry]), UNWEIGHTED)


def empty_rows(height: int) -> CSR:
    """Return a matrix of `height` rows without any entry."""
    return CSR(np.zeros(height + 1, np.uint32), np.empty(0, np.uint32), UNWEIGHTED)


def stack_rows(parts: Iterable[CSR], max_entries: int, dtype: type = np.float64) -> CSR:
    """Return weighted matrices one under another, as `scipy.sparse.vstack` does.

    Each part can be freed as soon as it is copied. `max_entries` may be far too high, since memory that is
    never written to costs nothing.
    """
    data: np.ndarray = np.empty(max_entries, dtype)
    indices = np.empty(max_entries, np.uint32)
    row_lengths = []
    n_entries = 0
    for part in parts:
        entries = slice(n_entries, n_entries + len(part.indices))
        indices[entries] = part.indices
        data[entries] = part.data
        row_lengths.append(part.row_lengths)
        n_entries = entries.stop
    indices.resize(n_entries, refcheck=False)
    data.resize(n_entries, refcheck=False)
    return CSR(indptr_of(np.concatenate(row_lengths)), indices, data)


def join_rows(left: CSR, right: CSR) -> CSR:
    """Return a matrix whose rows hold the columns of both matrices' rows, unsorted and without values."""
    indices = np.empty(len(left.indices) + len(right.indices), np.uint32)
    _join_rows(left, right, indices)
    return CSR(left.indptr + right.indptr, indices, UNWEIGHTED)


@no_alloc_kernel
def _join_rows(left: CSR, right: CSR, out_indices: np.ndarray) -> None:
    n_entries = 0
    for row in range(len(left.indptr) - 1):
        for matrix in (left, right):
            for entry in range(matrix.indptr[row], matrix.indptr[row + 1]):
                out_indices[np.uint64(n_entries)] = matrix.indices[entry]
                n_entries += 1


def transposed(rows: CSR, width: int) -> CSR:
    """Return the transpose of a matrix of `width` columns. Each of its rows is sorted."""
    is_weighted = len(rows.data) > 0
    if not is_weighted:
        # SciPy needs some values to transpose, and one byte an entry is the least that it takes.
        rows = rows._replace(data=np.ones(len(rows.indices), bool))
    return as_csr(rows.to_scipy(width).tocsc(), weighted=is_weighted)


def positions_by_key(keys: np.ndarray, n_keys: int) -> CSR:
    """Return a row for each key from 0, with the positions at which it occurs. The key -1 is skipped."""
    indptr = indptr_of(np.bincount(keys + 1, minlength=n_keys + 1)[1:])
    positions = np.empty(indptr[-1], np.uint32)
    _deal_positions(keys.astype(np.int32, copy=False), indptr.copy(), positions)
    return CSR(indptr, positions, UNWEIGHTED)


@no_alloc_kernel
def _deal_positions(keys: np.ndarray, next_slots: np.ndarray, positions: np.ndarray) -> None:
    for position, key in enumerate(keys):
        if key >= 0:
            positions[next_slots[key]] = position
            next_slots[key] += 1


class Links(NamedTuple):
    """A link matrix that can be read from either side. A degree is the sum of a node's weights."""

    by_user: CSR
    by_item: CSR
    user_degrees: np.ndarray
    item_degrees: np.ndarray

    @property
    def swapped(self) -> "Links":
        """The same links, with the users as the items and the items as the users."""
        return Links(self.by_item, self.by_user, self.item_degrees, self.user_degrees)


def links_of(matrix: sparse.csr_array, weighted: bool = False) -> Links:
    """Return the `Links` of a users x items matrix. Unless `weighted`, each entry counts as 1."""
    by_user = as_csr(matrix, weighted)
    by_item = transposed(by_user, matrix.shape[1])
    if weighted:
        return Links(by_user, by_item, matrix.sum(axis=1), matrix.sum(axis=0))
    return Links(by_user, by_item, by_user.row_lengths.astype(float), by_item.row_lengths.astype(float))


def component_labels(rows: CSR, width: int) -> np.ndarray:
    """Return the connected component of each row, and then of each column, of a link matrix."""
    # This import loads SciPy's linear algebra, which most jobs do not need.
    from scipy.sparse.csgraph import connected_components

    # SciPy follows each link both ways, so the rows for the columns can stay empty.
    indptr = np.pad(rows.indptr, (0, width), mode="edge")
    adjacency = CSR(indptr, rows.indices + np.uint32(rows.n_rows), UNWEIGHTED)
    _, labels = connected_components(adjacency.to_scipy(adjacency.n_rows), directed=False)
    return labels


def multiplication_counts(left: CSR, right: CSR) -> np.ndarray:
    """Return the number of steps, each a multiplication and an addition, in each row of ``left @ right``."""
    counts = np.empty(left.n_rows)
    _count_multiplications(left, right, counts)
    return counts


@no_alloc_kernel
def _count_multiplications(left: CSR, right: CSR, counts: np.ndarray) -> None:
    for row in range(len(counts)):
        count = 0.0
        for entry in range(left.indptr[row], left.indptr[row + 1]):
            middle = left.indices[entry]
            count += right.indptr[middle + 1] - right.indptr[middle]
        counts[row] = count


def balanced_blocks(steps: np.ndarray) -> list[slice]:
    """Cut rows into consecutive blocks of about equal work, given the number of `steps` in each row.

    There are enough blocks to share among threads and to hear Ctrl-C between them, but so few that starting
    them costs next to nothing.
    """
    n_rows = len(steps)
    cumulative_steps = np.cumsum(steps + _OVERHEAD_STEPS_PER_ROW)
    if not n_rows or cumulative_steps[-1] < _MIN_STEPS_TO_SPLIT:
        return [slice(0, n_rows)]
    total_steps = cumulative_steps[-1]
    min_block_steps = min(total_steps / 2, _MIN_BLOCK_STEPS)
    # Blocks grow past their preferred size only where there would be too many of them.
    max_block_steps = np.clip(
        total_steps / _PREFERRED_MAX_BLOCKS, _PREFERRED_MAX_BLOCK_STEPS, _MAX_BLOCK_STEPS
    )
    block_steps = np.clip(total_steps / _PREFERRED_BLOCKS, min_block_steps, max_block_steps)
    inner_cuts = np.searchsorted(cumulative_steps, np.arange(block_steps, total_steps, block_steps))
    cuts = np.unique([0, *inner_cuts, n_rows])
    return [slice(start, stop) for start, stop in pairwise(cuts.tolist())]
