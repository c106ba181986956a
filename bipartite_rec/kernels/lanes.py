"""Dense blocks in which each column, or lane, is one user, so that one vector instruction serves many."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from bipartite_rec.kernels.jit import kernel
from bipartite_rec.kernels.rows import Rows, aligned_zeros, scratch

LANES = 64
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_UNSCALED = np.empty(0)


def new_block(height: int, lanes: int = LANES) -> np.ndarray:
    """A float32 block of zeros, aligned so that no vector straddles two cache lines."""
    return aligned_zeros(height * lanes, np.float32).reshape(height, lanes)


def scratch_block(name: str, height: int) -> np.ndarray:
    """This thread's block of that name, as it was left."""
    return scratch(name, height * LANES, np.float32).reshape(height, LANES)


def row_at(context: Any, builder: Any, array_type: Any, array: Any, row: Any) -> Any:
    """In generated code, the address of a block's row as one vector."""
    data = context.make_array(array_type)(context, builder, array).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [row])


def _in_every_lane(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), builder.fptrunc(number, ir.FloatType()), ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


@intrinsic
def _sum_rows(
    _: Any, out: Any, row: Any, block: Any, columns: Any, values: Any, start: Any, stop: Any, factor: Any
) -> Any:
    """``out[row] = factor * sum(values[e] * block[columns[e]] for e in range(start, stop))``; `values` may be None.

    Spelled out as vectors, because numba keeps the running sum of a plain loop in memory, not in registers.
    """
    signature = types.void(out, types.intp, block, columns, values, types.intp, types.intp, types.float64)

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        to, place, source, indices, weights, first, last, scale = arguments

        def element(array_type: Any, array: Any, entry: Any) -> Any:
            return builder.load(
                builder.gep(context.make_array(array_type)(context, builder, array).data, [entry])
            )

        total = cgutils.alloca_once_value(builder, _VECTOR(None))
        with cgutils.for_range(builder, last, start=first) as loop:
            column = builder.zext(element(columns, indices, loop.index), cgutils.intp_t)
            term = builder.load(row_at(context, builder, block, source, column), align=4)
            if values != types.none:
                term = builder.fmul(term, _in_every_lane(builder, element(values, weights, loop.index)))
            builder.store(builder.fadd(builder.load(total), term), total)
        scaled = builder.fmul(builder.load(total), _in_every_lane(builder, scale))
        builder.store(scaled, row_at(context, builder, out, to, place), align=4)

    return signature, generate


@kernel
def _spread(rows: Rows, block: np.ndarray, factors: np.ndarray, out: np.ndarray) -> None:
    starts, columns, values = rows
    for row in range(len(starts) - 1):
        factor = factors[row] if len(factors) else 1.0
        if len(values):
            _sum_rows(out, row, block, columns, values, starts[row], starts[row + 1], factor)  # type: ignore[call-arg]
        else:
            _sum_rows(out, row, block, columns, None, starts[row], starts[row + 1], factor)  # type: ignore[call-arg]


def spread(
    rows: Rows, block: np.ndarray, factors: np.ndarray = _UNSCALED, out: np.ndarray | None = None
) -> np.ndarray:
    """``factors[:, None] * (rows @ block)`` for a float32 block. Fast for `LANES` lanes, and for one."""
    out = new_block(rows.height, block.shape[1]) if out is None else out
    if block.shape[1] == LANES:
        _spread(rows, np.ascontiguousarray(block, np.float32), np.asarray(factors, float), out)
    else:
        out[:] = rows.to_csr(len(block)) @ block * (factors[:, None] if len(factors) else 1)
    return out


@kernel
def place(rows: Rows, block: np.ndarray, absent: float) -> None:
    """Write row r of `rows` into lane r, with `absent` where the rows hold no values."""
    for lane in range(len(rows.starts) - 1):
        for entry in range(rows.starts[lane], rows.starts[lane + 1]):
            block[rows.columns[entry], lane] = rows.values[entry] if len(rows.values) else absent


def as_lanes(rows: Rows, width: int) -> np.ndarray:
    """Up to `LANES` sparse rows as a dense block of `width` x lanes: one lane for one row, else `LANES`."""
    block = new_block(width, 1 if rows.height == 1 else LANES)
    place(rows, block, 1.0)
    return block


@kernel
def push(left: Rows, right: Rows, block: np.ndarray) -> None:
    """Add row r of ``left @ right`` into lane r."""
    starts, columns, values = right
    for lane in range(len(left.starts) - 1):
        for entry in range(left.starts[lane], left.starts[lane + 1]):
            middle, amount = left.columns[entry], np.float32(left.values[entry] if len(left.values) else 1)
            for link in range(starts[middle], starts[middle + 1]):
                block[columns[link], lane] += amount * np.float32(values[link]) if len(values) else amount
