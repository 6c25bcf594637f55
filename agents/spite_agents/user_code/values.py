"""The values that a network or a reward reads from its modules, once they have been imported.

A file's text does not fix them: it may read a data file, and a script may set them.
"""

import inspect
from collections.abc import Iterable, Mapping
from types import ModuleType
from typing import Any

from spite_agents.user_code.contents import Contents

Values = dict[str, str]  # A digest for each `module.name`.


def values_in(modules: Mapping[str, ModuleType], names: Iterable[str]) -> Values:
    """Data come before the classes that may read them, so the first difference is its own cause."""
    names, found = {name for name in names if name[:2] != "__"}, []
    for place, module in modules.items():
        for name in sorted(names & vars(module).keys()):
            value = vars(module)[name]
            if not inspect.ismodule(value):
                found.append((callable(value), f"{place}.{name}", value))
    found.sort(key=lambda each: each[0])
    return {key: Contents(entries={*names, "__init__"}).digest(value) for _, key, value in found}


def names_read_by(thing: Any) -> set[str]:
    contents = Contents(entries=["__init__", "critic"])
    contents.digest(thing)
    return contents.mentioned


def differences(first: Values, second: Values) -> list[str]:
    return [key for key in first if second.get(key, first[key]) != first[key]]
