"""Named parts of a flat array."""

import math
from collections import namedtuple
from collections.abc import Mapping
from itertools import accumulate
from typing import Any


def offsets(shapes: Mapping[str, int | tuple[int, ...]]) -> tuple[Any, int]:
    """Where each named part starts, in a form that compiled code can read, and the whole size."""
    sizes = (each if isinstance(each, int) else math.prod(each) for each in shapes.values())
    *starts, size = accumulate(sizes, initial=0)
    parts: Any = namedtuple("Offsets", shapes)  # type: ignore[misc]
    return parts(*starts), size
