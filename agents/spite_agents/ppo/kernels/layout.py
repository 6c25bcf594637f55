from collections import namedtuple
from itertools import accumulate
from typing import Any


def lay_out(name: str, sizes: dict[str, int]) -> tuple[Any, int]:
    """Where each named part starts, in a form that compiled code can read, and the whole size."""
    *starts, size = 0, *accumulate(sizes.values())
    return namedtuple(name, sizes)(*starts), size  # type: ignore[misc]
