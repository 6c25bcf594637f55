"""What a user's live function or object goes by: its code, its settings and its weights.

Only what its code mentions counts.
"""

import enum
import functools
import hashlib
import inspect
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from spite_agents.user_code.played import Fields, Reading
from spite_agents.user_code.sources import is_library
from spite_env.play import METHODS, codes_in, is_sb3_model

MAX_DEPTH = 32
_LARGEST_SETTING = 1e9  # Beyond it lie times of day and drawn seeds.
_CLOCK_AT_IMPORT = time.perf_counter()
_ENTRIES = {*METHODS, "explain", "seed", "initial_state", "forward", "__call__"}
_READS_ANY_ATTRIBUTE = {"getattr", "vars", "__dict__"}


class Contents:
    """`ours` gives the fingerprint of an agent or a model of ours, and None for anything else.

    Bytecode differs between Pythons, so it is left out where the source is known.
    """

    def __init__(
        self,
        ours: Callable[[Any], str | None] = lambda _: None,
        *,
        reads_bytecode: bool = False,
        entries: Iterable[str] = (),
    ) -> None:
        self._ours, self._reads_bytecode = ours, reads_bytecode
        self._entries = _ENTRIES | set(entries)
        self._met: dict[int, Any] = {}  # Held, so that no id is used twice.
        self.mentioned = set(self._entries)
        self.readings: dict[tuple[int, bool], Reading] = {}  # Of all in it that can change.

    def digest(self, thing: Any) -> str:
        known = None
        while known != (known := len(self.mentioned)):  # Code may mention what came before it.
            self._met.clear()
            leaves = list(self._leaves(thing, 0))
        return digest_of_parts(leaves)

    def _leaves(self, thing: Any, depth: int) -> Iterator[bytes]:
        thing = str(thing) if isinstance(thing, PurePath) else thing
        if isinstance(thing, bool | int | float | str | bytes | enum.Enum | np.generic | None):
            yield ascii(_as_setting(thing)).encode()
        elif id(thing) not in self._met and depth < MAX_DEPTH:
            self._met[id(thing)] = thing
            for part in self._parts(thing):
                yield from self._leaves(part, depth + 1)

    def _parts(self, thing: Any) -> Iterator[Any]:
        torch = sys.modules.get("torch")
        if (fingerprint := self._ours(thing)) is not None:
            yield fingerprint
        elif _is_array(thing):
            yield from self._items(thing, lambda: {0: _array_digest(thing)}).values()
        elif torch and isinstance(thing, torch.nn.Module):
            yield from self._network(thing)
        elif isinstance(thing, dict):
            yield from (part for pair in self._items(thing, thing.copy).items() for part in pair)
        elif isinstance(thing, list):
            yield from self._items(thing, lambda: dict(enumerate(thing))).values()
        elif isinstance(thing, tuple):
            yield from thing
        elif isinstance(thing, set | frozenset):
            members = self._items(thing, lambda: dict.fromkeys(thing))
            yield from sorted(
                ascii(each) for each in members if isinstance(each, int | float | str)
            )
        elif isinstance(thing, functools.partial):
            yield from (thing.func, thing.args, thing.keywords)
        elif isinstance(thing, MethodType):
            yield from (thing.__self__, thing.__func__)
        elif isinstance(thing, staticmethod | classmethod | property | functools.cached_property):
            yield from (getattr(thing, name, None) for name in ("__func__", "fget", "func"))
        elif isinstance(thing, FunctionType):
            yield from self._function(thing)
        elif inspect.isclass(thing):
            for each in thing.__mro__:
                yield from [] if is_library(each.__module__) else self._members(each)
        elif isinstance(thing, ModuleType):
            yield from [] if is_library(thing.__name__) else self._members(vars(thing))
        elif is_sb3_model(thing):
            yield getattr(thing, "policy", None)
        else:
            yield from self._object(thing)

    def _network(self, network: Any) -> Iterator[Any]:
        for layer in network.modules():
            yield from (type(layer).__name__, *self._object(layer))

        def weights() -> Fields:
            state = network.state_dict().items()
            return {name: _array_digest(each) if _is_array(each) else each for name, each in state}

        yield from self._items(network, weights).values()

    def _function(self, function: FunctionType) -> Iterator[Any]:
        yield getattr(function, "__wrapped__", None)
        if is_library(function.__module__ or "__main__"):
            yield function.__name__
            return
        codes = list(codes_in(function.__code__))
        names = {name for code in codes for name in code.co_names}
        self.mentioned |= names
        for code in codes if self._reads_bytecode else ():
            constants = [each for each in code.co_consts if not isinstance(each, CodeType)]
            yield from (code.co_code, ascii(code.co_names), *constants)
        yield from (function.__defaults__, function.__kwdefaults__)
        for cell in function.__closure__ or ():
            yield from self._items(cell, functools.partial(_inside, cell)).values()
        yield from self._members(function.__globals__, names)
        yield from self._members(function)

    def _object(self, thing: Any) -> Iterator[Any]:
        kind, fields = type(thing), _attributes(thing)
        yield from (kind, fields.get("__wrapped__"))
        if not is_library(kind.__module__) or kind.__name__.endswith("Namespace"):
            reads_any = not self.mentioned.isdisjoint(_READS_ANY_ATTRIBUTE)
            yield from self._members(thing, set(fields) if reads_any else None)
        elif callable(thing) or hasattr(kind, "predict"):  # Of a fitted model, its numbers.
            yield getattr(thing, "__name__", None) if inspect.isroutine(thing) else kind.__name__
            for each in fields.values():
                yield from filter(_is_array, each if isinstance(each, list) else [each])

    def _members(self, holder: Any, names: set[str] | None = None) -> Iterator[Any]:
        members = self._read(holder, functools.partial(_attributes, holder), is_container=False)
        for name in sorted(members.keys() & (self.mentioned if names is None else names)):
            if name in self._entries or not name.startswith("__"):
                yield from (name, members[name])

    def _items(self, container: Any, read: Callable[[], Fields]) -> Fields:
        return self._read(container, read, is_container=True)

    def _read(self, holder: Any, read: Callable[[], Fields], *, is_container: bool) -> Fields:
        if (key := (id(holder), is_container)) not in self.readings:
            self.readings[key] = Reading(holder, read(), read, is_container)
        return self.readings[key].without_play()


def digest_of_parts(parts: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(b"%d:" % len(part))
        digest.update(part)
    return digest.hexdigest()


def array_bytes(array: np.ndarray) -> bytes:
    return f"{array.dtype}{array.shape}".encode() + array.tobytes()


def _is_array(thing: Any) -> bool:
    torch = sys.modules.get("torch")
    return isinstance(thing, (np.ndarray, torch.Tensor) if torch else np.ndarray)


def _array_digest(array: Any) -> str | None:
    if not isinstance(array, np.ndarray):
        torch = sys.modules["torch"]
        if torch.nn.parameter.is_lazy(array):
            return None
        plain = array.dequantize() if array.is_quantized else array.to_dense()
        array = (plain.float() if plain.dtype == torch.bfloat16 else plain).numpy(force=True)
    return None if array.dtype.hasobject else digest_of_parts([array_bytes(array)])


def _attributes(thing: Any) -> Fields:
    if isinstance(thing, dict):  # A module's names.
        return dict(thing)
    fields = dict(getattr(thing, "__dict__", {}))
    if (torch := sys.modules.get("torch")) and isinstance(thing, torch.nn.Module):
        return {name: fields[name] for name in fields.keys() - vars(torch.nn.Module()).keys()}
    slots = () if inspect.isclass(thing) else getattr(type(thing), "__slots__", ())
    return fields | {name: getattr(thing, name, None) for name in slots}


def _as_setting(value: Any) -> Any:
    """Without where its files happen to lie, or when it was made."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, str) and os.path.isabs(value):  # noqa: PTH117
        return PurePath(value).suffix and PurePath(value).name
    if not isinstance(value, int | float):
        return value
    is_clock = _CLOCK_AT_IMPORT < value < time.perf_counter() and value != round(value, 4)
    return None if is_clock or _LARGEST_SETTING < abs(value) < float("inf") else value


def _inside(cell: Any) -> Fields:
    try:
        return {0: cell.cell_contents}
    except ValueError:  # It has not been given a value yet.
        return {}
