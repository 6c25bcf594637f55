"""Imports point one way, and are light. The environments' docstrings hold examples that run."""

import ast
import doctest
import importlib
import re
import sys
import tomllib

import pytest

from env.support import output_of, start_python
from paths import ROOT

LAYERS = ["spite_env", "agents/spite_agents", "train/spite_train", "cli/spite_cli"]
PACKAGES = [layer.rpartition("/")[2] for layer in LAYERS]


def imports_under(folder):
    """Those inside functions too."""
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((path, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield path, node.module


@pytest.mark.parametrize("level", range(len(LAYERS)))
def test_no_package_imports_one_above_it(level):
    imported = {name.partition(".")[0] for _, name in imports_under(LAYERS[level])}
    assert PACKAGES[level] in imported and imported.isdisjoint(PACKAGES[level + 1 :])


def test_the_engine_needs_only_the_compiler_and_the_command_never_calls_it():
    ours = {name for _, name in imports_under("spite_env/engine") if name.startswith("spite_")}
    assert {name.split(".")[1] for name in ours} == {"engine", "jit"}
    below = ("spite_env.engine", "spite_env.jit", "spite_env.play.row")
    assert [name for _, name in imports_under("cli") if name.startswith(below)] == []


def test_only_jit_touches_numba():
    imports = (each for layer in LAYERS for each in imports_under(layer))
    assert {path.parent.name for path, name in imports if name.startswith(("numba", "llvm"))} == {
        "jit"
    }


def test_whatever_is_imported_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"]
    listed = project["dependencies"] + extras["train"] + extras["ray"] + extras["onnx"]
    declared = {re.match(r"[\w-]+", each)[0].replace("-", "_") for each in listed}
    imports = (each for layer in LAYERS for each in imports_under(layer))
    used = {name.partition(".")[0] for _, name in imports} - {*PACKAGES, *sys.stdlib_module_names}
    glue = {"tianshou", "torchrl", "tensordict"}  # Users bring these.
    assert used - declared - glue == {"PIL"} and "pillow" in declared


@pytest.mark.parametrize("package", PACKAGES)
def test_importing_compiles_nothing_and_loads_nothing_heavy(package):
    script = f"""
import gc, sys, {package}
print({{"torch", "PIL", "matplotlib", "pygame", "ray"}} & set(sys.modules))
from spite_env.jit.decorator import _Kernel
kernels = [each for each in gc.get_objects() if type(each) is _Kernel]
print(len(kernels) > 50, sum(len(each.signatures) + len(each._linked) for each in kernels))
"""
    assert output_of(start_python(script)).split() == ["set()", "True", "0"]


@pytest.mark.parametrize("name", ["aec", "gym_env", "vector_env", "play.batch"])
def test_each_environments_example_runs(name):
    failed, tried = doctest.testmod(importlib.import_module(f"spite_env.{name}"))
    assert failed == 0 and tried >= 3
