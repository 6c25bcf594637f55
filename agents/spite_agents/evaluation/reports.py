"""An evaluation or a comparison in words and sheets, for the terminal and for notebooks."""

from spite_agents.evaluation.results import Comparison, Evaluation
from spite_agents.evaluation.sheets import (
    Report,
    Sheet,
    percent,
    percent_range,
    points,
    points_range,
)
from spite_agents.evaluation.standings import decided_cells
from spite_env.render.text import printable

HABITS = {
    "payoff_left": ("payoff cards left", ".1f"),
    "payoff_left_in_losses": ("payoff cards left after a loss", ".1f"),
    "kings_per_payoff_card": ("Kings spent per payoff card", ".2f"),
    "payoff_passed_up": ("turns ended with the payoff card playable", ".1%"),
    "malice_passed_up": ("turns ended with a Malice play passed up", ".1%"),
    "stack_left_ready": ("turns that left a stack ready for the other", ".1%"),
}


def evaluation_report(result: Evaluation) -> Report:
    length = result.length
    lines = [
        f"Actions a game: median {length['median']:.0f}, 99th percentile {length['p99']:.0f}, "
        f"longest {length['max']:.0f}.",
        f"The stock ran dry in {result.stock_ran_dry:.1%} of games.",
    ]
    if result.truncated:
        lines.append(
            f"{result.truncated:,} of the draws were cut short at {result.max_actions:,} actions."
        )
    habits = _habits([result.agent, result.opponent], list(result.habits.values()))
    return [heading(result.agent, result), _outcomes(result), habits, "\n".join(lines)]


def comparison_report(comparison: Comparison) -> Report:
    results = comparison.first, comparison.second
    names = [result.agent for result in results]
    rows = [
        [
            r.agent,
            f"{r.wins:,}",
            f"{r.losses:,}",
            f"{r.draws:,}",
            percent(r.win_rate),
            percent_range(r.ci95),
        ]
        for r in results
    ]
    return [
        heading(" and ".join(names), *results),
        Sheet("", ["", "wins", "losses", "draws", "win rate", "95% interval"], rows),
        _habits(names, [result.habits["agent"] for result in results]),
        f"Difference in win rate: {points(comparison.difference)} points "
        f"(95% interval {points_range(comparison.ci95)}).\n{_games_needed(comparison)}",
    ]


def heading(agents: str, result: Evaluation, second: Evaluation | None = None) -> str:
    terms = f"{result.games:,} games, rules {result.rules}, seed {result.seed}"
    sides = {"the first" if second else "the agent": result.samples[0]}
    sides |= {
        "the second": second.samples[0] if second else None,
        "the opponent": result.samples[1],
    }
    sampling = " and ".join(side for side, samples in sides.items() if samples)
    terms += f", {result.environment}" + (f"\nSampling: {sampling}" if sampling else "")
    return printable(f"{agents} against {result.opponent}") + f"\n{terms}"


def _games_needed(comparison: Comparison) -> str:
    if comparison.games_needed is None:
        return "No number of games would show a difference of zero."
    return (
        f"A true difference of that size needs about {comparison.games_needed:,} games to show "
        "four times in five."
    )


def _outcomes(result: Evaluation) -> Sheet:
    intervals = {"wins": result.ci95, "losses": result.loss_ci95, "draws": result.draw_ci95}
    rows = []
    for name, interval in intervals.items():
        count = getattr(result, name)
        by_mover = [
            percent(games[name] / sum(games.values())) for games in result.by_mover.values()
        ]
        rows.append(
            [name, f"{count:,}", percent(count / result.games), percent_range(interval), *by_mover]
        )
    decided = f"{result.wins + result.losses:,}"
    rows.append(["wins of decided", decided, *decided_cells(result), "", ""])
    return Sheet("", ["", "games", "share", "95% interval", "moving first", "second"], rows)


def _habits(names: list[str], habits: list[dict[str, float | None]]) -> Sheet:
    rows = [
        [label, *("-" if side[key] is None else format(side[key], style) for side in habits)]
        for key, (label, style) in HABITS.items()
        if any(side[key] is not None for side in habits)
    ]
    return Sheet("", ["", *names], rows)
