"""A progress bar on standard error."""

import contextlib
import functools
from collections.abc import Callable, Iterator


@contextlib.contextmanager
def progress_bar(label: str, total: int, *, is_shown: bool) -> Iterator[Callable[[int], None]]:
    """Gives the function that advances it. Only a terminal gets the bar: a log stays clean."""
    if is_shown:
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        console = Console(stderr=True)
        if console.is_terminal:
            columns = *Progress.get_default_columns(), MofNCompleteColumn()
            with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
                yield functools.partial(bar.advance, bar.add_task(label, total=total))
            return
    yield lambda _: None
