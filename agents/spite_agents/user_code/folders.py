"""Imports from users' folders, and keeps two folders' modules of one name apart."""

import contextlib
import functools
import importlib.util
import inspect
import itertools
import os
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from spite_agents.user_code.sources import OUR_PACKAGES, is_installed
from spite_env import InputError
from spite_env.inputs import closest

_NOT_THE_USERS = Path("<installed>")
_IMPORTS_LOCK = threading.RLock()
_FOLDERS: dict[Path, "UserFolder"] = {}


class UserFolder:
    """Where another of the user's folders has a module of the same name, each keeps its own.

    The first has it in `sys.modules` as usual. A later one's is there only while its code runs. A
    private package, as `Importer` makes, would not do: `pickle` and `torch.load` look a class up
    by its module's plain name, and would silently find the other folder's.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._clashes: set[str] = set()
        self._modules: dict[str, ModuleType] = {}
        self._entries = [str(path)]  # Of `sys.path`, with those that its code has added.
        self._is_entered = False

    @property
    def modules_kept_apart(self) -> list[str]:
        return sorted(self._modules)

    def make_importable(self) -> None:
        importlib.invalidate_caches()
        self._clashes |= {name for name in _module_names(self._path, 1) if self._is_taken(name)}
        for earlier in itertools.takewhile(lambda path: path != self._path, list(_FOLDERS)):
            if not self._path.is_relative_to(earlier) and not earlier.is_relative_to(self._path):
                # A bot may put its subfolders on the path, at any time.
                for name in _module_names(earlier, 3) & _module_names(self._path, 3):
                    if (place := _place_of(name)) is None or place.is_relative_to(earlier):
                        self._clashes.add(name)
        if not self._clashes and str(self._path) not in sys.path:
            sys.path.insert(0, str(self._path))

    def running(self) -> contextlib.AbstractContextManager[None]:
        """Wraps every call of the folder's code, which may import at any time."""
        return self._with_own_modules() if self._clashes else contextlib.nullcontext()

    @contextlib.contextmanager
    def _with_own_modules(self) -> Iterator[None]:
        with _IMPORTS_LOCK:
            if self._is_entered:
                yield
                return
            whole_path = sys.path[:]
            shared = [entry for entry in whole_path if not self._is_anothers(Path(entry))]
            others, self._is_entered = self._swap(self._modules), True
            sys.path[:] = self._entries + shared
            try:
                yield
            finally:
                added = (entry for entry in sys.path if entry not in shared)
                self._entries = list(dict.fromkeys([*added, str(self._path)]))
                sys.path[:] = whole_path
                self._modules, self._is_entered = self._swap(others), False

    def _swap(self, modules: dict[str, ModuleType]) -> dict[str, ModuleType]:
        present = self._clashes & sys.modules.keys()
        if any("__path__" in vars(sys.modules[name]) for name in present):
            present = {name for name in list(sys.modules) if name.partition(".")[0] in present}
        taken_out = {name: sys.modules.pop(name) for name in present}
        sys.modules.update(modules)
        return taken_out

    def _is_taken(self, name: str) -> bool:
        place = _place_of(name)
        return place is not None and place != _NOT_THE_USERS and place.parent != self._path

    def _is_anothers(self, entry: Path) -> bool:
        others = (path for path in _FOLDERS if not self._path.is_relative_to(path))
        return not is_installed(entry) and any(map(entry.is_relative_to, others))


def user_folder(path: Path) -> UserFolder:
    return _FOLDERS.setdefault(path.resolve(), UserFolder(path.resolve()))


def find_name(module: ModuleType, name: str, place: str) -> Any:
    try:
        return functools.reduce(getattr, name.split("."), module)
    except AttributeError:
        names = [each for each in vars(module) if not each.startswith("_")]
        advice = f": did you mean {meant!r}?" if (meant := closest(name, names)) else ""
        raise InputError(f"{place} has no {name!r}{advice}") from None


def reached_modules(module: ModuleType) -> dict[str, Path]:
    """The files of the module, and of all the user's modules that its names lead to."""
    found: dict[Path, str] = {}
    scopes = [vars(module)]
    while scopes:
        scope = scopes.pop()
        file, name = Path(scope.get("__file__") or ""), scope.get("__name__", "")
        is_users = not is_installed(file) and not _is_standard_or_ours(name)
        if file.is_file() and file not in found and (is_users or not found):
            found[file] = name
            for value in scope.values():
                owner = (
                    value
                    if isinstance(value, ModuleType | FunctionType)
                    else inspect.getmodule(value)
                )
                scopes.append(getattr(owner, "__globals__", None) or getattr(owner, "__dict__", {}))
    return {name: file for file, name in sorted(found.items())}


def modules_to_upload() -> list[str]:
    """The imported modules that are not installed, and so are on no other machine."""
    library = Path(os.__file__).resolve().parent
    folders = (Path(entry).resolve() for entry in sys.path)
    # The script's folder and PYTHONPATH precede the standard library in the path.
    own_folders = set(itertools.takewhile(lambda folder: folder != library, folders))
    own_folders |= _FOLDERS.keys()
    places = set()
    for name, module in list(sys.modules.items()):
        if "." in name or name.startswith("__") or name in OUR_PACKAGES:
            continue
        found = getattr(module, "__dict__", {})
        paths = [*found["__path__"]] if "__path__" in found else [found.get("__file__") or ""]
        places |= {Path(path).absolute() for path in paths if path}
    return sorted(
        str(place)
        for place in places
        if place.parent.resolve() in own_folders
        and not is_installed(place)  # Ray puts a folder of its own at the front of the path.
        and (place.is_dir() or place.suffix == ".py")
    )


def _is_standard_or_ours(name: str) -> bool:
    return name.partition(".")[0] in {*sys.stdlib_module_names, *OUR_PACKAGES}


def _place_of(name: str) -> Path | None:
    """The file or folder that importing the name would give now."""
    with contextlib.suppress(ValueError):  # It was put in `sys.modules` by hand.
        if (spec := importlib.util.find_spec(name)) is None:
            return None
        place = Path(next(iter(spec.submodule_search_locations or ()), spec.origin or ""))
        if not _is_standard_or_ours(name) and not is_installed(place):
            return place.parent.resolve() / place.name
    return _NOT_THE_USERS


def _module_names(folder: Path, depth: int) -> set[str]:
    """Of the files and packages down to that depth."""
    patterns = ("*/" * level + "*.py" for level in range(depth + 1))
    files = (file.relative_to(folder) for pattern in patterns for file in folder.glob(pattern))
    names = {name for file in files for name in file.with_suffix("").parts[:depth]}
    return {name for name in names if "." not in name and not name.startswith("__")}
