"""The two operations on a row of 64 lanes that numba does not vectorize well by itself, spelled out for LLVM.

LLVM fits the vectors to any processor. Blocks are C-contiguous float32 arrays of `LANES` columns.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

LANES = 64
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_BITS = ir.VectorType(ir.IntType(1), LANES)


class _Emitter:
    """Writes instructions on arrays that are given as (numba type, value) pairs."""

    def __init__(self, context: Any, builder: Any) -> None:
        self.context, self.builder = context, builder

    def _data(self, array: Any) -> Any:
        return self.context.make_array(array[0])(self.context, self.builder, array[1]).data

    def element(self, array: Any, index: Any) -> Any:
        return self.builder.load(self.builder.gep(self._data(array), [index]))

    def address(self, block: Any, row: Any) -> Any:
        return self.builder.gep(self.builder.bitcast(self._data(block), _VECTOR.as_pointer()), [row])

    def row(self, block: Any, row: Any) -> Any:
        return self.builder.load(self.address(block, row), align=4)

    def in_every_lane(self, number: Any) -> Any:
        single = number if number.type == ir.FloatType() else self.builder.fptrunc(number, ir.FloatType())
        first = self.builder.insert_element(_VECTOR(None), single, ir.IntType(32)(0))
        return self.builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _sum_rows(
    _: Any, out: Any, row: Any, block: Any, columns: Any, values: Any, start: Any, stop: Any, factor: Any
) -> Any:
    """``out[row] = factor * sum(values[e] * block[columns[e]] for e in range(start, stop))``.

    The sum stays in registers. `values` may be None. A block whose rows each hold one value in some
    lanes may be given as a uint64 array, with a bit for each of those lanes;
    `values` then holds the value of each row.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        emit = _Emitter(context, builder)
        target, _, source, indices, weights, *_ = zip(signature.args, arguments, strict=True)
        total = cgutils.alloca_once_value(builder, _VECTOR(None))
        with cgutils.for_range(builder, arguments[6], start=arguments[5]) as loop:
            column, before = (
                builder.zext(emit.element(indices, loop.index), cgutils.intp_t),
                builder.load(total),
            )
            if block.ndim == 1:
                added = builder.fadd(before, emit.in_every_lane(emit.element(weights, column)))
                after = builder.select(builder.bitcast(emit.element(source, column), _BITS), added, before)
            else:
                term = emit.row(source, column)
                if values != types.none:
                    term = builder.fmul(term, emit.in_every_lane(emit.element(weights, loop.index)))
                after = builder.fadd(before, term)
            builder.store(after, total)
        scaled = builder.fmul(builder.load(total), emit.in_every_lane(arguments[7]))
        builder.store(scaled, emit.address(target, arguments[1]), align=4)

    return types.void(
        out, types.intp, block, columns, values, types.intp, types.intp, types.float64
    ), generate


def _lanes_above(_: Any, block: Any, row: Any, floors: Any) -> Any:
    """A bit for each lane in which ``block[row] > floors``."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        emit = _Emitter(context, builder)
        scores, limits = (
            emit.row((block, arguments[0]), arguments[1]),
            emit.row((floors, arguments[2]), cgutils.intp_t(0)),
        )
        return builder.bitcast(builder.fcmp_ordered(">", scores, limits), ir.IntType(LANES))

    return types.uint64(block, types.intp, floors), generate


lowest_bit: Any = trailing_zeros
sum_rows: Any = intrinsic(_sum_rows)
lanes_above: Any = intrinsic(_lanes_above)
