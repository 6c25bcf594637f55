"""Scratch records for compiled code, which cannot allocate."""

from typing import Any

from numba.core import cgutils
from numba.extending import intrinsic


@intrinsic
def _copy_of(_context: Any, record: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        copy = cgutils.alloca_once(builder, arguments[0].type.pointee)
        copy.align = 8
        cgutils.raw_memcpy(builder, copy, arguments[0], cgutils.intp_t(record.size), 1)
        return copy

    return record(record), generate


# A copy of a record on the stack of the function that asks for it, which must not return it.
copy_of: Any = _copy_of
