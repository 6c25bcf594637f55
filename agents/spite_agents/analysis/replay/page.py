"""A replay's records, cut down to what the page shows."""

import math
from collections.abc import Iterable
from typing import Any

from spite_agents.analysis.judge import SAME, agreement, regret
from spite_agents.analysis.kinds import KINDS, in_words
from spite_agents.analysis.replay.one_player import records_for
from spite_env import Episode, Game
from spite_env.play import Explanation, episode_frames, first_twins, move_of
from spite_env.render import against, move_on_page, narration, order, page

AGENTS_BEST, JUDGES_BEST = 4, 3
_AS_THEY_ARE = "luck", "chance", "play", "verdict", "kind", "new_cards"
_OF_A_MISTAKE = "cost", "cost_ci95", "cost_in_cards"


def replay_page(episode: Episode, records: dict[str, Any], **opening: int | None) -> str:
    return page(against(episode.players), game=game_on_page(episode, records, **opening))


def game_on_page(
    episode: Episode,
    records: dict[str, Any],
    step: int | None = None,
    *,
    player: int | None = None,
    game: int | None = None,
) -> dict[str, Any]:
    """From `Replay.to_dict()`. It opens at `step`, and holds only what a `player` could know.

    `game` is its number in a review.
    """
    steps = range(records["covers"]["start"], records["covers"]["stop"])
    judge_unit = next((note["judge_scores"]["unit"] for note in records["moves"]), "")
    records = records_for(records, player)
    notes = {note["step"]: note for note in records["moves"]}
    scored = next((note for note in notes.values() if note["agent_scores"]), None)
    analysis = {
        "judge": records["judge"],
        "judge_unit": judge_unit,
        "agent": records["agent"],
        "agent_unit": scored and scored["agent_scores"]["unit"],
        "has_probabilities": scored and scored["agent_scores"]["are_probabilities"],
        "kinds": {name: in_words(name, episode.rules)._asdict() for name in KINDS},
        "left_out": records.get("left_out"),
        **{name: records[name] for name in ("final_chances", "totals", "turns")},
        "notes": [
            _note(notes[number], before) if number in notes else None
            for number, _, before in narration.steps_of(episode, steps)
        ],
    }
    more = {"opens_at": step, "near": scored and scored["seat"], "analysis": _rounded(analysis)}
    return episode_frames(episode, steps, player) | more | {"number": game}


def finite(number: float) -> float | None:
    """JSON has no infinity."""
    return number if math.isfinite(number) else None


def _note(note: dict[str, Any], game: Game) -> dict[str, Any]:
    names = _AS_THEY_ARE + (_OF_A_MISTAKE if note["verdict"] == "mistake" else ())
    shown = {name: note[name] for name in names}
    values = Explanation(**note["judge_scores"])
    if note["verdict"] == "agreed":
        shown["agreement"] = agreement(values, note["action"])
    else:
        shown["better"] = move_on_page(move_of(game, note["judge_action"]))
        shown["regret"] = finite(regret(values, note["action"], note["judge_action"]))
    return shown | {"choices": _choices(note, game)}


def _choices(note: dict[str, Any], game: Game) -> list[list[Any]]:
    """Rows of the move, the agent's score, the judge's, and who chose it. Twins get no row."""
    twins, values = first_twins(game), note["judge_scores"]["scores"]
    if (played := values.get(note["action"])) is not None:  # Rounding must not part equal values.
        values = {a: played if abs(v - played) <= SAME else v for a, v in values.items()}
    scores = (opinion := note["agent_scores"] or {}).get("scores", {})
    chosen = {"played": note["action"], "judge": note["judge_action"]}
    chosen |= {} if note["agent_action"] is None else {"agent": note["agent_action"]}

    def distinct(actions: Iterable[int]) -> list[int]:
        return list(dict.fromkeys(twins[action] for action in actions))

    best, rows = distinct(scores)[:AGENTS_BEST] + distinct(values)[:JUDGES_BEST], []
    for first in distinct([*best, *chosen.values()]):
        alike = [action for action, twin in twins.items() if twin == first]
        marks = [who for who, action in chosen.items() if action in alike]
        action = chosen[marks[0]] if marks else first
        own = [scores[each] for each in alike if each in scores]
        merge = sum if opinion.get("are_probabilities") else max
        text = order(move_of(game, action))
        rows.append([text, merge(own) if own else None, values.get(action), marks])
    return rows


def _rounded(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _rounded(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return list(map(_rounded, data))
    return round(data, 5) if isinstance(data, float) else data
