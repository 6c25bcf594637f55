"""From a spec to an agent. Each kind of agent is imported only when it is asked for."""

import contextlib
import copy
import os
from collections.abc import Iterator, Mapping, Sequence
from contextvars import ContextVar
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from spite_agents.built_in import (
    BARE_NAMES,
    NAMES,
    built_in_agent,
    is_built_in,
    value_agent,
    versioned,
)
from spite_agents.extras import needs_extra
from spite_agents.model import DESCRIPTION_FILE, WEIGHTS_FILE, Model
from spite_agents.scoring import ScoringAgent, warn_of_no_sampling
from spite_agents.user_code.agent import Origin, UserAgent
from spite_agents.user_code.trust import require_trust, trusting_code
from spite_env.encodings.encoding import ENCODINGS, Encoding, EncodingLike, find_encoding
from spite_env.errors import InputError, brief, suggestion
from spite_env.inputs.checks import check_flag
from spite_env.inputs.files import as_path
from spite_env.play.adapters import (
    SEED_RANGE,
    Observer,
    adapt,
    describe_error,
    encoding_of,
    is_sb3_model,
)
from spite_env.play.agent import Agent
from spite_env.play.seeds import resolve_seed
from spite_env.switches import Rules, RulesLike

_KINDS = (
    f"an agent is one of {', '.join(BARE_NAMES)}, a run folder, an .onnx file, an SB3 .zip or "
    "module:name"
)
_STAND_INS: ContextVar[Mapping[str, Any]] = ContextVar("stand_ins")


class Player(NamedTuple):
    name: str
    agent: Agent


def load_agent(
    spec: Any,
    rules: RulesLike | None = None,
    seed: int | None = None,
    *,
    sample: bool = False,
    encoding: EncodingLike | None = None,
    trust_code: bool = False,
) -> Any:
    """An agent with `act(game)`, which also serves as any environment's `opponent`.

    `spec` is a built-in name, a run folder, a saved model, an `.onnx` file, an SB3 `.zip` or
    `module:name`; the last two run code, and so does a run with a user's network, which needs
    `trust_code`. It may also be a live SB3 model, a function or an agent. `rules` picks among a
    built-in agent's weights. A policy takes its likeliest action unless it is to `sample`.
    `encoding` is what a function or an `act_batch` is shown, if it does not name one itself.
    """
    with trusting_code(trust_code):
        agent = _load(spec, rules, seed)
    if encoding is not None:
        agent = _reading(agent, find_encoding(encoding))
    return _sampling([agent])[0] if check_flag("sample", sample) else agent


def _reading(agent: Any, encoding: Encoding) -> Any:
    name, origin = adapt(agent).name, agent.origin if isinstance(agent, UserAgent) else None
    inner = agent.agent if isinstance(agent, UserAgent) else agent
    names = f"(the encodings are {', '.join(ENCODINGS)})"
    if not isinstance(adapt(inner), Observer):
        raise InputError(f"{name} is handed the game itself, and takes no encoding {names}")
    if (own := encoding_of(inner)) is None:
        return UserAgent(inner, name=name, origin=origin, encoding=encoding)
    if own is not encoding:
        raise InputError(f"{name} has the encoding {own.name}, not {encoding.name} {names}")
    return agent


def _load(spec: Any, rules: RulesLike | None = None, seed: int | None = None) -> Any:
    rules = Rules.parse("standard" if rules is None else rules)
    seed = None if seed is None else resolve_seed(seed)
    if not isinstance(spec, str | os.PathLike):
        return _from_object(spec, seed)
    path, name = as_path(spec), os.fspath(spec)
    stand_in = _STAND_INS.get({}).get(name, name)
    if not isinstance(stand_in, str):
        return copy.deepcopy(stand_in)
    if is_built_in(spec):
        return built_in_agent(stand_in, rules, seed)
    if not name.strip():
        raise InputError(f"the agent's name is empty: choose from {', '.join(BARE_NAMES)}")
    for candidate in path, Path(f"{path}.zip"):  # SB3 adds the suffix when it saves.
        if os.path.exists(candidate):  # noqa: PTH110 (Path's raises for a name that is too long)
            return _from_path(candidate, name, seed)
    origin = Origin.parse(name) if isinstance(spec, str) else None
    if origin is not None:
        return _from_module(origin, name, seed)
    raise InputError(_why_unknown(name))


def load_model(spec: str, rules: Rules) -> Model | None:
    """The weights behind a spec, if they are in our format. A run's own code is not run."""
    path = as_path(spec)
    folder = path.parent if path.name in (DESCRIPTION_FILE, WEIGHTS_FILE) else path
    is_named = is_built_in(spec) or spec in _STAND_INS.get({})
    if not is_named and os.path.isfile(folder / DESCRIPTION_FILE):  # noqa: PTH113
        return Model.load(folder)
    model = getattr(load_agent(spec, rules), "model", None)
    return model if isinstance(model, Model) else None


def agent_from_model(
    model: Model, *, name: str, sample: bool = False, seed: int | None = None
) -> Any:
    if model.kind == "value":
        return value_agent(model, name)
    if model.kind != "ppo":
        raise InputError(
            f"{name} is a model of the unknown kind {brief(model.kind)}; upgrade spite-env"
        )
    return _policy_class(model, name)(model, name=name, sample=sample, seed=seed)


def _policy_class(model: Model, name: str) -> Any:
    network = model.architecture.get("network")
    if network is None:
        from spite_agents.ppo.agent import PolicyAgent

        return PolicyAgent
    if network in ("MLP", "MoveScorer"):
        from spite_agents.networks.saved import NetworkAgent

        return NetworkAgent
    if model.code is not None:
        require_trust(f"{name} has a network of its own, and loading it runs {model.code.file}")
    elif network != "Recurrent":
        raise InputError(f"{name} has the unknown network {brief(network)}; upgrade spite-env")
    with needs_extra(f"the network {network}"):
        from spite_agents.networks.rebuilt import RebuiltAgent
    return RebuiltAgent


def load_players(
    specs: Sequence[Any], rules: RulesLike | None, *, sample: bool = False, trust_code: bool = False
) -> tuple[list[Player], Rules]:
    """The agents of one table, and its rules: those given, else the first trained agent's."""
    # Built-in agents come last, as they have weights for whichever rules the others bring.
    with trusting_code(trust_code):
        own = [None if is_built_in(spec) else _load(spec) for spec in specs]
    trained_on = (getattr(agent, "rules", None) for agent in own)
    if rules is None:
        rules = next((found for found in trained_on if isinstance(found, Rules)), "standard")
    rules, players = Rules.parse(rules), []
    agents = [_load(s, rules) if a is None else a for s, a in zip(specs, own, strict=True)]
    agents = _sampling(agents) if check_flag("sample", sample) else agents
    for spec, opponent in zip(specs, map(adapt, agents), strict=True):
        name = os.fspath(spec) if isinstance(spec, str | os.PathLike) else opponent.name
        players.append(Player(versioned(name) if is_built_in(spec) else name, opponent))
    return players, rules


def _sampling(agents: list[Any]) -> list[Any]:
    """With a twin that samples in the place of each policy, which itself stays as it is."""
    twins, has_policy = [], False
    for agent in agents:
        if _policy_in(agent) is not None:
            agent, has_policy = agent.with_own_generator(), True
            _policy_in(agent).sample = True
        twins.append(agent)
    if not has_policy:
        warn_of_no_sampling([adapt(agent).name for agent in agents])
    return twins


def _policy_in(agent: Any) -> Any:
    inner = agent.agent if isinstance(agent, UserAgent) else agent
    return inner if isinstance(inner, ScoringAgent) and inner.scores_are_logits else None


@contextlib.contextmanager
def standing_in(agents: Mapping[str, Any]) -> Iterator[None]:
    """Within it, these specs give copies of agents that were loaded earlier, or elsewhere.

    For a built-in agent's name, the stand-in is the name of one of its versions.
    """
    token = _STAND_INS.set({**_STAND_INS.get({}), **agents})
    try:
        yield
    finally:
        _STAND_INS.reset(token)


def _from_path(path: Path, name: str, seed: int | None) -> Any:
    if path.is_file() and path.suffix.lower() == ".zip":
        return _from_sb3(path, seed)
    if path.is_file() and path.suffix.lower() == ".onnx":
        with needs_extra("an .onnx file", "onnx"):
            from spite_agents.networks.onnx_agent import OnnxAgent
        return OnnxAgent.load(path, name=name, seed=seed)
    if path.is_file() and path.name not in (DESCRIPTION_FILE, WEIGHTS_FILE):
        advice = f"name the agent in it, as {name}:NAME" if path.suffix == ".py" else _KINDS
        raise InputError(f"{name} is not a saved model: {advice}")
    folder = path.parent if path.is_file() else path
    if not (folder / DESCRIPTION_FILE).exists():
        runs = sorted(str(found.parent) for found in folder.glob(f"*/{DESCRIPTION_FILE}"))
        advice = f"did you mean {runs[-1]}?" if runs else "a run has one after its first evaluation"
        raise InputError(f"{folder} holds no {DESCRIPTION_FILE}: {advice}")
    return agent_from_model(Model.load(folder), name=name, seed=seed)


def _from_sb3(model: Any, seed: int | None) -> Any:
    with needs_extra("an SB3 model"):
        from spite_agents.ppo.sb3_agent import SB3Agent
    return SB3Agent(model, seed=seed)


def _from_object(thing: Any, seed: int | None) -> Any:
    if is_sb3_model(thing):
        return _from_sb3(thing, seed)
    if isinstance(thing, Model):
        return agent_from_model(thing, name=thing.kind, seed=seed)
    adapt(thing)  # It refuses what is no agent.
    agent = thing if hasattr(thing, "act") else UserAgent(thing)
    if seed is not None and callable(getattr(agent, "seed", None)):
        agent.seed(seed if isinstance(agent, Agent) else seed % SEED_RANGE)
    return agent


def _from_module(origin: Origin, spec: str, seed: int | None) -> UserAgent:
    try:
        with needs_extra("it"):
            thing = origin.make()
        if isinstance(thing, str):
            raise InputError(f"it is the text {brief(thing)}, not an agent")
        if is_sb3_model(thing) or isinstance(thing, Model):
            thing = _from_object(thing, seed)
        agent = UserAgent(thing, name=spec, origin=origin)
        if seed is not None:
            agent.seed(seed)
    except Exception as error:
        cause = None if isinstance(error, InputError) else error
        raise InputError(f"cannot load the agent {spec}: {describe_error(error)}") from cause
    return agent


def _why_unknown(spec: str) -> str:
    if len(PureWindowsPath(spec).parts) > 1 or PureWindowsPath(spec).suffix:
        return f"there is no file or folder {spec}: {_KINDS}"
    return f"unknown agent {brief(spec)}: {suggestion(spec, NAMES, _KINDS)}"
