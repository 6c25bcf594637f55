"""A win rate, or a difference of two, with the luck taken out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from spite_agents.analysis.adjusting.luck import LuckMeter
from spite_agents.analysis.adjusting.prospects import SKILLS
from spite_agents.evaluation.comparison import Comparison
from spite_agents.evaluation.intervals import Interval, adjusted_interval
from spite_agents.evaluation.progress import progress_bar
from spite_agents.evaluation.results import WIN, Evaluation
from spite_agents.evaluation.sheets import percent, percent_range, points, points_range
from spite_env import InputError
from spite_env.inputs import MAX_THREADS, brief, check_flag, check_integer
from spite_env.jit import for_chunks

GAMES_A_CALL = 2
# These were chosen on seed 777: an agent's skill by its log odds of winning, and how much squared
# luck it takes to move the share of the luck that counts halfway from 1 to what the deals show.
SKILL_SLOPE, SKILL_OF_AN_EQUAL, PRIOR_WEIGHT = 0.6, -0.3, 0.5
ONLY_THE_DEAL = (
    "A player may have seen the hidden cards, so only the luck of the deal is taken out."
)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Adjusted:
    """A result with the luck of the cards taken out. Its mean is that of the plain one.

    Attributes:
        estimate: The win rate, or for a comparison the difference. From few games it may lie a
            little outside what is possible, since to clip it would bias it.
        ci95: Its 95% interval.
        luck: What the cards added: the plain result less `estimate`.
        by_deal: Each deal's adjusted result. Their mean is `estimate`.
        is_difference: Whether it is of a comparison.
        note: What could not be taken out, if anything.
    """

    estimate: float
    ci95: Interval
    luck: float
    by_deal: np.ndarray
    is_difference: bool = False
    note: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """Give it as `spite eval --luck --json` has it, under `without_luck`.

        Returns:
            The `estimate`, `ci95`, `luck` and `note`.
        """
        return {name: getattr(self, name) for name in ("estimate", "ci95", "luck", "note")}

    def __str__(self) -> str:
        figure = f"Win rate without luck: {percent(self.estimate)}"
        interval, whom = percent_range(self.ci95), "the agent"
        if self.is_difference:
            figure = f"Difference without luck: {points(self.estimate)} points"
            interval, whom = points_range(self.ci95), "the first, beside the second"
        luck = f"The cards were worth {points(self.luck)} points to {whom}."
        return "\n".join(filter(None, [f"{figure} (95% interval {interval}).", luck, self.note]))

    def __repr__(self) -> str:
        return f"<{str(self).splitlines()[0].rstrip('.')}>"


def without_luck(
    result: Evaluation | Comparison, *, threads: int = 1, progress: bool = False
) -> Adjusted:
    """Take the luck of the cards out of a result, so that fewer games tell as much.

    It needs only the games, so no agent of yours is asked again. At the deal, and wherever a card
    is drawn or turned up, `champion` values what came, and 64 other deals of the face-down cards.
    The differences add up to the game's luck. Each averages zero whatever `champion` gets wrong,
    so the result is unbiased, as in AIVAT (Burch and others, 2018). An agent must not carry what it
    has seen of a deal into that deal's next game.

    Built-in opponents, but for `search`, are played out on those other deals, so that their whole
    reply counts as chance. That takes out far more than can be done against any other.

    A deal's luck is measured for an agent that wins as often as this one did on the other deals,
    and counts for as much as it explains there. No deal has a say in its own adjustment.

    Args:
        result: An evaluation or a comparison, under any rules.
        threads: They change the speed, and never the result. A game takes about 0.3 seconds of one.
        progress: Show a progress bar, if standard error is a terminal.

    Returns:
        The adjusted win rate or difference, with its interval.

    Raises:
        InputError: For a bad value.

    Examples:
        >>> from spite_agents import evaluate, without_luck
        >>> result = evaluate("greedy", games=2, max_actions=9)
        >>> adjusted = without_luck(result)
        >>> round(adjusted.estimate + adjusted.luck, 9) == result.win_rate
        True
    """
    if not isinstance(result, Evaluation | Comparison):
        raise InputError(f"expected a result of evaluate() or compare(), not {brief(result)}")
    threads = check_integer("threads", threads, 1, MAX_THREADS)
    sides = [result] if isinstance(result, Evaluation) else [result.first, result.second]
    meters, is_shown = list(map(LuckMeter, sides)), check_flag("progress", progress)
    plain = by_deal = np.zeros(1)
    with progress_bar("luck", sum(each.games for each in sides), is_shown=is_shown) as advance:
        for sign, side, meter in zip((1, -1), sides, meters, strict=False):
            seats = side.rules.players
            won = (side.records["outcome"] == WIN).reshape(-1, seats).mean(axis=1)
            luck = _measure(meter, side.games, threads, advance)
            luck = luck.reshape(-1, seats, len(SKILLS)).mean(axis=1)
            at_table = 1 - side.records["forfeited"].reshape(-1, seats).mean(axis=1)
            plain = plain + sign * won
            by_deal = by_deal + sign * less_luck(won, luck, at_table, seats)
    return Adjusted(
        estimate=float(by_deal.mean()),
        ci95=adjusted_interval(by_deal, plain, lowest=1 - len(sides)),
        luck=float(plain.mean() - by_deal.mean()),
        by_deal=by_deal,
        is_difference=len(sides) > 1,
        note=ONLY_THE_DEAL if any(each.counts_only_the_deal for each in meters) else None,
    )


def _measure(
    meter: LuckMeter, games: int, threads: int, advance: Callable[[int], None]
) -> np.ndarray:
    luck = np.empty((games, len(SKILLS)))

    def work(part: slice) -> None:
        for game in range(games)[part]:
            luck[game] = meter.luck_of(game)
            advance(1)

    meter.compile()
    for_chunks(work, games, GAMES_A_CALL, threads)
    return luck


def less_luck(won: np.ndarray, luck: np.ndarray, at_table: np.ndarray, seats: int) -> np.ndarray:
    """Each deal's share of wins less its luck, which is given for each of the `SKILLS`.

    The skill and the share of the luck that counts come from the other deals alone. They are then
    independent of this one's luck, whose mean stays zero. `at_table` is each deal's share of games
    that were not forfeited, as luck decides no others.
    """
    deals, others = np.arange(len(won)), max(len(won) - 1, 1)
    others_won = won.sum() - won
    rate = (others_won + 1 / seats) / len(won)
    skill = SKILL_OF_AN_EQUAL + SKILL_SLOPE * np.log((seats - 1) * rate / (1 - rate))
    column = np.abs(skill[:, None] - SKILLS).argmin(axis=1)

    def over_the_others(amounts: np.ndarray) -> np.ndarray:
        return amounts.sum(axis=0)[column] - amounts[deals, column]

    total = over_the_others(luck)
    covariance = over_the_others(luck * won[:, None]) - total * others_won / others
    variance = over_the_others(luck**2) - total**2 / others
    prior = 1 - ((1 - at_table).sum() - (1 - at_table)) / others
    share = ((covariance + PRIOR_WEIGHT * prior) / (variance + PRIOR_WEIGHT)).clip(0, 1)
    return won - share * luck[deals, column]
