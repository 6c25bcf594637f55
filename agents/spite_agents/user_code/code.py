"""A user's source files held as bytes, so that a run can keep them, and a worker be sent them."""

import contextlib
import functools
import importlib.util
import linecache
import sys
import threading
import traceback
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from spite_agents.user_code.folders import find_name, user_folder
from spite_agents.user_code.importer import Importer
from spite_agents.user_code.sources import (
    Source,
    add_with_imports,
    digest_of,
    find_source,
    is_library,
)
from spite_agents.user_code.values import Values, differences, names_read_by, values_in
from spite_env import InputError
from spite_env.inputs import as_path, brief, errors_in, write_atomically
from spite_env.play import describe_error

_LOADING_LOCK = threading.RLock()


class Code:
    """What `file.py:name` or `module:name` needs: by module, its file and those that it imports.

    An original `is_open` until it is saved: a file that only running it shows it to need is added.
    """

    def __init__(self, spec: str, sources: dict[str, Source], *, is_open: bool = False) -> None:
        self.spec, self.sources, self.is_open = spec, sources, is_open
        self._importer: Importer | None = None
        self._names: set[str] = set()
        self._values: Values | None = None  # As they were when it was first loaded.

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_importer": None}

    def __deepcopy__(self, _memo: Any) -> "Code":
        return self

    @classmethod
    def find(cls, spec: str) -> "Code":
        """The original, as it is now."""
        code, place = cls(spec, {}, is_open=True), _place(spec)
        with errors_in(f"cannot load {spec}"):
            is_file = place.endswith(".py")
            entry = Source.read(as_path(place)) if is_file else _module_source(place)
        code.sources[code.module] = entry._replace(is_package=entry.is_package and not is_file)
        code.add([code.module])
        return code

    @classmethod
    def read(cls, spec: str, file: Path) -> "Code":
        """The copy that `save` wrote."""
        code, imports = cls(spec, {}), _imports_beside(file)
        with errors_in(f"cannot load {spec}"):
            for path in sorted(imports.rglob("[!.]*.py")):
                name = ".".join(path.relative_to(imports).with_suffix("").parts)
                code.sources[name.removesuffix(".__init__")] = Source.read(path)
            is_package = imports.joinpath(*code.module.split(".")).is_dir()
            code.sources[code.module] = Source.read(file)._replace(is_package=is_package)
        code.add([code.module])  # What a copy lacks is taken from beside the original.
        return code

    def save(self, file: Path) -> None:
        """What it imports goes in a folder beside the file."""
        self.is_open, imports = False, _imports_beside(file)
        files = {
            imports
            / (name.replace(".", "/") + ("/__init__.py" if each.is_package else ".py")): each
            for name, each in self.sources.items()
            if name != self.module
        }
        for path in set(imports.rglob("*.py")) - files.keys():
            path.unlink()
        for path, source in (files | {file: self.sources[self.module]}).items():
            if not path.is_file() or path.read_bytes() != source.text:
                path.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(path, source.text)

    @property
    def module(self) -> str:
        place = _place(self.spec)
        return as_path(place).stem.replace(".", "_") if place.endswith(".py") else place

    @property
    def file(self) -> str:
        return self.sources[self.module].path

    @property
    def fingerprint(self) -> str:
        return digest_of(self.sources)

    def add(self, modules: Iterable[str]) -> None:
        """Those of them that are the user's, with all that they import."""
        for name in modules:
            add_with_imports(self.sources, name, self._folder)

    def changed_since(self, copy: "Code") -> list[str]:
        """The files of this original that differ from those of a copy."""
        if self.is_open:
            self.add(copy.sources.keys() - self.sources.keys())
            if copy.sources.keys() - self.sources.keys():  # It may extend the path as it runs.
                Code(self.spec, self.sources, is_open=True).load()
                self.add(copy.sources.keys() - self.sources.keys())
        both = ((self.sources.get(name), source) for name, source in copy.sources.items())
        return [(own or kept).path for own, kept in both if not own or own.digest != kept.digest]

    def load(self) -> Any:
        """What the name stands for. The first call runs the source."""
        try:
            with _LOADING_LOCK:
                if self._importer is None:
                    user_folder(self._folder).make_importable()  # For pickles, which go by name.
                    self._importer = Importer(functools.cache(self._source_of), self._folder)
            module = self._importer.module(self.module)
            found = find_name(module, name := self.spec.rpartition(":")[2], _place(self.spec))
            if self._values is None:
                self._names = names_read_by(found) | {name}
                self._values = values_in(self._importer.modules, self._names)
            return found
        except SystemExit:
            problem = (
                "it exits as it is imported; put its script under `if __name__ == '__main__':`"
            )
            raise InputError(f"cannot load {self.spec}: {problem}") from None
        except Exception as error:
            raise InputError(f"cannot load {self.spec}: {describe_own_error(error)}") from error

    @property
    def values(self) -> Values:
        """This loads it, if that has never been done."""
        if self._values is None:
            self.load()
        return self._values or {}

    def value_unlike(self, others: Values) -> str | None:
        """The first that differs, apart from those that are drawn anew at each import."""
        if not (unlike := differences(self.values, others)):
            return None
        drawn = differences(self.values, Code(self.spec, dict(self.sources)).values)
        return next((key for key in unlike if key not in drawn), None)

    def refuse_live_changes(self) -> None:
        """A script may have set `sizes.WIDTH = 128`, which the files would know nothing of."""
        live = {
            name: sys.modules[name]
            for name, source in self.sources.items()
            if getattr(sys.modules.get(name), "__file__", None) == source.path
        }
        if live and self.values and (key := self.value_unlike(values_in(live, self._names))):
            raise InputError(
                f"{key} is not the same in this process as in its file, and {self.spec} runs from "
                "the files that a run keeps. Pass it as an option, or reload the module if you "
                "have edited it"
            )

    @property
    def _folder(self) -> Path:
        place = _place(self.spec)
        return as_path(place).absolute().parent if place.endswith(".py") else Path.cwd()

    def _source_of(self, module: str) -> Source | None:
        if self.is_open and module not in self.sources:
            self.add([module])
        return self.sources.get(module) or find_source(module, self._folder)


def describe_own_error(error: BaseException) -> str:
    return describe_error(error) + own_line(error)


def own_line(error: BaseException) -> str:
    """In brackets, the last line that it passed in a file of the user's, if any."""
    places = [
        _line_in(frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not is_library(frame.f_globals.get("__name__") or "builtins")
    ]
    return "".join(places[-1:])


def check_spec(spec: Any) -> str:
    place, _, name = spec.rpartition(":") if isinstance(spec, str) else ("", "", "")
    words = name.split(".") + ([] if place.endswith(".py") else place.split("."))
    if not all(word.isidentifier() for word in words):
        raise InputError(f"name it by its file or module, as in my_file.py:Name, not {brief(spec)}")
    return spec


def _line_in(file: str, line: int) -> str:
    """What was lifted out of a script is in no file, so its line is quoted."""
    if not Path(file).is_file() and (text := linecache.getline(file, line).strip()):
        return f" ({file}, at `{text}`)"
    return f" ({short_path(file)}, line {line})"


def short_path(file: str) -> Path:
    path = Path(file)
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _place(spec: str) -> str:
    return check_spec(spec).rpartition(":")[0]


def _imports_beside(file: Path) -> Path:
    return file.with_name(f"{file.stem}-imports")


def _module_source(name: str) -> Source:
    if source := find_source(name, Path.cwd()):
        return source
    with contextlib.suppress(ImportError, ValueError):
        installed = name != "__main__" and importlib.util.find_spec(name)
        if installed and (installed.origin or "").endswith(".py"):
            return Source.read(Path(installed.origin or ""))
    raise InputError(f"there is no Python file for the module {name}")
