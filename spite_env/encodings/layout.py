"""Named features, end to end. A layout gives an encoder its offsets, and a space its bounds."""

import math
from collections import namedtuple
from collections.abc import Mapping
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box

from spite_env.engine.state import unsigned
from spite_env.jit import jit


class Entry(NamedTuple):
    shape: tuple[int, ...]
    meaning: str
    high: int = 1
    low: int = 0


class Feature(NamedTuple):
    """One named feature of an encoding.

    Attributes:
        part: The key of the array that it lies in, if the observation is a dict, and else None.
        at: Its slice of that array's last axis.
        shape: What that slice may be reshaped to.
        low: Its least value.
        high: Its greatest value.
        meaning: What it holds, in words.

    Examples:
        >>> from spite_env import ENCODINGS, Game
        >>> hand = ENCODINGS["tensor"].features["hand"]
        >>> Game(seed=0).observe(0)[hand.at].shape
        (13,)
    """

    part: str | None
    at: slice
    shape: tuple[int, ...]
    low: int
    high: int
    meaning: str


def offsets(shapes: Mapping[str, int | tuple[int, ...]]) -> tuple[Any, int]:
    """Where each named part starts, in a form that compiled code can read, and the whole size."""
    sizes = (each if isinstance(each, int) else math.prod(each) for each in shapes.values())
    *starts, size = accumulate(sizes, initial=0)
    parts: Any = namedtuple("Offsets", shapes)  # type: ignore[misc]
    return parts(*starts), size


class Layout:
    """An array whose last axis holds the entries end to end. `rows` are its other axes."""

    def __init__(
        self, entries: dict[str, Entry], dtype: type = np.float32, rows: tuple[int, ...] = ()
    ) -> None:
        self.entries, self.dtype = entries, np.dtype(dtype)
        self.at, self.size = offsets({name: entry.shape for name, entry in entries.items()})
        self.shape = (*rows, self.size)

    def with_seats(self, block: "Layout", players: int) -> "Layout":
        """With the block once more at the end for each seat beyond the opponent's."""
        further = {
            f"seat_{places}_{name}": entry
            for places in range(2, players)
            for name, entry in block.entries.items()
        }
        return Layout(self.entries | further, self.dtype.type, self.shape[:-1])

    def features(self, part: str | None = None) -> dict[str, Feature]:
        places = map(slice, self.at, [*self.at[1:], self.size])
        return {
            name: Feature(part, at, entry.shape, entry.low, entry.high, entry.meaning)
            for (name, entry), at in zip(self.entries.items(), places, strict=True)
        }

    def space(self) -> Box:
        low, high = np.empty((2, *self.shape), self.dtype)
        for feature in self.features().values():
            low[..., feature.at], high[..., feature.at] = feature.low, feature.high
        return Box(low, high, dtype=self.dtype.type)


def of_one_seat(entries: dict[str, Entry], *names: str) -> dict[str, Entry]:
    """Those entries that have a part for the observer and one for the opponent, as one part."""
    return {
        name: entries[name]._replace(shape=entries[name].shape[1:], meaning=f"its `{name}`")
        for name in names
    }


@jit.small
def put(out: np.ndarray, index: int, value: Any) -> None:
    out[unsigned(index)] = value


@jit.small
def put_share(out: np.ndarray, index: int, amount: int, whole: int) -> None:
    """`amount / whole`, kept between -1 and 1."""
    put(out, index, np.float32(max(min(amount, whole), -whole)) * np.float32(1 / whole))


@jit.small
def clear(out: np.ndarray, first: int, end: int) -> None:
    for index in range(first, end):
        put(out, index, 0)


@jit.small
def fill(out: np.ndarray, value: int) -> None:
    for index in range(len(out)):
        put(out, index, value)
