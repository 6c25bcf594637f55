"""Reads a pickle as a description of what it would do. Nothing is imported, and nothing called."""

import pickletools
from dataclasses import dataclass, field
from typing import Any

_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False}
_EMPTY = {"EMPTY_DICT": dict, "EMPTY_LIST": list, "EMPTY_TUPLE": tuple, "EMPTY_SET": set}
_TUPLES = {"TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}
_LITERALS = {"BININT", "BININT1", "BININT2", "LONG1", "BINFLOAT", "SHORT_BINUNICODE", "BINUNICODE"}
_LITERALS |= {"SHORT_BINBYTES", "BINBYTES", "BYTEARRAY8"}


class NeedsCode(Exception):
    """Only running the pickle would tell its value. The message names what it holds."""


@dataclass(frozen=True)
class Name:
    """A class or a function that the pickle would import."""

    module: str
    name: str


@dataclass(eq=False)
class Call:
    """An object that it would make, and then give a state and items."""

    maker: Any
    arguments: tuple[Any, ...]
    state: Any = None
    items: dict[Any, Any] = field(default_factory=dict)


def describe(content: bytes) -> Any:
    """Plain values and containers, with a `Name` or a `Call` in the place of all else."""
    stack: list[Any] = []
    marks: list[int] = []
    memo: list[Any] = []

    def take(count: int | None = None) -> list[Any]:
        """That many from the top, or else all since the last mark."""
        start = marks.pop() if count is None else len(stack) - count
        taken, stack[start:] = stack[start:], []
        return taken

    for opcode, argument, _ in pickletools.genops(content):
        match step := opcode.name:
            case "PROTO" | "FRAME" | "STOP":
                pass
            case _ if step in _LITERALS:
                stack.append(argument)
            case _ if step in _CONSTANTS:
                stack.append(_CONSTANTS[step])
            case _ if step in _EMPTY:
                stack.append(_EMPTY[step]())
            case "MARK":
                marks.append(len(stack))
            case "POP":
                stack.pop()
            case "MEMOIZE":
                memo.append(stack[-1])
            case "BINGET" | "LONG_BINGET":
                stack.append(memo[argument])  # type: ignore[index]
            case "TUPLE" | "TUPLE1" | "TUPLE2" | "TUPLE3":
                stack.append(tuple(take(_TUPLES.get(step))))
            case "STACK_GLOBAL":
                stack.append(Name(*take(2)))
            case "REDUCE" | "NEWOBJ":
                stack.append(Call(*take(2)))
            case "BUILD":
                state = stack.pop()
                stack[-1].state = state
            case "APPEND" | "APPENDS":
                added = take(1 if step == "APPEND" else None)
                if not isinstance(stack[-1], list):
                    raise NeedsCode("a sequence of a class of its own")
                stack[-1].extend(added)
            case "SETITEM" | "SETITEMS":
                pairs = take(2 if step == "SETITEM" else None)
                items = stack[-1].items if isinstance(stack[-1], Call) else stack[-1]
                items.update(zip(pairs[::2], pairs[1::2], strict=True))
            case _:
                raise NeedsCode("an object that is more than data")
    return stack.pop()
