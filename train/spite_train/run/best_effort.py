"""Logs, pictures and locks serve a run. Where one fails, the run says so and goes on."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import filelock

from spite_env.errors import InputError, warn

LOCK_FILE = ".lock"


def try_to_write(path: Path, write: Callable[[Path], object]) -> bool:
    """Tells whether it worked."""
    try:
        write(path)
    except Exception as error:
        warn(f"could not write {path}, and went on without: {getattr(error, 'strerror', error)}")
        return False
    return True


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system lets go of this lock when the process ends, however it ends."""
    folder.mkdir(parents=True, exist_ok=True)
    # A marker file in its place would outlive a killed process, and block every other machine.
    lock = filelock.FileLock(folder / LOCK_FILE, fallback_to_soft=False)
    try:
        lock.acquire(timeout=0)
    except filelock.Timeout:
        raise InputError(
            f"another process is training in {folder}; wait for it, or choose another --out"
        ) from None
    except OSError as error:
        warn(f"cannot lock {folder} ({error.strerror}), so see that no other process trains in it")
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            lock.release()


def new_figure(**options: Any) -> Any:
    """Not through pyplot, which would pick a backend for the process."""
    if "matplotlib" not in sys.modules and (backend := os.environ.pop("MPLBACKEND", None)):
        try:  # A notebook passes on a backend that may not be installed here, and we need none.
            import matplotlib
        finally:
            os.environ["MPLBACKEND"] = backend
        with contextlib.suppress(ValueError):
            matplotlib.rcParams["backend"] = backend
    from matplotlib.figure import Figure

    return Figure(dpi=120, layout="constrained", **options)
