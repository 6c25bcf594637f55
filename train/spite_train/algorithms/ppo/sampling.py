"""The softmax over a position's legal moves, and a draw from it, with vector instructions."""

import math
from typing import Any, NamedTuple

import numpy as np

from spite_agents.models.compiled.layers import LANES
from spite_env.engine import unsigned
from spite_env.jit import (
    LIGHT_CHUNK,
    aligned_zeros,
    differing,
    exp,
    filled,
    for_chunks,
    jit,
    larger,
    load32,
    lowest,
    max_of,
    plus,
    put,
    sum_of,
    times,
    where_positive,
    where_set,
    zeros_like,
)

ILLEGAL = np.float32(-np.inf)
# A move so far below the best has no weight. Else its gradients would be slow, subnormal numbers.
FLOOR = np.float32(-40)


class Softmax(NamedTuple):
    """Room for one position's, in whole vectors."""

    logits: np.ndarray
    weights: np.ndarray

    @classmethod
    def empty(cls, slots: int) -> "Softmax":
        size = slots + -slots % LANES
        return cls(*aligned_zeros(2 * size, np.float32).reshape(2, size))


@jit.small
def read_masked(room: Softmax, logits: np.ndarray, mask: np.ndarray) -> None:
    """The mask is int8. Every encoding has more slots than a vector has lanes."""
    last = len(room.logits) - LANES
    put(room.logits, last, filled(load32(room.logits, last), ILLEGAL))
    for first in range(0, len(mask), LANES):
        at = min(first, len(mask) - LANES)
        flags = load32(mask, at)
        legal = differing(flags, zeros_like(flags))
        put(room.logits, at, where_set(load32(logits, at), legal, ILLEGAL))


@jit.small
def read_packed(room: Softmax, logits: np.ndarray, first: int, count: int) -> None:
    for at in range(0, count, LANES):
        legal = (1 << min(count - at, LANES)) - 1
        put(room.logits, at, where_set(load32(logits, first + at), legal, ILLEGAL))


@jit
def weigh(room: Softmax, count: int) -> tuple[Any, Any]:
    """Take the best logit off them all, and exponentiate. Tells the weights' sum and the entropy.

    Both are NaN if any legal logit is.
    """
    best = load32(room.logits, 0)
    for at in range(LANES, count, LANES):
        best = larger(best, load32(room.logits, at))
    shift, floor = filled(best, -max_of(best)), filled(best, FLOOR)
    totals = products = zeros_like(best)
    for at in range(0, count, LANES):
        below = larger(plus(load32(room.logits, at), shift), floor)
        weights = where_positive(plus(below, filled(below, -FLOOR)), exp(below))
        put(room.logits, at, below)
        put(room.weights, at, weights)
        totals, products = plus(totals, weights), plus(products, times(weights, below))
    total = sum_of(totals)
    return total, math.log(total) - sum_of(products) / total


@jit
def sample_move(room: Softmax, count: int, draw: float) -> tuple[int, float]:
    """A move, by a draw in [0, 1), and its log-probability."""
    total, entropy = weigh(room, count)
    left, move = draw * total, 0
    for at in range(0, count, LANES):
        weights = load32(room.weights, at)
        possible = differing(weights, zeros_like(weights))
        while possible and left >= 0:
            move, possible = at + lowest(possible), possible & possible - 1
            left -= room.weights[unsigned(move)]
    return move, entropy if math.isnan(entropy) else room.logits[move] - math.log(total)


def sample_slots(
    logits: np.ndarray, masks: np.ndarray, draws: np.ndarray, threads: int
) -> tuple[np.ndarray, np.ndarray]:
    """A legal slot in each row, and its log-probability."""
    games, slots = masks.shape
    chosen = np.empty(games, np.int64), np.empty(games, np.float32)
    arrays = logits, masks.view(np.int8), draws, *chosen

    def work(part: slice) -> None:
        _sample_slots(Softmax.empty(slots), *(each[part] for each in arrays))

    for_chunks(work, games, LIGHT_CHUNK, threads)
    return chosen


@jit
def _sample_slots(
    room: Softmax,
    logits: np.ndarray,
    masks: np.ndarray,
    draws: np.ndarray,
    actions: np.ndarray,
    log_probs: np.ndarray,
) -> None:
    for row in range(len(masks)):
        read_masked(room, logits[row], masks[row])
        actions[row], log_probs[row] = sample_move(room, masks.shape[1], draws[row])


def log_probs_of(logits: np.ndarray, masks: np.ndarray, actions: np.ndarray) -> np.ndarray:
    log_probs = np.empty(len(actions), np.float32)
    _log_probs_of(Softmax.empty(masks.shape[1]), logits, masks.view(np.int8), actions, log_probs)
    return log_probs


@jit
def _log_probs_of(
    room: Softmax, logits: np.ndarray, masks: np.ndarray, actions: np.ndarray, out: np.ndarray
) -> None:
    for row in range(len(masks)):
        read_masked(room, logits[row], masks[row])
        total, _ = weigh(room, masks.shape[1])
        out[row] = room.logits[actions[row]] - math.log(total)
