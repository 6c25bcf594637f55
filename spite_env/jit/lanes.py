"""Short vectors that stay in registers, for the inner loops of a network.

The compiler splits one into whatever the processor has. No sum is reordered, and only `add_fused`
fuses a product, so without it every processor gives the same bits.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, register_model

INT32, INT64 = ir.IntType(32), ir.IntType(64)
CACHE_LINE = 64
_FUSED = ("contract",)


def aligned_zeros(size: int, dtype: Any) -> np.ndarray:
    """A vector that straddles two cache lines takes twice as long to load."""
    length = size * np.dtype(dtype).itemsize
    memory = np.zeros(length + CACHE_LINE, np.uint8)
    first = -memory.ctypes.data % CACHE_LINE
    return memory[first : first + length].view(dtype)


class Lanes(types.Type):
    def __init__(self, dtype: Any, size: int) -> None:
        self.dtype, self.size = dtype, size
        super().__init__(f"{size} lanes of {dtype}")


@register_model(Lanes)
class _InRegisters(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        lane = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(lane, lanes.size))


def _address(context: Any, builder: Any, kind: Any, array: Any, at: Any, vector: Any) -> Any:
    array = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        for index in at, builder.add(at, INT64(vector.count - 1)):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.bitcast(builder.gep(array.data, [at]), vector.as_pointer())


def _each(vector: Any, number: float) -> Any:
    return ir.Constant(vector, [number] * vector.count)


def _picked(builder: Any, vector: Any, lanes: Any) -> Any:
    order = ir.Constant(ir.VectorType(INT32, len(lanes)), list(lanes))
    return builder.shuffle_vector(vector, vector, order)


def _repeated(builder: Any, number: Any, times: int) -> Any:
    empty = ir.Constant(ir.VectorType(number.type, times), None)
    return _picked(builder, builder.insert_element(empty, number, INT32(0)), [0] * times)


def _widened(builder: Any, vector: Any) -> Any:
    return builder.sext(vector, ir.VectorType(INT32, vector.type.count))


def _loader(size: int) -> Any:
    def typed(_context: Any, array: Any, _at: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            vector = context.get_value_type(signature.return_type)
            numbers, at = arguments
            return builder.load(_address(context, builder, array, numbers, at, vector), align=1)

        return Lanes(array.dtype, size)(array, types.int64), generate

    return intrinsic(typed)


def _put(_context: Any, array: Any, _at: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        numbers, at, vector = arguments
        builder.store(vector, _address(context, builder, array, numbers, at, vector.type), align=1)

    return types.none(array, types.int64, lanes), generate


def _operation(emit: Callable[..., Any], gives: Callable[[Lanes], Any] = lambda same: same) -> Any:
    """From a function that emits its instructions, and one from its first operand's type."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return emit(builder, *arguments)

    if emit.__code__.co_argcount == 2:
        return intrinsic(lambda _context, a: (gives(a)(a), generate))
    if emit.__code__.co_argcount == 3:
        return intrinsic(lambda _context, a, b: (gives(a)(a, b), generate))
    return intrinsic(lambda _context, a, b, c: (gives(a)(a, b, c), generate))


def _is_float(vector: Any) -> bool:
    return isinstance(vector.type.element, ir.FloatType)


def _add_scaled(builder: Any, total: Any, factor: Any, vector: Any) -> Any:
    return builder.fadd(total, builder.fmul(_repeated(builder, factor, vector.type.count), vector))


def _add_fused(builder: Any, total: Any, factor: Any, vector: Any) -> Any:
    factors = _repeated(builder, factor, vector.type.count)
    return builder.fadd(total, builder.fmul(factors, vector, flags=_FUSED), flags=_FUSED)


def _add_pairs(builder: Any, total: Any, pair: Any, weights: Any) -> Any:
    """Written in the shape that compilers know as one multiply-and-add of 16-bit pairs."""
    size = total.type.count
    pairs = builder.bitcast(_repeated(builder, builder.bitcast(pair, INT32), size), weights.type)
    products = builder.mul(_widened(builder, pairs), _widened(builder, weights))
    halves = (_picked(builder, products, range(first, 2 * size, 2)) for first in (0, 1))
    return builder.add(total, builder.add(*halves))


def _clamped(builder: Any, vector: Any, limit: Any) -> Any:
    compare = builder.fcmp_ordered if _is_float(vector) else builder.icmp_signed
    zeros, limits = _each(vector.type, 0), _repeated(builder, limit, vector.type.count)
    vector = builder.select(compare(">", vector, zeros), vector, zeros)
    return builder.select(compare("<", vector, limits), vector, limits)


def _small_square(builder: Any, vector: Any) -> Any:
    eightfold = builder.shl(vector, _each(vector.type, 3))
    wide = builder.zext(eightfold, ir.VectorType(INT32, vector.type.count))
    return builder.trunc(builder.lshr(builder.mul(wide, wide), _each(wide.type, 16)), vector.type)


def _larger(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", first, second), second, first)


def _exp(builder: Any, vector: Any) -> Any:
    """As 2ⁿ eʳ, with a whole n, and an r so small that seven terms of its series will do."""
    kind, integers = vector.type, ir.VectorType(INT32, vector.type.count)
    rounder = _each(kind, 1.5 * 2**23)  # Adding it leaves n in the lowest bits.
    rounded = builder.fadd(builder.fmul(vector, _each(kind, 1 / math.log(2))), rounder)
    whole = builder.fsub(rounded, rounder)
    rest = builder.fsub(vector, builder.fmul(whole, _each(kind, math.log(2))))
    series = _each(kind, 1 / 720)
    for power in reversed(range(6)):
        product = builder.fmul(series, rest)
        series = builder.fadd(product, _each(kind, 1 / math.factorial(power)))
    exponent = builder.shl(builder.bitcast(rounded, integers), _each(integers, 23))
    two_to_the_n = builder.bitcast(builder.add(exponent, _each(integers, 127 << 23)), kind)
    return builder.fmul(series, two_to_the_n)


def _where_set(builder: Any, vector: Any, bits: Any, other: Any) -> Any:
    size = vector.type.count
    flags = builder.bitcast(
        builder.trunc(bits, ir.IntType(size)), ir.VectorType(ir.IntType(1), size)
    )
    return builder.select(flags, vector, _repeated(builder, other, size))


def _where_positive(builder: Any, gate: Any, vector: Any) -> Any:
    zeros = _each(vector.type, 0)
    return builder.select(builder.fcmp_ordered(">", gate, zeros), vector, zeros)


def _reduction(combine: Callable[..., Any]) -> Any:
    def emit(builder: Any, vector: Any) -> Any:
        while half := vector.type.count // 2:
            vector = combine(
                builder, *(_picked(builder, vector, range(at, at + half)) for at in (0, half))
            )
        return builder.extract_element(vector, INT32(0))

    return _operation(emit, lambda lanes: lanes.dtype)


def _differing(builder: Any, first: Any, second: Any) -> Any:
    compare = builder.fcmp_ordered if _is_float(first) else builder.icmp_signed
    bits = builder.bitcast(compare("!=", first, second), ir.IntType(first.type.count))
    return builder.zext(bits, INT64)


# `load32(array, at)` reads that many numbers of a flat array, and `put` writes them.
load2, load32, load64 = _loader(2), _loader(32), _loader(64)
put: Any = intrinsic(_put)

plus = _operation(lambda builder, a, b: (builder.fadd if _is_float(a) else builder.add)(a, b))
minus = _operation(lambda builder, a, b: builder.sub(a, b))  # Of integers.
times = _operation(lambda builder, a, b: builder.fmul(a, b))  # Of floats.
zeros_like = _operation(lambda _builder, a: _each(a.type, 0))
add_scaled = _operation(_add_scaled)  # total + factor * vector
add_fused = _operation(_add_fused)  # The same, in one instruction where the processor has it.
add_pairs = _operation(_add_pairs)  # total[i] + pair[0] * weights[2i] + pair[1] * weights[2i + 1]
clamped = _operation(_clamped)  # From zero to a limit, which has the type of a lane.
small_square = _operation(_small_square)  # x * x // 1024, for 16-bit x from 0 to 5,792.
filled = _operation(lambda builder, a, number: _repeated(builder, number, a.type.count))
larger = _operation(_larger)  # Of floats. A NaN in the first gets through.
rectified = _operation(lambda builder, a: _larger(builder, a, _each(a.type, 0)))
exp = _operation(_exp)  # From -80 to 80, and not in a `vectorised` kernel, which would reorder it.
where_set = _operation(_where_set)  # The first, with a number in each lane whose bit is not set.
where_positive = _operation(_where_positive)  # The second, with zeros where the first is not.
sum_of, max_of = _reduction(lambda builder, a, b: builder.fadd(a, b)), _reduction(_larger)
differing = _operation(_differing, lambda _: types.int64)  # A bit for each lane.
as_floats = _operation(
    lambda builder, a: builder.sitofp(a, ir.VectorType(ir.FloatType(), a.type.count)),
    lambda lanes: Lanes(types.float32, lanes.size),
)
