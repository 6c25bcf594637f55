"""Imports from users' folders, and keeps two folders' modules of one name apart."""

import contextlib
import importlib.util
import itertools
import os
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

_OUR_PACKAGES = "spite_env", "spite_agents", "spite_train", "spite_cli"
_IMPORTS_LOCK = threading.RLock()
_FOLDERS: dict[Path, "UserFolder"] = {}


class UserFolder:
    """Where another of the user's folders has a module of the same name, each keeps its own.

    The first has it in `sys.modules` as usual. A later one's is there only while its code runs.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._clashes: set[str] = set()
        self._modules: dict[str, ModuleType] = {}
        self._is_entered = False

    @property
    def modules_kept_apart(self) -> list[str]:
        return sorted(self._modules)

    def make_importable(self) -> None:
        importlib.invalidate_caches()
        self._clashes |= set(filter(self._is_taken, _module_names(self._path)))
        if str(self._path) not in sys.path:
            sys.path.insert(len(sys.path) if self._clashes else 0, str(self._path))

    def running(self) -> contextlib.AbstractContextManager[None]:
        """Wraps every call of the folder's code, which may import at any time."""
        return self._with_own_modules() if self._clashes else contextlib.nullcontext()

    @contextlib.contextmanager
    def _with_own_modules(self) -> Iterator[None]:
        with _IMPORTS_LOCK:
            if self._is_entered:
                yield
                return
            others, self._is_entered = self._swap(self._modules), True
            sys.path.insert(0, str(self._path))
            try:
                yield
            finally:
                sys.path.remove(str(self._path))
                self._modules, self._is_entered = self._swap(others), False

    def _swap(self, modules: dict[str, ModuleType]) -> dict[str, ModuleType]:
        present = self._clashes & sys.modules.keys()
        if any("__path__" in vars(sys.modules[name]) for name in present):
            present = {name for name in list(sys.modules) if name.partition(".")[0] in present}
        taken_out = {name: sys.modules.pop(name) for name in present}
        sys.modules.update(modules)
        return taken_out

    def _is_taken(self, name: str) -> bool:
        try:
            spec = importlib.util.find_spec(name)
        except ValueError:  # It was put in `sys.modules` by hand.
            return False
        if spec is None or name in sys.stdlib_module_names or name in _OUR_PACKAGES:
            return False
        place = Path(next(iter(spec.submodule_search_locations or ()), spec.origin or "."))
        return not _is_installed(place) and place.parent.resolve() != self._path.resolve()


def user_folder(path: Path) -> UserFolder:
    return _FOLDERS.setdefault(path.resolve(), UserFolder(path))


def modules_to_upload() -> list[str]:
    """The imported modules that are not installed, and so are on no other machine."""
    library = Path(os.__file__).resolve().parent
    folders = (Path(entry).resolve() for entry in sys.path)
    # The script's folder and PYTHONPATH precede the standard library in the path.
    own_folders = set(itertools.takewhile(lambda folder: folder != library, folders))
    own_folders |= _FOLDERS.keys()
    places = set()
    for name, module in list(sys.modules.items()):
        if "." in name or name.startswith("__") or name in _OUR_PACKAGES:
            continue
        found = getattr(module, "__dict__", {})
        paths = [*found["__path__"]] if "__path__" in found else [found.get("__file__") or ""]
        places |= {Path(path).absolute() for path in paths if path}
    return sorted(
        str(place)
        for place in places
        if place.parent.resolve() in own_folders
        and not _is_installed(place)  # Ray puts a folder of its own at the front of the path.
        and (place.is_dir() or place.suffix == ".py")
    )


def _is_installed(place: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(place.parts)


def _module_names(folder: Path) -> set[str]:
    names = {file.stem for file in folder.glob("*.py")}
    names |= {file.parent.name for file in folder.glob("*/*.py")}
    return {name for name in names if "." not in name and not name.startswith("__")}
