"""A row of a float32 block as one value in a kernel, so that a formula can be written for 64 lanes at once.

`load_row` returns such a value. It behaves like a NumPy array of 64 floats under ``+``, ``-``, ``*`` and
``/``, with another row or with a float32 number, but it stays in registers and needs no memory::

    store_row(out, row, square_root(load_row(block, row) * factor))

Pass each block through `flat` first. A block of one lane then has plain numbers for rows, so the same kernel
serves one user and 64. `emitter` explains how to read the code of the intrinsics.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from bipartite_rec.engine.buffers import CACHE_LINE_BYTES
from bipartite_rec.engine.emitter import (
    FLOAT32_ROW,
    LANES,
    Array,
    Emitter,
    NumbaType,
    Value,
    intrinsic,
    operation,
)

_ROW_BYTES = LANES * np.dtype(np.float32).itemsize


class _LaneValuesType(types.Type):
    """The type that numba gives to a row of `LANES` floats."""


_LANE_VALUES = _LaneValuesType("LaneValues")


@register_model(_LaneValuesType)
class _LaneValuesModel(models.PrimitiveModel):
    """Tells numba that such a row is one LLVM vector."""

    def __init__(self, manager: Any, numba_type: NumbaType) -> None:
        super().__init__(manager, numba_type, FLOAT32_ROW)


def flat(blocks: np.ndarray) -> np.ndarray:
    """Return a view of C-contiguous float32 blocks, one under another, for `load_row` and `store_row`.

    The view has one dimension if the blocks have one lane, and otherwise two.
    """
    if blocks.shape[-1] == 1:
        return blocks.reshape(-1)
    return blocks.reshape(-1, LANES)


def _has_one_lane(block: NumbaType) -> bool:
    return block.ndim == 1


def _type_of_row(block: NumbaType) -> NumbaType:
    return types.float32 if _has_one_lane(block) else _LANE_VALUES


@intrinsic
def load_row(typing_context: Any, block: NumbaType, row: NumbaType) -> Any:
    """Return ``block[row]``."""

    def emit(emitter: Emitter, block: Array, row: Value) -> Value:
        if _has_one_lane(block.numba_type):
            return emitter.load_element(block, row)
        return emitter.load_row(block, row)

    return operation(_type_of_row(block)(block, types.intp), emit)


@intrinsic
def store_row(typing_context: Any, block: NumbaType, row: NumbaType, values: NumbaType) -> Any:
    """Set ``block[row] = values``."""

    def emit(emitter: Emitter, block: Array, row: Value, values: Value) -> None:
        if _has_one_lane(block.numba_type):
            emitter.builder.store(values, emitter.element_address(block, row))
        else:
            emitter.store_row(values, block, row)

    return operation(types.void(block, types.intp, _type_of_row(block)), emit)


@intrinsic
def prefetch(typing_context: Any, block: NumbaType, row: NumbaType) -> Any:
    """Ask the processor to start loading ``block[row]`` into its cache. This changes no result.

    The row may lie past the end of the block. Nothing is done for a block of one lane.
    """

    def emit(emitter: Emitter, block: Array, row: Value) -> None:
        if _has_one_lane(block.numba_type):
            return
        builder = emitter.builder
        int32 = cgutils.int32_t
        first_byte = builder.bitcast(emitter.row_address(block, row), cgutils.voidptr_t)
        function_type = ir.FunctionType(ir.VoidType(), [first_byte.type, int32, int32, int32])
        llvm_prefetch = builder.module.declare_intrinsic("llvm.prefetch", [first_byte.type], function_type)
        # These are LLVM's codes for: it will be read, keep it in the nearest cache, and it is data.
        options = [int32(0), int32(3), int32(1)]
        for offset in range(0, _ROW_BYTES, CACHE_LINE_BYTES):
            builder.call(llvm_prefetch, [builder.gep(first_byte, [int32(offset)]), *options])

    return operation(types.void(block, types.intp), emit)


@intrinsic
def square_root(typing_context: Any, values: NumbaType) -> Any:
    """Return ``np.sqrt(values)``, for a row or a float32 number."""
    function_name = f"llvm.sqrt.v{LANES}f32" if values == _LANE_VALUES else "llvm.sqrt.f32"

    def emit(emitter: Emitter, values: Value) -> Value:
        function_type = ir.FunctionType(values.type, [values.type])
        llvm_sqrt = cgutils.get_or_insert_function(emitter.builder.module, function_type, function_name)
        return emitter.builder.call(llvm_sqrt, [values])

    # Calling a numba type makes a signature that returns it: here, the same type as the argument.
    return operation(values(values), emit)


def _define_operator(python_operator: Callable[..., Any], instruction: Callable[..., Value]) -> None:
    """Teach numba an arithmetic operator between two rows, and between a row and a float32 number.

    The cache of kernels does not notice an edit to this function, since no kernel refers to it by name.
    After an edit, run with an empty ``NUMBA_CACHE_DIR``.
    """
    operand_types = [
        (_LANE_VALUES, _LANE_VALUES),
        (_LANE_VALUES, types.float32),
        (types.float32, _LANE_VALUES),
    ]

    def result_type(left: NumbaType, right: NumbaType) -> NumbaType | None:
        return _LANE_VALUES if (left, right) in operand_types else None

    def emit(emitter: Emitter, left: Value, right: Value) -> Value:
        if left.type != FLOAT32_ROW:
            left = emitter.broadcast(left)
        if right.type != FLOAT32_ROW:
            right = emitter.broadcast(right)
        # The flag lets LLVM fuse a multiplication and an addition into one instruction, which rounds once.
        return instruction(emitter.builder, left, right, flags=["contract"])

    type_callable(python_operator)(lambda typing_context: result_type)
    for left, right in operand_types:
        _, generate = operation(_LANE_VALUES(left, right), emit)
        lower_builtin(python_operator, left, right)(generate)


_define_operator(operator.add, ir.IRBuilder.fadd)
_define_operator(operator.sub, ir.IRBuilder.fsub)
_define_operator(operator.mul, ir.IRBuilder.fmul)
_define_operator(operator.truediv, ir.IRBuilder.fdiv)
