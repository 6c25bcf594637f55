"""Two evaluations, paired by deal."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from spite_agents.built_in import is_built_in
from spite_agents.evaluation.intervals import Interval, difference_interval, games_to_show
from spite_agents.evaluation.reports import comparison_report
from spite_agents.evaluation.results import TERMS, WIN, Evaluation, check_evaluations, provenance
from spite_agents.evaluation.sheets import points, points_range, to_html
from spite_agents.user_code.fingerprints import DECLARING
from spite_env import InputError
from spite_env.inputs import warn
from spite_env.render import printable


@dataclass(frozen=True, kw_only=True, repr=False)
class Comparison:
    """Two agents on the same deals, against one opponent.

    Attributes:
        first: One agent's evaluation.
        second: The other's.
        difference: The first's win rate less the second's.
        ci95: The 95% interval of that difference.
    """

    first: Evaluation
    second: Evaluation
    difference: float
    ci95: Interval

    @property
    def games_needed(self) -> int | None:
        """How many games would show a true difference of this size, or None if it is zero.

        With so many it would be 2.8 standard errors, so that its interval clears zero four times in
        five. The number is only as sure as that difference.
        """
        if not self.difference:
            return None
        games = games_to_show(self.difference, self.ci95, self.first.games)
        return games + -games % self.first.rules.players

    def to_dict(self) -> dict[str, Any]:
        """Give it as `spite eval --compare --json` prints it.

        Returns:
            The figures under their names here, with the `to_dict()` of each evaluation.
        """
        figures = {name: getattr(self, name) for name in ("difference", "ci95", "games_needed")}
        sides = {"first": self.first.to_dict(), "second": self.second.to_dict()}
        return provenance() | figures | sides

    def __repr__(self) -> str:
        names = printable(f"{self.first.agent} less {self.second.agent}")
        return f"<{names}: {points(self.difference)} points ({points_range(self.ci95)})>"

    def _repr_html_(self) -> str:
        return to_html(comparison_report(self.to_dict()))


def compare(first: Evaluation, second: Evaluation) -> Comparison:
    """Pair two evaluations by deal. It warns where a file has no fingerprint of the opponent.

    Args:
        first: An evaluation.
        second: Another, with the same opponent, rules, seed, games and `max_actions`.

    Returns:
        The difference in win rate, with its interval.

    Raises:
        InputError: If those terms differ, or the opponent has changed under its name.

    Examples:
        >>> from spite_agents import compare, evaluate
        >>> compare(evaluate("greedy", games=100), evaluate("random", games=100)).difference > 0
        True
    """
    check_evaluations([first, second])
    for name in TERMS:
        values = getattr(first, name), getattr(second, name)
        if values[0] != values[1]:
            raise InputError(
                f"a comparison needs the same {name} in both evaluations, not {values[0]} and "
                f"{values[1]}"
            )
    check_same_agent(first.opponent, [first.fingerprints[1], second.fingerprints[1]])
    won, other_won = (each.records["outcome"] == WIN for each in (first, second))
    return Comparison(
        first=first,
        second=second,
        difference=(first.wins - second.wins) / first.games,
        ci95=difference_interval(won, other_won, first.rules.players),
    )


def check_same_agent(name: str, fingerprints: Sequence[str | None]) -> None:
    """That the games under this name were all played by one agent."""
    if len(set(fingerprints) - {None}) > 1:
        raise InputError(
            f"{name} has changed between these evaluations: in its code, its weights, its settings "
            f"or whether it samples. Play them again with one version. {DECLARING}"
        )
    if None in fingerprints and len(fingerprints) > 1 and not is_built_in(name):
        warn(
            f"an evaluation has no fingerprint of {name}, so it cannot be checked that this is the "
            "same agent, or whether it sampled"
        )
