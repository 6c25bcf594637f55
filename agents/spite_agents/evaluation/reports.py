"""The `to_dict()` of an evaluation or a comparison in words and sheets, for any screen."""

from typing import Any, TypeAlias

from spite_agents.evaluation.replies import replies_sheets
from spite_agents.evaluation.sheets import (
    Report,
    Sheet,
    percent,
    percent_range,
    points,
    points_range,
)
from spite_agents.language.specs import names_a_server
from spite_env import Rules
from spite_env.play import is_wide_table
from spite_env.render import printable, wrapped

Summary: TypeAlias = dict[str, Any]

OUTCOMES = {"wins": "ci95", "losses": "loss_ci95", "draws": "draw_ci95"}  # With their intervals.
HABITS = {
    "payoff_left": ("payoff cards left", ".1f"),
    "payoff_left_in_losses": ("payoff cards left after a loss", ".1f"),
    "kings_per_payoff_card": ("{wilds} spent per payoff card", ".2f"),
    "payoff_passed_up": ("turns ended with the payoff card playable", ".1%"),
    "malice_passed_up": ("turns ended with a Malice play passed up", ".1%"),
    "stack_left_ready": ("turns that left a stack ready for the {rival}", ".1%"),
}


def evaluation_report(result: Summary) -> Report:
    notes = (
        "Actions a game: median {length[median]:.0f}, 99th percentile {length[p99]:.0f}, "
        "longest {length[max]:.0f}.\nThe stock ran dry in {stock_ran_dry:.1%} of games."
    )
    if result["truncated"]:
        notes += "\n{truncated:,} of the draws were cut short at {max_actions:,} actions."
    if "opponents" in result:
        notes += "\nThe opponents count together, and their cards left are their smallest pile's."
    names = [_in_short(result, "agent", "the agent"), _opponents_in_short(result)]
    rules = Rules.parse(result["rules"])
    habits = _habits(names, list(result["habits"].values()), rules)
    replies = replies_sheets(names, [replies_of(result, side) for side in ("agent", "opponent")])
    return [heading(result), _outcomes(result), *replies, habits, notes.format_map(result)]


def comparison_report(comparison: Summary) -> Report:
    results = comparison["first"], comparison["second"]
    rows = [
        [each["agent"], *counts(each), percent(each["win_rate"]), percent_range(each["ci95"])]
        for each in results
    ]
    needed = "No number of games would show a difference of zero."
    if games := comparison["games_needed"]:
        needed = f"A true difference of that size needs about {games:,} games to show"
        needed += " four times in five."
    habits = [each["habits"]["agent"] for each in results]
    names = [_in_short(comparison[each], "agent", f"the {each}") for each in ("first", "second")]
    writers = [*names, "the first's opponent", "the second's opponent"]
    replies = [replies_of(each, side) for side in ("agent", "opponent") for each in results]
    return [
        heading(*results),
        Sheet("", ["", *OUTCOMES, "win rate", "95% interval"], rows),
        *replies_sheets(writers, replies),
        _habits(names, habits, Rules.parse(results[0]["rules"])),
        f"Difference in win rate: {points(comparison['difference'])} points "
        f"(95% interval {points_range(comparison['ci95'])}).\n{needed}",
    ]


def heading(*results: Summary) -> str:
    """For one evaluation, or two on the same terms."""
    first, sides = results[0], ["the agent"] if len(results) == 1 else ["the first", "the second"]
    sampling = [side for side, each in zip(sides, results, strict=True) if each["samples"]["agent"]]
    sampling += ["the opponent"] if first["samples"]["opponent"] else []
    names = f"{' and '.join(each['agent'] for each in results)} against {first['opponent']}"
    rules = Rules.parse(first["rules"])
    terms = f"{first['games']:,} games, rules {rules}, seed {first['seed']}, {first['environment']}"
    note = f"\nSampling: {' and '.join(sampling)}" if sampling else ""
    if "equal_share" in first:
        note += f"\n{equal_share_note(first['equal_share'])}"
    lines = printable(names), terms
    return "\n".join(map(wrapped, lines) if is_wide_table(rules) else lines) + note


def equal_share_note(share: float) -> str:
    return f"An equal player would win {percent(share)} of decided games."


def replies_of(result: Summary, side: str) -> Summary | None:
    return result.get("replies", {}).get(side)


def counts(result: Summary) -> list[str]:
    return [f"{result[name]:,}" for name in OUTCOMES]


def decided_cells(result: Summary) -> list[str]:
    return [percent(result["decided_share"]), percent_range(result["decided_ci95"])]


def _outcomes(result: Summary) -> Sheet:
    rows = []
    for name, interval in OUTCOMES.items():
        share = [percent(result[name] / result["games"]), percent_range(result[interval])]
        by_mover = [
            percent(each[name] / sum(each.values())) for each in result["by_mover"].values()
        ]
        rows.append([name, f"{result[name]:,}", *share, *by_mover])
        loser = {"wins": "opponent", "losses": "agent"}.get(name)
        if figures := loser and replies_of(result, loser):
            forfeits = figures["forfeits"]
            for how, count in ("at the table", result[name] - forfeits), ("by forfeit", forfeits):
                rows.append(
                    [f"  {how}", f"{count:,}", percent(count / result["games"]), "", "", ""]
                )
    decided = f"{result['wins'] + result['losses']:,}"
    rows.append(["wins of decided", decided, *decided_cells(result), "", ""])
    later = "later" if "equal_share" in result else "second"
    return Sheet("", ["", "games", "share", "95% interval", "moving first", later], rows)


def _opponents_in_short(result: Summary) -> str:
    are_several = len(set(result.get("opponents", ()))) > 1
    return "the opponents" if are_several else _in_short(result, "opponent", "the opponent")


def _in_short(result: Summary, side: str, otherwise: str) -> str:
    """For the head of a column, which a server's address would stretch."""
    return otherwise if names_a_server(result[side]) else result[side]


def _habits(names: list[str], habits: list[dict[str, float | None]], rules: Rules) -> Sheet:
    words = {
        "wilds": "wilds" if rules.numbered else "Kings and jokers" if rules.jokers else "Kings",
        "rival": "other" if rules.players == 2 else "next player",
    }
    rows = [
        [
            label.format_map(words),
            *("-" if side[key] is None else format(side[key], style) for side in habits),
        ]
        for key, (label, style) in HABITS.items()
        if any(side[key] is not None for side in habits)
    ]
    return Sheet("", ["", *names], rows)
