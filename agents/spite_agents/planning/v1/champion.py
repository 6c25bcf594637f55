"""`champion-v1`, and any other model with the first version of the value features."""

import threading

import numpy as np

from spite_agents.model import Model
from spite_agents.planning.v1.endings import PLANS, Valuer, champion_turns, score_actions
from spite_agents.planning.v1.network import (
    LANES,
    MAX_FIRST_LAYER,
    MAX_SECOND_LAYER,
    Weights,
    weight_shapes,
)
from spite_agents.planning.values import ValueAgent
from spite_env.errors import InputError
from spite_env.inputs.checks import check_integer
from spite_env.play.rows import GameRows

_per_thread = threading.local()


class ChampionV1(ValueAgent):
    chunk = 128
    max_nodes, width = 512, 6

    @staticmethod
    def weights_of(model: Model) -> Weights:
        first, second = (model.architecture.get(key) for key in ("first_layer", "second_layer"))
        first = check_integer("the model's first_layer", first, 1, MAX_FIRST_LAYER)
        second = check_integer("the model's second_layer", second, 1, MAX_SECOND_LAYER)
        if second % LANES:
            raise InputError(f"the model's second_layer must be a multiple of {LANES}")
        model.check_weights(shapes := weight_shapes(first, second))
        return Weights(**{name: np.array(model.weights[name], order="C") for name in shapes})

    def play_rows(self, games: GameRows, rows: np.ndarray, line: np.ndarray) -> None:
        champion_turns(games.records, games.log, rows, self.valuer(), line)

    def score_rows(
        self, records: np.ndarray, rows: np.ndarray, actions: np.ndarray, scores: np.ndarray
    ) -> None:
        score_actions(records, rows, actions, self.valuer(), scores)

    def valuer(self) -> Valuer:
        if not hasattr(_per_thread, "plans"):
            _per_thread.plans = np.zeros(1, PLANS)
        return Valuer(self._weights, self.max_nodes, self.width, _per_thread.plans)
