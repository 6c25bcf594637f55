"""The errors that a user can cause, and the words for them."""

import contextlib
import difflib
import reprlib
import sys
import warnings
from collections.abc import Iterable, Iterator

import numpy as np

_LIBRARIES = {"spite_env", "spite_agents", "spite_train", "gymnasium", "pettingzoo"}


class InputError(ValueError):
    """A bad value, file or call. The message names the cause.

    It is a `ValueError`, and the one error that the packages raise for a user's mistake. Nothing
    has changed, unless it came in the middle of a step, as when an opponent fails.
    """


class PlayError(InputError):
    """Unlike its base, it comes after moves were made, so an environment then needs a reset."""


@contextlib.contextmanager
def errors_in(place: object) -> Iterator[None]:
    """Starts the message of an `InputError` with where it arose."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def is_out_of_memory(error: BaseException) -> bool:
    """Torch says so in the words of a RuntimeError."""
    signs = "can't allocate memory", "not enough memory", "out of memory"
    is_torchs = isinstance(error, RuntimeError) and any(sign in str(error) for sign in signs)
    return isinstance(error, MemoryError) or is_torchs


def warn(message: str) -> None:
    """Warn at the user's own line, however many wrappers lie between."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").split(".")[0] in _LIBRARIES:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)


def brief(value: object) -> str:
    """A repr that stays short whatever it is given."""
    try:
        return reprlib.repr(value.item() if isinstance(value, np.generic) else value)
    except ValueError:  # Python refuses to print an integer of thousands of digits.
        return "a huge number"


def closest(word: object, known: Iterable[str], likeness: float = 0.6) -> str | None:
    """The name that was probably meant, if any."""
    text = word.lower()[:99] if isinstance(word, str) else ""
    return next(iter(difflib.get_close_matches(text, list(known), 1, likeness)), None)


def suggestion(word: object, known: Iterable[str], otherwise: str | None = None) -> str:
    """What to add to a message about an unknown name."""
    names = list(known)
    if close := closest(word, names):
        return f"did you mean {close!r}?"
    return otherwise or f"choose from {', '.join(names)}"
