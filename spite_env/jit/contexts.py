"""Numba's tables of what it can compile, as kernels see them."""

import contextlib
import copy
import functools
from collections.abc import Iterator
from importlib import import_module
from types import BuiltinFunctionType, ModuleType
from typing import Any

from numba.core.compiler import _make_subtarget
from numba.core.dispatcher import Dispatcher
from numba.core.registry import cpu_target

_BASICS = "builtins", "iterators", "listobj", "numbers", "rangeobj", "slicing", "tupleobj"
_NEVER_CHANGE = BuiltinFunctionType, Dispatcher, ModuleType, type


@contextlib.contextmanager
def loading_only_basics() -> Iterator[None]:
    """Numbers, tuples and arrays. The rest, with SciPy, takes as long as twenty kernels.

    It needs the compiler's lock, so that no other code is compiled meanwhile.
    """
    try:
        cpu_target.target_context.load_additional_registries = _load_basics
        yield
    finally:
        vars(cpu_target.target_context).pop("load_additional_registries", None)


def _load_basics() -> None:
    for name in *(f"cpython.{each}" for each in _BASICS), "np.arrayobj":
        import_module(f"numba.{name}")
    for name in "cpython.mathimpl", "np.npyimpl":
        cpu_target.target_context.install_registry(import_module(f"numba.{name}").registry)


def target_context(flags: Any) -> Any:
    cpu_target.target_context.refresh()
    context = _make_subtarget(cpu_target.target_context, flags)
    context.typing_context = typing_context()
    # Enough for any table of constants. To ask LLVM would be to wait for the optimiser.
    context.get_abi_alignment = lambda _kind: 16
    return context


@functools.cache
def typing_context() -> Any:
    """A copy that keeps its answers, as all kernels ask the same few questions."""
    usual = cpu_target.typing_context
    context = copy.copy(usual)
    for name in "resolve_getattr", "resolve_setattr", "resolve_setitem", "unify_pairs":
        setattr(context, name, functools.cache(getattr(usual, name)))
    kept = functools.cache(usual.resolve_value_type)
    context.resolve_value_type = lambda value: (
        kept if isinstance(value, _NEVER_CHANGE) else usual.resolve_value_type
    )(value)
    context.signature_of = functools.cache(lambda f, args: usual.resolve_function_type(f, args, {}))
    return context
