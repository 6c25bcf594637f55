"""The built-in agents, by name. A name with a version means the same play in every release."""

import functools
import os
from typing import Any

from spite_agents.models.format import DESCRIPTION_FILE, Model
from spite_agents.planning.agent import ValueAgent, shipped_folder, too_old
from spite_agents.planning.planner import Planner
from spite_agents.planning.search import Search
from spite_agents.planning.search_v1 import SearchV1
from spite_agents.planning.staller import Staller
from spite_env import InputError, Rules
from spite_env.inputs import as_whole_number, brief, check_keys
from spite_env.play import BOTS, Agent, is_wide_table

NEWEST = {"planner": "planner-v1", "champion": "champion-v3", "search": "search-v3"}
# The options that may follow each name, as in `search,resamples=16`.
OPTIONS: dict[str, list[str]] = {
    "random": [],
    "greedy": [],
    "staller": [],
    "planner-v1": [],
    "champion-v1": [],
    "champion-v2": [],
    "champion-v3": [],
    "search-v1": ["resamples"],
    "search-v2": ["resamples"],
    "search-v3": ["resamples"],
}
BARE_NAMES = list(dict.fromkeys(name.partition("-")[0] for name in OPTIONS))
NAMES = [*NEWEST, *OPTIONS]
_PREFIX = "built-in:"  # What a user writes for `BuiltIn`.


class BuiltIn(str):
    """A name that means our agent whatever folders there are, as a default or a stored one does."""


GREEDY, CHAMPION = BuiltIn("greedy"), BuiltIn("champion")


def is_built_in(spec: object) -> bool:
    return isinstance(spec, str) and _parts(spec)[0] in NAMES


def is_bare(spec: str) -> bool:
    """Whether it means the newest version of a built-in agent, and so may change with a release."""
    return _parts(spec)[0] in NEWEST


def versioned(spec: str) -> str:
    """A built-in agent's spec as results record it. Any other stays as it is."""
    name, *options = _parts(spec)
    return ",".join([NEWEST.get(name, name), *options]) if name in NAMES else spec


def as_recorded(name: str) -> str:
    """What a name in a stored file means. The first release wrote no versions."""
    bare, *options = _parts(name)
    return ",".join([f"{bare}-v1", *options]) if is_bare(name) else name


def unmistakable(spec: str) -> str:
    """A built-in agent's spec, unless the user may have meant a model of theirs."""
    name = spec.strip()
    models = f"{name}/{DESCRIPTION_FILE}", f"{name}.zip"
    if not isinstance(spec, BuiltIn) and any(map(os.path.isfile, models)):
        ours = versioned(name) if is_bare(name) else _PREFIX + name
        raise InputError(
            f"{name} is a built-in agent, and also a model here: write ./{name} for yours, or "
            f"{ours} for the built-in one"
        )
    return spec


def built_in_agent(spec: str, rules: Rules | None, seed: int | None) -> Agent:
    name, *parts = _parts(versioned(spec))
    if parts and not OPTIONS[name]:
        raise InputError(f"{_parts(spec)[0]} takes no options, but {brief(spec)} gives some")
    pairs = (part.partition("=") for part in parts)
    options: dict[str, Any] = {key.strip(): as_whole_number(value) for key, _, value in pairs}
    check_keys(brief(spec), options, OPTIONS[name])
    if len(options) < len(parts):
        raise InputError(f"{brief(spec)} gives an option twice")
    if name in BOTS:
        return BOTS[name](seed)
    if name in ("staller", "planner-v1"):
        return (Staller if name == "staller" else Planner)(seed)
    family, _, version = name.partition("-")
    if version == "v1" and rules and is_wide_table(rules):
        raise too_old(name, rules, family)
    model = Model.load(shipped_folder(f"champion-{version}", rules or Rules()))
    kind: Any = ValueAgent if family == "champion" else SearchV1 if version == "v1" else Search
    agent = kind(model, name=versioned(spec), seed=seed, is_built_in=True, **options)
    if rules is None:
        agent.load_for = functools.partial(built_in_agent, spec, seed=seed)
    return agent


def _parts(spec: str) -> list[str]:
    return [part.strip() for part in spec.lower().strip().removeprefix(_PREFIX).split(",")]
