"""The learner that values each ending as it comes to it, in compiled code."""

from typing import Any

import numpy as np

from spite_agents.planning.agent import CUT, planner_with
from spite_agents.planning.champion.afterstates import SLOTS
from spite_agents.planning.champion.network import Weights
from spite_agents.planning.champion.value_function import champion_values, write_afterstate
from spite_agents.planning.endings import Ending, TurnPlanner, appraise_turn, family_of, line_to
from spite_agents.planning.tree import REVEALS
from spite_agents.planning.values import enter
from spite_env.engine import lead
from spite_env.jit import for_chunks, jit
from spite_env.play import MAX_LINE, GameArray
from spite_train.algorithms.td.siblings import (
    CHANCE,
    CHOSEN,
    LABELS,
    LEAD,
    SIBLING,
    Learner,
    Record,
    Round,
    choose,
    follow,
    play_both,
)

# Narrower than the champion's own look: more games teach more than better ones.
_NARROW: dict[str, Any] = {"width": 1, "margin": 0.3}
SAMPLE = np.dtype([("slots", np.int16, (2, SLOTS)), ("leads", np.int32, (2,)), *LABELS])


@jit
def _note(planner: TurnPlanner, ending: Ending, sample: Record, side: int) -> None:
    game, scratch = planner.plans[0].tree.games[ending.node], planner.values.scratch[0]
    enter(planner.values, game, planner.plans[0].tree.kinds[ending.node] == REVEALS)
    write_afterstate(scratch, game, ending.discard)
    sample.leads[side] = lead(game)
    for slot in range(SLOTS):
        sample.slots[side, slot] = scratch.inputs.slots[slot]


@jit
def _decide(
    games: Round, planner: TurnPlanner, lines: np.ndarray, plan: Record, sample: Record
) -> None:
    """Plan and play up to the next hidden card."""
    if follow(games, plan):
        ahead = appraise_turn(games.branches[plan.row, plan.seat], planner)
        plan.sibling_ahead[LEAD], plan.sibling_ahead[CHANCE] = ahead
    plan.best[LEAD], plan.best[CHANCE] = appraise_turn(games.records[plan.row].game, planner)
    plans = planner.plans[0]
    endings = plans.endings[: plans.size]
    for index in range(plans.size):
        endings[index].family = family_of(plans.tree, endings[index].node)
    chosen, sibling = choose(games, endings, plans.best, plan, sample)
    if plan.has_sample:
        _note(planner, endings[chosen], sample, CHOSEN)
        _note(planner, endings[sibling if sibling >= 0 else chosen], sample, SIBLING)
    length = line_to(plans, chosen, lines[CHOSEN])
    its_length = line_to(plans, sibling, lines[SIBLING]) if sibling >= 0 else 0
    play_both(games, plan, lines[CHOSEN, :length], lines[SIBLING, :its_length])


@jit
def _decide_rows(
    games: Round, planner: TurnPlanner, lines: np.ndarray, plans: np.ndarray, samples: np.ndarray
) -> None:
    for index in range(len(plans)):
        _decide(games, planner, lines, plans[index], samples[index])


class CompiledLearner(Learner):
    def __init__(self, games: GameArray, weights: Weights, exploration: float, cap: int) -> None:
        super().__init__(games, SAMPLE, exploration, cap)
        self._weights = weights

    def _plan(self, games: Round, plans: np.ndarray, samples: np.ndarray) -> None:
        def work(part: slice) -> None:
            values = champion_values(self._weights, game_type := self._games.game_type)
            planner = planner_with(values, game_type, CUT)._replace(max_nodes=self._cap, **_NARROW)
            lines = np.empty((2, MAX_LINE), np.int64)
            _decide_rows(games, planner, lines, plans[part], samples[part])

        for_chunks(work, len(plans), self.chunk, self._games.threads)
