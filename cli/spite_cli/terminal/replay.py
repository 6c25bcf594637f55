"""A saved game as a row for each turn, or as the table at one step, with an agent's opinions."""

import itertools
import textwrap
from typing import NamedTuple

from spite_agents.explanation import Judge, Opinion
from spite_cli.terminal.screen import show
from spite_env import Episode, Game
from spite_env.render import narration
from spite_env.render.text import WIDTH, printable

COLUMNS = "{:>4}  {:<3}  {:<6}  {:<14}  {:<7}  "
LEGEND = "p: payoff pile, d0-d3: discard piles, s0-s3: stacks, opp: the other's payoff"
SHOWN_ACTIONS, ALTERNATIVES, TURNING_POINTS = 5, 3, 3


class Verdict(NamedTuple):
    step: int
    seat: int
    played: str
    best: str
    value: float | None
    regret: float | None

    def __str__(self) -> str:
        return f"{self.step:>4}  player_{self.seat} played {self.played}"


def show_step(episode: Episode, step: int, player: int | None, judge: Judge | None) -> None:
    game = episode.game(step)
    played = episode.actions[step] if step < len(episode.actions) else None
    show(narration.heading(episode), "", *narration.table(game, episode.players, player), "")
    show(narration.ending(episode) if played is None else f"Step {step}: {game.describe(played)}")
    if judge is None or game.is_over:
        return
    if player not in (None, game.to_move):
        show("", f"player_{player} cannot see what player_{game.to_move} has to choose from.")
        return
    lines = _preferences(judge.opinion(game, step), game, played)
    show(
        "",
        f"{printable(judge.name)} prefers{'' if played is None else ' (* was played)'}:",
        *lines,
    )


def show_game(episode: Episode, player: int | None, last: int | None, judge: Judge | None) -> None:
    seats = _seats_to_judge(episode, player, judge)
    show(narration.heading(episode), LEGEND)
    if judge is not None:
        has_scores = hasattr(judge.agent, "explain")
        shown = "scores for each move and its rivals" if has_scores else "move, where it differs"
        show(f"Under a turn: {printable(judge.name)}'s {shown}")
    show("", COLUMNS.format("step", "who", "payoff", "hand", "needed") + "moves")
    verdicts = []
    for turn in narration.turns(episode, last):
        lines = [_turn_row(turn, player)]
        for step in turn:
            if judge is not None and step.game.to_move in seats:
                opinion = judge.opinion(step.game, step.number)
                verdicts.append(_verdict(step, opinion))
                lines += _opinion_row(step, opinion)
        show(*lines)
    show("", narration.ending(episode), *_last_word(verdicts, episode.game().winner))
    if findings := _costliest_moves(verdicts) + _sharpest_falls(verdicts):
        show(*findings)


def _seats_to_judge(episode: Episode, player: int | None, judge: Judge | None) -> list[int]:
    """The chosen player; else the agent's own seat, if it played in this game; else both."""
    if player is not None:
        return [player]
    own = [seat for seat, name in enumerate(episode.players) if judge and name == judge.name]
    return own or [0, 1]


def _turn_row(turn: list[narration.Step], player: int | None) -> str:
    number, _, game = turn[0]
    start = COLUMNS.format(number, game.to_move, *narration.glance(game, player))
    moves = " ".join(step.in_short() for step in turn)
    return textwrap.fill(moves, WIDTH, initial_indent=start, subsequent_indent=" " * len(start))


def _score(opinion: Opinion, action: int) -> str:
    if (score := opinion.explanation.scores.get(action)) is None:
        return ""
    return f"{score:.0%}" if opinion.explanation.are_probabilities else f"{score:+z.2f}"


def _preferences(opinion: Opinion, game: Game, played: int | None) -> list[str]:
    """The best actions as sentences, with the one that was played among them."""
    actions = opinion.ranked[:SHOWN_ACTIONS]
    if played is not None and played not in actions:
        actions.append(played)
    lines = [
        f"{'*' if action == played else ' '}{_score(opinion, action):>7}  {game.describe(action)}"
        for action in actions
    ]
    value, unit = opinion.explanation.value, printable(opinion.explanation.unit)
    return lines if value is None else [*lines, f"Value: {value:+z.2f} {unit}".rstrip()]


def _opinion_row(step: narration.Step, opinion: Opinion) -> list[str]:
    def scored(action: int) -> str:
        return f"{step.in_short(action)} {_score(opinion, action)}".rstrip()

    start, choice = f"{step.number:>9}  {scored(step.action):<15}", opinion.ranked[0]
    if not opinion.explanation.scores:
        return [] if choice == step.action else [f"{start}  would be {scored(choice)}"]
    others = [scored(action) for action in opinion.ranked if action != step.action][:ALTERNATIVES]
    value = opinion.explanation.value
    row = start + ("" if value is None else f"  value {value:+z.2f}")
    while others and len(f"{row}  or {', '.join(others)}") > WIDTH:
        others.pop()
    return [f"{row}  or {', '.join(others)}" if others else row.rstrip()]


def _verdict(step: narration.Step, opinion: Opinion) -> Verdict:
    moves = step.in_short(), step.in_short(opinion.ranked[0])
    value, regret = opinion.explanation.value, opinion.regret(step.action)
    return Verdict(step.number, step.game.to_move, *moves, value, regret)


def _last_word(verdicts: list[Verdict], winner: int | None) -> list[str]:
    """No value follows the loser's last move, so its fall would go unseen."""
    losers = [m for m in verdicts if winner == 1 - m.seat and m.value is not None]
    return [
        f"The loser's last move, at step {m.step}, had a value of {m.value:+z.2f}."
        for m in losers[-1:]
    ]


def _costliest_moves(verdicts: list[Verdict]) -> list[str]:
    costs = [(m.regret, f"{m}, {m.regret:.2f} worse than {m.best}") for m in verdicts if m.regret]
    return _worst("The moves that the agent likes least:", costs)


def _sharpest_falls(verdicts: list[Verdict]) -> list[str]:
    falls = []
    for seat in 0, 1:
        values = [
            (move, move.value) for move in verdicts if move.seat == seat and move.value is not None
        ]
        for (move, before), (later, after) in itertools.pairwise(values):
            change = f"{before:+z.2f} to {after:+z.2f} by step {later.step}"
            falls.append((before - after, f"{move}: {change}"))
    return _worst("The sharpest falls in value:", falls)


def _worst(title: str, sized_lines: list[tuple[float, str]]) -> list[str]:
    worst = sorted(sized_lines, reverse=True)[:TURNING_POINTS]
    lines = [line for size, line in worst if round(size, 2) > 0]
    return ["", title, *lines] if lines else []
