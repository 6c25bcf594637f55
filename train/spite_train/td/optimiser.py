"""A value network that can be fitted: its parameters, and the state of Adam."""

import math

import numpy as np

from spite_agents.planning.network import ACTIVATIONS, Weights, weight_shapes
from spite_train.td.kernels.descent import adam_step, add_gradients


class Optimiser:
    def __init__(self, first_layer: int, second_layer: int, generator: np.random.Generator) -> None:
        self._shapes = weight_shapes(first_layer, second_layer)
        size = sum(math.prod(shape) for shape in self._shapes.values())
        self._parameters, self._gradients, self._means, self._squares = np.zeros(
            (4, size), np.float32
        )
        self._updates = np.zeros(1, np.int64)
        self.weights = self._by_name(self._parameters)
        spreads = {"first": 0.03, "second": first_layer**-0.5, "output": 0.5 * second_layer**-0.5}
        for name, spread in spreads.items():
            getattr(self.weights, name)[:] = generator.normal(0, spread, self._shapes[name])

    def fit(self, samples: np.ndarray, batches: np.ndarray, learning_rate: float) -> float:
        """One update for each row of indices into the samples. Tells the mean squared error."""
        gradients, activations = self._by_name(self._gradients), np.zeros(1, ACTIVATIONS)
        pull, errors = np.empty_like(self.weights.first_bias), []
        for batch in batches:
            errors.append(add_gradients(samples, batch, self.weights, gradients, activations, pull))
            self._updates += 1
            arrays = self._parameters, self._gradients, self._means, self._squares
            adam_step(*arrays, learning_rate, self._updates.item())
        return float(np.mean(errors))

    def arrays(self) -> dict[str, np.ndarray]:
        """All that a checkpoint needs. They are not copies: writing to them restores it."""
        return {
            "parameters": self._parameters,
            "adam_means": self._means,
            "adam_squares": self._squares,
            "adam_updates": self._updates,
        }

    def _by_name(self, flat: np.ndarray) -> Weights:
        ends = np.cumsum([math.prod(shape) for shape in self._shapes.values()])
        parts = zip(self._shapes.items(), np.split(flat, ends[:-1]), strict=True)
        return Weights(**{name: part.reshape(shape) for (name, shape), part in parts})
