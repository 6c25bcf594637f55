"""Adam, over one flat array that a network's weights are views of."""

from collections.abc import Sequence

import numpy as np

from spite_env.jit import aligned_zeros, jit

MEAN_DECAY, SQUARE_DECAY, EPSILON = 0.9, 0.999, 1e-6


class Adam:
    def __init__(self, start: Sequence[np.ndarray]) -> None:
        ends, shapes = np.cumsum([each.size for each in start]), [each.shape for each in start]
        self._flat = [aligned_zeros(int(ends[-1]), np.float32) for _ in range(4)]
        parameters, gradients, means, squares = self._flat
        parameters[:] = np.concatenate(start, axis=None)
        self.parameters = list(map(np.reshape, np.split(parameters, ends[:-1]), shapes))
        self.gradients = list(map(np.reshape, np.split(gradients, ends[:-1]), shapes))
        self.updates = np.zeros(1, np.int64)
        # All that a checkpoint needs. They are not copies: writing to them restores it.
        self.arrays = {"parameters": parameters, "adam_updates": self.updates}
        self.arrays |= {"adam_means": means, "adam_squares": squares}

    def step(self, rate: float, weight_decay: float, limit: float) -> None:
        """Apply the gradients, and clear them. No weight grows beyond the limit."""
        self.updates += 1
        parameters, gradients, means, squares = self._flat
        kept_share = 1 - min(rate * weight_decay, 1.0)
        _step(parameters, gradients, means, squares, rate, self.updates.item(), kept_share, limit)


@jit.vectorised
def _step(
    parameters: np.ndarray,
    gradients: np.ndarray,
    means: np.ndarray,
    squares: np.ndarray,
    learning_rate: float,
    step: int,
    kept_share: float,
    limit: float,
) -> None:
    rate = np.float32(learning_rate * np.sqrt(1 - SQUARE_DECAY**step) / (1 - MEAN_DECAY**step))
    for index in range(len(parameters)):
        # The nudge keeps the averages of unused features from decaying into slow subnormals.
        gradient, gradients[index] = gradients[index] + np.float32(1e-15), 0
        means[index] += np.float32(1 - MEAN_DECAY) * (gradient - means[index])
        squares[index] += np.float32(1 - SQUARE_DECAY) * (gradient * gradient - squares[index])
        change = rate * means[index] / (np.sqrt(squares[index]) + np.float32(EPSILON))
        weight, bound = parameters[index] * np.float32(kept_share) - change, np.float32(limit)
        parameters[index] = bound if weight > bound else -bound if weight < -bound else weight
