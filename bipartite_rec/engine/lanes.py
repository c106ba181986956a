"""Dense blocks in which each column, or lane, is one user, so that one vector instruction serves many.

A push writes sparse rows into a block. A pull multiplies a sparse matrix by a block, reading each link once
for all 64 lanes.
"""

import numpy as np

from bipartite_rec.engine.csr import CSR, aligned_zeros, scratch
from bipartite_rec.engine.jit import Integer, helper, lean_kernel
from bipartite_rec.engine.simd import LANES, sum_rows

_UNSCALED = np.empty(0)


def new_block(height: int, lanes: int = LANES) -> np.ndarray:
    """A float32 block of zeros, aligned so that no vector straddles two cache lines."""
    return aligned_zeros(height * lanes, np.float32).reshape(height, lanes)


def scratch_block(name: str, height: int) -> np.ndarray:
    """This thread's block of that name, as it was left."""
    return scratch(name, height * LANES, np.float32).reshape(height, LANES)


@helper
def pull_row(out: np.ndarray, at: int, block: np.ndarray, rows: CSR, row: Integer, factor: float) -> None:
    """``out[at] = factor * (rows[row] @ block)``."""
    start, stop = rows.indptr[np.uint64(row)], rows.indptr[np.uint64(row + 1)]
    if len(rows.data):
        sum_rows(out, at, block, rows.indices, rows.data, start, stop, factor)
    else:
        sum_rows(out, at, block, rows.indices, None, start, stop, factor)


@lean_kernel
def _pull_lanes(rows: CSR, block: np.ndarray, factors: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(rows.indptr) - 1):
        pull_row(out, row, block, rows, row, factors[row] if len(factors) else 1.0)


def pull_lanes(
    rows: CSR, block: np.ndarray, factors: np.ndarray = _UNSCALED, out: np.ndarray | None = None
) -> np.ndarray:
    """``factors[:, None] * (rows @ block)`` for a float32 block. Fast for `LANES` lanes, and for one."""
    out = new_block(rows.n_rows, block.shape[1]) if out is None else out
    if block.shape[1] == LANES:
        _pull_lanes(rows, np.ascontiguousarray(block, np.float32), np.asarray(factors, float), out)
    else:
        out[:] = rows.to_scipy(len(block)) @ block * (factors[:, None] if len(factors) else 1)
    return out


@lean_kernel
def place(rows: CSR, block: np.ndarray, absent: float) -> None:
    """Write row r of `rows` into lane r, with `absent` where the rows hold no values."""
    for lane in range(len(rows.indptr) - 1):
        for entry in range(rows.indptr[lane], rows.indptr[lane + 1]):
            block[rows.indices[entry], lane] = rows.data[entry] if len(rows.data) else absent


def as_lanes(rows: CSR, width: int) -> np.ndarray:
    """Up to `LANES` sparse rows as a dense block of `width` x lanes: one lane for one row, else `LANES`."""
    block = new_block(width, 1 if rows.n_rows == 1 else LANES)
    place(rows, block, 1.0)
    return block


@lean_kernel
def push(left: CSR, right: CSR, block: np.ndarray) -> None:
    """Add row r of ``left @ right`` into lane r."""
    starts, columns, values = right
    for lane in range(len(left.indptr) - 1):
        for entry in range(left.indptr[lane], left.indptr[lane + 1]):
            middle, amount = left.indices[entry], np.float32(left.data[entry] if len(left.data) else 1)
            for link in range(starts[middle], starts[middle + 1]):
                block[columns[link], lane] += amount * np.float32(values[link]) if len(values) else amount


@lean_kernel
def _mark(rows: CSR, marks: np.ndarray) -> None:
    """Set bit r of `marks` at the columns of row r."""
    for lane in range(len(rows.indptr) - 1):
        for entry in range(rows.indptr[lane], rows.indptr[lane + 1]):
            marks[rows.indices[entry]] |= np.uint64(1) << np.uint64(lane)


def as_marks(rows: CSR, width: int) -> np.ndarray:
    """Up to `LANES` rows as a uint64 for each column, with a bit for each row that has it."""
    marks = np.zeros(width, np.uint64)
    _mark(rows, marks)
    return marks


@lean_kernel
def pull_marks(rows: CSR, marks: np.ndarray, shares: np.ndarray, out: np.ndarray) -> None:
    """`pull_lanes` for unweighted rows and a block that holds ``shares[r]`` in the marked lanes of row r.

    Such a block is a 20th of the size, and so stays in the nearest cache.
    """
    for row in range(len(rows.indptr) - 1):
        sum_rows(out, row, marks, rows.indices, shares, rows.indptr[row], rows.indptr[row + 1], 1.0)
