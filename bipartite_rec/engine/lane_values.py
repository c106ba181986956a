"""A row of a block as one value in a kernel, which stays in registers and takes +, -, * and /.

A block of one lane is passed `flat`, and its rows are plain numbers: the same kernel serves both.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from bipartite_rec.engine.lanes import LANES

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_intrinsic: Any = intrinsic


class _LaneValues(types.Type):
    pass


_LANE_VALUES = _LaneValues("LaneValues")
register_model(_LaneValues)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def flat(blocks: np.ndarray) -> np.ndarray:
    """A view of C-contiguous float32 blocks, one under another, for `load_row` and `store_row`."""
    return blocks.reshape(-1) if blocks.shape[-1] == 1 else blocks.reshape(-1, LANES)


def _address(context: Any, builder: Any, block: Any, arguments: Any) -> Any:
    data = context.make_array(block)(context, builder, arguments[0]).data
    return builder.gep(
        data if block.ndim == 1 else builder.bitcast(data, _VECTOR.as_pointer()), [arguments[1]]
    )


@_intrinsic
def load_row(_: Any, block: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, block, arguments), align=4)

    return (types.float32 if block.ndim == 1 else _LANE_VALUES)(block, types.intp), generate


@_intrinsic
def store_row(_: Any, block: Any, row: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, block, arguments), align=4)

    return types.void(block, types.intp, types.float32 if block.ndim == 1 else _LANE_VALUES), generate


@_intrinsic
def prefetch(_: Any, block: Any, row: Any) -> Any:
    """Start a row on its way into the cache. It may lie past the end of the block."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        start, word = (
            builder.bitcast(_address(context, builder, block, arguments), cgutils.voidptr_t),
            cgutils.int32_t,
        )
        kind = ir.FunctionType(ir.VoidType(), [start.type, word, word, word])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch", [start.type], kind)
        for offset in range(0, 4 * LANES if block.ndim > 1 else 0, 64):
            builder.call(prefetch, [builder.gep(start, [word(offset)]), word(0), word(3), word(1)])

    return types.void(block, types.intp), generate


@_intrinsic
def square_root(_: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        kind, name = (
            arguments[0].type,
            f"llvm.sqrt.v{LANES}f32" if values == _LANE_VALUES else "llvm.sqrt.f32",
        )
        return builder.call(
            cgutils.get_or_insert_function(builder.module, ir.FunctionType(kind, [kind]), name), arguments
        )

    return values(values), generate


def _in_every_lane(builder: Any, value: Any) -> Any:
    if value.type == _VECTOR:
        return value
    first = builder.insert_element(_VECTOR(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _define(operation: Callable[..., Any], instruction: str) -> None:
    pairs = [(_LANE_VALUES, _LANE_VALUES), (_LANE_VALUES, types.float32), (types.float32, _LANE_VALUES)]

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        left, right = (_in_every_lane(builder, value) for value in arguments)
        return getattr(builder, instruction)(left, right, flags=["contract"])

    type_callable(operation)(lambda _: lambda left, right: _LANE_VALUES if (left, right) in pairs else None)
    for pair in pairs:
        lower_builtin(operation, *pair)(generate)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
