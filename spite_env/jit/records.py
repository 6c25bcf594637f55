"""Records: quick copies, scratch ones for code that cannot allocate, and fetching ahead."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic


def as_bytes(records: np.ndarray) -> np.ndarray:
    """NumPy would copy them field by field."""
    return records.view((np.void, records.itemsize))


@intrinsic
def _copy_of(_context: Any, record: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        copy = cgutils.alloca_once(builder, arguments[0].type.pointee)
        copy.align = 8
        cgutils.raw_memcpy(builder, copy, arguments[0], cgutils.intp_t(record.size), 1)
        return copy

    return record(record), generate


@intrinsic
def _prefetch(_context: Any, records: Any, _row: Any, _offset: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        array, row, offset = arguments
        start = builder.gep(context.make_array(records)(context, builder, array).data, [row])
        address = builder.gep(builder.bitcast(start, cgutils.voidptr_t), [offset])
        hints = [cgutils.int32_t(each) for each in (0, 3, 1)]  # To read, keep near, and as data.
        kind = ir.FunctionType(ir.VoidType(), [each.type for each in (address, *hints)])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(fetch, [address, *hints])

    return types.none(records, types.int64, types.int64), generate


# Asks for a byte of a row to be brought into the cache. It reads nothing, so any row will do.
prefetch: Any = _prefetch
# A copy of a record on the stack of the function that asks for it, which must not return it.
copy_of: Any = _copy_of
