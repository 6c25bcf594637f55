"""A replay's records, cut down to what the page shows."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from spite_agents.evaluation.kinds import KINDS
from spite_agents.evaluation.replay.one_player import records_for
from spite_env.play.game import Game, first_twins, move_of
from spite_env.render import narration
from spite_env.render.page.document import episode_page
from spite_env.render.page.frames import episode_frames, move_on_page
from spite_env.render.sentences import order

if TYPE_CHECKING:
    from spite_agents.evaluation.replay.records import Note, Replay

AGENTS_BEST, JUDGES_BEST = 4, 3
_AS_THEY_ARE = "luck", "chance", "play", "verdict", "kind", "new_cards"
_OF_A_MISTAKE = "cost", "cost_ci95", "cost_in_cards"


def replay_page(replay: "Replay", **opening: int | None) -> str:
    return episode_page(replay.episode, game_on_page(replay, **opening))


def game_on_page(
    replay: "Replay", *, step: int | None = None, player: int | None = None
) -> dict[str, Any]:
    """It opens at `step`. With a `player`, it holds only what that one could know."""
    records, steps = records_for(replay, player), narration.steps_of(replay.episode, replay.steps)
    moves = {move["step"]: move for move in records["moves"]}
    scored = next((note.agent_scores for note in replay.moves if note.agent_scores), None)
    analysis = {
        "judge": replay.judge,
        "judge_unit": next((note.judge_scores.unit for note in replay.moves), ""),
        "agent": replay.agent,
        "agent_unit": scored and scored.unit,
        "has_probabilities": scored and scored.are_probabilities,
        "kinds": KINDS,
        **{name: records[name] for name in ("final_chances", "totals", "turns")},
        "notes": [
            _note(note, moves[note.step], each.game) if note.step in moves else None
            for note, each in zip(replay.moves, steps, strict=True)
        ],
    }
    frames = episode_frames(replay.episode, replay.steps, player)
    near = next((note.seat for note in replay.moves if note.agent_scores), None)
    return frames | {"opens_at": step, "near": near, "analysis": _rounded(analysis)}


def _note(note: "Note", record: dict[str, Any], game: Game) -> dict[str, Any]:
    names = _AS_THEY_ARE + (_OF_A_MISTAKE if note.verdict == "mistake" else ())
    shown = {name: record[name] for name in names}
    if note.verdict != "agreed":
        shown["better"] = move_on_page(move_of(game, note.judge_action))
    return shown | {"choices": _choices(note, game)}


def _choices(note: "Note", game: Game) -> list[list[Any]]:
    """Rows of the move, the agent's score, the judge's, and who chose it. Twins get no row."""
    twins, values = first_twins(game), note.judge_scores.scores
    scores = note.agent_scores.scores if note.agent_scores else {}
    chosen = {"played": note.action, "judge": note.judge_action}
    chosen |= {} if note.agent_action is None else {"agent": note.agent_action}

    def distinct(actions: Iterable[int]) -> list[int]:
        return list(dict.fromkeys(twins[action] for action in actions))

    best, rows = distinct(scores)[:AGENTS_BEST] + distinct(values)[:JUDGES_BEST], []
    for first in distinct([*best, *chosen.values()]):
        alike = [action for action, twin in twins.items() if twin == first]
        marks = [who for who, action in chosen.items() if action in alike]
        action = chosen[marks[0]] if marks else first
        own = [scores[each] for each in alike if each in scores]
        merge = sum if note.agent_scores and note.agent_scores.are_probabilities else max
        text = order(move_of(game, action))
        rows.append([text, merge(own) if own else None, values.get(action), marks])
    return rows


def _rounded(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _rounded(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return list(map(_rounded, data))
    return round(data, 5) if isinstance(data, float) else data
