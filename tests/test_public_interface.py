"""Pins what users may rely on. Lines are added to the list, and never changed or lost.

After adding to the interface: python tests/test_public_interface.py
"""

import argparse
import ast
import dataclasses
import importlib
import importlib.util
import inspect
import re
from pathlib import Path

from pydantic import BaseModel

PINNED = Path(__file__).parent / "fixtures" / "public-interface.txt"
MODULES = ["spite_env", "spite_agents", "spite_agents.ppo", "spite_train"]
MODULES += ["spite_agents.networks", "spite_train.integrations.torch"]
# Their libraries need environments of their own, so these are read and not imported.
GLUE = [f"spite_train.integrations.{name}" for name in ("rllib", "tianshou", "torchrl")]
# Users get these from factories, and then call their methods.
RETURNED = {
    "spite_env.gym_env": "SpiteMaliceEnv",
    "spite_env.vector_env": "SpiteMaliceVectorEnv",
    "spite_env.notation.actions": "Action",
    "spite_env.encodings.layout": "Feature",
    "spite_agents.evaluation.ratings": "Rating",
    "spite_agents.analysis.replay.records": "Note Turn",
    "spite_agents.analysis.review.findings": "Example Gain Kind",
}
COMMANDS = ["train", "eval", "tournament", "watch", "replay", "play", "sweep", "export", "review"]


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    bare = [parameter.replace(annotation=parameter.empty) for parameter in parameters]
    return str(inspect.Signature(bare))


def lines_of(name, thing):
    if not callable(thing) or (inspect.isclass(thing) and issubclass(thing, Exception)):
        yield name
        return
    if not dataclasses.is_dataclass(thing):
        yield f"{name}{signature(thing)}"
    else:
        public = (field for field in dataclasses.fields(thing) if not field.name.startswith("_"))
        yield from (f"{name}.{field.name}" for field in public)
    for member in vars(thing) if inspect.isclass(thing) else ():
        if not member.startswith("_"):
            yield from lines_of(f"{name}.{member}", getattr(thing, member))


def lines_in_source(module):
    source = Path(importlib.util.find_spec(module).origin).read_text(encoding="utf-8")
    body = ast.parse(source).body
    for parameter in (node for each in body for node in ast.walk(each)):
        if isinstance(parameter, ast.arg):
            parameter.annotation = None
    defined = {node.name: node for node in body if hasattr(node, "name")}
    (names,) = (node.value for node in body if ast.unparse(node).startswith("__all__"))
    for name in ast.literal_eval(names):
        arguments = getattr(defined[name], "args", None)
        yield f"{module}.{name}" + (f"({ast.unparse(arguments)})" if arguments else "")


def config_keys(model, prefix="config "):
    for key, value in model:
        if isinstance(value, BaseModel):
            yield from config_keys(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}"


def public_interface():
    from spite_cli.entry import add_shared_arguments
    from spite_env.play.encoding import Encoding
    from spite_env.play.single_agent import EnvOptions
    from spite_train import Config
    from spite_train.config.loading import shipped_configs

    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            yield from lines_of(f"{module.__name__}.{name}", getattr(module, name))
    for module in GLUE:
        yield from lines_in_source(module)
    for module, names in RETURNED.items():
        for name in names.split():
            yield from lines_of(name, getattr(importlib.import_module(module), name))
    _constructor, *members = lines_of("Encoding", Encoding)  # Only we make them.
    yield from members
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
    """Whether the signature has only gained parameters with defaults, at its end."""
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


if __name__ == "__main__":
    lines = sorted(pinned_lines() | set(public_interface()))
    PINNED.write_text("\n".join(lines) + "\n", encoding="utf-8")
