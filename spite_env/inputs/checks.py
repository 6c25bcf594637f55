"""Checks of users' values. Compiled code checks nothing, so every value passes one first."""

import inspect
import numbers
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, TypeGuard, TypeVar

import numpy as np

from spite_env.errors import InputError, brief, suggestion

T = TypeVar("T")


def check_keys(what: str, given: Iterable[object], known: Collection[str]) -> None:
    for key in given:
        if key not in known:
            raise InputError(f"unknown key {brief(key)} in {what}: {suggestion(key, known)}")


def check_keywords(function: Callable[..., Any], unknown: Collection[str]) -> None:
    """For the keywords that `function` has gathered as none of its own."""
    if unknown:
        parameters = inspect.signature(function).parameters.values()
        known = [each.name for each in parameters if each.kind != each.VAR_KEYWORD]
        check_keys("the environment's keywords", unknown, known)


def scalar(value: Any) -> Any:
    """The Python value in any library's zero-dimensional array. Other things stay as they are."""
    return value.item() if getattr(value, "ndim", None) == 0 else value


def is_integer(value: object) -> bool:
    value = scalar(value)
    return isinstance(value, int) and not isinstance(value, bool)


def is_sequence(value: object) -> TypeGuard[Sequence[Any]]:
    """True for lists, tuples, ranges, arrays and their like, but not for text."""
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return isinstance(value, Sequence) and not isinstance(value, str | bytes | bytearray)


def check_integer(name: str, value: Any, low: int, high: int) -> int:
    if not is_integer(value) or not low <= int(value) <= high:
        raise InputError(f"{name} must be an integer from {low:,} to {high:,}, not {brief(value)}")
    return int(value)


def check_number(name: str, value: Any, limit: float) -> float:
    value = scalar(value)
    is_real = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not is_real or not -limit <= value <= limit:
        raise InputError(
            f"{name} must be a number from {-limit:,} to {limit:,}, not {brief(value)}"
        )
    return float(value)


def check_flag(name: str, value: Any) -> bool:
    if not isinstance(scalar(value), bool):
        raise InputError(f"{name} must be true or false, not {brief(value)}")
    return bool(value)


def check_choice(name: str, value: Any, choices: Iterable[T]) -> T:
    options = list(choices)
    plain = int(value) if is_integer(value) else value
    for option in options:
        if isinstance(plain, type(option)) and type(plain) is not bool and plain == option:
            return option
    raise InputError(f"{name} must be one of {', '.join(map(repr, options))}, not {brief(value)}")
