"""Draws each game's move. Most slots are illegal, and torch would work through them all."""

import math

import numpy as np

from spite_env.jit import jit


def sample_moves(
    logits: np.ndarray, masks: np.ndarray, draws: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Slots, by one draw in [0, 1) a row, and their log-probabilities: NaN if the logits are."""
    games, slots = masks.shape
    chosen = np.empty(games, np.int64), np.empty(games, np.float32)
    _sample(logits, masks, draws, np.empty(slots, np.int64), np.empty(slots), *chosen)
    return chosen


@jit
def _sample(
    logits: np.ndarray,
    masks: np.ndarray,
    draws: np.ndarray,
    legal: np.ndarray,
    weights: np.ndarray,
    actions: np.ndarray,
    log_probs: np.ndarray,
) -> None:
    for row in range(len(masks)):
        count, top, total = 0, -math.inf, 0.0
        for slot in range(masks.shape[1]):  # Without a branch, which could not be predicted.
            legal[count] = slot
            count += masks[row, slot]
        for index in range(count):
            top = max(top, logits[row, legal[index]])
        for index in range(count):
            weights[index] = math.exp(np.float32(logits[row, legal[index]] - top))
            total += weights[index]
        index, left = 0, draws[row] * total
        while index < count - 1 and left >= weights[index]:
            left -= weights[index]
            index += 1
        actions[row] = legal[index]
        log_probs[row] = logits[row, legal[index]] - top - math.log(total)
