"""Reads a pickle as a description of what it would do. Nothing is imported, and nothing called."""

import io
import pickle
from typing import Any, ClassVar


class NeedsCode(Exception):
    """Only running the pickle would tell its value. The message names what it holds."""


class Call:
    """An object that the pickle would make. Each class or function that it names is a subclass."""

    maker: ClassVar[tuple[str, str]]  # The module and the name.
    arguments: tuple[Any, ...]
    state: Any
    items: dict[Any, Any]

    def __new__(cls, *arguments: Any, **_: Any) -> "Call":
        call = super().__new__(cls)
        call.arguments, call.state, call.items = arguments, None, {}
        return call

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, key: Any, value: Any) -> None:
        self.items[key] = value

    def __call__(self, *_: Any) -> None:
        raise NeedsCode("an object that is more than data")

    extend = add = __call__


class _Describer(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type[Call]:
        return type("Call", (Call,), {"maker": (module, name)})


def describe(content: bytes) -> Any:
    """Plain values and containers, with a `Call`, or a subclass of it, in the place of all else."""
    return _Describer(io.BytesIO(content)).load()
