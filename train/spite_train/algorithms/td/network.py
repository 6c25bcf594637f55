"""`champion`'s network as it is trained: on chosen endings, and their differences from siblings."""

import numpy as np

from spite_agents.model import Model
from spite_agents.planning.champion.features import TURNING_ROWS, VERSION
from spite_agents.planning.champion.network import (
    MAX_WEIGHT,
    UPPER,
    Weights,
    laid_out,
    weight_shapes,
)
from spite_env.encodings.runs import RING
from spite_env.jit.lanes import aligned_zeros
from spite_env.switches import Rules
from spite_train.algorithms.td.adam import Adam
from spite_train.algorithms.td.gradients import PASS, add_gradients
from spite_train.algorithms.td.settings import TDSettings

WARM_UP = 100  # Updates over which the rate rises: Adam's first steps are all of full size.


class ValueNetwork:
    def __init__(self, rank_units: int, generator: np.random.Generator) -> None:
        self._architecture = {"features": VERSION, "rank_units": rank_units}
        self._shapes, self._width = weight_shapes(rank_units), RING * rank_units
        spreads = {"turning": 0.03, "fixed": 0.03, "second": self._width**-0.5}
        spreads |= {"third": UPPER**-0.5, "output": 0.5 * UPPER**-0.5}
        drawn = {n: generator.normal(0, spreads.get(n, 0), s) for n, s in self._shapes.items()}
        self.adam = Adam([each.shape for each in laid_out(drawn)])
        self.weights = Weights(*self.adam.parameters)
        self._gradients = Weights(*self.adam.gradients)
        self._scratch = aligned_zeros(3, PASS), np.zeros((2, 2))
        self.load(laid_out(drawn))

    def load(self, weights: Weights) -> None:
        for own, given in zip(self.weights, weights, strict=True):
            own[:] = given

    def fit(self, minibatch: np.ndarray, learning_rate: float, settings: TDSettings) -> float:
        """One update. Tells the mean squared error."""
        both = self.weights, self._gradients
        loss = add_gradients(minibatch, *both, settings.sibling_weight, *self._scratch)
        turning = self._turning_rows(self._gradients)
        turning[:] = turning.sum(axis=1, keepdims=True)  # So a row's two copies stay alike.
        learning_rate *= min(1, (1 + self.adam.updates.item()) / WARM_UP)
        self.adam.step(learning_rate, settings.weight_decay, MAX_WEIGHT)
        self.weights.first[: self._width] = 0  # That of `NOTHING`.
        return loss

    def model(self, rules: Rules) -> Model:
        arrays = self.weights._asdict()
        arrays["fixed"] = arrays.pop("first")[(1 + 2 * TURNING_ROWS) * self._width :]
        arrays["turning"] = self._turning_rows(self.weights)[:, 0]
        weights = {name: arrays[name].reshape(shape).copy() for name, shape in self._shapes.items()}
        return Model(kind="value", architecture=self._architecture, rules=rules, weights=weights)

    def _turning_rows(self, weights: Weights) -> np.ndarray:
        rows = weights.first.reshape(-1, self._width)[1 : 1 + 2 * TURNING_ROWS]
        return rows.reshape(TURNING_ROWS, 2, self._width)
