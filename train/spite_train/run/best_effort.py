"""Logs, pictures and locks serve a run. Where one fails, the run says so and goes on."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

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
