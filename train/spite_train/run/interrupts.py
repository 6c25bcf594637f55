"""Ctrl-C, SIGTERM and a closed terminal as a request to stop at the next whole iteration."""

import contextlib
import signal
import threading
from collections.abc import Iterator

_HANGUP = getattr(signal, "SIGHUP", None)


class Interrupted(KeyboardInterrupt):
    """A run was stopped by a signal. The message says how to go on with it."""

    def __init__(self, message: str, number: int = signal.SIGINT) -> None:
        super().__init__(message)
        self.number, self.exit_code = number, 128 + number


@contextlib.contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """Collects the first signal in the list that it gives. A second one interrupts at once."""
    received: list[int] = []

    def note(number: int, _frame: object) -> None:
        if received and number != _HANGUP:  # A terminal that closes may send two.
            raise KeyboardInterrupt
        received.append(number)

    with contextlib.ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            for number in filter(None, [signal.SIGINT, signal.SIGTERM, _HANGUP]):
                if signal.getsignal(number) not in (signal.SIG_IGN, None):
                    restore.callback(signal.signal, number, signal.signal(number, note))
        yield received
