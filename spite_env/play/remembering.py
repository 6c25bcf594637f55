"""Whether a user's function or object could keep anything from one decision to the next.

In doubt it could. One that cannot may be shown games in any order, beside a batched network.
"""

import dis
import functools
import inspect
from collections.abc import Iterator
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

_PURE_PACKAGES = {"math", "random", "itertools", "functools", "operator", "numpy", "spite_env"}
_WRITES = {"STORE_ATTR", "DELETE_ATTR", "STORE_GLOBAL", "DELETE_GLOBAL", "IMPORT_NAME"}
_WRITERS = {"setattr", "vars", "globals", "__dict__", "__setattr__", "exec", "eval", "open"}
_WRITERS |= {"print", "input"}  # A person reads it, and would lose the thread.


def can_remember(agent: Any) -> bool:
    waiting, met = [agent], {}
    while waiting:
        thing = waiting.pop()
        if id(thing) not in met:
            met[id(thing)] = thing
            if (parts := _parts(thing)) is None:
                return True
            waiting += parts
    return False


def codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        yield from codes_in(constant) if isinstance(constant, CodeType) else ()


def _parts(thing: Any) -> list[Any] | None:
    """All that it can reach. None if it can itself be written to, or is not understood."""
    if isinstance(thing, int | float | str | range | np.number | None) or thing is object:
        return []
    if isinstance(thing, tuple | frozenset):
        return list(thing)
    if isinstance(thing, ModuleType):
        return [] if _is_pure(thing.__name__) else None
    if isinstance(thing, functools.partial):
        return [thing.func, *thing.args, *thing.keywords.values()]
    if isinstance(thing, MethodType):
        return [thing.__self__, thing.__func__]
    if isinstance(thing, FunctionType | type) and _is_pure(thing.__module__):
        return []
    if isinstance(thing, FunctionType):
        return _reached_by(thing)
    if inspect.isclass(thing):
        own = (each for name, each in vars(thing).items() if name[:2] != "__" or callable(each))
        constructor = vars(thing).get("__init__")  # It writes only to a new object.
        return [*thing.__bases__, *(each for each in own if each is not constructor)]
    is_plain = hasattr(thing, "__dict__") and not _is_pure(type(thing).__module__)
    return [type(thing), *vars(thing).values()] if is_plain else None


def _reached_by(function: FunctionType) -> list[Any] | None:
    names: set[str] = set()
    for code in codes_in(function.__code__):
        names.update(code.co_names)
        for step in dis.get_instructions(code):
            is_shared = step.opname == "STORE_DEREF" and step.argval in code.co_freevars
            if is_shared or step.opname in _WRITES:
                return None
    if not names.isdisjoint(_WRITERS):
        return None
    try:
        reached = [cell.cell_contents for cell in function.__closure__ or ()]
    except ValueError:  # One has not been given a value yet.
        return None
    reached += [function.__globals__[name] for name in names & function.__globals__.keys()]
    defaults = function.__defaults__, *(function.__kwdefaults__ or {}).values()
    return [*reached, *defaults, *vars(function).values()]


def _is_pure(module: str | None) -> bool:
    return (module or "").partition(".")[0] in _PURE_PACKAGES
