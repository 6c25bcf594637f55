"""`champion`: a learned value function that weighs each way to play the turn."""

import threading

import numpy as np

from spite_agents.model import Model
from spite_agents.planning.champion.endings import PLANS, Valuer, champion_turns, score_actions
from spite_agents.planning.champion.network import (
    MAX_RANK_UNITS,
    MAX_WEIGHT,
    UNIT_STEP,
    Weights,
    for_play,
    laid_out,
    weight_shapes,
)
from spite_agents.planning.values import ValueAgent
from spite_env.errors import InputError
from spite_env.inputs.checks import check_integer
from spite_env.jit.lanes import aligned_zeros
from spite_env.play.rows import GameRows

MAX_NODES, WIDTH, MARGIN = 512, 6, 0.6

_per_thread = threading.local()


class Champion(ValueAgent):
    chunk = 128

    @staticmethod
    def weights_of(model: Model) -> Weights:
        return for_play(checked_weights(model))

    def play_rows(self, games: GameRows, rows: np.ndarray, line: np.ndarray) -> None:
        champion_turns(games.records, games.log, rows, self.valuer(), line)

    def score_rows(
        self, records: np.ndarray, rows: np.ndarray, actions: np.ndarray, scores: np.ndarray
    ) -> None:
        score_actions(records, rows, actions, self.valuer(), scores)

    def valuer(self) -> Valuer:
        return Valuer(self._weights, MAX_NODES, WIDTH, MARGIN, own_plans())


def own_plans() -> np.ndarray:
    """This thread's scratch space."""
    if not hasattr(_per_thread, "plans"):
        _per_thread.plans = aligned_zeros(1, PLANS)
    return _per_thread.plans


def checked_weights(model: Model) -> Weights:
    units = model.architecture.get("rank_units")
    units = check_integer("the model's rank_units", units, UNIT_STEP, MAX_RANK_UNITS)
    if units % UNIT_STEP:
        raise InputError(f"the model's rank_units must be a multiple of {UNIT_STEP}")
    model.check_weights(shapes := weight_shapes(units))
    for name in shapes:
        if np.abs(model.weights[name]).max() > MAX_WEIGHT:
            raise InputError(f"the model's {name} holds a weight beyond ±{MAX_WEIGHT}")
    return laid_out(model.weights)
