"""Plays one round on from an ending, to see what it leads to when the hidden cards are given.

The planner stands in for the opponent, at a twentieth of the champion's cost.
"""

from typing import NamedTuple

import numpy as np

from spite_agents.planning.endings import CERTAIN, Judge, best_line, judge_endings
from spite_agents.planning.network import result_value
from spite_agents.planning.thumb import planner_line
from spite_agents.planning.tree import TREE
from spite_env.engine.moves import step
from spite_env.engine.state import PLAYING, WON, GameRecord
from spite_env.engine.turns import MAX_LINE
from spite_env.jit import jit

MAX_NODES, WIDTH = 24, 1


class Rollout(NamedTuple):
    judge: Judge
    trees: np.ndarray  # The planner's.
    line: np.ndarray


def rollout_with(judge: Judge) -> Rollout:
    """It shares the judge's scratch space, so a rollout overwrites that judge's endings."""
    quick = judge._replace(max_nodes=MAX_NODES, width=WIDTH)
    return Rollout(quick, np.empty(1, TREE), np.empty(MAX_LINE, np.int64))


@jit
def play_line(game: GameRecord, line: np.ndarray, length: int) -> None:
    for index in range(length):
        step(game, line[index])


@jit
def value_next_turn(game: GameRecord, seat: int, rollout: Rollout) -> float:
    """Finish the seat's turn, let the opponent reply, and judge the turn after that."""
    judge, line, no_noise = rollout.judge, rollout.line, np.uint64(0)
    while game.status == PLAYING and game.to_move == seat:
        play_line(game, line, best_line(game, judge, no_noise, line))
    while game.status == PLAYING and game.to_move != seat:
        play_line(game, line, planner_line(game, rollout.trees, no_noise, line))
    other_size = game.players[1 - seat].payoff.size
    lead = other_size - game.players[seat].payoff.size
    if game.status != PLAYING:
        return result_value(lead, 1 if game.status == WON and game.to_move == seat else -1)
    judge_endings(game, judge)
    plans = judge.plans[0]
    if plans.size == 0:
        return lead
    value = plans.values[plans.best]
    return result_value(other_size, 1) if value == CERTAIN else value
