"""Keeps compiled functions on disk.

Numba's own cache misses changes to a callee in another file, ignores NUMBA_BOUNDSCHECK, and fails
on a read-only install or a damaged file. Here each compiled signature is one checksummed file,
named for everything that its code depends on, so there is no index for processes to race on.

The cache lies in `NUMBA_CACHE_DIR` if that is set, else in the package's `__pycache__`, or in the
user's cache folder if that is read-only. With nowhere to write, each process compiles for itself.
An upgrade or a damaged file just means compiling again.
"""

import atexit
import contextlib
import hashlib
import os
import pickle
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from spite_env.inputs.files import write_atomically
from spite_env.jit.keys import kernel_key

KEPT_VERSIONS = 32  # Of each function, over all its signatures, Pythons and processors.
DIGEST_SIZE = hashlib.sha256().digest_size


class KernelCache(NullCache):
    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel

    def load_overload(self, sig: Any, target_context: Any) -> CompileResult | None:
        rtsys.initialize(target_context)  # The rest of Numba is needed only to compile.
        for path in self._paths(sig, target_context):
            with contextlib.suppress(OSError):
                content = path.read_bytes()
                digest, payload = content[:DIGEST_SIZE], content[DIGEST_SIZE:]
                if hashlib.sha256(payload).digest() == digest:
                    return CompileResult._rebuild(target_context, *pickle.loads(payload))
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:  # It holds addresses of this process.
            return
        payload = dumps(cres._reduce())
        for path in self._paths(sig, cres.target_context):
            with contextlib.suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(path, hashlib.sha256(payload).digest() + payload, durable=False)
                for stale in sorted(path.parent.iterdir(), key=os.path.getmtime)[:-KEPT_VERSIONS]:
                    stale.unlink()
                return

    def _paths(self, signature: Any, context: Any) -> list[Path]:
        """Where to look, in order. The code is written to the first that allows it."""
        function = self._kernel.py_func
        beside = Path(function.__code__.co_filename).with_name("__pycache__")
        chosen = os.environ.get("NUMBA_CACHE_DIR")
        key = kernel_key(self._kernel, signature, context.codegen().magic_tuple())
        return [
            root / "compiled" / f"{function.__module__}.{function.__name__}" / key
            for root in ([Path(chosen)] if chosen else [beside, *_user_folder()])
        ]


@contextlib.contextmanager
def cache_apart() -> Iterator[None]:
    """What is declared with Numba's own `cache=True` within it is cached for this process alone."""
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, tempfile.mkdtemp(prefix="spite-")
    atexit.register(shutil.rmtree, numba.config.CACHE_DIR, ignore_errors=True)
    try:
        yield
    finally:
        numba.config.CACHE_DIR = usual


def _user_folder() -> list[Path]:
    """None for a user without a home, as in some containers."""
    with contextlib.suppress(RuntimeError, OSError):
        folder = platformdirs.user_cache_path("spite-env")
        if folder.is_absolute():
            return [folder]
    return []
