"""Evaluations as tables for the terminal."""

from spite_agents import Comparison, Evaluation
from spite_agents.evaluation.sheets import Sheet, percent, percent_range
from spite_agents.evaluation.standings import decided_cells
from spite_cli.terminal.screen import show_sheet
from spite_env.render.text import printable

HABITS = {
    "payoff_left": ("payoff cards left", ".1f"),
    "payoff_left_in_losses": ("payoff cards left after a loss", ".1f"),
    "kings_per_payoff_card": ("Kings spent per payoff card", ".2f"),
    "payoff_passed_up": ("turns ended with the payoff card playable", ".1%"),
    "malice_passed_up": ("turns ended with a Malice play passed up", ".1%"),
    "stack_left_ready": ("turns that left a stack ready for the other", ".1%"),
}


def show_evaluation(result: Evaluation) -> None:
    _show_heading(result.agent, result)
    show_sheet(_outcomes(result))
    show_sheet(_habits([result.agent, result.opponent], list(result.habits.values())))
    length = result.length
    print(
        f"\nActions a game: median {length['median']:.0f}, 99th percentile {length['p99']:.0f}, "
        f"longest {length['max']:.0f}.\nThe stock ran dry in {result.stock_ran_dry:.1%} of games."
    )
    if result.truncated:
        print(
            f"{result.truncated:,} of the draws were cut short at {result.max_actions:,} actions."
        )


def show_comparison(comparison: Comparison) -> None:
    results = comparison.first, comparison.second
    names = [result.agent for result in results]
    _show_heading(" and ".join(names), comparison.first)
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
    show_sheet(Sheet("", ["", "wins", "losses", "draws", "win rate", "95% interval"], rows))
    show_sheet(_habits(names, [result.habits["agent"] for result in results]))
    low, high = comparison.ci95
    print(
        f"\nDifference in win rate: {100 * comparison.difference:+.1f} points "
        f"(95% interval {100 * low:+.1f} to {100 * high:+.1f})."
    )


def _show_heading(agents: str, result: Evaluation) -> None:
    print(printable(f"{agents} against {result.opponent}"))
    print(f"{result.games:,} games, rules {result.rules}, seed {result.seed}, {result.environment}")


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
