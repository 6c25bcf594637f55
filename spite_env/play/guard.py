"""Keeps games whole when threads share them, or when a step is interrupted.

Compiled code runs without the GIL and checks no bounds, so two threads would corrupt a game.
"""

import functools
import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

from spite_env.errors import InputError, PlayError

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])


class Guard:
    """Whatever reads the games holds `lock`, and so waits for a change to end."""

    __slots__ = "is_changing", "lock", "needs_reset"

    def __init__(self, needs_reset: bool = False) -> None:
        self.lock = threading.RLock()
        # Only a change that ends well clears this, so that no interruption can go unnoticed.
        self.is_changing = False
        self.needs_reset = needs_reset

    def __reduce__(self) -> tuple[Any, ...]:
        return Guard, (self.needs_reset or self.is_changing,)

    def change(self, work: Callable[[Any], T], argument: Any) -> T:
        """Call `work`, which changes the games, and must heed `needs_reset`."""
        if self.is_changing:
            if not self.lock.acquire(blocking=False):
                raise InputError(
                    "another thread is stepping or resetting these games; give each thread an "
                    "environment or a game of its own"
                )
            self.lock.release()
        with self.lock:
            if self.is_changing:
                self.needs_reset = True
            self.is_changing = True
            try:
                result = work(argument)
            except InputError as error:
                self.is_changing = isinstance(error, PlayError)
                raise
            self.is_changing = False
            return result

    def wait(self) -> None:
        """After this, an atomic kernel may read without the lock."""
        with self.lock:
            pass


def cut_short() -> InputError:
    return InputError(
        "a step or reset was cut short by an error or an interruption: call reset() first, for "
        "all the games"
    )


def exclusive(method: F) -> F:
    """`self._guard.change` as a decorator, for all but the steps that count nanoseconds."""

    @functools.wraps(method)
    def guarded(self: Any, *arguments: Any, **keywords: Any) -> Any:
        return self._guard.change(lambda _: method(self, *arguments, **keywords), None)

    return cast(F, guarded)
