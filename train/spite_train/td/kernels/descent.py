"""Gradient descent on the value network's squared error, with Adam."""

import numpy as np

from spite_agents.planning.network import ZERO, Weights, forget, predict
from spite_env.jit import jit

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
