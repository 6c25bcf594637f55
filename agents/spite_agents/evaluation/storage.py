"""A saved evaluation: its JSON, with each game's seed and actions."""

import base64
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from spite_agents.built_in import is_bare, is_built_in
from spite_agents.evaluation.habits import Chunk, tallied
from spite_agents.evaluation.intervals import GAMES_A_DEAL
from spite_agents.evaluation.match import MAX_CHUNK
from spite_agents.evaluation.results import FORMAT_VERSION, SIDES, TERMS, Evaluation
from spite_agents.model import DESCRIPTION_FILE
from spite_env.engine.state import PLAYERS
from spite_env.errors import InputError, brief
from spite_env.inputs.checks import check_integer
from spite_env.inputs.files import PathLike, as_path, read_json, write_json
from spite_env.inputs.limits import MAX_ACTIONS, MAX_SEED
from spite_env.inputs.numerals import as_whole_number
from spite_env.inputs.versions import ENVIRONMENT, check_version
from spite_env.play.names import with_notes
from spite_env.play.row_kernels import try_actions
from spite_env.play.rows import GameRows
from spite_env.switches import Rules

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
    fingerprints = _by_side(content, "fingerprints", str)
    result = Evaluation(
        agent=_recorded_name(content["agent"], fingerprints[0]),
        opponent=_recorded_name(content["opponent"], fingerprints[1]),
        fingerprints=fingerprints,
        samples=_by_side(content, "samples", bool),
        rules=rules,
        seed=check_integer("seed", as_whole_number(content["seed"]), 0, MAX_SEED),
        max_actions=limit,
        records=np.concatenate([chunk.records for chunk in chunks]),
        _actions=np.concatenate([chunk.actions for chunk in chunks]),
    )
    if [result.wins, result.losses] != [as_whole_number(content[k]) for k in ("wins", "losses")]:
        raise InputError("its games do not give the wins and losses that it states")
    return result


def _recorded_name(name: str, fingerprint: str | None) -> str:
    """Before fingerprints and notes, only a version told a built-in agent from a user's."""
    return with_notes(name) if is_bare(name) and fingerprint is None else name


def _by_side(content: Mapping[str, Any], key: str, kind: type) -> Any:
    both = content.get(key) or {}
    if not isinstance(both, Mapping) or not all(isinstance(x, kind | None) for x in both.values()):
        raise InputError(f"its {key} are damaged: {brief(both)}")
    return tuple(both.get(side) for side in SIDES)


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
