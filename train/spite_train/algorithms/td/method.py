"""How `champion` is trained: on each ending that it chose, and on its difference from a sibling."""

import numpy as np

from spite_agents.model import Model
from spite_agents.planning.champion.agent import checked_weights
from spite_agents.planning.champion.features import TURNING_ROWS, VERSION
from spite_agents.planning.champion.network import (
    MAX_WEIGHT,
    UPPER,
    Weights,
    for_play,
    laid_out,
    weight_shapes,
)
from spite_env.encodings.runs import RING
from spite_env.jit.lanes import aligned_zeros
from spite_env.play.agent import Agent, play_out
from spite_env.play.rows import GameRows
from spite_train.algorithms.td.adam import Adam
from spite_train.algorithms.td.gradients import PASS, add_gradients
from spite_train.algorithms.td.learner import SAMPLE, Learner
from spite_train.config.algorithms import TDSettings

WARM_UP = 100  # Updates over which the rate rises: Adam's first steps are all of full size.


class Siblings:
    sample = SAMPLE

    def __init__(self, settings: TDSettings, generator: np.random.Generator) -> None:
        self._settings, self._width = settings, RING * settings.rank_units
        self.architecture = {"features": VERSION, "rank_units": settings.rank_units}
        self._shapes = weight_shapes(settings.rank_units)
        spreads = {"turning": 0.03, "fixed": 0.03, "second": self._width**-0.5}
        spreads |= {"third": UPPER**-0.5, "output": 0.5 * UPPER**-0.5}
        drawn = {n: generator.normal(0, spreads.get(n, 0), s) for n, s in self._shapes.items()}
        self.adam = Adam(each.shape for each in laid_out(drawn))
        self._weights = Weights(*self.adam.parameters)
        self._gradients = Weights(*self.adam.gradients)
        self._scratch = aligned_zeros(3, PASS), np.zeros((2, 2))
        self._take(laid_out(drawn))

    def start_from(self, model: Model) -> None:
        self._take(checked_weights(model))

    def play(self, games: GameRows, opponent: Agent | None, steps: int) -> np.ndarray:
        learner = Learner(games, for_play(self._weights), self._settings.exploration)
        play_out(games, learner, opponent or learner)
        return learner.samples(self._settings.trace_decay)

    def fit(self, batch: np.ndarray, learning_rate: float) -> float:
        settings, both = self._settings, (self._weights, self._gradients)
        loss = add_gradients(batch, *both, settings.sibling_weight, *self._scratch)
        turning = self._turning_rows(self._gradients)
        turning[:] = turning.sum(axis=1, keepdims=True)  # So a row's two copies stay alike.
        learning_rate *= min(1, (1 + self.adam.updates) / WARM_UP)
        self.adam.step(learning_rate, settings.weight_decay, MAX_WEIGHT)
        self._weights.first[: self._width] = 0  # That of `NOTHING`.
        return loss

    def weights(self) -> dict[str, np.ndarray]:
        arrays = self._weights._asdict()
        arrays["fixed"] = arrays.pop("first")[(1 + 2 * TURNING_ROWS) * self._width :]
        arrays["turning"] = self._turning_rows(self._weights)[:, 0]
        return {name: arrays[name].reshape(shape).copy() for name, shape in self._shapes.items()}

    def _turning_rows(self, weights: Weights) -> np.ndarray:
        return weights.first.reshape(-1, self._width)[1 : 1 + 2 * TURNING_ROWS].reshape(
            TURNING_ROWS, 2, self._width
        )

    def _take(self, weights: Weights) -> None:
        for own, given in zip(self._weights, weights, strict=True):
            own[:] = given
