"""Pins what users may rely on. A line of the list may be added or widened, but never lost.

After adding to the interface: python tests/test_public_interface.py
"""

import argparse
import dataclasses
import importlib
import inspect
from pathlib import Path

from pydantic import BaseModel

PINNED = Path(__file__).parent / "fixtures" / "public-interface.txt"
MODULES = ["spite_env", "spite_agents", "spite_agents.ppo", "spite_train"]
MODULES += ["spite_train.integrations.torch"]
# Users get these from factories, and then call their methods.
RETURNED = {
    "spite_env.gym_env": "SpiteMaliceEnv",
    "spite_env.vector_env": "SpiteMaliceVectorEnv",
    "spite_env.actions": "Action",
    "spite_agents.ratings": "Rating",
}
COMMANDS = ["train", "eval", "tournament", "watch", "replay", "play", "sweep"]


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    bare = [parameter.replace(annotation=parameter.empty) for parameter in parameters]
    return str(inspect.Signature(bare))


def lines_of(name, thing):
    if not callable(thing):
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


def config_keys(model, prefix="config "):
    for key, value in model:
        if isinstance(value, BaseModel):
            yield from config_keys(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}"


def public_interface():
    from spite_env.duel import DuelOptions
    from spite_train.config import Config

    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            yield from lines_of(f"{module.__name__}.{name}", getattr(module, name))
    for module, name in RETURNED.items():
        yield from lines_of(name, getattr(importlib.import_module(module), name))
    yield from (f"gym.make {keyword}" for keyword in DuelOptions.__annotations__)
    yield from config_keys(Config())
    for command in COMMANDS:
        parser = argparse.ArgumentParser(add_help=False)
        importlib.import_module(f"spite_cli.{command}").add_arguments(parser)
        for action in parser._actions:
            yield f"spite {command} {' '.join(action.option_strings) or action.dest.upper()}"


def test_the_public_interface_is_the_pinned_one():
    assert sorted(set(public_interface())) == PINNED.read_text(encoding="utf-8").splitlines()


if __name__ == "__main__":
    PINNED.write_text("\n".join(sorted(set(public_interface()))) + "\n", encoding="utf-8")
