"""The vector operations that numba does not find by itself, spelled out for LLVM.

Each works on 64 numbers at once, or on 32 keys, and keeps them in registers throughout. LLVM fits the vectors
to any processor. Arrays are C-contiguous, a row is 64 of their entries, and nothing checks a bound.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

LANES = 64
TILE = 16  # the side of a square that is transposed in registers
SORTED = 32  # the keys of one run of a sorting network
_FLOATS, _BITS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(1), LANES)


class _Emitter:
    """Writes instructions on arrays that are given as (numba type, value) pairs."""

    def __init__(self, context: Any, builder: Any) -> None:
        self.context, self.builder = context, builder

    def _data(self, array: Any) -> Any:
        return self.context.make_array(array[0])(self.context, self.builder, array[1]).data

    def element(self, array: Any, index: Any) -> Any:
        return self.builder.load(self.builder.gep(self._data(array), [index]))

    def _address(self, array: Any, row: Any, width: int) -> Any:
        vector = ir.VectorType(self.context.get_data_type(array[0].dtype), width)
        return self.builder.gep(self.builder.bitcast(self._data(array), vector.as_pointer()), [row])

    def row(self, array: Any, row: Any, width: int = LANES) -> Any:
        return self.builder.load(self._address(array, row, width), align=1)

    def store(self, vector: Any, array: Any, row: Any) -> None:
        self.builder.store(vector, self._address(array, row, vector.type.count), align=1)

    def shuffled(self, vector: Any, places: list[int]) -> Any:
        return self.builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), len(places))(places))

    def in_every_lane(self, number: Any, kind: Any = _FLOATS) -> Any:
        fitted = number if number.type == kind.element else self.builder.fptrunc(number, kind.element)
        return self.shuffled(self.builder.insert_element(kind(None), fitted, ir.IntType(32)(0)), [0] * LANES)

    def fold(self, start: Any, stop: Any, step: Any, kind: Any, add: Callable[[Any, Any], Any]) -> Any:
        """From zeros of `kind`, ``total = add(total, index)`` over a range."""
        total = cgutils.alloca_once_value(self.builder, kind(None))
        with cgutils.for_range_slice(self.builder, start, stop, step) as (index, _):
            self.builder.store(add(self.builder.load(total), index), total)
        return self.builder.load(total)

    def higher_and_lower(self, keys: Any, others: Any) -> tuple[Any, Any]:
        above = self.builder.icmp_signed(">", keys, others)
        return self.builder.select(above, keys, others), self.builder.select(above, others, keys)


def operation(signature: Any, emit: Callable[..., Any]) -> Any:
    """What an intrinsic returns. `emit` gets an Emitter, then the arguments, each array as a pair."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        pairs = zip(signature.args, values, strict=True)
        return emit(
            _Emitter(context, builder), *(p if isinstance(p[0], types.Array) else p[1] for p in pairs)
        )

    return signature, generate


_ONE = cgutils.intp_t(1)
_intrinsic: Any = intrinsic
lowest_bit: Any = trailing_zeros


@_intrinsic
def sum_rows(
    _: Any, out: Any, row: Any, block: Any, columns: Any, values: Any, start: Any, stop: Any, factor: Any
) -> Any:
    """``out[row] = factor * sum(values[e] * block[columns[e]] for e in range(start, stop))``, in float32.

    `values` may be None. A block whose rows each hold one value in some
    lanes may be given as a uint64 array, with a bit for each such lane; `values` then holds each row's value.
    """
    weighted, marked = values != types.none, block.ndim == 1

    def emit(
        on: Any, out: Any, row: Any, block: Any, columns: Any, values: Any, start: Any, stop: Any, factor: Any
    ) -> None:
        build = on.builder

        def column(entry: Any) -> Any:
            return build.zext(on.element(columns, entry), cgutils.intp_t)

        def add(total: Any, entry: Any) -> Any:
            if marked:
                added = build.fadd(total, on.in_every_lane(on.element(values, column(entry))))
                return build.select(build.bitcast(on.element(block, column(entry)), _BITS), added, total)
            term = on.row(block, column(entry))
            return build.fadd(
                total, build.fmul(term, on.in_every_lane(on.element(values, entry))) if weighted else term
            )

        on.store(build.fmul(on.fold(start, stop, _ONE, _FLOATS, add), on.in_every_lane(factor)), out, row)

    index = types.intp
    return operation(types.void(out, index, block, columns, values, index, index, types.float64), emit)


@_intrinsic
def lanes_above(_: Any, block: Any, row: Any, floors: Any) -> Any:
    """A bit for each lane in which a row of `block` is above `floors`: a row of them, or one number."""
    one = not isinstance(floors, types.Array)

    def emit(on: Any, block: Any, row: Any, floors: Any) -> Any:
        scores = on.row(block, row)
        limits = on.in_every_lane(floors, scores.type) if one else on.row(floors, cgutils.intp_t(0))
        return on.builder.bitcast(on.builder.fcmp_ordered(">", scores, limits), ir.IntType(LANES))

    return operation(types.uint64(block, types.intp, types.float64 if one else floors), emit)


@_intrinsic
def largest_lane(_: Any, block: Any, row: Any, factors: Any) -> Any:
    """``max(block[row] * factors)``, of float32 numbers that are not negative."""

    def emit(on: Any, block: Any, row: Any, factors: Any) -> Any:
        scaled = on.builder.fmul(on.row(block, row), on.row(factors, cgutils.intp_t(0)))
        bits = on.builder.bitcast(scaled, ir.VectorType(ir.IntType(32), LANES))  # which compare as they do
        while half := bits.type.count // 2:
            bits, _ = on.higher_and_lower(*(on.shuffled(bits, [*range(at, at + half)]) for at in (0, half)))
        return on.builder.bitcast(bits, ir.FloatType())

    return operation(types.float32(block, types.intp, factors), emit)


@_intrinsic
def largest_of_rows(_: Any, out: Any, row: Any, block: Any, start: Any, stop: Any, step: Any) -> Any:
    """``out[row] = block[start:stop:step].max(axis=0, initial=0)``, in float64. NaN is passed over."""

    def emit(on: Any, out: Any, row: Any, block: Any, *rows: Any) -> None:
        def larger(most: Any, index: Any) -> Any:
            new = on.row(block, index)
            return on.builder.select(on.builder.fcmp_ordered(">", new, most), new, most)

        most = on.fold(*rows, ir.VectorType(on.context.get_data_type(block[0].dtype), LANES), larger)
        doubles = ir.VectorType(ir.DoubleType(), LANES)
        wide = most if most.type == doubles else on.builder.fpext(most, doubles)
        on.store(
            on.builder.bitcast(wide, ir.VectorType(on.context.get_data_type(out[0].dtype), LANES)), out, row
        )

    return operation(types.void(out, types.intp, block, *[types.intp] * 3), emit)


@_intrinsic
def transpose_tile(_: Any, out: Any, to: Any, to_step: Any, block: Any, start: Any, step: Any) -> Any:
    """Copy a square, turned over. Its rows lie at `start`, `start + step`, ... in units of `TILE` entries."""

    def emit(on: Any, out: Any, to: Any, to_step: Any, block: Any, start: Any, step: Any) -> None:
        build, half = on.builder, TILE // 2
        rows = [on.row(block, build.add(start, build.mul(step, step.type(r))), TILE) for r in range(TILE)]
        picks = ir.VectorType(ir.IntType(32), TILE)
        zips = [picks([at + p // 2 + p % 2 * TILE for p in range(TILE)]) for at in (0, half)]
        for _ in range(TILE.bit_length() - 1):
            rows = [build.shuffle_vector(rows[r], rows[r + half], z) for r in range(half) for z in zips]
        for r, row in enumerate(rows):
            on.store(row, out, build.add(to, build.mul(to_step, step.type(r))))

    return operation(types.void(out, types.intp, types.intp, block, types.intp, types.intp), emit)


def _network(keys: Any, stages: list[int]) -> Any:
    """In each stage, the key at place p meets that at ``p ^ stage``, and the higher goes first."""

    def emit(on: Any, keys: Any, run: Any) -> None:
        vector, places = on.row(keys, run, SORTED), range(SORTED)
        for stage in stages:
            ends = on.higher_and_lower(vector, on.shuffled(vector, [p ^ stage for p in places]))
            picks = ir.VectorType(ir.IntType(32), SORTED)([p + SORTED * (p > p ^ stage) for p in places])
            vector = on.builder.shuffle_vector(*ends, picks)
        on.store(vector, keys, run)

    return operation(types.void(keys, types.intp), emit)


@_intrinsic
def sort_run(_: Any, keys: Any, run: Any) -> Any:
    """Sort one run of `SORTED` keys, highest first."""
    return _network(keys, [1, 3, 1, 7, 2, 1, 15, 4, 2, 1, 31, 8, 4, 2, 1])


@_intrinsic
def finish_run(_: Any, keys: Any, run: Any) -> Any:
    """`sort_run` for keys that only rise and then fall, or the reverse."""
    return _network(keys, [16, 8, 4, 2, 1])


@_intrinsic
def exchange(_: Any, keys: Any, run: Any, other: Any, mirrored: Any) -> Any:
    """Pair the keys of two runs, the `other` perhaps `mirrored`, and give `run` the higher of each pair."""

    def emit(on: Any, keys: Any, run: Any, other: Any, mirrored: Any) -> None:
        def turned(vector: Any) -> Any:
            return on.builder.select(mirrored, on.shuffled(vector, [*reversed(range(SORTED))]), vector)

        higher, lower = on.higher_and_lower(on.row(keys, run, SORTED), turned(on.row(keys, other, SORTED)))
        on.store(higher, keys, run)
        on.store(turned(lower), keys, other)

    return operation(types.void(keys, types.intp, types.intp, types.boolean), emit)
