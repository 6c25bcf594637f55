"""Ctrl-C, SIGTERM and a closed terminal as a request to stop at the next whole iteration."""

import contextlib
import signal
import threading
from collections.abc import Iterator

_HANGUP = getattr(signal, "SIGHUP", None)
# How long an iteration may take to end, as it may hang. A person waits less than a scheduler.
CTRL_C_SECONDS, OTHER_SECONDS = 3.0, 25.0


class Interrupted(KeyboardInterrupt):
    """A run was stopped by a signal. The message says how to go on with it."""

    def __init__(self, message: str, number: int = signal.SIGINT) -> None:
        super().__init__(message)
        self.number, self.exit_code = number, 128 + number


@contextlib.contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """Collects the first signal in the list that it gives. A second one interrupts at once.

    So does the first, if nothing has come of it in time.
    """
    received: list[int] = []
    restore = contextlib.ExitStack()

    def note(number: int, _frame: object) -> None:
        if received and number != _HANGUP:  # A terminal that closes may send two.
            raise Interrupted(
                "Stopped within an iteration, after the last checkpoint.", received[0]
            )
        if not received:
            seconds = CTRL_C_SECONDS if number == signal.SIGINT else OTHER_SECONDS
            timer = threading.Timer(seconds, _insist, [number])
            restore.callback(timer.cancel)
            timer.start()
        received.append(number)

    with restore:
        if threading.current_thread() is threading.main_thread():
            for number in filter(None, [signal.SIGINT, signal.SIGTERM, _HANGUP]):
                if signal.getsignal(number) not in (signal.SIG_IGN, None):
                    restore.callback(signal.signal, number, signal.signal(number, note))
        yield received


def _insist(number: int) -> None:
    """A real signal, where there are such, since that also ends a sleep or a wait for a lock."""
    number = signal.SIGTERM if number == _HANGUP else number
    if hasattr(signal, "pthread_kill"):
        signal.pthread_kill(threading.main_thread().ident or 0, number)
    else:
        signal.raise_signal(number)
