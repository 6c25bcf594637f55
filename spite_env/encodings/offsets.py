"""Named parts of a flat array."""

from collections import namedtuple
from itertools import accumulate
from typing import Any


def offsets(name: str, sizes: dict[str, int]) -> tuple[Any, int]:
    """Where each named part starts, in a form that compiled code can read, and the whole size."""
    parts: Any = namedtuple(name, sizes)  # type: ignore[misc]
    *starts, size = accumulate(sizes.values(), initial=0)
    return parts(*starts), size
