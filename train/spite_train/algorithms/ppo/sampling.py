"""Draws each game's move. Most slots are illegal, and torch would work through them all."""

import math
from typing import Any

import numpy as np

from spite_env.engine import unsigned
from spite_env.jit import differing, jit, load32, lowest, zeros_like

RULED_OUT = np.float32(-1e30)  # For a logit of minus infinity, so that entropies stay numbers.


@jit.vectorised
def softmax(logits: np.ndarray, probabilities: np.ndarray) -> tuple[Any, Any]:
    """Also tells the logarithm of the sum of the exponentials, and the entropy."""
    top, total, weighted = logits[0], np.float32(0), np.float32(0)
    for move in range(len(logits)):
        top = max(top, logits[unsigned(move)])
    for move in range(len(logits)):
        below = logits[unsigned(move)] - top
        probabilities[unsigned(move)] = weight = math.exp(below)
        total, weighted = total + weight, weighted + weight * below
    for move in range(len(logits)):
        probabilities[unsigned(move)] /= total
    return top + math.log(total), math.log(total) - weighted / total


@jit
def sample_move(logits: np.ndarray, draw: float, probabilities: np.ndarray) -> tuple[int, float]:
    """A move, by a draw in [0, 1), and its log-probability: NaN if any logit is."""
    log_total, _ = softmax(logits, probabilities)
    move = 0
    while move < len(logits) - 1 and draw >= probabilities[unsigned(move)]:
        draw -= probabilities[unsigned(move)]
        move += 1
    return move, logits[move] - log_total


@jit.small
def list_legal(logits: np.ndarray, mask: np.ndarray, slots: np.ndarray, legal: np.ndarray) -> int:
    """Gather the open slots and their logits, and tell how many there are."""
    count = 0
    for first in range(0, len(mask), 32):
        start = min(first, len(mask) - 32)  # Every encoding has more slots than that.
        flags = load32(mask, start)
        bits = differing(flags, zeros_like(flags)) >> first - start
        while bits:
            slot, bits = first + lowest(bits), bits & bits - 1
            logit, slots[unsigned(count)] = logits[unsigned(slot)], slot
            legal[unsigned(count)] = RULED_OUT if logit < RULED_OUT else logit
            count += 1
    return count


def sample_slots(
    logits: np.ndarray, masks: np.ndarray, draws: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A legal slot in each row, and its log-probability."""
    games, slots = masks.shape
    chosen = np.empty(games, np.int64), np.empty(games, np.float32)
    _sample_slots(
        logits,
        masks.view(np.int8),
        draws,
        *chosen,
        np.empty(slots, np.int64),
        *np.empty((2, slots), np.float32),
    )
    return chosen


@jit
def _sample_slots(
    logits: np.ndarray,
    masks: np.ndarray,
    draws: np.ndarray,
    actions: np.ndarray,
    log_probs: np.ndarray,
    slots: np.ndarray,
    legal: np.ndarray,
    probabilities: np.ndarray,
) -> None:
    for row in range(len(masks)):
        count = list_legal(logits[row], masks[row], slots, legal)
        move, log_probs[row] = sample_move(legal[:count], draws[row], probabilities)
        actions[row] = slots[move]
