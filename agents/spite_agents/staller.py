"""`staller`: it only discards, which drains the stock and forces many a draw."""

from typing import Any

import numpy as np

from spite_env.engine.generator import pick
from spite_env.engine.legal import Actions, count_actions, legal_actions, nth_action
from spite_env.engine.state import GameState
from spite_env.jit import jit
from spite_env.play.agent import CompiledAgent
from spite_env.play.rows import GameRows
from spite_env.play.turns import play_turns


@jit.small
def _any_discard(game: GameState, _params: Any, noise: np.uint64, line: np.ndarray) -> int:
    """Or any action, where an Ace is forced or the hand is empty."""
    legal = legal_actions(game)
    choices = Actions(0, 0, legal.discards, 0) if legal.discards else legal
    line[0] = nth_action(choices, pick(noise, count_actions(choices)))
    return 1


@jit
def _staller_turns(
    records: np.ndarray, log: np.ndarray, rows: np.ndarray, params: Any, line: np.ndarray
) -> None:
    play_turns(_any_discard, records, log, rows, params, line)


class Staller(CompiledAgent):
    name, chunk = "staller", 4096

    def play_rows(self, games: GameRows, rows: np.ndarray, line: np.ndarray) -> None:
        _staller_turns(games.records, games.log, rows, 0, line)
