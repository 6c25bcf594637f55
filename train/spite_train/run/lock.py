"""One process at a time in a folder, on any file system."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

import filelock

from spite_env import InputError

LOCK_FILE, LEASE_FILE = ".lock", ".lease"
LEASE_SECONDS = 20.0


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[Callable[[], None]]:
    """Gives a check for before each write, which raises if another process has taken over.

    The system lets go of its lock when the process ends, however it ends. Where it has no locks,
    a file stands in, which its holder keeps touching, and which lapses once that stops.
    """
    folder.mkdir(parents=True, exist_ok=True)
    lock: filelock.BaseFileLock = filelock.FileLock(folder / LOCK_FILE, fallback_to_soft=False)
    try:
        try:
            lock.acquire(timeout=0)
        except filelock.Timeout:
            raise
        except OSError:
            lock = filelock.SoftFileLease(folder / LEASE_FILE, lease_duration=LEASE_SECONDS)
            lock.acquire(timeout=1.25 * LEASE_SECONDS)
    except filelock.Timeout:
        raise InputError(
            f"another process is training in {folder}; wait for it, or choose another --out"
        ) from None

    def check() -> None:
        if getattr(lock, "compromise", None):
            raise InputError(f"this process stalled, and another has taken over {folder}")

    try:
        yield check
    finally:
        with contextlib.suppress(OSError):
            lock.release()
