"""Operations on 64 searches at once, spelled out for LLVM, which fits the vectors to any processor.

A word has a bit for each search, or lane, and a block has a row of 64 float64 for each node. Counts of
shortest paths outgrow the float32 of the engine's lanes.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from bipartite_rec.engine.simd import LANES

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_BITS = ir.VectorType(ir.IntType(1), LANES)


def _count_bits(_: Any, word: Any) -> Any:
    """The number of bits that are set."""
    return types.int64(types.uint64), lambda context, builder, signature, words: builder.ctpop(words[0])


def _from_neighbors(finish: Callable[[Any, Any, Any], tuple[Any, Any]]) -> Any:
    """Make ``step(block, node, lanes, others, words, count)``, which rewrites `lanes` of ``block[node]``.

    It adds up the rows of the first `count` of `others`, each in the lanes of its word. `finish` turns
    that sum and the node's old row into its new row, and a row whose sum over `lanes` is returned.
    """

    def step(_: Any, block: Any, node: Any, lanes: Any, others: Any, words: Any, count: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            def data(place: int) -> Any:
                return context.make_array(signature.args[place])(context, builder, values[place]).data

            def only(word: Any, row: Any, otherwise: Any) -> Any:
                return builder.select(builder.bitcast(word, _BITS), row, otherwise)

            rows = builder.bitcast(data(0), _VECTOR.as_pointer())
            total = cgutils.alloca_once_value(builder, _VECTOR(None))
            with cgutils.for_range(builder, values[5]) as loop:
                other, word = (builder.load(builder.gep(data(place), [loop.index])) for place in (3, 4))
                row = builder.load(builder.gep(rows, [builder.zext(other, cgutils.intp_t)]), align=8)
                before = builder.load(total)
                builder.store(only(word, builder.fadd(before, row), before), total)
            address = builder.gep(rows, [values[1]])
            old = builder.load(address, align=8)
            new, result = finish(builder, builder.load(total), old)
            builder.store(only(values[2], new, old), address, align=8)
            return _sum_of_lanes(builder, only(values[2], result, _VECTOR(None)))

        return types.float64(block, types.intp, types.uint64, others, words, types.intp), generate

    return intrinsic(step)


def _sum_of_lanes(builder: Any, row: Any) -> Any:
    while half := row.type.count // 2:
        places = (ir.VectorType(ir.IntType(32), half)(list(range(at, at + half))) for at in (0, half))
        row = builder.fadd(*(builder.shuffle_vector(row, row, part) for part in places))
    return builder.extract_element(row, ir.IntType(32)(0))


def _paths(builder: Any, nearer: Any, _: Any) -> tuple[Any, Any]:
    """A node has as many shortest paths as its nearer neighbors together."""
    return nearer, nearer


def _dependency(builder: Any, farther: Any, paths: Any) -> tuple[Any, Any]:
    """A node's row of paths becomes (1 + dependency) / paths, as those of its farther neighbors have."""
    inverse = builder.fdiv(_VECTOR([1.0] * LANES), paths)
    return builder.fadd(inverse, farther), builder.fmul(paths, farther)


count_bits: Any = intrinsic(_count_bits)
add_up_paths: Any = _from_neighbors(_paths)
pass_back_dependency: Any = _from_neighbors(_dependency)
