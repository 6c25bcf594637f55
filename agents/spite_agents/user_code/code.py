"""A user's source file held as bytes, so that a run can keep it, and who may run such a copy."""

import contextlib
import functools
import hashlib
import importlib.util
import sys
import threading
import traceback
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from spite_agents.user_code.folders import find_name, source_files, user_folder
from spite_env.errors import InputError, brief
from spite_env.inputs.files import as_path
from spite_env.play.adapters import describe_error

_MODULE_PREFIX = "_spite_"
_MODULES_LOCK = threading.RLock()


class Code(NamedTuple):
    """`spec` is `file.py:name` or `module:name`, and `file` is where the source was read."""

    spec: str
    source: bytes
    file: str

    @classmethod
    def find(cls, spec: str) -> "Code":
        """The original, as it is now."""
        place = _place(spec)
        if place.endswith(".py"):
            return cls.read(spec, as_path(place))
        found = _find_module(place)
        if found is None or not (found.origin or "").endswith(".py"):
            raise InputError(f"cannot load {spec}: there is no Python file for the module {place}")
        return cls.read(spec, Path(found.origin or ""))

    @classmethod
    def read(cls, spec: str, file: Path) -> "Code":
        try:
            return cls(spec, file.read_bytes(), str(file.absolute()))
        except OSError as error:
            raise InputError(f"cannot load {spec}: {file}: {error.strerror}") from None

    def load(self) -> Any:
        """What the name stands for. This runs the source, once in a process."""
        try:
            return find_name(self._module(), self.spec.rpartition(":")[2], _place(self.spec))
        except SystemExit:
            problem = (
                "it exits as it is imported; put its script under `if __name__ == '__main__':`"
            )
            raise InputError(f"cannot load {self.spec}: {problem}") from None
        except Exception as error:
            raise InputError(f"cannot load {self.spec}: {describe_error(error)}") from error

    def other_files(self) -> list[Path]:
        """The user's files that it imports, of which no copy is kept."""
        module = self._module()
        return [file for file in source_files(module) if str(file) != module.__file__]

    def _module(self) -> ModuleType:
        with _MODULES_LOCK:
            return _run(self, Path.cwd())


@functools.cache
def _run(code: Code, working_folder: Path) -> ModuleType:
    """Under a name of its own, so that any number of versions of one file can play each other."""
    place = _place(code.spec)
    module = ModuleType(_MODULE_PREFIX + hashlib.sha256(repr(code).encode()).hexdigest()[:16])
    if place.endswith(".py"):
        module.__file__ = str(original := as_path(place).absolute())
        folder = user_folder(original.parent)
        folder.make_importable()
    else:
        if found := _find_module(place):  # So that relative imports work while it is there.
            module.__file__, module.__package__ = found.origin, found.parent
        folder = user_folder(working_folder)
    sys.modules[module.__name__] = module
    with folder.running():
        exec(compile(code.source, code.file, "exec"), vars(module))
    return module


def describe_own_error(error: Exception) -> str:
    """With the last line that it passed in a user's `Code`."""
    places = [
        f" ({frame.f_code.co_filename}, line {line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").startswith(_MODULE_PREFIX)
    ]
    return describe_error(error) + "".join(places[-1:])


def _find_module(name: str) -> ModuleSpec | None:
    user_folder(Path.cwd()).make_importable()
    with contextlib.suppress(ImportError, ValueError):
        return importlib.util.find_spec(name)
    return None


def _place(spec: str) -> str:
    return check_spec(spec).rpartition(":")[0]


def check_spec(spec: Any) -> str:
    place, _, name = spec.rpartition(":") if isinstance(spec, str) else ("", "", "")
    words = name.split(".") + ([] if place.endswith(".py") else place.split("."))
    if not all(word.isidentifier() for word in words):
        raise InputError(f"name it by its file or module, as in my_file.py:Name, not {brief(spec)}")
    return spec
