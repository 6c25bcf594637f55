"""Adam and Muon over the flat weights. They take the steps that those of `TorchPolicy` take."""

import math

import numpy as np

from spite_agents.models.compiled.layers import LANES, add_product
from spite_agents.models.compiled.scorer import Layout
from spite_env.engine import unsigned
from spite_env.jit import add_fused, aligned_zeros, jit, load32, put, zeros_like
from spite_train.algorithms.ppo.constants import (
    EPSILON,
    MEAN_DECAY,
    MUON_SIZE,
    NEGLIGIBLE,
    NEWTON_SCHULZ,
    SQUARE_DECAY,
)


class Optimiser:
    def __init__(self, layout: Layout, weights: np.ndarray, is_muon: bool) -> None:
        self.weights, self.updates = weights, 0.0
        self.means, self.squares, self._changes = (
            aligned_zeros(layout.size, np.float32) for _ in range(3)
        )
        named = layout.named(np.arange(layout.size))
        # For each matrix: where it starts, its inputs and outputs, and the length of its rows.
        matrices = [
            (each[0, 0], *each.shape[::-1], each[0, 1] - each[0, 0])
            for each in named.values()
            if is_muon and each.ndim == 2 and min(each.shape) > 1
        ]
        self._matrices = np.array(matrices, np.int64).reshape(-1, 4)
        side = self._matrices[:, 1:3].max(initial=0) + LANES - 1 & -LANES
        self._work = aligned_zeros(4 * side * side, np.float32).reshape(4, side * side)

    def step(self, parts: np.ndarray, rate: float, max_norm: float) -> None:
        """Apply the sum of the parts, which are gradients, and clear them."""
        self.updates += 1
        gradients, changes = parts[0], self._changes
        _gather(parts, max_norm)
        _adam(gradients, self.means, self.squares, self.updates, changes)
        _muon(gradients, self.means, self._matrices, self._work, changes)
        _apply(self.weights, changes, rate, gradients)


@jit.vectorised
def _gather(parts: np.ndarray, max_norm: float) -> None:
    """Move their sum into the first, and clip its norm."""
    total, squares = parts[0], np.float32(0)
    for part in range(1, len(parts)):
        other = parts[part]
        for index in range(len(total)):
            total[index], other[index] = total[index] + other[index], 0
    for index in range(len(total)):
        squares += total[index] * total[index]
    scale = np.float32(min(max_norm / (math.sqrt(squares) + 1e-6), 1))
    for index in range(len(total)):
        total[index] *= scale


@jit.vectorised
def _adam(
    gradients: np.ndarray,
    means: np.ndarray,
    squares: np.ndarray,
    updates: float,
    changes: np.ndarray,
) -> None:
    tiny = np.float32(NEGLIGIBLE)
    mean_share = np.float32(1 - math.pow(MEAN_DECAY, updates))
    square_share = np.float32(1 - math.pow(SQUARE_DECAY, updates))
    for index in range(len(gradients)):
        gradient = gradients[index]
        mean = means[index] + np.float32(1 - MEAN_DECAY) * (gradient - means[index])
        square = squares[index] + np.float32(1 - SQUARE_DECAY) * (
            gradient * gradient - squares[index]
        )
        means[index], squares[index] = mean * (abs(mean) > tiny), square * (square > tiny * tiny)
        changes[index] = mean / mean_share / (np.sqrt(square / square_share) + np.float32(EPSILON))


@jit.vectorised
def _muon(
    gradients: np.ndarray,
    means: np.ndarray,
    matrices: np.ndarray,
    work: np.ndarray,
    changes: np.ndarray,
) -> None:
    """Replace the change of each matrix with its momentum, orthogonalised."""
    matrix = work[0]
    for each in range(len(matrices)):
        start, inputs = matrices[each, 0], matrices[each, 1]
        outputs, down = matrices[each, 2], matrices[each, 3]
        rows = max(inputs, outputs) + LANES - 1 & -LANES
        columns = min(inputs, outputs) + LANES - 1 & -LANES
        by_input, by_output = (columns, 1) if inputs >= outputs else (1, columns)
        _scale(matrix, matrix, 0, rows * columns)
        squares = np.float32(0)
        for row in range(inputs):
            for column in range(outputs):
                at = unsigned(start + row * down + column)
                ahead = gradients[at] + np.float32(MEAN_DECAY) * (means[at] - gradients[at])
                matrix[unsigned(row * by_input + column * by_output)] = ahead
                squares += ahead * ahead
        _scale(matrix, matrix, 1 / (math.sqrt(squares) + 1e-12), rows * columns)
        _orthogonalise(work, rows, columns)
        size = np.float32(MUON_SIZE * math.sqrt(max(inputs, outputs)))
        for row in range(inputs):
            for column in range(outputs):
                change = matrix[unsigned(row * by_input + column * by_output)]
                changes[unsigned(start + row * down + column)] = size * change


@jit
def _orthogonalise(work: np.ndarray, rows: int, columns: int) -> None:
    """X becomes X (a + b G + c G G), where G is Xᵀ X, five times over."""
    matrix, gram, factor, spare = work[0], work[1], work[2], work[3]
    a, b, c = NEWTON_SCHULZ
    for _ in range(5):
        _scale(gram, gram, 0, columns * columns)
        add_product(gram, matrix, matrix, (columns, rows, columns), True)
        _scale(factor, gram, b, columns * columns)
        _scale(spare, gram, c, columns * columns)
        add_product(factor, gram, spare, (columns, columns, columns), False)
        _scale(spare, matrix, 1, rows * columns)
        _scale(matrix, spare, a, rows * columns)
        add_product(matrix, spare, factor, (rows, columns, columns), False)


@jit
def _scale(out: np.ndarray, numbers: np.ndarray, factor: float, size: int) -> None:
    for at in range(0, size, LANES):
        vector = load32(numbers, at)
        put(out, at, add_fused(zeros_like(vector), np.float32(factor), vector))


@jit.vectorised
def _apply(weights: np.ndarray, changes: np.ndarray, rate: float, gradients: np.ndarray) -> None:
    for index in range(len(weights)):
        weights[index] -= np.float32(rate) * changes[index]
        gradients[index] = 0
