"""Notes, warnings and errors, on standard error. Help imports this, so it needs nothing heavy."""

import contextlib
import os
import sys
from typing import TextIO


def tell(message: str) -> None:
    """It never fails, since the work that it tells of matters more."""
    # A message may quote a file, whose control characters must not reach the terminal.
    shown = "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in message)
    try:
        print(shown, file=sys.stderr, flush=True)
    except OSError:
        silence(sys.stderr)


def silence(stream: TextIO) -> None:
    """For a stream whose reader has gone, since Python flushes it once more as it exits."""
    with contextlib.suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
