"""The vector operations for 64 breadth-first searches at once, which closeness and betweenness use.

Each search is a lane. A uint64 has a bit for each lane, and a block has a row of 64 float64 for each node.
Counts of shortest paths would outgrow the float32 of the engine's other blocks.

`add_up_paths` and `pass_back_dependency` are the steps of the two sweeps of Brandes' algorithm. A kernel
calls either as ``step(block, node, lanes, neighbors, neighbor_lanes, count)``. With ``mask(bits)`` for the 64
booleans of a uint64, both compute::

    neighbor_sum = sum(np.where(mask(neighbor_lanes[i]), block[neighbors[i]], 0) for i in range(count))
    new_row, result = formula(neighbor_sum, block[node])
    block[node] = np.where(mask(lanes), new_row, block[node])
    return result[mask(lanes)].sum()

They differ only in the formula. `emitter` explains how to read the code of the intrinsics.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types

from bipartite_rec.engine.emitter import (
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


@intrinsic
def count_bits(typing_context: Any, bits: NumbaType) -> Any:
    """Return ``np.bitwise_count(bits)``, the number of bits that are set in a uint64."""

    def emit(emitter: Emitter, bits: Value) -> Value:
        return emitter.builder.ctpop(bits)

    return operation(types.int64(types.uint64), emit)


def _sweep_step(formula: Callable[[ir.IRBuilder, Value, Value], tuple[Value, Value]]) -> Any:
    """Return the intrinsic that the module's docstring describes, for one formula."""

    def emit(emitter: Emitter, block: Array, node: Value, lanes: Value, *neighborhood: Any) -> Value:
        builder = emitter.builder
        neighbors, neighbor_lanes, count = neighborhood

        def add_neighbor(total: Value, entry: Value) -> Value:
            increased = builder.fadd(total, emitter.load_row(block, emitter.load_index(neighbors, entry)))
            return emitter.where_bits(emitter.load_element(neighbor_lanes, entry), increased, total)

        neighbor_sum = emitter.reduce_range(add_neighbor, zeros(FLOAT64_ROW), index_constant(0), count)
        old_row = emitter.load_row(block, node)
        new_row, result = formula(builder, neighbor_sum, old_row)
        emitter.store_row(emitter.where_bits(lanes, new_row, old_row), block, node)
        return emitter.reduce_lanes(emitter.where_bits(lanes, result, zeros(FLOAT64_ROW)), builder.fadd)

    @intrinsic
    def step(
        typing_context: Any,
        block: NumbaType,
        node: NumbaType,
        lanes: NumbaType,
        neighbors: NumbaType,
        neighbor_lanes: NumbaType,
        count: NumbaType,
    ) -> Any:
        signature = types.float64(block, types.intp, types.uint64, neighbors, neighbor_lanes, types.intp)
        return operation(signature, emit)

    return step


def _paths_formula(builder: ir.IRBuilder, nearer_paths: Value, old_row: Value) -> tuple[Value, Value]:
    """Give a node as many shortest paths as its neighbors nearer to the source have together."""
    return nearer_paths, nearer_paths


def _dependency_formula(builder: ir.IRBuilder, farther_sum: Value, paths: Value) -> tuple[Value, Value]:
    """Return a node's ``(1 + dependency) / paths``, which replaces its row of `paths`, and its dependency.

    The rows of its farther neighbors already have that form, so the dependency is `paths` times their sum.
    """
    inverse_paths = builder.fdiv(FLOAT64_ROW([1.0] * LANES), paths)
    new_row = builder.fadd(inverse_paths, farther_sum)
    dependency = builder.fmul(paths, farther_sum)
    return new_row, dependency


add_up_paths = _sweep_step(_paths_formula)
pass_back_dependency = _sweep_step(_dependency_formula)
