"""From a spec to an agent."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any, Protocol, TypeAlias, cast

from spite_agents.built_in import (
    BARE_NAMES,
    NAMES,
    built_in_agent,
    is_built_in,
    unmistakable,
    versioned,
)
from spite_agents.language.specs import FORM, ServerSpec, names_a_server
from spite_agents.models.extras import needs_extra
from spite_agents.models.format import DESCRIPTION_FILE, SAVING, WEIGHTS_FILE, Model
from spite_agents.models.loading import policy_agent, sb3_agent
from spite_agents.models.onnx.weights import read_with_weights
from spite_agents.models.scoring import cannot_sample
from spite_agents.planning.agent import ValueAgent
from spite_agents.planning.champion.dense import ENDINGS
from spite_agents.planning.stored import agent_of_file, agent_of_model
from spite_agents.user_code.code import Code
from spite_agents.user_code.specs import CodeOrigin, Spec, agent_made_from
from spite_env import ENCODINGS, InputError, Rules
from spite_env.inputs import PathLike, as_path, brief, check_flag, suggestion
from spite_env.play import (
    Adapter,
    Agent,
    Encoding,
    EncodingLike,
    Opponent,
    RulesLike,
    SavedModel,
    adapt,
    as_one_opponent,
    describe_error,
    encoding_of,
    find_encoding,
    is_lineup,
    is_sb3_model,
    looks_built_in,
    resolve_seed,
    with_notes,
)

_KINDS = (
    f"an agent is one of {', '.join(BARE_NAMES)}, a run folder, an .onnx file, an SB3 .zip, "
    "llm:MODEL@URL or module:name"
)
_WEIGHTS_ALONE = ".pt", ".pth", ".ckpt", ".bin", ".safetensors", ".pkl"


class Predictor(Protocol):
    """A live Stable-Baselines3 model, or its policy."""

    predict: Callable[..., Any]


AgentLike: TypeAlias = Opponent | PathLike | Predictor | SavedModel
"""Whatever `load_agent` takes: a spec, an agent, a live model, or a function or object of yours."""
OpponentsLike: TypeAlias = AgentLike | Sequence[AgentLike]  # For all the other seats, or for each.


def load_agent(
    spec: AgentLike,
    rules: RulesLike | None = None,
    seed: int | None = None,
    *,
    sample: bool = False,
    encoding: EncodingLike | None = None,
    trust_code: bool = False,
) -> Agent:
    """Make an agent from a spec.

    `module:name` imports the module, and does so again if its files have been edited. If the name
    is a class, or a function without arguments, it is called to make the agent. `v1/bot.py:act` can
    meet `v2/bot.py:act`: each imports the modules that lie beside it, whatever their names. On a
    Ray cluster that shares no disk with you, such a clash is refused.

    Where a model of yours has a built-in name, the bare name is refused: write `./planner` or
    `built-in:planner`. A function or object with such a name is reported as
    `planner (not built in)`. A trained agent warns once if it plays under other rules than it
    learned. A policy plays only at tables with its own number of seats.

    `llm:MODEL@URL` is a `LanguageModel` behind an OpenAI-compatible server, and needs the extra
    `llm`. Options follow it, as in `llm:MODEL@URL,temperature=0,concurrency=16`:

    | option | meaning |
    |---|---|
    | `attempts`, `concurrency`, `cache` | as for `LanguageModel` |
    | `temperature`, `top_p`, `reasoning_effort` | sent with each call; by default the server's |
    | `max_tokens`, `max_completion_tokens` | likewise |
    | `timeout`, `max_retries` | for the `openai` package: 600 seconds, and 4 |
    | `key_variable` | the environment variable that holds the key: `OPENAI_API_KEY` |

    That package retries a timeout, a lost connection and the statuses 408, 409, 429 and 500 up,
    and heeds `Retry-After`. A call that it gives up on is an error.

    An SB3 `.zip` is read as data, and runs nothing, if it has the `MlpPolicy` or `MultiInputPolicy`
    of MaskablePPO, PPO, A2C, TRPO, DQN or QR-DQN, or `ActionFeaturePolicy`, with any `net_arch`,
    optimiser or schedule, and an activation class of `torch.nn`. With a policy, a features
    extractor or an activation of your own it runs its pickles, and needs trust. Saved under NumPy
    2, such a file loads only under NumPy 2.

    Where a match is given no rules, a live SB3 model plays those of its environment, and a saved
    one those that it last learned. One that learned a mix in one `VecEnv` is refused, with a list
    of them. One that has no note of its rules, as when a wrapper replaced the action space, plays
    the other agent's or `standard`, with a warning.

    An SB3 model that learned from normalised observations is refused. Without a note of that, its
    last observation tells, which `load(path, env)` and `set_env` drop. Until it learns again, such
    a model is refused if it may have been behind `VecNormalize`: pass an earlier `.zip`, or
    `model.policy`. A DQN or QR-DQN looks the same either way, so one that was stored without the
    note plays, with a warning.

    Args:
        spec: A built-in name; a run folder or a model (the folder, `model.json` or
            `model.safetensors`); an `.onnx` file; an SB3 `.zip` or live model; `module:name` or
            `file.py:name`, which runs that code; `llm:MODEL@URL`; or an agent, a function or an
            object of yours.
        rules: Picks among a built-in agent's weights. By default they are those of `standard`, or
            with more seats or other cards than two plain decks, those for that table.
        seed: Makes its random choices repeatable.
        sample: Let a policy sample, in place of taking its likeliest action.
        encoding: What a function or `act_batch` is shown, if it has no `encoding` attribute. By
            default the tensor.
        trust_code: Let code run that is stored in a run folder or a `.zip`.

    Returns:
        An agent, which has `act(game)` and serves as any environment's `opponent`.

    Raises:
        InputError: If the spec names nothing or what is no agent, its file is damaged, its code
            fails or needs trust, or it cannot sample or read that encoding.

    Examples:
        >>> import spite_agents, spite_env
        >>> game = spite_env.Game(seed=0)
        >>> game.step(spite_agents.load_agent("greedy").act(game))
        >>> def first_legal(observation, action_mask):
        ...     return action_mask.argmax()
        >>> spite_agents.load_agent(first_legal, encoding="moves")
        <agent first_legal>
    """
    rules = None if rules is None else Rules.parse(rules)
    seed = None if seed is None else resolve_seed(seed)
    trust_code = check_flag("trust_code", trust_code)
    if not isinstance(spec, str | os.PathLike):
        agent = _from_object(spec, seed, trust_code)
    elif names_a_server(spec):
        agent = ServerSpec.parse(os.fspath(spec)).agent()
    elif is_built_in(spec):
        agent = built_in_agent(unmistakable(os.fspath(spec)), rules, seed)
    elif not (name := _name_of(spec)).strip():
        raise InputError(f"the agent's name is empty: choose from {', '.join(BARE_NAMES)}")
    elif path := stored_agent(spec):
        agent = agent_from_path(path, name, seed, trust_code=trust_code)
    elif isinstance(spec, str) and (found := Spec.parse(name)):
        agent = _from_code(name, lambda: (found.make(), found.code()), found, seed, trust_code)
    else:
        raise InputError(_why_unknown(name))
    if encoding is not None:
        agent = _reading(agent, find_encoding(encoding))
    return sampling([agent])[0] if check_flag("sample", sample) else agent


def load_players(
    specs: Sequence[AgentLike],
    rules: RulesLike | None,
    *,
    sample: bool = False,
    trust_code: bool = False,
) -> tuple[list[Agent], Rules]:
    """The agents of one table, and its rules: those given, else the first trained agent's."""
    # Built-in agents come last, as they have weights for whichever rules the others bring.
    own = [None if is_built_in(spec) else load_agent(spec, trust_code=trust_code) for spec in specs]
    if rules is None:
        rules = next((each.rules for each in own if each and each.rules), Rules())
        for each in filter(None, own):
            each.check_assumed_rules(rules)
    players = []
    for spec, agent in zip(specs, own, strict=True):
        agent = agent or load_agent(spec, rules, trust_code=trust_code)
        # So that a fingerprint is that of the weights that play.
        player = agent.at_table(Rules.parse(rules)) if isinstance(agent, ValueAgent) else agent
        players.append(named(player.with_own_generator(), agent.name))
    return sampling(players) if check_flag("sample", sample) else players, Rules.parse(rules)


def load_sides(
    agents: Sequence[AgentLike], opponent: OpponentsLike, rules: RulesLike | None, **options: bool
) -> tuple[list[Agent], Agent, Rules]:
    """`load_players` for agents that each meet the opponent, or the list of them."""
    listed: Any = opponent if is_lineup(opponent) else [opponent]
    (first, *rest), rules = load_players([agents[0], *listed, *agents[1:]], rules, **options)
    rivals, others = rest[: len(listed)], rest[len(listed) :]
    return (
        [first, *others],
        as_one_opponent(rivals, rules) if is_lineup(opponent) else rivals[0],
        rules,
    )


def named(agent: Agent, name: str) -> Agent:
    """A twin under that name, with the notes that every report must show."""
    is_ours, sees = agent.built_in_name == versioned(name), agent.sees_hidden_cards
    return agent.replace(name=with_notes(name, is_built_in=is_ours, sees_hidden_cards=sees))


def sampling(agents: Sequence[Agent]) -> list[Agent]:
    """With a twin that samples in the place of each policy. There must be one."""
    if not any(each.can_sample for each in agents):
        raise cannot_sample([each.name for each in agents])
    return [a.with_own_generator().replace(samples=True) if a.can_sample else a for a in agents]


def stored_agent(spec: PathLike) -> Path | None:
    """The file or folder that a spec names. SB3 adds the suffix when it saves."""
    paths = () if names_a_server(spec) else (as_path(spec), Path(f"{as_path(spec)}.zip"))
    # Path's own method raises for a name that is too long.
    return next((path for path in paths if os.path.exists(path)), None)  # noqa: PTH110


def what_loading_does(spec: str) -> str:
    """Why a spec from a stored thing needs trust, if it is no file."""
    return "sends prompts and your key to that address" if names_a_server(spec) else "runs code"


def _name_of(spec: PathLike) -> str:
    name = os.fspath(spec)
    return f".{os.sep}{name}" if looks_built_in(name) and stored_agent(spec) else name


def load_model(spec: str, rules: Rules, *, trust_code: bool = False) -> Model | None:
    """The weights behind a spec, if they are in our format. A run's own code is not run."""
    folder = _model_folder(as_path(spec))
    if not is_built_in(spec) and os.path.isfile(folder / DESCRIPTION_FILE):  # noqa: PTH113
        return Model.load(folder)
    model = load_agent(spec, rules, trust_code=trust_code).model
    return cast(Model | None, model and model.frozen())


def agent_from_code(code: Code, *, trust_code: bool = False) -> Agent:
    """From a copy of its files, which this runs."""
    return _from_code(
        code.spec, lambda: (agent_made_from(code.load()), code), None, None, trust_code
    )


def agent_from_model(
    model: Model, *, name: str, seed: int | None = None, trust_code: bool = False
) -> Agent:
    if model.kind == "value":
        return ValueAgent(model, name=name)
    make = agent_of_model if model.kind == ENDINGS.name else policy_agent
    return make(model, trust_code, name=name, seed=seed)


def agent_from_path(path: Path, name: str, seed: int | None, *, trust_code: bool = False) -> Agent:
    if path.is_file() and path.suffix.lower() == ".zip":
        return sb3_agent(path, seed, trust_code).replace(name=name)
    if path.is_file() and path.suffix.lower() == ".onnx":
        return _from_onnx(path, name, seed)
    if (folder := _model_folder(path)).is_file():
        advice = f"name the agent in it, as {name}:NAME" if path.suffix == ".py" else _KINDS
        advice += f". {SAVING}" * (path.suffix.lower() in _WEIGHTS_ALONE)
        raise InputError(f"{name} is not a saved model: {advice}")
    if not (folder / DESCRIPTION_FILE).exists():
        runs = sorted(str(found.parent) for found in folder.glob(f"*/{DESCRIPTION_FILE}"))
        advice = f"did you mean {runs[-1]}?" if runs else "a run has one after its first evaluation"
        if any(each.suffix.lower() in (".pt", ".pth") for each in folder.iterdir()):
            advice = f"weights alone are no model. {SAVING}"
        raise InputError(f"{folder} holds no {DESCRIPTION_FILE}: {advice}")
    return agent_from_model(Model.load(folder), name=name, seed=seed, trust_code=trust_code)


def _from_onnx(path: Path, name: str, seed: int | None) -> Agent:
    with needs_extra("an .onnx file", "onnx"):
        from spite_agents.models.onnx.agent import OnnxAgent
        from spite_agents.models.onnx.file import OnnxFile
    try:
        file = OnnxFile(read_with_weights(path))
        is_planning = file.notes["encoding"] == ENDINGS.name
        return agent_of_file(file, name) if is_planning else OnnxAgent(file, name=name, seed=seed)
    except Exception as error:  # The runtime's errors share no base.
        raise InputError(f"cannot load {path} as an agent: {error}") from None


def _model_folder(path: Path) -> Path:
    return path.parent if path.name in (DESCRIPTION_FILE, WEIGHTS_FILE) else path


def _from_object(thing: object, seed: int | None, trust_code: bool) -> Agent:
    if is_sb3_model(thing):
        return sb3_agent(thing, seed, trust_code)
    if isinstance(thing, SavedModel):
        model = cast(Model, thing.frozen())
        return agent_from_model(model, name=model.kind, seed=seed, trust_code=trust_code)
    agent = thing if isinstance(thing, Agent) else adapt(thing)
    if seed is not None:
        agent.seed(seed)
    return agent


def _from_code(
    name: str,
    make: Callable[[], tuple[object, Code]],
    spec: Spec | None,
    seed: int | None,
    trust_code: bool,
) -> Agent:
    try:
        with needs_extra("it"):
            thing, code = make()
        if isinstance(thing, str):
            raise InputError(f"it is the text {brief(thing)}, not an agent")
        agent = _from_object(thing, None, trust_code).with_own_generator()
        agent = named(agent, name).replace(origin=CodeOrigin(code, spec, agent.origin))
        return _from_object(agent, seed, trust_code)
    except Exception as error:
        cause = None if isinstance(error, InputError) else error
        advice = f". For a served model, {FORM}" * name.startswith("llm:")
        problem = f"cannot load the agent {name}: {describe_error(error)}{advice}"
        raise InputError(problem) from cause


def _reading(agent: Agent, encoding: Encoding) -> Agent:
    names = f"(the encodings are {', '.join(ENCODINGS)})"
    if agent.encoding is None:
        raise InputError(f"{agent.name} is handed the game itself, and takes no encoding {names}")
    if isinstance(agent, Adapter) and encoding_of(agent.agent) is None:
        return adapt(agent.agent, encoding).replace(name=agent.name, origin=agent.origin)
    if (own := agent.encoding).name != encoding.name:
        raise InputError(f"{agent.name} has the encoding {own.name}, not {encoding.name} {names}")
    return agent


def _why_unknown(spec: str) -> str:
    if len(PureWindowsPath(spec).parts) > 1 or PureWindowsPath(spec).suffix:
        return f"there is no file or folder {spec}: {_KINDS}"
    return f"unknown agent {brief(spec)}: {suggestion(spec, NAMES, _KINDS)}"
