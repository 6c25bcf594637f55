"""From a spec to an agent. Each kind of agent is imported only when it is asked for."""

import contextlib
import copy
import importlib.util
import os
from collections.abc import Iterator, Mapping, Sequence
from contextvars import ContextVar
from pathlib import Path, PureWindowsPath
from typing import Any

from spite_agents.imported import Origin, UserAgent
from spite_agents.match import Player
from spite_agents.model import DESCRIPTION_FILE, WEIGHTS_FILE, Model
from spite_env.adapters import as_opponent
from spite_env.errors import InputError, brief, check_flag, check_keys, suggestion
from spite_env.files import as_path, as_written_integer
from spite_env.opponent import BOTS
from spite_env.rules import Rules, RulesLike
from spite_env.seeds import resolve_seed

# The built-in agents, and the options that may follow each name, as in `search,resamples=64`.
BUILT_IN: dict[str, list[str]] = {
    "random": [],
    "greedy": [],
    "planner": [],
    "champion": [],
    "search": ["resamples"],
}
_KINDS = f"an agent is one of {', '.join(BUILT_IN)}, a run folder, an SB3 .zip or module:name"
_TRAIN_EXTRA = "torch", "stable_baselines3", "sb3_contrib"
_STAND_INS: ContextVar[Mapping[str, Any]] = ContextVar("stand_ins")


def load_agent(
    spec: Any, rules: RulesLike | None = None, seed: int | None = None, *, sample: bool = False
) -> Any:
    """An agent with `act(game)`, which also serves as any environment's `opponent`.

    `spec` is a built-in name, a run folder, a saved model, an SB3 `.zip` or `module:name`; the last
    two run code. It may also be a live SB3 model, a function or an agent. `rules` picks among a
    built-in agent's weights. A policy takes its likeliest action unless it is to `sample`.
    """
    rules = Rules.parse("standard" if rules is None else rules)
    seed, sample = None if seed is None else resolve_seed(seed), check_flag("sample", sample)
    if not isinstance(spec, str | os.PathLike):
        return _from_object(spec, seed, sample)
    if is_built_in(spec):
        return _built_in(str(spec), rules, seed)
    path, name = as_path(spec), os.fspath(spec)
    if name in _STAND_INS.get({}):
        return copy.deepcopy(_STAND_INS.get()[name])
    if not name.strip():
        raise InputError(f"the agent's name is empty: choose from {', '.join(BUILT_IN)}")
    for candidate in path, Path(f"{path}.zip"):  # SB3 adds the suffix when it saves.
        if os.path.exists(candidate):  # noqa: PTH110 (Path's raises for a name that is too long)
            return _from_path(candidate, name, seed, sample)
    origin = Origin.parse(name) if isinstance(spec, str) else None
    if origin is not None:
        return _from_module(origin, name, seed, sample)
    raise InputError(_why_unknown(name))


def agent_from_model(
    model: Model, *, name: str, sample: bool = False, seed: int | None = None
) -> Any:
    if model.kind == "value":
        from spite_agents.champion import Champion

        return Champion(model, name=name)
    if model.kind == "ppo":
        from spite_agents.ppo.agent import PolicyAgent

        return PolicyAgent(model, name=name, sample=sample, seed=seed)
    raise InputError(
        f"{name} is a model of the unknown kind {brief(model.kind)}; upgrade spite-env"
    )


def load_players(
    specs: Sequence[Any], rules: RulesLike | None, *, sample: bool = False
) -> tuple[list[Player], Rules]:
    """The agents of one table, and its rules: those given, else the first trained agent's."""
    # Built-in agents come last, as they have weights for whichever rules the others bring.
    own = [None if is_built_in(spec) else load_agent(spec, sample=sample) for spec in specs]
    trained_on = (getattr(agent, "rules", None) for agent in own)
    if rules is None:
        rules = next((found for found in trained_on if isinstance(found, Rules)), "standard")
    rules, players = Rules.parse(rules), []
    for spec, agent in zip(specs, own, strict=True):
        opponent = as_opponent(load_agent(spec, rules, sample=sample) if agent is None else agent)
        is_named = isinstance(spec, str | os.PathLike)
        name = os.fspath(spec) if is_named else opponent.name
        players.append(Player(name.strip().lower() if agent is None else name, opponent))
    return players, rules


@contextlib.contextmanager
def standing_in(agents: Mapping[str, Any]) -> Iterator[None]:
    """Within it, these specs give copies of agents that were loaded on another machine."""
    token = _STAND_INS.set(agents)
    try:
        yield
    finally:
        _STAND_INS.reset(token)


def is_built_in(spec: Any) -> bool:
    return isinstance(spec, str) and spec.partition(",")[0].strip().lower() in BUILT_IN


def _built_in(spec: str, rules: Rules, seed: int | None) -> Any:
    name, *parts = (part.strip() for part in spec.lower().split(","))
    if parts and not BUILT_IN[name]:
        raise InputError(f"{name} takes no options, but {brief(spec)} gives some")
    pairs = (part.partition("=") for part in parts)
    options = {key.strip(): as_written_integer(value) for key, _, value in pairs}
    check_keys(brief(spec), options, BUILT_IN[name])
    if len(options) < len(parts):
        raise InputError(f"{brief(spec)} gives an option twice")
    match name:
        case "planner":
            from spite_agents.planner import Planner

            return Planner(seed=seed)
        case "champion":
            from spite_agents.champion import load_champion

            return load_champion(rules)
        case "search":
            from spite_agents.search import load_search

            return load_search(rules, seed=seed, **options)
    return BOTS[name](seed)


def _from_path(path: Path, name: str, seed: int | None, sample: bool) -> Any:
    if path.is_file() and path.suffix.lower() == ".zip":
        return _from_sb3(path, seed, sample)
    if path.is_file() and path.name not in (DESCRIPTION_FILE, WEIGHTS_FILE):
        advice = f"name the agent in it, as {name}:NAME" if path.suffix == ".py" else _KINDS
        raise InputError(f"{name} is not a saved model: {advice}")
    folder = path.parent if path.is_file() else path
    if not (folder / DESCRIPTION_FILE).exists():
        runs = sorted(str(found.parent) for found in folder.glob(f"*/{DESCRIPTION_FILE}"))
        advice = f"did you mean {runs[-1]}?" if runs else "a run has one after its first evaluation"
        raise InputError(f"{folder} holds no {DESCRIPTION_FILE}: {advice}")
    return agent_from_model(Model.load(folder), name=name, sample=sample, seed=seed)


def _from_sb3(model: Any, seed: int | None, sample: bool) -> Any:
    for package in _TRAIN_EXTRA:
        if importlib.util.find_spec(package) is None:
            raise InputError(f'an SB3 model needs {package}: pip install "spite-env[train]"')
    from spite_agents.ppo.sb3_agent import SB3Agent

    return SB3Agent(model, sample=sample, seed=seed)


def _is_sb3_model(thing: Any) -> bool:
    return any(kind.__module__.startswith("stable_baselines3.") for kind in type(thing).__mro__)


def _from_object(thing: Any, seed: int | None, sample: bool) -> Any:
    if _is_sb3_model(thing):
        return _from_sb3(thing, seed, sample)
    if isinstance(thing, Model):
        return agent_from_model(thing, name=thing.kind, sample=sample, seed=seed)
    opponent = as_opponent(thing)
    if seed is not None:
        opponent.seed(seed)
    return thing if hasattr(thing, "act") else UserAgent(thing)


def _from_module(origin: Origin, spec: str, seed: int | None, sample: bool) -> UserAgent:
    try:
        thing = origin.make()
        if isinstance(thing, str):
            raise InputError(f"it is the text {brief(thing)}, not an agent")
        if _is_sb3_model(thing):
            thing = _from_sb3(thing, seed, sample)
        agent = UserAgent(thing, name=spec, origin=origin)
        if seed is not None:
            agent.seed(seed)
    except InputError as error:
        raise InputError(f"cannot load the agent {spec}: {error}") from None
    except Exception as error:
        is_torch = isinstance(error, ImportError) and error.name in _TRAIN_EXTRA
        advice = '; pip install "spite-env[train]"' if is_torch else ""
        problem = f"{type(error).__name__}: {error}{advice}"
        raise InputError(f"cannot load the agent {spec}: {problem}") from error
    return agent


def _why_unknown(spec: str) -> str:
    if len(PureWindowsPath(spec).parts) > 1 or PureWindowsPath(spec).suffix:
        return f"there is no file or folder {spec}: {_KINDS}"
    close = suggestion(spec, BUILT_IN)
    return f"unknown agent {brief(spec)}: {close if close.endswith('?') else _KINDS}"
