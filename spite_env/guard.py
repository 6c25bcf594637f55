"""Keeps games whole when threads share them, or when a step is interrupted.

Compiled code runs without the GIL and checks no bounds, so two threads would corrupt a game.
"""

import functools
import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

from spite_env.errors import InputError, PlayError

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

    def refuse_other_threads(self) -> None:
        if not self.lock.acquire(blocking=False):
            raise InputError(
                "another thread is stepping or resetting these games; give each thread an "
                "environment or a game of its own"
            )
        self.lock.release()


def cut_short() -> InputError:
    return InputError(
        "a step or reset was cut short by an error or an interruption: call reset() first, for "
        "all the games"
    )


def exclusive(method: F) -> F:
    """For a method that changes the games under `self._guard`. It must heed `needs_reset`."""

    @functools.wraps(method)
    def guarded(self: Any, *arguments: Any, **keywords: Any) -> Any:
        guard = self._guard
        if guard.is_changing:
            guard.refuse_other_threads()
        with guard.lock:
            if guard.is_changing:
                guard.needs_reset = True
            guard.is_changing = True
            try:
                result = method(self, *arguments, **keywords)
            except InputError as error:
                guard.is_changing = isinstance(error, PlayError)
                raise
            guard.is_changing = False
            return result

    return cast(F, guarded)
