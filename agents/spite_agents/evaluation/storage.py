"""A saved evaluation: its JSON, with each game's seed and actions. And playing its deals again."""

import base64
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from spite_agents.built_in import as_recorded, is_built_in, versioned
from spite_agents.evaluation.habits import Chunk, tallied
from spite_agents.evaluation.intervals import GAMES_A_DEAL
from spite_agents.evaluation.match import MAX_CHUNK
from spite_agents.evaluation.results import FORMAT_VERSION, Evaluation
from spite_agents.model import DESCRIPTION_FILE
from spite_agents.user_code.trust import require_trust
from spite_env.engine.state import PLAYERS
from spite_env.errors import InputError, brief
from spite_env.inputs.checks import check_integer
from spite_env.inputs.files import PathLike, as_path, read_json, write_json
from spite_env.inputs.limits import MAX_ACTIONS, MAX_SEED
from spite_env.inputs.numerals import as_whole_number
from spite_env.inputs.versions import ENVIRONMENT, check_version
from spite_env.play.row_kernels import try_actions
from spite_env.play.rows import GameRows
from spite_env.switches import Rules

TERMS = "opponent", "rules", "seed", "games", "max_actions"
_REQUIRED = "version", "environment", "agent", *TERMS, "wins", "losses"


def save_evaluation(result: Evaluation, actions: np.ndarray, path: PathLike) -> None:
    by_game = np.split(actions, result.records["length"].cumsum()[:-1])
    games = {
        "seeds": result.records["seed"].astype(str).tolist(),  # Many JSON tools would round them.
        "actions": [base64.b64encode(each.tobytes()).decode() for each in by_game],
    }
    write_json(path, result.to_dict() | games)


def load_evaluation(path: PathLike) -> Evaluation:
    content = read_json(path, is_limited=False)
    try:
        return _from_json(content)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _from_json(content: Any) -> Evaluation:
    if not isinstance(content, Mapping):
        raise InputError(f"an evaluation must be a JSON object, not {brief(content)}")
    check_version("evaluation", content.get("version", 1), FORMAT_VERSION)
    for key in _REQUIRED:
        if key not in content:
            raise InputError(f"not an evaluation: it lacks {key!r}")
    if content["environment"] != ENVIRONMENT:
        raise InputError(f"it is for {brief(content['environment'])}, not {ENVIRONMENT}")
    if not isinstance(content["agent"], str) or not isinstance(content["opponent"], str):
        raise InputError("its agent and its opponent must be names")
    if "actions" not in content:
        raise InputError("it holds only a summary; `spite eval --save FILE` keeps the games")
    seeds, actions = content.get("seeds"), content["actions"]
    games = as_whole_number(content["games"])
    is_whole = all(isinstance(each, list) and len(each) == games for each in (seeds, actions))
    if not is_whole or not games or games % GAMES_A_DEAL:
        raise InputError(f"it does not hold the seeds and the actions of {brief(games)} games")
    rules = Rules.parse(content["rules"])
    limit = check_integer("max_actions", as_whole_number(content["max_actions"]), 1, MAX_ACTIONS)
    numbers = (range(games)[first : first + MAX_CHUNK] for first in range(0, games, MAX_CHUNK))
    chunks = [_play_again(content, chunk, rules, limit) for chunk in numbers]
    result = Evaluation(
        agent=as_recorded(content["agent"]),
        opponent=as_recorded(content["opponent"]),
        rules=rules,
        seed=check_integer("seed", as_whole_number(content["seed"]), 0, MAX_SEED),
        max_actions=limit,
        records=np.concatenate([chunk.records for chunk in chunks]),
        _actions=np.concatenate([chunk.actions for chunk in chunks]),
    )
    if [result.wins, result.losses] != [as_whole_number(content[k]) for k in ("wins", "losses")]:
        raise InputError("its games do not give the wins and losses that it states")
    return result


def _play_again(content: Mapping[str, Any], chunk: range, rules: Rules, limit: int) -> Chunk:
    seeds, actions = zip(*(_read_game(content, game) for game in chunk), strict=True)
    games = GameRows(len(chunk), rules=rules, max_actions=limit)
    games.start(seeds, seats=np.array(chunk) % PLAYERS)
    lengths = np.array(list(map(len, actions)))
    if lengths.max() > limit:
        raise InputError(f"game {chunk[lengths.argmax()]} has more actions than max_actions")
    log = np.zeros((len(chunk), lengths.max()), np.uint8)
    log[np.arange(log.shape[1]) < lengths[:, None]] = np.frombuffer(b"".join(actions), np.uint8)
    for step in range(log.shape[1]):
        rows = (lengths > step).nonzero()[0]
        played = try_actions(games.records, log, rows, log[rows, step].astype(np.int64))
        if played < len(rows):
            row = rows[played]
            raise InputError(f"game {chunk[row]}, step {step}: action {log[row, step]} is illegal")
    for side in True, False:
        for row in games.rows_to_move(games.all_rows, learner=side):
            raise InputError(f"game {chunk[row]} stops before its end")
    return tallied(games.records, log)


def _read_game(content: Mapping[str, Any], game: int) -> tuple[int, bytes]:
    seed = as_whole_number(content["seeds"][game])
    seed = check_integer(f"the seed of game {game}", seed, 0, MAX_SEED >> 1)
    try:
        return seed, base64.b64decode(content["actions"][game], validate=True)
    except (TypeError, ValueError):
        raise InputError(f"the actions of game {game} are not base64 text") from None


def names_an_evaluation(spec: PathLike) -> bool:
    """Whether a file of this name, where an agent is expected, is read as an evaluation."""
    path = as_path(spec)
    is_results = path.suffix.lower() in (".json", "") and path.name != DESCRIPTION_FILE
    return is_results and not is_built_in(spec)


def saved_evaluation(spec: Any) -> Evaluation | None:
    """None unless the spec is one, or names a file that can only be one."""
    if isinstance(spec, str | os.PathLike) and names_an_evaluation(spec):
        return Evaluation.load(spec) if os.path.isfile(as_path(spec)) else None  # noqa: PTH113
    return spec if isinstance(spec, Evaluation) else None


def terms_of(result: Evaluation, given: Mapping[str, Any]) -> dict[str, Any]:
    """What it takes to play the same deals. Any term that was also given must agree."""
    terms = {name: getattr(result, name) for name in TERMS}
    for name, value in given.items():
        value = Rules.parse(value) if name == "rules" else value
        if _in_full(value) != _in_full(terms[name]):
            raise InputError(
                f"the evaluation of {result.agent} has {name} {terms[name]}, not {value}: "
                "leave that option out"
            )
    return terms


def _in_full(term: Any) -> Any:
    return versioned(term) if is_built_in(term) else term


def agent_named_in(name: str) -> str:
    """A name from an evaluation, once it is known to be a spec. Data must not run code unasked."""
    path = as_path(name)
    if is_built_in(name) or (os.path.exists(path) and path.suffix.lower() != ".zip"):  # noqa: PTH110
        return name
    if ":" not in name and not any(map(os.path.exists, [str(path), f"{path}.zip"])):
        raise InputError(
            f"the evaluation names the agent {name}, which is no built-in one, file or folder "
            "here: give the agent itself, with the same opponent, rules, games and seed"
        )
    require_trust(f"the evaluation names the agent {name}, and loading that runs code")
    return name
