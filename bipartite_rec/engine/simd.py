"""The vector operations that numba does not find by itself: sums of rows, comparisons, and sorting.

Each works on 64 numbers at once, or on 32 keys, and keeps them in registers throughout. Only kernels can call
them, and they leave out the first parameter, `typing_context`. `emitter` explains how to read their code.

Each docstring gives the NumPy expression that the operation computes. In these, every array is taken as
``array.reshape(-1, LANES)``, unless another width is named. Arrays must be C-contiguous, and no bound is
checked.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros

from bipartite_rec.engine.emitter import (
    FLOAT32_ROW,
    FLOAT64_ROW,
    LANES,
    Array,
    Emitter,
    NumbaType,
    Value,
    index_constant,
    intrinsic,
    operation,
    zeros,
)

# The side of a square that is transposed in registers.
TILE = 16
# The number of keys that one sorting network sorts. So many consecutive keys are called a run.
RUN_LENGTH = 32

# The stages of Batcher's bitonic sorting network. In each, the key at position p is compared with the one at
# ``p ^ stage``. After each stage 1, the sorted stretches are twice as long: 2, 4, 8, 16 and then 32 keys.
_SORT_STAGES = (1, 3, 1, 7, 2, 1, 15, 4, 2, 1, 31, 8, 4, 2, 1)
_BITONIC_STAGES = (16, 8, 4, 2, 1)

# ``lowest_bit(bits)`` is the position of the lowest bit that is set, and ``bits &= bits - 1`` clears that
# bit. Kernels use the pair to loop over the lanes that are marked in a uint64.
lowest_bit: Any = trailing_zeros


def _entries_type(entries: NumbaType) -> NumbaType:
    """Return the type of a tuple ``(columns, values, start, stop)``, with the last two as indices."""
    columns, values, _, _ = entries
    return types.Tuple([columns, values, types.intp, types.intp])


@intrinsic
def sum_rows(
    typing_context: Any,
    out: NumbaType,
    out_row: NumbaType,
    block: NumbaType,
    entries: NumbaType,
    factor: NumbaType,
) -> Any:
    """Set ``out[out_row] = factor * (values[start:stop] @ block[columns[start:stop]])``, in float32.

    `entries` is the tuple ``(columns, values, start, stop)``. If `values` is None, all values are 1.
    """
    is_weighted = entries[1] != types.none

    def emit(emitter: Emitter, out: Array, out_row: Value, block: Array, entries: Any, factor: Value) -> None:
        builder = emitter.builder
        columns, values, start, stop = entries

        def add_entry(total: Value, entry: Value) -> Value:
            term = emitter.load_row(block, emitter.load_index(columns, entry))
            if is_weighted:
                term = builder.fmul(term, emitter.broadcast(emitter.load_element(values, entry)))
            return builder.fadd(total, term)

        total = emitter.reduce_range(add_entry, zeros(FLOAT32_ROW), start, stop)
        emitter.store_row(builder.fmul(total, emitter.broadcast(factor)), out, out_row)

    return operation(types.void(out, types.intp, block, _entries_type(entries), types.float64), emit)


@intrinsic
def sum_marked_rows(
    typing_context: Any, out: NumbaType, out_row: NumbaType, marks: NumbaType, entries: NumbaType
) -> Any:
    """Set ``out[out_row] = block[columns[start:stop]].sum(axis=0)``, for a block that is given by bits.

    `entries` is the tuple ``(columns, row_values, start, stop)``, and `marks` is a flat uint64 array.
    ``block[row, lane]`` is ``row_values[row]`` if bit `lane` of ``marks[row]`` is set, and otherwise 0.
    """

    def emit(emitter: Emitter, out: Array, out_row: Value, marks: Array, entries: Any) -> None:
        columns, row_values, start, stop = entries

        def add_entry(total: Value, entry: Value) -> Value:
            row = emitter.load_index(columns, entry)
            increased = emitter.builder.fadd(total, emitter.broadcast(emitter.load_element(row_values, row)))
            return emitter.where_bits(emitter.load_element(marks, row), increased, total)

        emitter.store_row(emitter.reduce_range(add_entry, zeros(FLOAT32_ROW), start, stop), out, out_row)

    return operation(types.void(out, types.intp, marks, _entries_type(entries)), emit)


@intrinsic
def lanes_above(typing_context: Any, block: NumbaType, row: NumbaType, floors: NumbaType) -> Any:
    """Return ``block[row] > floors`` as a uint64 with a bit for each lane. `floors` is a row or a number."""
    is_floor_per_lane = isinstance(floors, types.Array)

    def emit(emitter: Emitter, block: Array, row: Value, floors: Array | Value) -> Value:
        scores = emitter.load_row(block, row)
        if is_floor_per_lane:
            floor_row = emitter.load_row(floors, index_constant(0))
        else:
            floor_row = emitter.broadcast(floors, scores.type)
        is_above = emitter.builder.fcmp_ordered(">", scores, floor_row)
        return emitter.builder.bitcast(is_above, ir.IntType(LANES))

    floors_type = floors if is_floor_per_lane else types.float64
    return operation(types.uint64(block, types.intp, floors_type), emit)


@intrinsic
def largest_lane(typing_context: Any, block: NumbaType, row: NumbaType, factors: NumbaType) -> Any:
    """Return ``(block[row] * factors).max()``, for float32 numbers that are not negative."""

    def emit(emitter: Emitter, block: Array, row: Value, factors: Array) -> Value:
        builder = emitter.builder

        def maximum(first: Value, second: Value) -> Value:
            return emitter.maximum_and_minimum(first, second)[0]

        scaled = builder.fmul(emitter.load_row(block, row), emitter.load_row(factors, index_constant(0)))
        # Floats that are not negative have the same order as their bits, read as integers.
        bits = builder.bitcast(scaled, ir.VectorType(ir.IntType(32), LANES))
        return builder.bitcast(emitter.reduce_lanes(bits, maximum), ir.FloatType())

    return operation(types.float32(block, types.intp, factors), emit)


@intrinsic
def largest_of_rows(
    typing_context: Any, out: NumbaType, out_row: NumbaType, block: NumbaType, rows: NumbaType
) -> Any:
    """Set ``out.view(np.float64)[out_row] = np.nanmax(block[start:stop:step], axis=0, initial=0)``.

    `rows` is the tuple ``(start, stop, step)``.
    """

    def emit(emitter: Emitter, out: Array, out_row: Value, block: Array, rows: Any) -> None:
        builder = emitter.builder

        def update_maxima(maxima: Value, row: Value) -> Value:
            values = emitter.load_row(block, row)
            return builder.select(builder.fcmp_ordered(">", values, maxima), values, maxima)

        maxima = emitter.reduce_range(update_maxima, zeros(emitter.row_type(block)), *rows)
        if maxima.type != FLOAT64_ROW:
            maxima = builder.fpext(maxima, FLOAT64_ROW)
        emitter.store_row(builder.bitcast(maxima, emitter.row_type(out)), out, out_row)

    return operation(types.void(out, types.intp, block, types.UniTuple(types.intp, 3)), emit)


@intrinsic
def transpose_tile(
    typing_context: Any, out: NumbaType, out_rows: NumbaType, block: NumbaType, block_rows: NumbaType
) -> Any:
    """Set ``out[out_rows] = block[block_rows].T``, with both arrays taken as rows of `TILE` entries.

    `out_rows` and `block_rows` are tuples ``(start, step)``, each of which stands for `TILE` rows.
    """
    half = TILE // 2
    # These positions interleave the first halves of two vectors, and their second halves.
    first_halves = [position for lane in range(half) for position in (lane, TILE + lane)]
    second_halves = [half + position for position in first_halves]

    def emit(emitter: Emitter, out: Array, out_rows: Any, block: Array, block_rows: Any) -> None:
        builder = emitter.builder

        def row_numbers(start: Value, step: Value) -> list[Value]:
            return [builder.add(start, builder.mul(step, index_constant(row))) for row in range(TILE)]

        vectors = [emitter.load_row(block, row, TILE) for row in row_numbers(*block_rows)]
        # Interleaving the upper rows with the lower ones, log2(TILE) times over, transposes a square.
        for _ in range(TILE.bit_length() - 1):
            interleaved = []
            for upper, lower in zip(vectors[:half], vectors[half:], strict=True):
                interleaved.append(emitter.take_from_both(upper, lower, first_halves))
                interleaved.append(emitter.take_from_both(upper, lower, second_halves))
            vectors = interleaved
        for vector, row in zip(vectors, row_numbers(*out_rows), strict=True):
            emitter.store_row(vector, out, row)

    start_and_step = types.UniTuple(types.intp, 2)
    return operation(types.void(out, start_and_step, block, start_and_step), emit)


def _sorting_network(keys: NumbaType, stages: tuple[int, ...]) -> Any:
    """Return the operation that passes one run of keys through `stages`.

    A stage pairs the key at each position p with the one at ``p ^ stage``, and puts the higher one first.
    """

    def emit(emitter: Emitter, keys: Array, run: Value) -> None:
        vector = emitter.load_row(keys, run, RUN_LENGTH)
        for stage in stages:
            partners = [position ^ stage for position in range(RUN_LENGTH)]
            higher, lower = emitter.maximum_and_minimum(vector, emitter.take(vector, partners))
            # The first position of a pair takes its key from `higher`, and the second from `lower`.
            choices = [
                position if position < partner else RUN_LENGTH + position
                for position, partner in enumerate(partners)
            ]
            vector = emitter.take_from_both(higher, lower, choices)
        emitter.store_row(vector, keys, run)

    return operation(types.void(keys, types.intp), emit)


@intrinsic
def sort_run(typing_context: Any, keys: NumbaType, run: NumbaType) -> Any:
    """Sort ``keys.reshape(-1, RUN_LENGTH)[run]`` in place, highest first."""
    return _sorting_network(keys, _SORT_STAGES)


@intrinsic
def sort_bitonic_run(typing_context: Any, keys: NumbaType, run: NumbaType) -> Any:
    """Do `sort_run` in fewer stages, for keys that only rise and then fall, or the reverse."""
    return _sorting_network(keys, _BITONIC_STAGES)


@intrinsic
def exchange_runs(
    typing_context: Any, keys: NumbaType, run: NumbaType, other_run: NumbaType, is_mirrored: NumbaType
) -> Any:
    """Pair the keys of two runs, and leave the higher of each pair in `run` and the lower in `other_run`.

    That is ``a[:], b[:] = np.maximum(a, b), np.minimum(a, b)``, where `a` and `b` are views of the two runs.
    If `is_mirrored`, `b` is a reversed view.
    """

    def emit(emitter: Emitter, keys: Array, run: Value, other_run: Value, is_mirrored: Value) -> None:
        def mirror_if_asked(vector: Value) -> Value:
            mirrored = emitter.take(vector, reversed(range(RUN_LENGTH)))
            return emitter.builder.select(is_mirrored, mirrored, vector)

        run_keys = emitter.load_row(keys, run, RUN_LENGTH)
        other_keys = mirror_if_asked(emitter.load_row(keys, other_run, RUN_LENGTH))
        higher, lower = emitter.maximum_and_minimum(run_keys, other_keys)
        emitter.store_row(higher, keys, run)
        emitter.store_row(mirror_if_asked(lower), keys, other_run)

    return operation(types.void(keys, types.intp, types.intp, types.boolean), emit)
