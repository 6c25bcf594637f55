"""Progress on standard error. It serves the work, so losing its reader never ends that."""

import contextlib
import functools
import os
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.console import Console


class _QuietWhenClosed:
    """A stream that falls silent when its pipe or its terminal has gone."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> None:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError:
            # Else what is left in its buffer would fail again as Python exits.
            with contextlib.suppress(OSError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), self._stream.fileno())

    def flush(self) -> None:
        """`write` has done so."""


def progress_console(*, is_shown: bool = True) -> "Console":
    from rich.console import Console

    stream: Any = sys.stderr and _QuietWhenClosed(sys.stderr)
    return Console(file=stream, stderr=True, quiet=not is_shown, markup=False, highlight=False)


@contextlib.contextmanager
def progress_bar(label: str, total: int, *, is_shown: bool) -> Iterator[Callable[[int], None]]:
    """Gives the function that advances it. Only a terminal gets the bar: a log stays clean."""
    if not is_shown or not (console := progress_console()).is_terminal:
        yield lambda _: None
        return
    from rich.progress import MofNCompleteColumn, Progress

    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        yield functools.partial(bar.advance, bar.add_task(label, total=total))
