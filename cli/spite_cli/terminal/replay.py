"""An annotated game as a row for each turn, or as the table at one step.

One player is shown no chance, luck or play: they are reckoned from every hand. Nor is anyone
at a table that they are not fitted for, where the judge's opinions take the place of mistakes.
"""

import functools
import textwrap
from collections.abc import Sequence

from spite_agents import Replay
from spite_agents.analysis.judge import agreement
from spite_agents.analysis.kinds import in_words
from spite_agents.analysis.opinions import Explainer
from spite_agents.analysis.replay.records import Note, Turn
from spite_cli.terminal import opinions
from spite_cli.terminal.replies import written_at
from spite_cli.terminal.screen import show
from spite_env import Rules
from spite_env.play import ending, excerpt, replies_for, winner_of
from spite_env.render import WIDTH, narration, printable, seat_labels, show_card, wrapped

COLUMNS, FIGURE_COLUMNS = "{:>4}  {:<3}  {:<6}  {:<14}  {:<{needed}}", " {:>4} {:>4} {:>4}"
PLACES = "p: payoff pile, d0-d3: discard piles, s0-s3: stacks"
FIGURES = (
    "win: the mover's chance as the turn begins; luck, play: the points that the\n"
    "cards and the moves then added; "
)
MARK = "?: a mistake that rollouts confirm"
OPINION_MARK = "~: the judge would have played another move"
SHOWN_MISTAKES = 3


def show_step(replay: Replay, step: int, player: int | None, agent: Explainer | None) -> None:
    episode, game = replay.episode, replay.episode.game(step)
    note = next((note for note in replay.moves if note.step == step), None)
    table = narration.table(game, episode.players, player)
    narrate = functools.partial(show, numbered=episode.rules.numbered)
    narrate(narration.heading(episode, player), "", *table, "")
    for previous in narration.steps_of(episode, range(max(step - 1, 0), step)):
        for line in previous.passes():
            show(line)
    narrate(f"Step {step}: {game.describe(note.action)}" if note else ending(episode))
    replies = replies_for(episode, range(len(episode.actions)), player)
    if written := written_at(replies, [step]):
        show("", *written, "")
    if game.is_over:
        return
    if player not in (None, game.to_move):
        show("", f"player_{player} cannot see what player_{game.to_move} has to choose from.")
        return
    if note:
        lines = [*_situation(note, player), *_verdict(note, replay)]
        narrate(*(textwrap.fill(line, WIDTH) for line in lines))
    opinion = note and opinions.opinion_in(note)
    if agent is not None and note is None:  # The game stops there, as at a failure.
        opinion = agent.opinion_if_any(game, step)
    if agent is not None and opinion:
        lines = opinions.preferences(opinion, game, note.action if note else None)
        title = f"{printable(agent.agent.name)} prefers{' (* was played)' if note else ''}:"
        narrate("", title, *lines)
    if replay.left_out:
        show("", wrapped(replay.left_out))


def show_game(replay: Replay, player: int | None) -> None:
    episode, notes = replay.episode, {note.step: note for note in replay.moves}
    narrate = functools.partial(show, numbered=episode.rules.numbered)
    has_figures = player is None and not replay.left_out
    key = FIGURES * has_figures + (OPINION_MARK if replay.left_out else MARK)
    show(narration.heading(episode, player), _places(episode.rules), key)
    if replay.agent is not None:
        has_scores = any(note.agent_scores and note.agent_scores.scores for note in replay.moves)
        shown = "scores for each move and its rivals" if has_scores else "move, where it differs"
        show(f"Under a turn: {printable(replay.agent)}'s {shown}")
    header = "step", "who", "payoff", "hand", "needed"
    show(
        "",
        _columns(header, ("win", "luck", "play") if has_figures else (), episode.rules) + "moves",
    )
    asked, replies = [], replies_for(episode, replay.steps, player)
    for turn, steps in zip(replay.turns, narration.turns(episode, replay.steps), strict=True):
        lines = [_turn_row(turn, steps, replay, player)]
        for step in steps:
            if opinion := opinions.opinion_in(notes[step.number]):
                asked.append((step, opinion))
                lines += opinions.opinion_row(step, opinion)
        lines += [f"{'':4}  {seat:<3}  no action: passed over" for seat in steps[-1].passed()]
        narrate(*lines, *written_at(replies, (step.number for step in steps), is_brief=True))
    if last_words := written_at(replies, [len(episode.actions)], is_brief=True):
        show(*last_words)
    findings = opinions.findings(asked, winner_of(episode), _scope(replay))
    narrate("", ending(episode), *findings)
    if replay.left_out:
        show("", wrapped(replay.left_out))
    for seat in range(episode.rules.players) if player is None else [player]:
        if any(turn.seat == seat for turn in replay.turns):
            narrate(
                "",
                *(_objections(replay, seat) if replay.left_out else _account(replay, seat, player)),
            )


def _places(rules: Rules) -> str:
    victim = "other's" if rules.players == 2 else "next one's"
    return PLACES if rules.numbered else f"{PLACES}, opp: the {victim} payoff"


def _scope(replay: Replay) -> str:
    """What must follow the subject of any summary, lest it read as the whole game's."""
    part = excerpt(replay.episode, replay.steps)
    return f", {part}" if part else ""


def _columns(cells: Sequence[object], figures: Sequence[str], rules: Rules) -> str:
    shown = FIGURE_COLUMNS.format(*figures) if figures else ""
    return f"{COLUMNS.format(*cells, needed=11 if rules.numbered else 7)}{shown}  "


def _turn_row(
    turn: Turn, steps: Sequence[narration.Step], replay: Replay, player: int | None
) -> str:
    figures = []
    if player is None and turn.luck is not None and turn.play is not None:
        figures = [f"{turn.chance_before:.0%}", _points(turn.luck), _points(turn.play)]
    cells = turn.step, turn.seat, *narration.glance(steps[0].game, player)
    start = _columns(cells, figures, replay.episode.rules)
    marks = {"opinion": "~"} if replay.left_out else {"mistake": "?"}
    marks = marks if player in (None, turn.seat) else {}  # A mark tells of the cards held.
    moves = " ".join(
        step.in_short() + marks.get(replay.moves[step.number - replay.steps.start].verdict, "")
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
    worst = mistakes[:SHOWN_MISTAKES]
    return lines + [_better(note, _points(-(note.cost or 0)), replay) for note in worst]


def _objections(replay: Replay, seat: int) -> list[str]:
    label = seat_labels(replay.episode.players)[seat] + _scope(replay)
    notes = [note for note in replay.moves if note.seat == seat and note.verdict == "opinion"]
    count = f"{len(notes) or 'no'} move{'s' * (len(notes) != 1)}"
    title = f"{label}: {printable(replay.judge)} would change {count}."
    title += " The largest differences, by its own values:" * bool(notes)
    worst = sorted(notes, key=lambda note: -note.regret)[:SHOWN_MISTAKES]
    return [wrapped(title), *(_better(note, _regret(note), replay) for note in worst)]


def _better(note: Note, loss: str, replay: Replay) -> str:
    kind = in_words(str(note.kind), replay.episode.rules).label
    advice = "it would" if replay.left_out else "better to"
    text = f"{note.step:>4}  {kind}, {loss}: {advice} {note.judge_move}"
    return textwrap.fill(text, WIDTH, subsequent_indent=" " * 6)


def _regret(note: Note) -> str:
    return opinions.in_judges_values(note.regret, note.judge_scores.unit)


def _situation(note: Note, player: int | None) -> list[str]:
    cards = " ".join(map(show_card, note.new_cards))
    if player is not None or note.luck is None:
        return [f"New cards: {cards}."] if cards else []
    luck = f", after {cards} came and added {_points(note.luck)} points" if cards else ""
    return [f"Its chance of winning was {note.chance:.0%}{luck}."]


def _verdict(note: Note, replay: Replay) -> list[str]:
    judge = printable(replay.judge)
    if note.kind is None:
        return [f"{judge} {agreement(note.judge_scores, note.action)}."]
    better = f"{judge} would {note.judge_move}."
    kind, explanation = in_words(note.kind, replay.episode.rules)
    if note.cost is None or note.cost_ci95 is None:
        values = f"By its own values, the move played: {_regret(note)} ({kind})."
        return [f"A difference of opinion: {better}", *([values] if replay.left_out else [])]
    low, high = (100 * end for end in note.cost_ci95)
    cost = (
        f"Rollouts put the cost at {100 * note.cost:.1f} points ({low:.1f} to {high:.1f}), "
        f"and {note.cost_in_cards:z.1f} cards."
    )
    return ["", f"A mistake, {kind}: {explanation}", better, cost]


def _points(change: float) -> str:
    return f"{100 * change:+z.0f}"
