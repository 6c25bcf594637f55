"""Runs sources that are held in memory, so that any number of versions of a file can meet.

Each set gets a package of its own, into which its import statements are led.
"""

import builtins
import contextlib
import importlib
import importlib.util
import itertools
import linecache
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from spite_agents.user_code.sources import Source, find_source, is_library
from spite_env.jit import cache_apart

PREFIX = "_spite_"
_NUMBERS = itertools.count()


class Importer:
    """`find` gives a module's source, or None. Data files are looked for under `folder`."""

    def __init__(self, find: Callable[[str], Source | None], folder: Path) -> None:
        self._find, self._folder, self._package = find, folder, f"{PREFIX}{next(_NUMBERS)}"
        self._tops: set[str] = set()  # The top-level names that are led here.
        self._builtins = vars(builtins) | {"__import__": self._import}
        sys.modules[self._package] = root = ModuleType(self._package)
        root.__path__ = []
        _Finder.importers[self._package] = self
        if _Finder not in sys.meta_path:
            sys.meta_path.insert(0, _Finder)

    @property
    def modules(self) -> dict[str, ModuleType]:
        """Those that have been imported, by their plain names."""
        prefix = f"{self._package}."
        own = sorted(name for name in list(sys.modules) if name.startswith(prefix))
        return {name.removeprefix(prefix): sys.modules[name] for name in own}

    def module(self, name: str) -> ModuleType:
        self._open_packages(name)
        return importlib.import_module(f"{self._package}.{name}")

    def spec_of(self, name: str) -> ModuleSpec | None:
        private, source = f"{self._package}.{name}", self._find(name)
        if source is None:
            return None
        original = find_source(name, self._folder)
        place = Path((original or source).path)
        return importlib.util.spec_from_file_location(
            private,
            place,
            loader=_Loader(private, str(place), source, self._builtins),
            submodule_search_locations=[str(place.parent)] if source.is_package else None,
        )

    def _open_packages(self, name: str) -> None:
        """Make those above a module that have no file of their own."""
        if (parent := name.rpartition(".")[0]) and f"{self._package}.{parent}" not in sys.modules:
            self._open_packages(parent)
            if self._find(parent) is None:
                above, _, child = f"{self._package}.{parent}".rpartition(".")
                spec = ModuleSpec(f"{above}.{child}", None, is_package=True)
                spec.submodule_search_locations = [str(self._folder.joinpath(*parent.split(".")))]
                sys.modules[spec.name] = package = importlib.util.module_from_spec(spec)
                setattr(importlib.import_module(above), child, package)

    def _is_led_here(self, name: str, members: Any = ()) -> bool:
        top = name.partition(".")[0]
        # Of an installed package, only the file that was named is held.
        if top not in self._tops and is_library(top) and self._find(top) is None:
            return False
        for each in top, name, *(f"{name}.{member}" for member in members or ()):
            if self._find(each) is not None:
                self._tops.add(top)
                self._open_packages(each)
        return top in self._tops

    def _plain(self, name: str, package: str | None) -> str:
        return importlib.util.resolve_name(name, (package or "").removeprefix(f"{self._package}."))

    def _import(
        self, name: str, scope: Any = None, _locals: Any = None, members: Any = (), level: int = 0
    ) -> ModuleType:
        if level:
            package = scope["__package__"]
            name = self._plain("." * level + name, "" if package == self._package else package)
        if self._is_led_here(name, members):
            module = builtins.__import__(f"{self._package}.{name}", fromlist=members or ())
            return module if members else self.module(name.partition(".")[0])
        module = builtins.__import__(name, fromlist=members or ())
        if module is importlib:
            module = ModuleType("importlib")
            vars(module).update(vars(importlib), import_module=self._import_module)
        return module

    def _import_module(self, name: str, package: str | None = None) -> ModuleType:
        name = self._plain(name, package).removeprefix(f"{self._package}.")
        return self.module(name) if self._is_led_here(name) else importlib.import_module(name)


class _Finder:
    importers: dict[str, Importer] = {}  # noqa: RUF012

    @classmethod
    def find_spec(cls, name: str, *_: Any, **__: Any) -> ModuleSpec | None:
        package, _dot, rest = name.partition(".")
        return cls.importers[package].spec_of(rest) if package in cls.importers else None


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, source: Source, names: dict[str, Any]) -> None:
        super().__init__(name, path)
        self._source, self._builtins = source, names

    def get_code(self, fullname: str) -> CodeType:
        text, path, _ = self._source
        code = compile(text, path, "exec", dont_inherit=True)
        lines = importlib.util.decode_source(text).splitlines(keepends=True)
        if not Path(path).is_file():  # So that tracebacks and TorchScript can still read it.
            linecache.cache[path] = len(text), None, lines, path
        return code

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = self._builtins
        # Numba's cache goes by the file, and would name this module to the user's other programs.
        with cache_apart() if b"numba" in self._source.text else contextlib.nullcontext():
            super().exec_module(module)
