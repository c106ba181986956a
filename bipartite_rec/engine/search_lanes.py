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

from bipartite_rec.engine.simd import LANES, operation

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_BITS = ir.VectorType(ir.IntType(1), LANES)


def _count_bits(_: Any, word: Any) -> Any:
    """The number of bits that are set."""
    return operation(types.int64(types.uint64), lambda on, word: on.builder.ctpop(word))


def _from_neighbors(finish: Callable[[Any, Any, Any], tuple[Any, Any]]) -> Any:
    """Make ``step(block, node, lanes, others, words, count)``, which rewrites `lanes` of ``block[node]``.

    It adds up the rows of the first `count` of `others`, each in the lanes of its word. `finish` turns
    that sum and the node's old row into its new row, and a row whose sum over `lanes` is returned.
    """

    def emit(on: Any, block: Any, node: Any, lanes: Any, others: Any, words: Any, count: Any) -> Any:
        build = on.builder

        def only(word: Any, row: Any, otherwise: Any) -> Any:
            return build.select(build.bitcast(word, _BITS), row, otherwise)

        def add(total: Any, entry: Any) -> Any:
            row = on.row(block, build.zext(on.element(others, entry), cgutils.intp_t))
            return only(on.element(words, entry), build.fadd(total, row), total)

        total, old = on.fold(cgutils.intp_t(0), count, cgutils.intp_t(1), _VECTOR, add), on.row(block, node)
        new, result = finish(build, total, old)
        on.store(only(lanes, new, old), block, node)
        return _sum_of_lanes(on, only(lanes, result, _VECTOR(None)))

    def step(_: Any, block: Any, node: Any, lanes: Any, others: Any, words: Any, count: Any) -> Any:
        return operation(types.float64(block, types.intp, types.uint64, others, words, types.intp), emit)

    return intrinsic(step)


def _sum_of_lanes(on: Any, row: Any) -> Any:
    while half := row.type.count // 2:
        row = on.builder.fadd(*(on.shuffled(row, list(range(at, at + half))) for at in (0, half)))
    return on.builder.extract_element(row, ir.IntType(32)(0))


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
