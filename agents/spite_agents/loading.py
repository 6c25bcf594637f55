"""From a spec to an agent. Each kind of agent is imported only when it is asked for."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from spite_agents.built_in import (
    BARE_NAMES,
    NAMES,
    built_in_agent,
    is_built_in,
    unmistakable,
    value_agent,
    versioned,
)
from spite_agents.extras import needs_extra
from spite_agents.model import DESCRIPTION_FILE, WEIGHTS_FILE, Model
from spite_agents.scoring import ScoringAgent, cannot_sample
from spite_agents.user_code.agent import Origin, UserAgent, agent_made_from
from spite_agents.user_code.code import Code
from spite_agents.user_code.trust import require_trust
from spite_env.encodings.encoding import ENCODINGS, Encoding, EncodingLike, find_encoding
from spite_env.errors import InputError, brief, suggestion
from spite_env.inputs.checks import check_flag
from spite_env.inputs.files import PathLike, as_path
from spite_env.play.adapters import (
    SEED_RANGE,
    Adapter,
    Observer,
    adapt,
    describe_error,
    encoding_of,
    is_sb3_model,
)
from spite_env.play.agent import Agent, CompiledAgent
from spite_env.play.names import looks_built_in, with_notes
from spite_env.play.seeds import resolve_seed
from spite_env.switches import Rules, RulesLike

_KINDS = (
    f"an agent is one of {', '.join(BARE_NAMES)}, a run folder, an .onnx file, an SB3 .zip or "
    "module:name"
)


class Player(NamedTuple):
    name: str
    agent: Agent

    @classmethod
    def named(cls, name: str, agent: Agent) -> "Player":
        """With the notes that every report must show."""
        is_ours = isinstance(agent, CompiledAgent) and agent.name == versioned(name)
        sees = agent.sees_hidden_cards
        return cls(with_notes(name, is_built_in=is_ours, sees_hidden_cards=sees), agent)

    @property
    def can_sample(self) -> bool:
        return _policy_in(self.agent) is not None

    @property
    def samples(self) -> bool:
        return self.can_sample and _policy_in(self.agent).sample

    def sampling(self) -> "Player":
        """With a twin that samples, if it is a policy."""
        return Player(self.name, adapt(_sampling_twin(self.agent)))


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
    `module:name`, which runs that module. Code within a run or a `.zip` runs only with
    `trust_code`. It may also be a live SB3 model, a function or an agent. `rules` picks among a
    built-in agent's weights. A policy takes its likeliest action unless it is to `sample`.
    `encoding` is what a function or an `act_batch` is shown, if it does not name one itself.
    """
    agent = _load(spec, rules, seed, trust_code)
    if encoding is not None:
        agent = _reading(agent, find_encoding(encoding))
    if check_flag("sample", sample) and _policy_in(agent) is None:
        raise cannot_sample([adapt(agent).name])
    return _sampling_twin(agent) if sample else agent


def _reading(agent: Any, encoding: Encoding) -> Any:
    name, inner, origin, code = adapt(agent).name, agent, None, None
    if isinstance(agent, UserAgent):
        inner, origin, code = agent.agent, agent.origin, agent.code
    names = f"(the encodings are {', '.join(ENCODINGS)})"
    if not isinstance(adapt(inner), Observer):
        raise InputError(f"{name} is handed the game itself, and takes no encoding {names}")
    if (own := encoding_of(inner)) is None:
        return UserAgent(inner, name=name, origin=origin, encoding=encoding, code=code)
    if own is not encoding:
        raise InputError(f"{name} has the encoding {own.name}, not {encoding.name} {names}")
    return agent


def _load(spec: Any, rules: RulesLike | None, seed: int | None, trust_code: bool) -> Any:
    trust_code = check_flag("trust_code", trust_code)
    rules = Rules.parse("standard" if rules is None else rules)
    seed = None if seed is None else resolve_seed(seed)
    if not isinstance(spec, str | os.PathLike):
        return _from_object(spec, seed, trust_code)
    if is_built_in(spec):
        return built_in_agent(unmistakable(os.fspath(spec)), rules, seed)
    name = _name_of(spec)
    if not name.strip():
        raise InputError(f"the agent's name is empty: choose from {', '.join(BARE_NAMES)}")
    if path := stored_agent(spec):
        return agent_from_path(path, name, seed, trust_code=trust_code)
    origin = Origin.parse(name) if isinstance(spec, str) else None
    if origin is not None:
        return _from_module(name, seed, lambda: (origin.make(), origin.code()), origin)
    raise InputError(_why_unknown(name))


def stored_agent(spec: PathLike) -> Path | None:
    """The file or folder that a spec names. SB3 adds the suffix when it saves."""
    paths = as_path(spec), Path(f"{as_path(spec)}.zip")
    # Path's own method raises for a name that is too long.
    return next((path for path in paths if os.path.exists(path)), None)  # noqa: PTH110


def _name_of(spec: PathLike) -> str:
    name = os.fspath(spec)
    return f".{os.sep}{name}" if looks_built_in(name) and stored_agent(spec) else name


def load_model(spec: str, rules: Rules, *, trust_code: bool = False) -> Model | None:
    """The weights behind a spec, if they are in our format. A run's own code is not run."""
    path = as_path(spec)
    folder = path.parent if path.name in (DESCRIPTION_FILE, WEIGHTS_FILE) else path
    if not is_built_in(spec) and os.path.isfile(folder / DESCRIPTION_FILE):  # noqa: PTH113
        return Model.load(folder)
    model = getattr(load_agent(spec, rules, trust_code=trust_code), "model", None)
    return model if isinstance(model, Model) else None


def agent_from_code(code: Code) -> UserAgent:
    """From a copy of its files, which this runs."""
    return _from_module(code.spec, None, lambda: (agent_made_from(code.load()), code))


def agent_from_model(
    model: Model,
    *,
    name: str,
    sample: bool = False,
    seed: int | None = None,
    trust_code: bool = False,
) -> Any:
    if model.kind == "value":
        return value_agent(model, name)
    if model.kind != "ppo":
        raise InputError(
            f"{name} is a model of the unknown kind {brief(model.kind)}; upgrade spite-env"
        )
    return _policy_class(model, name, trust_code)(model, name=name, sample=sample, seed=seed)


def _policy_class(model: Model, name: str, trust_code: bool) -> Any:
    network = model.architecture.get("network")
    if network is None:
        from spite_agents.ppo.agent import PolicyAgent

        return PolicyAgent
    if network in ("MLP", "MoveScorer"):
        from spite_agents.networks.saved import NetworkAgent

        return NetworkAgent
    if model.code is not None:
        require_trust(
            trust_code, f"{name} has a network of its own, and loading it runs {model.code.file}"
        )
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
    own = [None if is_built_in(spec) else _load(spec, None, None, trust_code) for spec in specs]
    trained_on = (getattr(agent, "rules", None) for agent in own)
    if rules is None:
        rules = next((found for found in trained_on if isinstance(found, Rules)), "standard")
        for agent in own:  # An SB3 model or an ONNX file may not know what it learned.
            if isinstance(inner := _inner(agent), ScoringAgent):
                inner.check_assumed_rules(Rules.parse(rules))
    rules, players = Rules.parse(rules), []
    agents = [
        _load(s, rules, None, trust_code) if a is None else a
        for s, a in zip(specs, own, strict=True)
    ]
    for spec, agent in zip(specs, map(adapt, agents), strict=True):
        is_named = isinstance(spec, str | os.PathLike) and not is_built_in(spec)
        players.append(Player.named(_name_of(spec) if is_named else agent.name, agent))
    return with_sampling(players) if check_flag("sample", sample) else players, rules


def with_sampling(players: Sequence[Player]) -> list[Player]:
    if not any(player.can_sample for player in players):
        raise cannot_sample([player.name for player in players])
    return [player.sampling() for player in players]


def _sampling_twin(agent: Any) -> Any:
    """The policy itself stays as it is."""
    if _policy_in(agent) is not None:
        agent = (agent.agent if isinstance(agent, Adapter) else agent).with_own_generator()
        _policy_in(agent).sample = True
    return agent


def _inner(agent: Any) -> Any:
    return agent.agent if isinstance(agent, UserAgent | Adapter) else agent


def _policy_in(agent: Any) -> Any:
    inner = _inner(agent)
    return inner if isinstance(inner, ScoringAgent) and inner.scores_are_logits else None


def agent_from_path(path: Path, name: str, seed: int | None, *, trust_code: bool = False) -> Any:
    if path.is_file() and path.suffix.lower() == ".zip":
        agent = _from_sb3(path, seed, trust_code)
        agent.name = name
        return agent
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
    return agent_from_model(Model.load(folder), name=name, seed=seed, trust_code=trust_code)


def _from_sb3(model: Any, seed: int | None, trust_code: bool = False) -> Any:
    with needs_extra("an SB3 model"):
        from spite_agents.ppo.sb3_agent import SB3Agent
    return SB3Agent(model, seed=seed, trust_code=trust_code)


def _from_object(thing: Any, seed: int | None, trust_code: bool = False) -> Any:
    if is_sb3_model(thing):
        return _from_sb3(thing, seed)
    if isinstance(thing, Model):
        return agent_from_model(thing, name=thing.kind, seed=seed, trust_code=trust_code)
    adapt(thing)  # It refuses what is no agent.
    agent = thing if hasattr(thing, "act") else UserAgent(thing)
    if seed is not None and callable(getattr(agent, "seed", None)):
        agent.seed(seed if isinstance(agent, Agent) else seed % SEED_RANGE)
    return agent


def _from_module(
    spec: str, seed: int | None, make: Callable[[], tuple[Any, Code]], origin: Origin | None = None
) -> UserAgent:
    try:
        with needs_extra("it"):
            thing, code = make()
        if isinstance(thing, str):
            raise InputError(f"it is the text {brief(thing)}, not an agent")
        if is_sb3_model(thing) or isinstance(thing, Model):
            thing = _from_object(thing, seed)
        agent = UserAgent(thing, name=spec, origin=origin, code=code)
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
