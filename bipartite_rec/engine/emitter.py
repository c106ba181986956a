"""The means to write a vector operation in LLVM's instructions, for use inside kernels.

numba compiles a kernel by translating it into LLVM's language, a kind of assembly language for any processor.
An *intrinsic* is a function whose translation we write ourselves. We do so to get *vectors*: values of, say,
64 floats, which stay in registers and take one instruction for all their elements. Think of a vector as a
small NumPy array of fixed length. LLVM splits it into as many real registers as the processor needs.

The intrinsics are in `simd`, `lane_values` and `search_lanes`, and all have this form::

    @intrinsic
    def double_row(typing_context, block, row):
        def emit(emitter, block, row):
            values = emitter.load_row(block, row)
            emitter.store_row(emitter.builder.fadd(values, values), block, row)

        return operation(types.void(block, types.intp), emit)

A kernel calls it as ``double_row(block, row)``, and Python cannot call it. Both functions run only while that
kernel is compiled. The outer one gets the *types* of the arguments, and states the signature. The inner one
gets placeholders for their *values*, and each call on the emitter or its builder appends an instruction. So a
Python `if` or `for` in there decides which instructions are written, and costs nothing when the kernel runs.

These are the builder's instructions that we use, with their counterparts in NumPy:

======================  ==========================================================
fadd, fsub, fmul, fdiv  ``+``, ``-``, ``*`` and ``/`` on floats
add, mul                ``+`` and ``*`` on integers
fcmp_ordered            a comparison of floats, which is False where either is NaN
icmp_signed             a comparison of signed integers
select                  ``np.where``
bitcast                 ``view``: the same bits, read as another type
fpext, fptrunc, zext    ``astype``: to a wider float, a narrower float, a wider unsigned integer
gep                     the address of an element, by its index
======================  ==========================================================

Arrays must be C-contiguous, and no bound is checked.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

# The length of most vectors. One uint64 has a bit for each of so many lanes.
LANES = 64

FLOAT32_ROW = ir.VectorType(ir.FloatType(), LANES)
FLOAT64_ROW = ir.VectorType(ir.DoubleType(), LANES)
_BOOLEAN_ROW = ir.VectorType(ir.IntType(1), LANES)

# llvmlite and numba's types have no annotations. These names say which of the two an argument is.
Value = Any  # The placeholder of a number or a vector in LLVM.
NumbaType = Any

# The type is hidden from mypy, which would expect kernels to pass the typing context.
intrinsic: Any = extending.intrinsic


class Array(NamedTuple):
    """An array that was passed to an intrinsic."""

    numba_type: NumbaType
    value: Value


def index_constant(number: int) -> Value:
    """Return a Python integer as a value that can index an array."""
    return cgutils.intp_t(number)


def zeros(vector_type: ir.VectorType) -> Value:
    """Return a vector of zeros."""
    return vector_type(None)


class Emitter:
    """Writes the instructions for common steps on arrays and vectors.

    Whatever its shape, an array is read as ``array.reshape(-1, width)``, and a row of that is one vector.
    """

    def __init__(self, context: Any, builder: ir.IRBuilder) -> None:
        self.context = context
        self.builder = builder

    def row_type(self, array: Array, width: int = LANES) -> ir.VectorType:
        """Return the type of a vector of `width` elements of `array`."""
        return ir.VectorType(self.context.get_data_type(array.numba_type.dtype), width)

    def _first_address(self, array: Array) -> Value:
        return self.context.make_array(array.numba_type)(self.context, self.builder, array.value).data

    def element_address(self, array: Array, index: Value) -> Value:
        """Return the address of ``array.flat[index]``."""
        return self.builder.gep(self._first_address(array), [index])

    def row_address(self, array: Array, row: Value, width: int = LANES) -> Value:
        """Return the address of ``array.reshape(-1, width)[row]``."""
        pointer_type = self.row_type(array, width).as_pointer()
        first_row = self.builder.bitcast(self._first_address(array), pointer_type)
        return self.builder.gep(first_row, [row])

    def load_element(self, array: Array, index: Value) -> Value:
        """Return ``array.flat[index]``."""
        return self.builder.load(self.element_address(array, index))

    def load_index(self, array: Array, index: Value) -> Value:
        """Return ``np.intp(array[index])`` for an unsigned array, so that it can index another array."""
        return self.builder.zext(self.load_element(array, index), cgutils.intp_t)

    def load_row(self, array: Array, row: Value, width: int = LANES) -> Value:
        """Return ``array.reshape(-1, width)[row]``. The array need not be aligned."""
        return self.builder.load(self.row_address(array, row, width), align=1)

    def store_row(self, vector: Value, array: Array, row: Value) -> None:
        """Set ``array.reshape(-1, len(vector))[row] = vector``. The array need not be aligned."""
        self.builder.store(vector, self.row_address(array, row, vector.type.count), align=1)

    def take_from_both(self, first: Value, second: Value, positions: Iterable[int]) -> Value:
        """Return ``np.concatenate([first, second])[positions]``."""
        position_list = list(positions)
        position_vector = ir.VectorType(cgutils.int32_t, len(position_list))(position_list)
        return self.builder.shuffle_vector(first, second, position_vector)

    def take(self, vector: Value, positions: Iterable[int]) -> Value:
        """Return ``vector[positions]``."""
        return self.take_from_both(vector, vector, positions)

    def broadcast(self, number: Value, vector_type: ir.VectorType = FLOAT32_ROW) -> Value:
        """Return ``np.full(LANES, number)`` as a vector of `vector_type`, rounded to float32 if need be."""
        if number.type != vector_type.element:
            number = self.builder.fptrunc(number, vector_type.element)
        in_first_lane = self.builder.insert_element(zeros(vector_type), number, cgutils.int32_t(0))
        return self.take(in_first_lane, [0] * LANES)

    def where_bits(self, bits: Value, if_set: Value, if_clear: Value) -> Value:
        """Return ``np.where(mask, if_set, if_clear)``, where ``mask[i]`` is bit i of the uint64 `bits`."""
        return self.builder.select(self.builder.bitcast(bits, _BOOLEAN_ROW), if_set, if_clear)

    def maximum_and_minimum(self, first: Value, second: Value) -> tuple[Value, Value]:
        """Return ``np.maximum(first, second)`` and ``np.minimum(first, second)`` for signed integers."""
        is_first_larger = self.builder.icmp_signed(">", first, second)
        maximum = self.builder.select(is_first_larger, first, second)
        minimum = self.builder.select(is_first_larger, second, first)
        return maximum, minimum

    def reduce_lanes(self, vector: Value, combine: Callable[[Value, Value], Value]) -> Value:
        """Reduce a vector to one number, by combining its two halves until one element is left."""
        while vector.type.count > 1:
            half = vector.type.count // 2
            vector = combine(self.take(vector, range(half)), self.take(vector, range(half, 2 * half)))
        return self.builder.extract_element(vector, cgutils.int32_t(0))

    def reduce_range(
        self,
        update: Callable[[Value, Value], Value],
        initial: Value,
        start: Value,
        stop: Value,
        step: Value | None = None,
    ) -> Value:
        """Return ``functools.reduce(update, range(start, stop, step), initial)``, by a loop in the kernel."""
        if step is None:
            step = index_constant(1)
        # This declares a variable in memory, which LLVM then moves into registers.
        result = cgutils.alloca_once_value(self.builder, initial)
        with cgutils.for_range_slice(self.builder, start, stop, step) as (index, _):
            self.builder.store(update(self.builder.load(result), index), result)
        return self.builder.load(result)


def operation(signature: Any, emit: Callable[..., Value | None]) -> tuple[Any, Callable[..., Value | None]]:
    """Return what numba expects from an intrinsic: its signature, and a function that writes its code.

    `emit` is called with an `Emitter` and the intrinsic's arguments, converted to the types in `signature`.
    An array arrives as an `Array`, and a tuple as a Python tuple.
    """

    def generate(context: Any, builder: ir.IRBuilder, _signature: Any, values: list[Value]) -> Value | None:
        return emit(Emitter(context, builder), *_unpack(builder, signature.args, values))

    return signature, generate


def _unpack(builder: ir.IRBuilder, numba_types: Iterable[NumbaType], values: list[Value]) -> tuple[Any, ...]:
    """Return the arguments of an intrinsic in the form that `operation` describes."""
    arguments: list[Any] = []
    for numba_type, value in zip(numba_types, values, strict=True):
        if isinstance(numba_type, types.Array):
            arguments.append(Array(numba_type, value))
        elif isinstance(numba_type, types.Tuple | types.UniTuple):
            arguments.append(_unpack(builder, numba_type.types, cgutils.unpack_tuple(builder, value)))
        else:
            arguments.append(value)
    return tuple(arguments)
