"""What a user's live function or object plays by: its code, its settings and its weights.

Only what its play mentions counts. What that changes, such as a plan or a count, is left out.
"""

import dis
import enum
import functools
import inspect
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from spite_agents.user_code.sources import is_library
from spite_env.play.adapters import is_sb3_model

MAX_DEPTH = 32
_CLOCK_READING = 1e9  # A number this large is a time or a drawn seed, and no setting.
_ENTRIES = {"act", "act_batch", "explain", "seed", "initial_state", "forward", "__call__"}
_STORES = "STORE_ATTR", "STORE_GLOBAL", "STORE_DEREF"
_LOADS = "LOAD_ATTR", "LOAD_GLOBAL", "LOAD_DEREF"
_MUTATORS = {"append", "extend", "insert", "pop", "popitem", "remove", "discard", "add", "clear"}
_MUTATORS |= {"update", "setdefault", "sort", "reverse", "fill", "zero_", "add_", "copy_"}


class Contents:
    """`ours` gives the fingerprint of an agent or a model of ours, and None for anything else.

    Bytecode differs between Pythons, so it is left out where the source is known.
    """

    def __init__(self, ours: Callable[[Any], str | None], *, reads_bytecode: bool) -> None:
        self._ours, self._reads_bytecode = ours, reads_bytecode
        self._met: dict[int, Any] = {}  # Held, so that no id is used twice.
        self._mentioned, self._state = set(_ENTRIES), {"training"}

    def read(self, thing: Any) -> Iterator[bytes]:
        """Each pass may find code that mentions, or changes, what was passed before it."""
        known = None
        while known != (known := (len(self._mentioned), len(self._state))):
            self._met.clear()
            leaves = list(self._leaves(thing, 0))
        return (each if isinstance(each, bytes) else array_bytes(each) for each in leaves)

    def _leaves(self, thing: Any, depth: int) -> Iterator[bytes | np.ndarray]:
        if isinstance(thing, bool | int | float | str | bytes | enum.Enum | np.generic | None):
            if _is_setting(thing):
                yield ascii(thing.item() if isinstance(thing, np.generic) else thing).encode()
        elif isinstance(thing, np.ndarray):
            yield from [] if thing.dtype.hasobject else [thing]
        elif id(thing) not in self._met and depth < MAX_DEPTH:
            self._met[id(thing)] = thing
            for part in self._parts(thing):
                yield from self._leaves(part, depth + 1)

    def _parts(self, thing: Any) -> Iterator[Any]:
        torch = sys.modules.get("torch")
        if (fingerprint := self._ours(thing)) is not None:
            yield fingerprint
        elif torch and isinstance(thing, torch.Tensor):
            if not torch.nn.parameter.is_lazy(thing):
                plain = thing.dequantize() if thing.is_quantized else thing.to_dense()
                yield (plain.float() if plain.dtype == torch.bfloat16 else plain).numpy(force=True)
        elif torch and isinstance(thing, torch.nn.Module):
            for module in thing.modules():
                yield type(module).__name__
                yield from self._object(module)
            yield list(thing.state_dict().values())
        elif isinstance(thing, dict):
            yield from (part for pair in list(thing.items()) for part in pair)
        elif isinstance(thing, list | tuple):
            yield from thing
        elif isinstance(thing, set | frozenset):
            yield from sorted(ascii(each) for each in thing if isinstance(each, int | float | str))
        elif isinstance(thing, functools.partial):
            yield from (thing.func, thing.args, thing.keywords)
        elif isinstance(thing, MethodType):
            yield from (thing.__self__, thing.__func__)
        elif isinstance(thing, staticmethod | classmethod | property | functools.cached_property):
            yield from (getattr(thing, name, None) for name in ("__func__", "fget", "func"))
        elif isinstance(thing, FunctionType):
            yield from self._function(thing)
        elif inspect.isclass(thing):
            yield from self._class(thing)
        elif isinstance(thing, ModuleType):
            yield from [] if is_library(thing.__name__) else self._members(vars(thing))
        elif is_sb3_model(thing):
            yield getattr(thing, "policy", None)
        else:
            yield from self._object(thing)

    def _function(self, function: FunctionType) -> Iterator[Any]:
        yield getattr(function, "__wrapped__", None)
        if is_library(function.__module__ or "__main__"):
            return
        codes = list(_codes_in(function.__code__))
        names = {name for code in codes for name in code.co_names}
        self._mentioned |= names
        self._state |= _changed_by(function.__code__)
        for code in codes if self._reads_bytecode else ():
            constants = [each for each in code.co_consts if not isinstance(each, CodeType)]
            yield from (code.co_code, ascii(code.co_names), constants)
        yield from (function.__defaults__, function.__kwdefaults__)
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        closure = {name: _inside(cell) for name, cell in cells}
        self._mentioned |= closure.keys()
        used = {name: value for name, value in function.__globals__.items() if name in names}
        yield from self._members(closure | used | vars(function))

    def _class(self, kind: type) -> Iterator[Any]:
        for each in kind.__mro__:
            yield from [] if is_library(each.__module__) else self._members(vars(each))

    def _object(self, thing: Any) -> Iterator[Any]:
        fields = dict(getattr(thing, "__dict__", {}))
        yield from (type(thing), fields.get("__wrapped__"))
        # Of a library's objects, only those that hold nothing but a user's settings.
        if not is_library(type(thing).__module__) or type(thing).__name__.endswith("Namespace"):
            slots = getattr(type(thing), "__slots__", ())
            yield from self._members(fields | {name: getattr(thing, name, None) for name in slots})

    def _members(self, members: Mapping[str, Any]) -> Iterator[Any]:
        for name in sorted(members.keys() & self._mentioned):
            if name not in self._state and (name in _ENTRIES or not name.startswith("__")):
                yield from (name, members[name])


def array_bytes(array: np.ndarray) -> bytes:
    return f"{array.dtype}{array.shape}".encode() + array.tobytes()


def _is_setting(value: Any) -> bool:
    """Not where its files happen to lie, nor when it was made."""
    if isinstance(value, str):
        return not os.path.isabs(value)  # noqa: PTH117
    return not isinstance(value, int | float) or not _CLOCK_READING < abs(value) < float("inf")


def _inside(cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:  # It has not been given a value yet.
        return None


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        yield from _codes_in(constant) if isinstance(constant, CodeType) else ()


@functools.lru_cache(4096)
def _changed_by(function: CodeType) -> frozenset[str]:
    """The names that it assigns, and those whose contents it changes, as in `self.plan.pop()`."""
    steps = [step for code in _codes_in(function) for step in dis.get_instructions(code)]

    def start(step: dis.Instruction) -> Any:
        return step.positions and (step.positions.lineno, step.positions.col_offset)

    changes = {
        start(step)
        for step in steps
        if step.opname in ("STORE_SUBSCR", "STORE_SLICE", "DELETE_SUBSCR")
        or (step.opname in ("LOAD_METHOD", "LOAD_ATTR") and step.argval in _MUTATORS)
    }
    shared = ("STORE_DEREF", "LOAD_DEREF")  # Of these, not its own locals.
    return frozenset(
        step.argval
        for step in steps
        if (step.opname in _STORES or (step.opname in _LOADS and start(step) in changes))
        and (step.opname not in shared or step.argval in function.co_freevars)
    )
