"""`staller`: it only discards, which drains the stock and forces many a draw."""

from typing import Any

import numpy as np

from spite_env.engine import Actions, GameState, count_actions, legal_actions, nth_action, pick
from spite_env.jit import jit
from spite_env.play import CompiledAgent, GameArray, turn_loop


@turn_loop
@jit.small
def _discard_any(game: GameState, _params: Any, noise: np.uint64, line: np.ndarray) -> int:
    """Or any action, where an Ace is forced or the hand is empty."""
    legal = legal_actions(game)
    choices = Actions(0, 0, legal.discards, 0) if legal.discards else legal
    line[0] = nth_action(choices, pick(noise, count_actions(choices)))
    return 1


class Staller(CompiledAgent):
    name = built_in_name = "staller"
    chunk = 4096

    def play_rows(
        self, games: GameArray, rows: np.ndarray, line: np.ndarray, is_reply: bool
    ) -> None:
        _discard_any(games.records, games.log, rows, 0, line, is_reply)
