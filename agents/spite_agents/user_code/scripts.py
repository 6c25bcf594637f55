"""A class or function from a training script or a notebook, as a file that a run can keep.

Only what it needs is lifted out: the script itself would train again, and may hold keys.
"""

import ast
import contextlib
import copy
import enum
import hashlib
import inspect
import linecache
import re
import symtable
import sys
import textwrap
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from spite_agents.user_code.code import Code
from spite_agents.user_code.sources import OUR_PACKAGES, Source
from spite_env import InputError
from spite_env.inputs import brief

SCRIPT = "__main__"
_LIFTED: dict[str, Source] = {}  # By spec, as a config holds only text.


def spec_of(thing: Any) -> str:
    """For a class or a function that stands in a config in place of its name."""
    if _is_importable(thing):
        return f"{thing.__module__}:{thing.__qualname__}"
    if not (inspect.isclass(thing) or inspect.isfunction(thing)) or thing.__name__ == "<lambda>":
        raise InputError(f"give a class, a def or my_file.py:Name, not {brief(thing)}")
    lifter = _Lifter()
    lifter.define(name := thing.__name__, thing)
    if _has_siblings(thing):
        lifter.define(name := f"{name}_{lifter.digest_of_values}", thing)
    spec = f"{SCRIPT}:{name}"
    _LIFTED[spec] = Source(lifter.text.encode(), f"<the script's {thing.__name__}>")
    return spec


def find_code(spec: str) -> Code:
    """`Code.find`, also for what a script defines."""
    place, _, name = spec.rpartition(":")
    if place != SCRIPT:
        return Code.find(spec)
    if spec not in _LIFTED and (thing := getattr(sys.modules[SCRIPT], name, None)) is not None:
        spec_of(thing)
    if spec not in _LIFTED:
        raise InputError(f"cannot load {spec}: only the script that defines it can name it")
    code = Code(spec, {SCRIPT: _LIFTED[spec]}, is_open=True)
    code.add([SCRIPT])
    return code


class _Lifter:
    """Writes each definition after those that it uses."""

    def __init__(self) -> None:
        self._values: dict[str, Any] = {}
        self._statements: dict[str, None] = {}
        self._defaults: list[str] = []

    @property
    def text(self) -> str:
        # Annotations may name what exists only for a type checker.
        return "\n\n".join(["from __future__ import annotations", *self._statements]) + "\n"

    @property
    def digest_of_values(self) -> str:
        values = (each for each in self._statements if re.match(r"[\w.]+ = ", each))
        return hashlib.sha256("\n".join([*values, *self._defaults]).encode()).hexdigest()[:6]

    def define(self, name: str, value: Any) -> None:
        if name in self._values:
            if self._values[name] is not value:
                raise InputError(f"it uses two things called {name}; rename one")
            return
        self._values[name] = value
        is_definition = inspect.isclass(value) or inspect.isfunction(value)
        if isinstance(value, ModuleType):
            self._write(f"import {value.__name__}", value.__name__, name)
        elif is_definition and not _is_importable(value) and value.__name__ != name:
            self.define(value.__name__, value)
            self._write(f"{name} = {value.__name__}")
        elif is_definition and not _is_importable(value):
            self._lift(value)
        else:
            self._write(f"{name} = {self._expression(name, value)}")

    def _write(self, statement: str, imported: str = "", name: str = "") -> None:
        self._statements[statement + f" as {name}" * (imported != name)] = None

    def _lift(self, thing: Any) -> None:
        node, text = _definition(thing)
        for defaults, index, value in _computed_defaults(thing, node := copy.deepcopy(node)):
            with contextlib.suppress(InputError):  # Then what it names is kept.
                self._defaults.append(self._expression(thing.__name__, value))
                defaults[index] = ast.Name(self._defaults[-1])
                text = ast.unparse(node)
        scope = _scope_of(thing)
        for name in sorted(_global_names(text) & scope.keys() - {"__name__"}):
            value, paths = scope[name], list(_attribute_paths(node, name))
            if isinstance(value, ModuleType):
                for path in paths:  # `import torch` alone does not bring torch.utils.checkpoint.
                    if name == value.__name__ and ".".join([name, *path]) in sys.modules:
                        self._write(f"import {'.'.join([name, *path])}")
            elif _holds_settings(value, paths):
                self._lift_settings(name, value, {path[0] for path in paths})
                continue
            self.define(name, value)
        self._write(text)
        for target, value in _set_since(thing, node):
            with contextlib.suppress(InputError):  # The definition itself makes it.
                self._write(f"{target} = {self._expression(target, value)}")

    def _lift_settings(self, name: str, settings: Any, used: set[str]) -> None:
        """Of parsed arguments and their like, only those that are read."""
        self._write("import types")
        self._write(f"{name} = types.SimpleNamespace()")
        for key in sorted(used):
            self._write(f"{name}.{key} = {self._expression(name, getattr(settings, key))}")

    def _expression(self, name: str, value: Any) -> str:
        with contextlib.suppress(ValueError, SyntaxError, TypeError, RuntimeError):
            if type(read := ast.literal_eval(repr(value))) is type(value) and read == value:
                return repr(value)
        if type(value) is float:
            return f"float('{value}')"
        if isinstance(value, np.bool_ | np.number):
            self._write("import numpy")
            return f"numpy.dtype('{value.dtype}').type({self._expression(name, value.item())})"
        if type(value) in (list, tuple, dict):
            items = value.items() if type(value) is dict else value
            parts = ", ".join(self._expression(name, each) for each in items)
            return f"{type(value).__name__}([{parts}])"
        if _is_importable(value):
            self._write(f"import {(module := _public_module(value))}")
            return f"{module}.{_public_name(value)}"
        kind = type(value)
        if (kind.__module__, kind.__name__) in (("torch", "dtype"), ("torch", "device")):
            self._write("import torch")
            return repr(value) if kind.__name__ == "dtype" else f"torch.device('{value}')"
        raise InputError(
            f"it uses {name}, and a run cannot keep a {kind.__name__} of the script's. Make it "
            "within the definition, pass plain values as options, or move both to a file"
        )


def _has_siblings(thing: Any) -> bool:
    """Whether a factory or a loop may have made others of its name, with other values."""
    closes_over = any(set(f.__code__.co_freevars) - {"__class__"} for f in _functions_of(thing))
    return closes_over or any(_computed_defaults(thing, _definition(thing)[0]))


def _computed_defaults(thing: Any, node: Any) -> Iterator[tuple[list[Any], int, Any]]:
    """Where each stands in the syntax, and the value that it had when it was defined."""
    if isinstance(node, ast.ClassDef):
        for each in node.body:
            if isinstance(each, ast.FunctionDef):
                yield from _computed_defaults(vars(thing).get(each.name), each)
    elif inspect.isfunction(function := inspect.unwrap(thing)):
        keywords = [(function.__kwdefaults__ or {}).get(each.arg) for each in node.args.kwonlyargs]
        both = (node.args.defaults, function.__defaults__ or ()), (node.args.kw_defaults, keywords)
        for defaults, values in both:
            for index, (default, value) in enumerate(zip(defaults, values, strict=False)):
                if not isinstance(default, ast.Constant | None):
                    yield defaults, index, value


def _set_since(thing: Any, node: Any) -> Iterator[tuple[str, Any]]:
    """The attributes of a class that running its text again might not give."""
    if inspect.isclass(thing) and not issubclass(thing, enum.Enum | tuple):
        written = set(map(ast.unparse, node.body))
        for key, value in vars(thing).items():
            is_method = inspect.isroutine(value) or key.startswith("__")
            if not is_method and f"{key} = {value!r}" not in written:
                yield f"{node.name}.{key}", value


def _is_importable(thing: Any) -> bool:
    name = getattr(thing, "__module__", None)
    module = sys.modules.get(name or "")
    if name in (SCRIPT, "__mp_main__") or getattr(module, "__spec__", None) is None:
        return False
    return _member(module, _public_name(thing)) is thing


def _public_name(thing: Any) -> str:
    """A compiled function's qualified name may be that of a class which is not exported."""
    return getattr(thing, "__name__" if inspect.isbuiltin(thing) else "__qualname__", "")


def _member(module: Any, name: str) -> Any:
    for part in name.split("."):
        module = getattr(module, part, None)
    return module


def _public_module(thing: Any) -> str:
    """The shortest way to it, since libraries, ours too, move their inner modules."""
    parts = thing.__module__.split(".")
    ways = (".".join(parts[:length]) for length in range(1, len(parts) + 1))
    return next(
        (way for way in ways if _member(sys.modules.get(way), _public_name(thing)) is thing),
        thing.__module__,
    )


def _functions_of(thing: Any) -> list[FunctionType]:
    members = vars(thing).values() if inspect.isclass(thing) else [thing]
    inner = (getattr(each, "__func__", getattr(each, "fget", each)) for each in members)
    return [f for f in map(inspect.unwrap, filter(callable, inner)) if inspect.isfunction(f)]


def _definition(thing: Any) -> tuple[ast.AST, str]:
    """`inspect` cannot find a notebook's classes, so they are found by the lines of a method."""
    places = [(f.__code__.co_filename, f.__code__.co_firstlineno) for f in _functions_of(thing)]
    with contextlib.suppress(OSError, TypeError):
        places.append((inspect.getsourcefile(thing) or "", inspect.getsourcelines(thing)[1]))
    for file, line in places:
        lines = linecache.getlines(file)
        for node in Source("".join(lines).encode(), file).nodes:
            if isinstance(node, ast.ClassDef | ast.FunctionDef) and node.name == thing.__name__:
                first = min(each.lineno for each in (node, *node.decorator_list))
                if first <= line <= (last := node.end_lineno or first):
                    text = textwrap.dedent("".join(lines[first - 1 : last])).rstrip()
                    return node, ast.unparse(node) if text[0].isspace() else text
    raise InputError(
        f"the source of {thing.__name__} cannot be found, so a run could not keep it. Define it in "
        "a file or a notebook's cell"
    )


def _scope_of(thing: Any) -> dict[str, Any]:
    """What its names stand for now: globals, a class's bases, and enclosing functions' locals."""
    scope = dict(getattr(sys.modules.get(thing.__module__), "__dict__", {}))
    functions = [f for f in _functions_of(thing) if f.__module__ == thing.__module__]
    for function in functions:
        scope |= function.__globals__
    scope |= {base.__name__: base for base in getattr(thing, "__bases__", ())}
    for function in functions:
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        scope |= {name: cell.cell_contents for name, cell in cells if name != "__class__"}
    return scope


def _global_names(text: str) -> set[str]:
    tables, names = [symtable.symtable(text, "<definition>", "exec")], set()
    while tables:
        table = tables.pop()
        names |= {s.get_name() for s in table.get_symbols() if s.is_global() and s.is_referenced()}
        tables += table.get_children()
    return names


def _attribute_paths(definition: ast.AST, name: str) -> Iterator[list[str]]:
    for node in ast.walk(definition):
        if isinstance(node, ast.Attribute):
            first, *path = ast.unparse(node).split(".")
            if first == name and all(map(str.isidentifier, path)):
                yield path


def _holds_settings(value: Any, paths: list[list[str]]) -> bool:
    is_ours = type(value).__module__.partition(".")[0] in OUR_PACKAGES
    fields = {} if callable(value) or is_ours else getattr(value, "__dict__", {})
    return bool(paths) and all(path[0] in fields for path in paths)
