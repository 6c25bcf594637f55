"""What an agent thinks of the moves of a replay: its scores, and where they fall most."""

import itertools
import math
from collections.abc import Sequence

from spite_agents import Explanation
from spite_agents.analysis.opinions import Opinion
from spite_agents.analysis.replay.records import Note
from spite_env import Game
from spite_env.render import WIDTH, Step, printable

SHOWN_ACTIONS, ALTERNATIVES, TURNING_POINTS = 5, 3, 3


def opinion_in(note: Note) -> Opinion | None:
    if note.agent_action is None or note.agent_scores is None:
        return None
    return Opinion(note.agent_action, note.agent_scores)


def preferences(opinion: Opinion, game: Game, played: int | None) -> list[str]:
    """The best actions as sentences, with the one that was played among them."""
    choice, explanation = opinion
    actions = list(explanation.scores)[:SHOWN_ACTIONS] or [choice]
    if played is not None and played not in actions:
        actions.append(played)
    lines = [
        f"{'*' if a == played else ' '}{_score(explanation, a):>7}  {game.describe(a)}"
        for a in actions
    ]
    value, unit = explanation.value, printable(explanation.unit)
    return lines if value is None else [*lines, f"Value: {value:+z.2f} {unit}".rstrip()]


def opinion_row(step: Step, opinion: Opinion) -> list[str]:
    choice, explanation = opinion

    def scored(action: int) -> str:
        return f"{step.in_short(action)} {_score(explanation, action)}".rstrip()

    start = f"{step.number:>9}  {scored(step.action):<15}"
    if not explanation.scores:
        return [] if choice == step.action else [f"{start}  would be {scored(choice)}"]
    others = [scored(a) for a in explanation.scores if a != step.action][:ALTERNATIVES]
    row = start + ("" if explanation.value is None else f"  value {explanation.value:+z.2f}")
    while others and len(f"{row}  or {', '.join(others)}") > WIDTH:
        others.pop()
    return [f"{row}  or {', '.join(others)}" if others else row.rstrip()]


def findings(asked: Sequence[tuple[Step, Opinion]], winner: int | None, scope: str) -> list[str]:
    """`scope` goes into the titles, and says which steps an excerpt covers."""
    valued = [(step, value) for step, (_, told) in asked if (value := told.value) is not None]
    # No value follows a loser's last move, so its fall would go unseen.
    last_words = {}
    for step, value in valued:
        if winner not in (None, seat := step.game.to_move):
            whose = "The loser's" if step.game.rules.players == 2 else f"player_{seat}'s"
            last_words[seat] = (
                f"{whose} last move, at step {step.number}, had a value of {value:+z.2f}."
            )
    return [*last_words.values(), *_least_liked(asked, scope), *_sharpest_falls(valued, scope)]


def in_judges_values(regret: float, unit: str) -> str:
    """What the judge holds a move to lose."""
    return f"{-regret:+z.2f} {printable(unit)}".rstrip() if math.isfinite(regret) else "ruled out"


def _score(explanation: Explanation, action: int) -> str:
    if (score := explanation.scores.get(action)) is None:
        return ""
    return f"{score:.0%}" if explanation.are_probabilities else f"{score:+z.2f}"


def _played(step: Step) -> str:
    return f"{step.number:>4}  player_{step.game.to_move} played {step.in_short()}"


def _least_liked(asked: Sequence[tuple[Step, Opinion]], scope: str) -> list[str]:
    costs = []
    for step, (choice, told) in asked:
        if not told.are_probabilities and step.action in told.scores:
            regret = told.scores[choice] - told.scores[step.action]
            line = f"{_played(step)}, {regret:.2f} worse than {step.in_short(choice)}"
            costs.append((regret, line))
    return _worst(f"Only an opinion: the moves that the agent likes least{scope}:", costs)


def _sharpest_falls(valued: Sequence[tuple[Step, float]], scope: str) -> list[str]:
    falls = []
    for seat in {step.game.to_move for step, _ in valued}:
        own = (each for each in valued if each[0].game.to_move == seat)
        for (step, before), (later, after) in itertools.pairwise(own):
            change = f"{before:+z.2f} to {after:+z.2f} by step {later.number}"
            falls.append((before - after, f"{_played(step)}: {change}"))
    return _worst(f"The sharpest falls in value{scope}:", falls)


def _worst(title: str, sized_lines: list[tuple[float, str]]) -> list[str]:
    worst = sorted(sized_lines, reverse=True)[:TURNING_POINTS]
    lines = [line for size, line in worst if round(size, 2) > 0]
    return ["", title, *lines] if lines else []
