"""The `jit` decorator, of which each package makes its own."""

import hashlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite
import numba
import numpy as np
from numba.core import config, types
from numba.core.registry import CPUDispatcher

from spite_env.engine.cache import FunctionCache, cache_folders

F = TypeVar("F", bound=Callable[..., Any])


class _Dispatcher(CPUDispatcher):
    def get_call_template(self, args: Any, kws: Any) -> Any:
        # Otherwise every constant and every int8 field compiles its own copy of the callee.
        return super().get_call_template(tuple(map(_widen, args)), kws)


def _widen(argument: Any) -> Any:
    argument = types.unliteral(argument)
    return types.int64 if isinstance(argument, types.Integer) and argument.signed else argument


class Compiler:
    """Compiles the functions of one folder, and caches them until it or the one below changes.

    Compiled functions release the GIL and cannot allocate, which spares them reference counting:
    their callers hand them the arrays to write in.
    """

    def __init__(self, folder: Path, below: "Compiler | None" = None) -> None:
        versions = [sys.version, numba.__version__, llvmlite.__version__, np.__version__]
        settings = [config.BOUNDSCHECK, config.OPT, below and below.key]
        digest = hashlib.sha256(repr([versions, settings]).encode())
        for source in sorted(folder.glob("*.py")):
            digest.update(source.read_bytes())
        self.key: str = digest.hexdigest()[:16]
        self._folders = cache_folders(folder, self.key)

    def __call__(self, function: F) -> F:
        return self._compile(function)

    def small(self, function: F) -> F:
        """For a function on a hot path that should melt into its callers."""
        return self._compile(function, forceinline=True)

    def template(self, function: F) -> F:
        """For a function that takes a compiled function, which only pasting it in can cache."""
        return self._compile(function, inline="always")

    def vectorised(self, function: F) -> F:
        """For float loops, whose sums may be reordered."""
        return self._compile(function, fastmath={"reassoc", "contract", "nsz", "arcp"})

    def _compile(self, function: F, **options: Any) -> F:
        options.update(
            nopython=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False
        )
        dispatcher = _Dispatcher(function, locals={}, targetoptions=options)
        dispatcher._cache = FunctionCache(function, self._folders)
        return cast(F, dispatcher)


jit = Compiler(Path(__file__).parent)
