"""A review in words and a sheet."""

import textwrap
from collections.abc import Mapping

from spite_agents import Review
from spite_agents.analysis.kinds import in_words
from spite_agents.analysis.review.findings import (
    PARTS_AND_WHOLE,
    Example,
    Gain,
    Kind,
    costliest,
    kinds_to_show,
    no_example,
    outcomes,
)
from spite_agents.evaluation.reports import heading
from spite_agents.evaluation.sheets import Report, Sheet, percent, points, points_range
from spite_cli.terminal.opinions import in_judges_values
from spite_env.render import WIDTH, printable


def review_report(review: Review, commands: Mapping[tuple[int, int], str]) -> Report:
    """`commands` open the examples, by game and step."""
    own, kinds, judge = review.evaluation, kinds_to_show(review), printable(review.judge)
    wins = "\n".join(
        textwrap.fill(f"{who} wins {percent(result.win_rate)}: {outcomes(result)}.", WIDTH)
        for who, result in (("It", own), (f"On the same deals {judge}", review.judge_evaluation))
    )
    wins += f"\n{textwrap.fill(costliest(review), WIDTH)}"
    if not kinds:
        return [heading(own.to_dict()), wins]
    gains = Sheet(
        f"What it gains when {judge} overrules only one kind of move, most first:",
        ["kind", "a game", "win rate", "95% interval", "cards", "95% interval"],
        [
            *([_label(kind, review), f"{kind.per_game:.2f}", *_cells(kind)] for kind in kinds),
            ["the whole gap", "", *_cells(review.total)],
        ],
    )
    caveats = (textwrap.fill(text, WIDTH) for text in (PARTS_AND_WHOLE, review.left_out) if text)
    details = (_details(kind, review, commands) for kind in kinds)
    return [heading(own.to_dict()), wins, gains, *caveats, *details]


def _label(kind: Kind, review: Review) -> str:
    return in_words(kind.name, review.evaluation.rules).label


def _cells(gain: Gain) -> list[str]:
    in_cards = " to ".join(f"{end:+z.2f}" for end in gain.cards_ci95)
    return [points(gain.gain), points_range(gain.ci95), f"{gain.cards:+z.2f}", in_cards]


def _details(kind: Kind, review: Review, commands: Mapping[tuple[int, int], str]) -> str:
    lines = [textwrap.fill(f"{_label(kind, review)}: {kind.explanation}", WIDTH)]
    for example in kind.examples:
        text = _example(example)
        lines.append(textwrap.fill(text, WIDTH, initial_indent="  ", subsequent_indent="  "))
        if command := commands.get((example.game, example.step)):
            lines.append(f"    {command}")
    return "\n".join(lines if kind.examples else [*lines, f"  {no_example(review)}"])


def _example(example: Example) -> str:
    if example.cost is None:
        unit = example.replay.moves[0].judge_scores.unit
        loss = f"{in_judges_values(example.regret, unit)} by the judge's values"
        advice = f"The judge would {example.judge_move}"
    else:
        loss, advice = f"{points(-example.cost)} points", f"Better: {example.judge_move}"
    return f"Game {example.game}, {loss}: it chose to {example.move}. {advice}."
