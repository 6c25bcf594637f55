"""The chance of winning: a logistic curve over `champion`'s outlook, fitted to real results.

It is for two equal players, and counts a draw as half a win.
`benchmarks/judge/chance.py` fits and checks it.
"""

from pathlib import Path
from typing import cast

import numpy as np

from spite_agents.analysis.replay.outlook import OUTLOOK, appraise_games
from spite_agents.built_in import NEWEST, built_in_agent
from spite_agents.planning.agent import ValueAgent, shipped_folder
from spite_agents.planning.values import WIN_BONUS
from spite_env import InputError, Rules
from spite_env.inputs import read_json
from spite_env.jit import for_chunks
from spite_env.play import is_wide_table, shortest_form

POSITIONS_A_CALL = 512
LARGEST_PAYOFF = 26
WHERE_FITTED = (
    "the chance of winning is fitted only for two players with two plain decks, no passing, and "
    f"payoff piles of up to {LARGEST_PAYOFF}"
)


def is_fitted(rules: Rules) -> bool:
    is_other_game = is_wide_table(rules) or rules.stalemate == "pass"
    return not is_other_game and rules.payoff_size <= LARGEST_PAYOFF


def curve_file(rules: Rules) -> Path:
    return shipped_folder(NEWEST["champion"], rules) / "chance.json"


def curve_terms(outlooks: np.ndarray) -> np.ndarray:
    """Each measure of the lead, times each measure of how much can still change."""
    own, other = (
        np.maximum(outlooks[side], 1.0, dtype=float) for side in ("own_left", "other_left")
    )
    one = np.ones_like(own)
    leads = one, outlooks["value"], outlooks["other_value"], outlooks["lead"], other - own
    stages = one, np.minimum(own, other) ** -0.5, (own + other) ** -0.5
    piles = outlooks["drawable"] / 40, np.sqrt(outlooks["buried"] / 10)
    return np.stack([lead * stage for lead in leads for stage in (*stages, *piles)], axis=-1)


class Chance:
    def __init__(self, rules: Rules, threads: int = 1) -> None:
        if not is_fitted(rules):
            raise InputError(f"{WHERE_FITTED}, and not for {rules}")
        self.champion = cast(ValueAgent, built_in_agent("champion", rules, None))
        self.rules, self.threads = rules, threads
        self.preset = shortest_form(rules)["base"]  # Whose fitted figures serve.
        self._coefficients = np.array(read_json(curve_file(rules))["coefficients"])

    def outlooks(self, states: np.ndarray) -> np.ndarray:
        outlooks = np.zeros(len(states), OUTLOOK)

        def work(part: slice) -> None:
            appraise_games(states[part], self.champion.planner(self.rules), outlooks[part])

        work(slice(0))  # Ctrl-C can stop the compiler only in the main thread.
        for_chunks(work, len(states), POSITIONS_A_CALL, self.threads)
        return outlooks

    def of_winning(self, outlooks: np.ndarray, seat: int | np.ndarray) -> np.ndarray:
        odds = (curve_terms(outlooks) * self._coefficients).sum(axis=-1)
        expected = np.where(outlooks["is_settled"], outlooks["result"], np.tanh(odds / 2))
        return (1 + expected * _sign(outlooks, seat)) / 2

    def final_lead(self, outlooks: np.ndarray, seat: int) -> np.ndarray:
        """Expected, in payoff cards: the mean of both players' values, less the result's bonus."""
        bonus = WIN_BONUS * (2 * self.of_winning(outlooks, outlooks["seat"]) - 1)
        expected = (outlooks["value"] - outlooks["other_value"]) / 2 - bonus
        return np.where(outlooks["is_settled"], outlooks["lead"], expected) * _sign(outlooks, seat)


def _sign(outlooks: np.ndarray, seat: int | np.ndarray) -> np.ndarray:
    return np.where(outlooks["seat"] == seat, 1, -1)
