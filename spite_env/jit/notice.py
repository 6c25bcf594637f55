"""Tells a person who waits for the compiler why, once in a process."""

import contextlib
import itertools
import logging
import multiprocessing
import sys

NOTICE = "spite-env: compiling for this machine. It takes some seconds, and happens once."
NOTICEABLE = 15  # Functions, which take about half a second.

# A program that adds a handler to it gets the notice that way, wherever standard error leads.
_log = logging.getLogger("spite_env.compiling")
_log.propagate = False
_compiled = itertools.count(1)


def count_compiled() -> None:
    # Workers would each repeat it, through their parent's progress bar.
    if next(_compiled) != NOTICEABLE or multiprocessing.parent_process():
        return
    if _log.handlers:
        _log.warning(NOTICE)
        return
    with contextlib.suppress(OSError, ValueError, AttributeError):  # It may be closed, or None.
        # A progress bar puts a stream in its place, which writes above the bar.
        stream = getattr(sys.stderr, "rich_proxied_file", sys.stderr)
        if type(stream).__module__.startswith("ipykernel") or stream.isatty():
            print(NOTICE, file=sys.stderr, flush=True)
