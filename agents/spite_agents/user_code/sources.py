"""Finds the user's own files that a module imports. Nothing here runs them."""

import ast
import contextlib
import functools
import hashlib
import importlib.util
import os
import sys
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from spite_env import InputError

OUR_PACKAGES = "spite_env", "spite_agents", "spite_train", "spite_cli"
_STANDARD_LIBRARY = Path(os.__file__).parent
_PARSER_LOCK = threading.Lock()  # Python 3.11 cannot build two syntax trees at once.


class Source(NamedTuple):
    text: bytes
    path: str  # Where it was read.
    is_package: bool = False

    @classmethod
    def read(cls, file: Path) -> "Source":
        try:
            return cls(file.read_bytes(), str(file.absolute()), file.name == "__init__.py")
        except OSError as error:
            raise InputError(f"{file}: {error.strerror}") from None

    @property
    def digest(self) -> bytes:
        """The same for a checkout with either kind of line end."""
        return hashlib.sha256(self.text.replace(b"\r\n", b"\n")).digest()

    @property
    def nodes(self) -> list[ast.AST]:
        """Its syntax, the whole first. Empty if it cannot be parsed, which running it explains."""
        with _PARSER_LOCK:
            return _nodes(self.text)


@functools.lru_cache(64)
def _nodes(text: bytes) -> list[ast.AST]:
    with contextlib.suppress(SyntaxError, ValueError):
        return list(ast.walk(ast.parse(text)))
    return []


def digest_of(sources: Mapping[str, Source]) -> str:
    parts = (os.fsencode(name) + sources[name].digest for name in sorted(sources))
    return hashlib.sha256(b"".join(parts)).hexdigest()


def is_installed(place: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(place.parts)


def is_library(module: str) -> bool:
    """Whether importing that name would now give anything but a file of the user's."""
    top = module.partition(".")[0]
    if top in OUR_PACKAGES or top in sys.builtin_module_names:
        return True
    return any(is_installed(at) or at.is_relative_to(_STANDARD_LIBRARY) for at in _places(top))


def find_source(module: str, folder: Path) -> Source | None:
    """The user's file for a module: in the folder, or else wherever Python would find it."""
    top, stem = module.partition(".")[0], module.replace(".", "/")
    is_beside = (folder / f"{top}.py").is_file() or (folder / top / "__init__.py").is_file()
    if top == "__main__" or (is_library(top) and (top in sys.modules or not is_beside)):
        return None
    for root in [folder] if is_beside else [folder, *(place.parent for place in _places(top))]:
        for file in root / stem / "__init__.py", root / f"{stem}.py":
            if file.is_file():
                return Source.read(file)
    return None


def add_with_imports(sources: dict[str, Source], module: str, folder: Path) -> None:
    """Add the module and its packages, if they are the user's, and all that these import."""
    waiting, tried = [module], set()
    while waiting:
        name = waiting.pop()
        if not name or name in tried:
            continue
        tried.add(name)
        waiting.append(name.rpartition(".")[0])
        if source := sources.get(name) or find_source(name, folder):
            sources[name] = source
            waiting += _imported_by(name, source)


def _imported_by(module: str, source: Source) -> Iterator[str]:
    """Also within functions. Each name after `from x import` may be a module."""
    package = module if source.is_package else module.rpartition(".")[0]
    for node in source.nodes:
        match node:
            case ast.Import(names=names):
                yield from (each.name for each in names)
            case ast.ImportFrom(module=name, names=names, level=level):
                with contextlib.suppress(ImportError):
                    base = importlib.util.resolve_name("." * level + (name or ""), package)
                    yield from (base, *(f"{base}.{each.name}" for each in names))
            case ast.Call(func=function, args=[ast.Constant(value=str(name)), *_]):
                if ast.unparse(function).endswith(("import_module", "__import__")):
                    with contextlib.suppress(ImportError):
                        yield importlib.util.resolve_name(name, package)


def _places(top: str) -> list[Path]:
    """The file of a top-level module, or the folders of a package."""
    try:
        spec = importlib.util.find_spec(top)
    except (ImportError, ValueError):  # It was put in `sys.modules` by hand.
        return []
    if spec is None:
        return []
    if spec.submodule_search_locations is not None:
        return list(map(Path, spec.submodule_search_locations))
    return [Path(spec.origin or "") if spec.has_location else _STANDARD_LIBRARY / top]
