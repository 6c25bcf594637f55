"""A value network that can be fitted: its parameters, and the state of Adam."""

import math

import numpy as np

from spite_agents.planning.champion.network import (
    ACTIVATIONS,
    ZERO,
    Weights,
    forget,
    predict,
    weight_shapes,
)
from spite_env.jit import jit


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


MEAN_DECAY, SQUARE_DECAY, EPSILON = 0.9, 0.999, 1e-6


@jit.vectorised
def add_gradients(
    samples: np.ndarray,
    chosen: np.ndarray,
    weights: Weights,
    gradients: Weights,
    activations: np.ndarray,
    pull: np.ndarray,
) -> float:
    """Add the gradient of half the mean squared error, and tell that error.

    `pull` is scratch space for the gradient at the first layer.
    """
    state, width, squared_error = activations[0], len(weights.first_bias), 0.0
    for index in chosen:
        features = samples[index].features
        forget(weights, state)
        error = predict(weights, features, state) - samples[index].target
        squared_error += error * error
        slope = np.float32(error / len(chosen))
        gradients.output_bias[0] += slope
        for unit in range(width):
            pull[unit] = 0
        for second in range(len(weights.output)):
            if state.second[second] > 0:
                gradients.output[second] += slope * state.second[second]
                through = slope * weights.output[second]
                gradients.second_bias[second] += through
                row, gradient = weights.second[second], gradients.second[second]
                for unit in range(width):
                    gradient[unit] += through * state.first[unit]
                    pull[unit] += through * row[unit]
        for unit in range(width):
            pull[unit] = pull[unit] if state.first[unit] > 0 else ZERO
            gradients.first_bias[unit] += pull[unit]
        for place in range(features.size):
            gradient = gradients.first[features.active[place]]
            for unit in range(width):
                gradient[unit] += pull[unit]
    return squared_error / len(chosen)


@jit.vectorised
def adam_step(
    parameters: np.ndarray,
    gradients: np.ndarray,
    means: np.ndarray,
    squares: np.ndarray,
    learning_rate: float,
    step: int,
) -> None:
    """Apply the gradients, and clear them. All four arrays are flat."""
    rate = np.float32(learning_rate * np.sqrt(1 - SQUARE_DECAY**step) / (1 - MEAN_DECAY**step))
    for index in range(len(parameters)):
        # The nudge keeps the averages of unused features from decaying into slow subnormals.
        gradient, gradients[index] = gradients[index] + np.float32(1e-15), 0
        means[index] += np.float32(1 - MEAN_DECAY) * (gradient - means[index])
        squares[index] += np.float32(1 - SQUARE_DECAY) * (gradient * gradient - squares[index])
        parameters[index] -= rate * means[index] / (np.sqrt(squares[index]) + np.float32(EPSILON))
