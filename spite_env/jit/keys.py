"""A digest of all that a kernel's machine code depends on.

That is its own code, and whatever the code names: other kernels, wherever they live, and the values
of constants. Nothing is declared by hand, so nothing can be forgotten.
"""

import functools
import hashlib
import sys
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import config, types
from numba.core.dispatcher import Dispatcher
from numba.core.extending import _Intrinsic

_LIBRARIES = {"numpy", "math", "numba", "llvmlite"}  # Their versions stand for them.
_COMPILER = "decorator", "contexts", "inference", "short_forms", "lowering", "optimising", "linking"


def kernel_key(kernel: Dispatcher, signature: Any, processor: Any) -> str:
    return _digest([_toolchain(), _kernel_digest(kernel), _describe(signature), processor])


@functools.cache
def _toolchain() -> str:
    versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
    compiler = [Path(__file__).with_name(f"{name}.py").read_bytes() for name in _COMPILER]
    return _digest([versions, config.BOUNDSCHECK, config.OPT, compiler])


@functools.cache
def _kernel_digest(kernel: Dispatcher) -> str:
    return _digest(_describe([kernel.py_func, sorted(kernel.targetoptions.items())]))


def _describe(value: Any) -> Any:
    """Plain data that is the same in every process, and differs if the value does."""
    match value:
        case Dispatcher():
            return _kernel_digest(value)
        case _Intrinsic():
            return _describe(value._defn)
        case FunctionType():
            scope, names = value.__globals__, sorted(_names_in(value.__code__))
            used = [(name, scope[name]) for name in names if name in scope]
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            return _describe([value.__module__, value.__code__, value.__defaults__, used, cells])
        case CodeType():
            return _describe([value.co_code, value.co_consts, value.co_names, value.co_varnames])
        case ModuleType() if value.__name__.partition(".")[0] not in _LIBRARIES:
            raise TypeError(f"a kernel must import what it uses from {value.__name__} by name")
        case ModuleType():
            return value.__name__
        case np.ndarray():
            return value.dtype.str, value.shape, value.tobytes()
        case types.BaseNamedTuple():
            methods = [x for x in vars(value.instance_class).values() if isinstance(x, Dispatcher)]
            return _describe([value.instance_class, list(value), methods])
        case type():
            return value.__module__, value.__qualname__, getattr(value, "_fields", None)
        case tuple() | list():
            return _describe(type(value)), [_describe(each) for each in value]
        case set() | frozenset():
            return sorted(map(repr, value))
    return repr(value)


def _names_in(code: CodeType) -> set[str]:
    inner = (_names_in(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)


def _digest(description: Any) -> str:
    return hashlib.sha256(repr(description).encode()).hexdigest()[:24]
