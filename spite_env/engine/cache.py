"""Keeps compiled functions on disk.

Numba's own cache misses changes to a callee in another file, ignores NUMBA_BOUNDSCHECK, and fails
on a read-only install or a damaged file. Here each compiled signature is one checksummed file, in a
folder named for everything that the code depends on, so there is no index for processes to race on.
"""

import contextlib
import hashlib
import os
import pickle
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import platformdirs
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from spite_env.files import write_atomically

KEPT_VERSIONS = 8
DIGEST_SIZE = hashlib.sha256().digest_size


def cache_folders(package: Path, key: str) -> list[Path]:
    """Where to look for compiled code, in order. It is written to the first that allows it."""
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    roots = [Path(chosen)] if chosen else [package / "__pycache__", *_user_folder()]
    return [root / f"compiled-{package.name}" / key for root in roots]


def _user_folder() -> list[Path]:
    """None for a user without a home, as in some containers."""
    with contextlib.suppress(RuntimeError, OSError):
        folder = platformdirs.user_cache_path("spite-env")
        if folder.is_absolute():
            return [folder]
    return []


class FunctionCache(NullCache):
    def __init__(self, function: Callable[..., Any], folders: list[Path]) -> None:
        self._name = f"{function.__module__}.{function.__qualname__}"
        self._folders = folders

    def load_overload(self, sig: Any, target_context: Any) -> CompileResult | None:
        target_context.refresh()
        for folder in self._folders:
            try:
                content = (folder / self._file_name(sig, target_context)).read_bytes()
            except OSError:
                continue
            digest, payload = content[:DIGEST_SIZE], content[DIGEST_SIZE:]
            if hashlib.sha256(payload).digest() == digest:
                return CompileResult._rebuild(target_context, *pickle.loads(payload))
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:  # It holds addresses of this process.
            return
        payload = dumps(cres._reduce())
        for folder in self._folders:
            with contextlib.suppress(OSError):
                _make_folder(folder)
                path = folder / self._file_name(sig, cres.target_context)
                write_atomically(path, hashlib.sha256(payload).digest() + payload, durable=False)
                return

    def _file_name(self, signature: Any, context: Any) -> str:
        variant = repr((self._name, signature, context.codegen().magic_tuple()))
        return hashlib.sha256(variant.encode()).hexdigest()[:24]


def _make_folder(folder: Path) -> None:
    if folder.is_dir():
        return
    folder.mkdir(parents=True, exist_ok=True)
    with contextlib.suppress(OSError):
        versions = sorted(folder.parent.iterdir(), key=lambda path: path.stat().st_mtime)
        for stale in versions[:-KEPT_VERSIONS]:
            shutil.rmtree(stale)
