"""A saved evaluation: its JSON, with each game's seed and actions."""

import base64
from dataclasses import asdict
from typing import Annotated, Any

import numpy as np
from pydantic import Field, StrictBool, StrictStr

from spite_agents.built_in import is_bare
from spite_agents.evaluation.habits import MAX_CHUNK, Chunk, joined, tallied
from spite_env import Episode, InputError, Rules
from spite_env.engine import NOBODY
from spite_env.inputs import (
    MAX_ACTIONS,
    MAX_SEED,
    PathLike,
    brief,
    errors_in,
    write_json,
)
from spite_env.inputs.formats import Environment, Format, Whole
from spite_env.notation.schemas import StoredReply
from spite_env.play import GameArray, check_writers, joined_names, try_actions, with_notes

SIDES = "agent", "opponent"


class _Stored(Format):
    what = "evaluation"

    version: Whole
    environment: Environment
    agent: str
    opponent: str
    opponents: list[str] | None = None
    rules: Any
    seed: Annotated[Whole, Field(ge=0, le=MAX_SEED)]
    games: Whole
    max_actions: Annotated[Whole, Field(ge=1, le=MAX_ACTIONS)]
    wins: Whole
    losses: Whole
    fingerprints: dict[str, StrictStr | None] | None = None
    samples: dict[str, StrictBool | list[StrictBool] | None] | None = None
    seeds: list[Annotated[Whole, Field(ge=0, le=MAX_SEED >> 1)]] = Field(default_factory=list)
    actions: list[str] | None = None
    prompt_version: Whole | None = None
    transcripts: list[list[StoredReply]] = Field(default_factory=list)


def write_evaluation(path: PathLike, summary: dict[str, Any], games: Chunk) -> None:
    by_game = np.split(games.actions, games.records["length"].cumsum()[:-1])
    seeds = games.records["seed"].astype(str).tolist()  # Many JSON tools would round them.
    actions = [base64.b64encode(each.tobytes()).decode() for each in by_game]
    content = summary | {"seeds": seeds, "actions": actions}
    if games.replies:
        written = (games.replies.get(game, ()) for game in range(len(seeds)))
        content["transcripts"] = [list(map(asdict, replies)) for replies in written]
    write_json(path, content)


def read_evaluation(content: object) -> dict[str, Any]:
    """The fields of an `Evaluation`, once its games have been played again."""
    stored = _Stored.parse(content)
    if stored.actions is None:
        raise InputError("it holds only a summary; `spite eval --save FILE` keeps the games")
    games, rules = stored.games, Rules.parse(stored.rules)
    if not len(stored.seeds) == len(stored.actions) == games > 0 or games % rules.players:
        raise InputError(f"it does not hold the seeds and the actions of {brief(games)} games")
    if len(stored.transcripts) not in (0, games):
        raise InputError(f"it has transcripts of {len(stored.transcripts)} games, not {games}")
    numbers = (range(games)[first : first + MAX_CHUNK] for first in range(0, games, MAX_CHUNK))
    records, actions, replies = joined([_play_again(stored, chunk, rules) for chunk in numbers])
    if [(records["outcome"] == each).sum() for each in (1, -1)] != [stored.wins, stored.losses]:
        raise InputError("its games do not give the wins and losses that it states")
    fingerprints = tuple(map((stored.fingerprints or {}).get, SIDES))
    opponent = _recorded_name(stored.opponent, fingerprints[1])
    sampled = (stored.samples or {}).get("opponents")
    opponents = stored.opponents or [opponent] * (rules.players - 1)
    if len(opponents) != rules.players - 1 or not _names_them(opponent, opponents):
        raise InputError(f"opponents must list {brief(opponent)} with a name for each other seat")
    return {
        "agent": _recorded_name(stored.agent, fingerprints[0]),
        "opponent": opponent,
        "opponents": tuple(opponents),
        "_opponents_sample": tuple(sampled) if isinstance(sampled, list) else (),
        "fingerprints": fingerprints,
        "samples": tuple(map((stored.samples or {}).get, SIDES)),
        "rules": rules,
        "seed": stored.seed,
        "max_actions": stored.max_actions,
        "records": records,
        "_actions": actions,
        "prompt_version": stored.prompt_version,
        "_replies": replies,
    }


def _names_them(opponent: str, opponents: list[str]) -> bool:
    return opponent == joined_names(opponents) or set(opponents) == {opponent}


def _recorded_name(name: str, fingerprint: str | None) -> str:
    """Before fingerprints and notes, only a version told a built-in agent from a user's."""
    return with_notes(name) if is_bare(name) and fingerprint is None else name


def _play_again(stored: _Stored, chunk: range, rules: Rules) -> Chunk:
    actions, limit = [_actions_of(stored, game) for game in chunk], stored.max_actions
    games = GameArray(len(chunk), rules=rules, max_actions=limit)
    games.start(stored.seeds[chunk.start : chunk.stop], seats=np.array(chunk) % rules.players)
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
    for row, written in enumerate(stored.transcripts[chunk.start : chunk.stop]):
        if written:
            replies = tuple(each.reply() for each in written)
            seed = stored.seeds[chunk[row]]
            with errors_in(f"game {chunk[row]}"):
                check_writers(
                    Episode(rules=rules, seed=seed, actions=tuple(actions[row]), replies=replies)
                )
            games.replies[row] = list(replies)
            games.records["forfeiter"][row] = replies[-1].seat if replies[-1].forfeits else NOBODY
    for side in True, False:
        for row in games.rows_to_move(games.all_rows, learner=side):
            raise InputError(f"game {chunk[row]} stops before its end")
    return tallied(games.records, log, games.replies)


def _actions_of(stored: _Stored, game: int) -> bytes:
    try:
        return base64.b64decode((stored.actions or [])[game], validate=True)
    except ValueError:
        raise InputError(f"the actions of game {game} are not base64 text") from None
