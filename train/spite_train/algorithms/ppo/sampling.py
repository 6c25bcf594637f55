"""Draws each game's move. Most slots are illegal, and torch would work through them all."""

import math

import numpy as np

from spite_env.jit import jit


@jit
def sample_moves(
    logits: np.ndarray,
    masks: np.ndarray,
    draws: np.ndarray,
    actions: np.ndarray,
    log_probs: np.ndarray,
) -> None:
    """By one draw in [0, 1) a row. Where the logits give no distribution, `log_probs` is NaN."""
    for row in range(len(masks)):
        top, total = -math.inf, 0.0
        for slot in range(masks.shape[1]):
            if masks[row, slot]:
                top, actions[row] = max(top, logits[row, slot]), slot
        for slot in range(masks.shape[1]):
            if masks[row, slot]:
                total += math.exp(np.float32(logits[row, slot] - top))
        left = draws[row] * total
        for slot in range(masks.shape[1]):
            if masks[row, slot]:
                left -= math.exp(np.float32(logits[row, slot] - top))
                if left < 0:
                    actions[row] = slot
                    break
        log_probs[row] = logits[row, actions[row]] - top - math.log(total)
