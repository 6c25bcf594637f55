"""Logs and pictures serve a run. Where one fails, the run says so and goes on."""

from collections.abc import Callable
from pathlib import Path

from spite_env.errors import warn


def try_to_write(path: Path, write: Callable[[Path], object]) -> bool:
    """Tells whether it worked."""
    try:
        write(path)
    except Exception as error:
        warn(f"could not write {path}, and went on without: {getattr(error, 'strerror', error)}")
        return False
    return True
