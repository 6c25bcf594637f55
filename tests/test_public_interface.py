"""Pins what users may rely on, and checks that it is documented and typed.

Lines are added to the list. One that is lost needs a step in the changelog.

After adding to the interface: python tests/test_public_interface.py
"""

import argparse
import ast
import dataclasses
import doctest
import importlib
import importlib.util
import inspect
import re
import textwrap
from pathlib import Path

import pytest
from pydantic import BaseModel

PINNED = Path(__file__).parent / "fixtures" / "public-interface.txt"
MODULES = ["spite_env", "spite_env.text", "spite_agents", "spite_agents.ppo", "spite_train"]
MODULES += ["spite_agents.networks", "spite_train.integrations.torch", "spite_cli"]
# Their libraries need environments of their own, so these are read and not imported.
GLUE = [f"spite_train.integrations.{name}" for name in ("rllib", "tianshou", "torchrl")]
# Users get these from factories, and then call their methods.
RETURNED = {
    "spite_env.gym_env": "SpiteMaliceEnv",
    "spite_env.vector_env": "SpiteMaliceVectorEnv",
    "spite_env.notation.actions": "Action",
    "spite_env.encodings.layout": "Feature",
    "spite_env.play.encoding": "Encoding",
    "spite_train.sweeps.summary": "SweepResult SweepRow",
    "spite_agents.evaluation.ratings": "Rating",
    "spite_agents.analysis.replay.records": "Note Turn",
    "spite_agents.analysis.review.findings": "Example Gain Kind",
}
# Its other members are for our own loops.
AGENT_MEMBERS = ["act", "explain", "initial_state", "seed"]
MADE_ONLY_BY_US = ["spite_agents.Agent", "spite_agents.Endings", "Encoding"]
MADE_ONLY_BY_US += ["spite_agents.GradedTurns"]
ERRORS = ["spite_env.InputError", "spite_env.text.UnreadableReply"]
COMMANDS = ["train", "eval", "tournament", "watch", "replay", "play", "sweep", "export", "review"]


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    bare = [parameter.replace(annotation=parameter.empty) for parameter in parameters]
    return str(inspect.Signature(bare))


def with_members(name, thing):
    yield name, thing
    if inspect.isclass(thing):
        members = {"spite_agents.Agent": AGENT_MEMBERS, "Encoding": dir(thing)}
        members["spite_agents.LanguageModel"] = []  # It adds none to those of an agent.
        for member in members.get(name, vars(thing)):
            if not member.startswith("_"):
                yield from with_members(f"{name}.{member}", getattr(thing, member))


def public_things():
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            yield from with_members(f"{module.__name__}.{name}", getattr(module, name))
    for module, names in RETURNED.items():
        for name in names.split():
            yield from with_members(name, getattr(importlib.import_module(module), name))


def is_defined(thing):
    return inspect.isfunction(thing) or inspect.ismethod(thing) or inspect.isclass(thing)


def lines_of(name, thing):
    if dataclasses.is_dataclass(thing) and inspect.isclass(thing):
        public = (field for field in dataclasses.fields(thing) if not field.name.startswith("_"))
        yield from (f"{name}.{field.name}" for field in public)
    elif not is_defined(thing) or name in (*ERRORS, *MADE_ONLY_BY_US):
        yield name
    else:
        yield f"{name}{signature(thing)}"


def syntax_of(module):
    source = Path(importlib.util.find_spec(module).origin).read_text(encoding="utf-8")
    return ast.parse(source).body


def public_definitions(body, names=None):
    defined = {node.name: node for node in body if hasattr(node, "name")}
    listed = (node.value for node in body if ast.unparse(node).startswith("__all__"))
    return [defined[name] for name in names or ast.literal_eval(next(listed))]


def lines_in_source(module):
    for definition in public_definitions(syntax_of(module)):
        arguments = getattr(definition, "args", None)
        for parameter in ast.walk(definition):
            if isinstance(parameter, ast.arg):
                parameter.annotation = None
        yield f"{module}.{definition.name}" + (f"({ast.unparse(arguments)})" if arguments else "")


def config_keys(model, prefix="config "):
    for key, value in model:
        if isinstance(value, BaseModel):
            yield from config_keys(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}"


def public_interface():
    from spite_cli.entry import add_shared_arguments
    from spite_env.play.single_agent import EnvOptions
    from spite_train.algorithms.catalog import Config
    from spite_train.config.loading import shipped_configs

    for name, thing in public_things():
        yield from lines_of(name, thing)
    for module in GLUE:
        yield from lines_in_source(module)
    yield from (f"gym.make {keyword}" for keyword in EnvOptions.__annotations__)
    yield from config_keys(Config())
    yield from (f"spite train {name}" for name in shipped_configs())
    for command in COMMANDS:
        parser = argparse.ArgumentParser(add_help=False)
        importlib.import_module(f"spite_cli.commands.{command}").add_arguments(parser)
        add_shared_arguments(parser)
        for action in parser._actions:
            yield f"spite {command} {' '.join(action.option_strings) or action.dest.upper()}"


def pinned_lines():
    return set(PINNED.read_text(encoding="utf-8").splitlines())


def widens(new, old):
    """Whether the signature has only gained parameters with defaults, at the end of either kind."""
    if ", *, " in old and ", *, " in new:
        (first, keywords), (old_first, old_keywords) = (each.split(", *, ") for each in (new, old))
        return widens(f"{first})", f"{old_first})") and widens(f"({keywords}", f"({old_keywords}")
    if "**" not in old or "**" in new:  # Any other keywords stay last.
        new, old = (re.sub(r", \*\*\w+\)$", ")", each) for each in (new, old))
    if new == old:
        return True
    added = new.removeprefix(f"{old[:-1]}, ")
    return added != new and all("=" in each or each == "*" for each in added.split(", "))


def test_every_pinned_line_still_holds():
    current = set(public_interface())
    lost = [old for old in pinned_lines() - current if not any(widens(n, old) for n in current)]
    assert lost == []


def test_everything_public_is_pinned():
    assert set(public_interface()) - pinned_lines() == set()


def definitions():
    """The syntax of each public class, function, method and property."""
    for name, thing in public_things():
        thing = getattr(thing, "fget", getattr(thing, "func", thing))
        if name == "spite_agents.ppo.ActionFeaturePolicy":  # It claims the module that files name.
            body = syntax_of("spite_agents.models.sb3.policy")
            yield name, *public_definitions(body, [thing.__name__])
        elif is_defined(thing):
            yield name, ast.parse(textwrap.dedent(inspect.getsource(thing))).body[0]
    for module in GLUE:
        for node in public_definitions(syntax_of(module)):
            methods = node.body if isinstance(node, ast.ClassDef) else []
            for each in node, *methods:
                if not getattr(each, "name", "_").startswith("_"):
                    yield f"{module}.{each.name}", each


def call_of(name, node):
    """The function whose parameters a user fills in, if any."""
    if isinstance(node, ast.FunctionDef):
        return node
    constructors = (each for each in node.body if getattr(each, "name", "") == "__init__")
    return None if name in MADE_ONLY_BY_US else next(constructors, None)


def parameters_of(function):
    found = ast.walk(function.args) if function else ()
    return [each for each in found if isinstance(each, ast.arg) and each.arg not in ("self", "cls")]


def gaps_in_docstring(name, node):
    text, function = ast.get_docstring(node) or "", call_of(name, node)
    names = [each.arg for each in parameters_of(function) if each is not function.args.kwarg]
    if isinstance(node, ast.ClassDef) and function is None and name not in MADE_ONLY_BY_US:
        names = [each.target.id for each in node.body if isinstance(each, ast.AnnAssign)]
    gaps = [each for each in names if each[0] != "_" and not re.search(rf"\b{each}\b.*:", text)]
    is_property = any("property" in ast.unparse(each) for each in node.decorator_list)
    if function is node and ast.unparse(node.returns) != "None" and not is_property:
        gaps += [] if re.search("Returns:|Yields:", text) else ["its result"]
    if function and "raise InputError" in ast.unparse(function) and "Raises:" not in text:
        gaps += [] if is_property else ["what it raises"]
    return gaps if text else ["a docstring"]


def test_everything_public_is_documented():
    gaps = {name: gaps_in_docstring(name, node) for name, node in definitions()}
    assert len(gaps) > 150
    assert {name: each for name, each in gaps.items() if each} == {}


def test_a_gap_in_a_docstring_would_be_found():
    (node,) = ast.parse('def f(a, b) -> int:\n  "Args: a: x"\n  raise InputError').body
    assert gaps_in_docstring("f", node) == ["b", "its result", "what it raises"]


def test_any_stands_only_where_anything_will_do():
    """That is in the values of JSON and of infos, and in these."""
    states = [f"spite_agents.Agent.{name}" for name in ("act", "explain", "initial_state")]
    attributes = ["SpiteMaliceVectorEnv.call", "SpiteMaliceVectorEnv.get_attr"]
    passed_on = ["spite_agents.ppo.to_sb3", "spite_train.integrations.tianshou.forward"]
    calls = ((name, call_of(name, node)) for name, node in definitions())
    texts = ((name, ast.unparse([call.args, call.returns])) for name, call in calls if call)
    loose = {name for name, text in texts if "Any" in text.replace("[str, Any]", "")}
    assert loose == {*states, *attributes, *passed_on}


@pytest.mark.slow
def test_the_examples_in_the_docstrings_run(scratch_folder):
    runner, parser = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS), doctest.DocTestParser()
    texts = {ast.get_docstring(node): name for name, node in definitions()}
    for text, name in texts.items():
        runner.run(parser.get_doctest(text, {}, name, name, 0))
    assert runner.tries > 50 and runner.failures == 0


if __name__ == "__main__":
    lines = sorted(pinned_lines() | set(public_interface()))
    PINNED.write_text("\n".join(lines) + "\n", encoding="utf-8")
