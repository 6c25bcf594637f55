"""An annotated game as a row for each turn, or as the table at one step.

One player is shown no chance, luck or play: they are reckoned from both hands.
"""

import textwrap
from collections.abc import Sequence

from spite_agents import Replay
from spite_agents.analysis.kinds import KINDS
from spite_agents.analysis.opinions import Explainer
from spite_agents.analysis.replay.records import Note, Turn
from spite_cli.terminal import opinions
from spite_cli.terminal.screen import show
from spite_env.play import ending, excerpt
from spite_env.render import WIDTH, narration, printable, seat_labels, show_card

COLUMNS, FIGURE_COLUMNS = "{:>4}  {:<3}  {:<6}  {:<14}  {:<7}", " {:>4} {:>4} {:>4}"
PLACES = "p: payoff pile, d0-d3: discard piles, s0-s3: stacks, opp: the other's payoff"
FIGURES = (
    "win: the mover's chance as the turn begins; luck, play: the points that the\n"
    "cards and the moves then added; "
)
MARK = "?: a mistake that rollouts confirm"
SHOWN_MISTAKES = 3


def show_step(replay: Replay, step: int, player: int | None, agent: Explainer | None) -> None:
    episode, game = replay.episode, replay.episode.game(step)
    note = next((note for note in replay.moves if note.step == step), None)
    table = narration.table(game, episode.players, player)
    show(narration.heading(episode, player), "", *table, "")
    show(f"Step {step}: {game.describe(note.action)}" if note else ending(episode))
    if game.is_over:
        return
    if player not in (None, game.to_move):
        show("", f"player_{player} cannot see what player_{game.to_move} has to choose from.")
        return
    if note:
        lines = [*_situation(note, player), *_verdict(note, printable(replay.judge))]
        show(*(textwrap.fill(line, WIDTH) for line in lines))
    if agent is not None:
        # A game that stops at a failure has no note on the decision that was never made.
        opinion = (note and opinions.opinion_in(note)) or agent.opinion(game, step)
        lines = opinions.preferences(opinion, game, note.action if note else None)
        show(
            "", f"{printable(agent.agent.name)} prefers{' (* was played)' if note else ''}:", *lines
        )


def show_game(replay: Replay, player: int | None) -> None:
    episode, notes = replay.episode, {note.step: note for note in replay.moves}
    show(narration.heading(episode, player), PLACES, FIGURES + MARK if player is None else MARK)
    if replay.agent is not None:
        has_scores = any(note.agent_scores and note.agent_scores.scores for note in replay.moves)
        shown = "scores for each move and its rivals" if has_scores else "move, where it differs"
        show(f"Under a turn: {printable(replay.agent)}'s {shown}")
    header = "step", "who", "payoff", "hand", "needed"
    show("", _columns(header, ("win", "luck", "play"), player) + "moves")
    asked = []
    for turn, steps in zip(replay.turns, narration.turns(episode, replay.steps), strict=True):
        lines = [_turn_row(turn, steps, notes, player)]
        for step in steps:
            if opinion := opinions.opinion_in(notes[step.number]):
                asked.append((step, opinion))
                lines += opinions.opinion_row(step, opinion)
        show(*lines)
    findings = opinions.findings(asked, episode.game().winner, _scope(replay))
    show("", ending(episode), *findings)
    for seat in [0, 1] if player is None else [player]:
        if any(turn.seat == seat for turn in replay.turns):
            show("", *_account(replay, seat, player))


def _scope(replay: Replay) -> str:
    """What must follow the subject of any summary, lest it read as the whole game's."""
    part = excerpt(replay.episode, replay.steps)
    return f", {part}" if part else ""


def _columns(cells: Sequence[object], figures: Sequence[str], player: int | None) -> str:
    shown = FIGURE_COLUMNS.format(*figures) if player is None else ""
    return f"{COLUMNS.format(*cells)}{shown}  "


def _turn_row(
    turn: Turn, steps: Sequence[narration.Step], notes: dict[int, Note], player: int | None
) -> str:
    figures = f"{turn.chance_before:.0%}", _points(turn.luck), _points(turn.play)
    cells = turn.step, turn.seat, *narration.glance(steps[0].game, player)
    start = _columns(cells, figures, player)
    is_seen = player in (None, turn.seat)  # A mistake tells of the cards that were held.
    moves = " ".join(
        step.in_short() + "?" * (is_seen and notes[step.number].verdict == "mistake")
        for step in steps
    )
    return textwrap.fill(moves, WIDTH, initial_indent=start, subsequent_indent=" " * len(start))


def _account(replay: Replay, seat: int, player: int | None) -> list[str]:
    total, label = replay.totals[seat], seat_labels(replay.episode.players)[seat]
    mistakes = [note for note in replay.mistakes if note.seat == seat]
    count = f"{len(mistakes) or 'no'} mistake{'s' * (len(mistakes) != 1)}"
    cost = f" that cost {100 * total['cost']:.0f}" if mistakes else ""
    luck = f"luck {_points(total['luck'])} points, and " if player is None else ""
    lines = [textwrap.fill(f"{label}{_scope(replay)}: {luck}{count}{cost}.", WIDTH)]
    for note in mistakes[:SHOWN_MISTAKES]:
        loss = _points(-(note.cost or 0))
        text = f"{note.step:>4}  {note.kind}, {loss}: better to {note.judge_move}"
        lines.append(textwrap.fill(text, WIDTH, subsequent_indent=" " * 6))
    return lines


def _situation(note: Note, player: int | None) -> list[str]:
    cards = " ".join(map(show_card, note.new_cards))
    if player is not None:
        return [f"New cards: {cards}."] if cards else []
    luck = f", after {cards} came and added {_points(note.luck)} points" if cards else ""
    return [f"Its chance of winning was {note.chance:.0%}{luck}."]


def _verdict(note: Note, judge: str) -> list[str]:
    if note.verdict == "agreed":
        return [f"{judge} sees no better move."]
    better = f"{judge} would {note.judge_move}."
    if note.cost is None or note.cost_ci95 is None or note.kind is None:
        return [f"A difference of opinion: {better}"]
    low, high = (100 * end for end in note.cost_ci95)
    cost = (
        f"Rollouts put the cost at {100 * note.cost:.1f} points ({low:.1f} to {high:.1f}), "
        f"and {note.cost_in_cards:.1f} cards."
    )
    return ["", f"A mistake, {note.kind}: {KINDS[note.kind]}", better, cost]


def _points(change: float) -> str:
    return f"{100 * change:+z.0f}"
