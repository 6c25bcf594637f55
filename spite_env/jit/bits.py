"""Integers as sets of small numbers."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

from spite_env.jit.decorator import jit

SPELT = 16  # Bits that one vector instruction turns into bytes.


def _counter(instruction: str, *flags: bool) -> Any:
    """One of the processor's instructions that count bits."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        constants = (context.get_constant(types.boolean, flag) for flag in flags)
        return getattr(builder, instruction)(arguments[0], *constants)

    return intrinsic(lambda _context, _bits: (types.int64(types.int64), generate))


_trailing_zeros, _leading_zeros = _counter("cttz", False), _counter("ctlz", False)
_ones = _counter("ctpop")


@intrinsic
def _store_as_bytes(_context: Any, _bits: Any, out: Any, _first: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        bits, array, first = arguments
        flags = builder.trunc(bits, ir.IntType(SPELT))
        flags = builder.bitcast(flags, ir.VectorType(ir.IntType(1), SPELT))
        spelt = builder.zext(flags, ir.VectorType(ir.IntType(8), SPELT))
        place = builder.gep(context.make_array(out)(context, builder, array).data, [first])
        builder.store(spelt, builder.bitcast(place, spelt.type.as_pointer()), align=1)

    is_bytes = out.dtype == types.int8 and out.is_c_contig
    return (types.none(types.int64, out, types.int64), generate) if is_bytes else None


@jit.small
def lowest(bits: int) -> int:
    """The lowest member, or 64 for the empty set."""
    return _trailing_zeros(bits)


@jit.small
def highest(bits: int) -> int:
    """The highest member, or -1 for the empty set."""
    return 63 - _leading_zeros(bits)


@jit.small
def spell_out(bits: int, out: np.ndarray, first: int, end: int) -> None:
    """Write the bits into out[first:end], a byte each. That must be 16 bytes or more."""
    out[end - 1] = 0  # The stores below escape NUMBA_BOUNDSCHECK, and this one does not.
    for block in range((end - first + SPELT - 1) // SPELT):
        skipped = min(block * SPELT, end - first - SPELT)
        _store_as_bytes(bits >> skipped, out, first + skipped)  # type: ignore[call-arg]


@jit.small
def count(bits: int) -> int:
    return _ones(bits)
