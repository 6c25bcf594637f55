"""Integers as sets of small numbers."""

from typing import Any

from numba.core import types
from numba.extending import intrinsic

from spite_env.engine.compiler import jit


@intrinsic
def _trailing_zeros(_context: Any, _bits: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, False))

    return types.int64(types.int64), generate


@intrinsic
def _ones(_context: Any, _bits: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), generate


@jit.small
def lowest(bits: int) -> int:
    """The lowest member, or 64 for the empty set."""
    return _trailing_zeros(bits)  # type: ignore[call-arg]


@jit.small
def count(bits: int) -> int:
    return _ones(bits)  # type: ignore[call-arg]
