"""Dense blocks in which each column, or lane, is one user, so that one vector instruction serves many users.

A block is a float32 array with a row for each node and `LANES` columns. A *push* adds a sparse product into a
block, one lane at a time. A *pull* multiplies a sparse matrix by a block, and reads each link only once for
all 64 lanes. *Marks* are a block of booleans, with each row packed into a uint64.
"""

import numpy as np

from bipartite_rec.engine.buffers import aligned_zeros, scratch
from bipartite_rec.engine.csr import CSR
from bipartite_rec.engine.jit import Integer, kernel_helper, no_alloc_kernel
from bipartite_rec.engine.simd import LANES, sum_marked_rows, sum_rows

# This stands for factors that are all 1.
_UNSCALED = np.empty(0)


def new_block(height: int, lanes: int = LANES) -> np.ndarray:
    """Return a float32 block of zeros, aligned so that no vector straddles two cache lines."""
    return aligned_zeros(height * lanes, np.float32).reshape(height, lanes)


def as_block(columns: np.ndarray) -> np.ndarray:
    """Return up to `LANES` columns as a block of `LANES` lanes. One that is such a block is not copied."""
    height, n_lanes = columns.shape
    if n_lanes == LANES:
        return np.ascontiguousarray(columns, np.float32)
    block = new_block(height)
    block[:, :n_lanes] = columns
    return block


def scratch_block(name: str, height: int) -> np.ndarray:
    """Return this thread's block of that name. It holds zeros at first, then what was left in it."""
    return scratch(name, height * LANES, np.float32).reshape(height, LANES)


@no_alloc_kernel
def write_lanes(rows: CSR, block: np.ndarray, fill_value: float) -> None:
    """Write the entries of row r into lane r of `block`. Unweighted entries count as `fill_value`."""
    for lane in range(len(rows.indptr) - 1):
        for entry in range(rows.indptr[lane], rows.indptr[lane + 1]):
            block[rows.indices[entry], lane] = rows.data[entry] if len(rows.data) else fill_value


def as_lanes(rows: CSR, width: int) -> np.ndarray:
    """Return up to `LANES` sparse rows of `width` columns as the lanes of a new block.

    The block has one lane if there is one row, and otherwise `LANES`.
    """
    n_lanes = 1 if rows.n_rows == 1 else LANES
    block = new_block(width, n_lanes)
    write_lanes(rows, block, 1.0)
    return block


@no_alloc_kernel
def push(left: CSR, right: CSR, block: np.ndarray) -> None:
    """Add row r of ``left @ right`` to lane r of `block`."""
    indptr, columns, values = right
    for lane in range(len(left.indptr) - 1):
        for entry in range(left.indptr[lane], left.indptr[lane + 1]):
            middle = left.indices[entry]
            amount = np.float32(left.data[entry] if len(left.data) else 1)
            for link in range(indptr[middle], indptr[middle + 1]):
                block[columns[link], lane] += amount * np.float32(values[link]) if len(values) else amount


def pull_lanes(
    rows: CSR, block: np.ndarray, factors: np.ndarray = _UNSCALED, out: np.ndarray | None = None
) -> np.ndarray:
    """Return ``factors[:, None] * (rows @ block)`` in float32. It is fast for `LANES` lanes, and for one."""
    n_lanes = block.shape[1]
    if out is None:
        out = new_block(rows.n_rows, n_lanes)
    if n_lanes == LANES:
        _pull_lanes(rows, np.ascontiguousarray(block, np.float32), np.asarray(factors, float), out)
    elif n_lanes == 1:
        _pull_one_lane(rows, np.ascontiguousarray(block[:, 0], np.float32), np.asarray(factors, float), out)
    else:
        sums = rows.to_scipy(len(block)) @ block
        out[:] = sums * factors[:, None] if len(factors) else sums
    return out


@no_alloc_kernel
def _pull_lanes(rows: CSR, block: np.ndarray, factors: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(rows.indptr) - 1):
        factor = factors[row] if len(factors) else 1.0
        pull_row(out, row, block, rows, row, factor)


@no_alloc_kernel
def _pull_one_lane(rows: CSR, lane: np.ndarray, factors: np.ndarray, out: np.ndarray) -> None:
    indptr, columns, values = rows
    for row in range(len(indptr) - 1):
        total = 0.0
        for entry in range(indptr[row], indptr[row + 1]):
            total += lane[columns[entry]] * values[entry] if len(values) else lane[columns[entry]]
        out[row, 0] = total * factors[row] if len(factors) else total


@kernel_helper
def pull_row(
    out: np.ndarray, out_row: int, block: np.ndarray, rows: CSR, row: Integer, factor: float
) -> None:
    """Set ``out[out_row] = factor * (rows[row] @ block)``."""
    start = rows.indptr[np.uint64(row)]
    stop = rows.indptr[np.uint64(row + 1)]
    if len(rows.data):
        sum_rows(out, out_row, block, (rows.indices, rows.data, start, stop), factor)
    else:
        sum_rows(out, out_row, block, (rows.indices, None, start, stop), factor)


def as_marks(rows: CSR, width: int) -> np.ndarray:
    """Return a uint64 for each column of up to `LANES` rows, whose bit r is set if row r has that column."""
    marks = np.zeros(width, np.uint64)
    _set_marks(rows, marks)
    return marks


@no_alloc_kernel
def _set_marks(rows: CSR, marks: np.ndarray) -> None:
    for lane in range(len(rows.indptr) - 1):
        for entry in range(rows.indptr[lane], rows.indptr[lane + 1]):
            marks[rows.indices[entry]] |= np.uint64(1) << np.uint64(lane)


@no_alloc_kernel
def pull_marks(rows: CSR, marks: np.ndarray, shares: np.ndarray, out: np.ndarray) -> None:
    """Do `pull_lanes` for unweighted rows, and a block whose row r holds ``shares[r]`` in its marked lanes.

    The marks and shares take a 20th of the memory of that block, and so stay in the nearest cache.
    """
    for row in range(len(rows.indptr) - 1):
        sum_marked_rows(out, row, marks, (rows.indices, shares, rows.indptr[row], rows.indptr[row + 1]))
