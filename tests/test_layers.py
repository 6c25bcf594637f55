"""Imports point one way, go through one door into spite_env, and are light."""

import ast
import graphlib
import re
import sys
import tomllib
from collections import defaultdict

import pytest

from env.support import output_of, start_python
from paths import ROOT

LAYERS = ["spite_env", "agents/spite_agents", "train/spite_train", "cli/spite_cli"]
PACKAGES = [layer.rpartition("/")[2] for layer in LAYERS]
FOR_KERNELS = {"spite_env.engine", "spite_env.jit", "spite_env.encodings"}
DOOR = {"spite_env", "spite_env.gym_env", "spite_env.vector_env", *FOR_KERNELS}
DOOR |= {"spite_env.play", "spite_env.render", "spite_env.render.narration", "spite_env.inputs"}
DOOR |= {"spite_env.inputs.formats", "spite_env.notation.schemas"}  # They load pydantic.
DOOR |= {"spite_env.text"}


def module_name(layer, path):
    parts = path.relative_to((ROOT / layer).parent).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


FILES = {
    module_name(layer, path): path for layer in LAYERS for path in (ROOT / layer).rglob("*.py")
}
NODES = {
    name: list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    for name, path in FILES.items()
}


def imports_of(module):
    """Those inside functions, and those only for type checkers, too."""
    for node in NODES[module]:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{module} has a relative import"
            members = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in FILES else node.module for name in members)


IMPORTS = {module: set(imports_of(module)) for module in FILES}


def imported_under(package):
    inside = (module for module in FILES if f"{module}.".startswith(f"{package}."))
    return set().union(*map(IMPORTS.get, inside))


def find_circle(imports):
    """Among files, or among the files and folders that lie side by side at any depth."""
    siblings = defaultdict(set)
    for module, imported in imports.items():
        for other in imported & imports.keys():
            own, theirs = [*module.split("."), ""], [*other.split("."), ""]
            depth = next((at for at, part in enumerate(own) if part != theirs[at]), 0) + 1
            siblings[".".join(own[:depth])].add(".".join(theirs[:depth]))
    for graph in imports, siblings:
        try:
            graphlib.TopologicalSorter(graph).prepare()
        except graphlib.CycleError as error:
            return error.args[1]
    return None


@pytest.mark.parametrize("level", range(len(LAYERS)))
def test_no_package_imports_one_above_it(level):
    imported = {name.partition(".")[0] for name in imported_under(PACKAGES[level])}
    assert PACKAGES[level] in imported and imported.isdisjoint(PACKAGES[level + 1 :])


def test_there_is_no_circle():
    assert find_circle(IMPORTS) is None


def test_a_circle_of_files_or_of_folders_would_be_found():
    assert find_circle({"p.a": {"p.b"}, "p.b": {"p.c"}, "p.c": {"p.a"}})
    assert find_circle({"p.a.x": {"p.b.x"}, "p.b.x": set(), "p.b.y": {"p.a.y"}, "p.a.y": set()})
    assert find_circle({"p": {"p.a"}, "p.a": {"p"}})


@pytest.mark.parametrize("package", PACKAGES[1:])
def test_the_other_packages_come_in_by_the_door(package):
    ours = {name for name in imported_under(package) if name.partition(".")[0] == "spite_env"}
    assert ours and ours - DOOR == set()


def test_the_engine_needs_only_the_compiler_and_the_command_writes_no_kernel():
    ours = {name for name in imported_under("spite_env.engine") if name.startswith("spite_")}
    assert {name.split(".")[1] for name in ours} == {"engine", "jit"}
    assert imported_under("spite_cli").isdisjoint(FOR_KERNELS)


def test_only_the_public_names_and_loading_lie_on_top_of_spite_agents():
    on_top = {path.stem for path in (ROOT / LAYERS[1]).glob("*.py")}
    assert on_top == {"__init__", "built_in", "exporting", "loading"}


def test_only_jit_touches_numba():
    users = {module for module in FILES if re.search("numba|llvm", " ".join(IMPORTS[module]))}
    assert {module.rpartition(".")[0] for module in users} == {"spite_env.jit"}


def test_no_setting_travels_in_a_context_variable():
    assert [module for module in FILES if "contextvars" in IMPORTS[module]] == []


def is_assigned(node):
    """Then the name is also one of our own."""
    return isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)


def test_no_private_name_of_torchs_is_used():
    torch = pytest.importorskip("torch")
    compiled = torch.compile(torch.nn.Identity(), backend="eager")
    holders = torch, torch.Tensor, compiled, torch.distributions.Distribution
    private = {name for each in holders for name in dir(each) if re.match("_[a-zA-Z]", name)}
    assert {"_orig_mod", "_version", "_validate_args"} <= private
    private -= {node.attr for nodes in NODES.values() for node in nodes if is_assigned(node)}
    used = {
        (module, name)
        for module, nodes in NODES.items()
        for node in nodes
        if isinstance(name := getattr(node, "attr", getattr(node, "value", None)), str)
        and name.removesuffix(".") in private
    }
    assert used == set()
    assert [
        name for each in IMPORTS.values() for name in each if re.match(r"torch.*\._", name)
    ] == []


def test_whatever_is_imported_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"]
    listed = project["dependencies"] + extras["train"] + extras["ray"] + extras["onnx"]
    listed += extras["llm"]
    declared = {re.match(r"[\w-]+", each)[0].replace("-", "_") for each in listed}
    used = {name.partition(".")[0] for each in IMPORTS.values() for name in each}
    glue = {"tianshou", "torchrl", "tensordict"}  # Users bring these.
    assert used - declared - glue - {*PACKAGES, *sys.stdlib_module_names} == {"PIL"}
    assert "pillow" in declared


@pytest.mark.slow
@pytest.mark.parametrize("package", PACKAGES)
def test_importing_compiles_nothing_and_loads_nothing_heavy(package):
    heavy = {"torch", "PIL", "matplotlib", "pygame", "ray", "scipy.optimize", "openai"}
    heavy |= {"pydantic"} if package == "spite_env" else set()
    script = f"""
import gc, sys, {package}
print({heavy} & set(sys.modules))
from spite_env.jit.decorator import _Kernel
kernels = [each for each in gc.get_objects() if type(each) is _Kernel]
print(len(kernels) > 50, sum(len(each.signatures) + len(each._lowered) for each in kernels))
"""
    assert output_of(start_python(script)).split() == ["set()", "True", "0"]
