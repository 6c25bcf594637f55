"""PPO's loss for one sample, and its gradients by the logits and the value.

It is the loss of sb3-contrib's MaskablePPO, and the tests hold it to that. It is compiled because
torch would take as long over it as over a small network.
"""

import math
from typing import NamedTuple

import numpy as np

from spite_agents.models.compiled.layers import LANES
from spite_env.engine import unsigned
from spite_env.jit import (
    CACHE_LINE,
    add_fused,
    filled,
    jit,
    load32,
    prefetch,
    put,
    shares,
    side_by_side,
    times,
)
from spite_train.algorithms.ppo.sampling import Softmax, read_masked, weigh
from spite_train.algorithms.shared_keys import TERMS

LOSS, POLICY_LOSS, VALUE_LOSS, ENTROPY_LOSS, APPROX_KL, CLIP_FRACTION = range(len(TERMS))


class Minibatch(NamedTuple):
    """Its `indices` pick from the other arrays, which are the whole rollout's."""

    indices: np.ndarray
    actions: np.ndarray
    old_log_probs: np.ndarray
    old_values: np.ndarray
    advantages: np.ndarray
    returns: np.ndarray
    advantage_mean: float
    advantage_std: float
    clip_range: float
    clip_range_vf: float
    ent_coef: float
    vf_coef: float


@jit.vectorised
def mean_and_std(numbers: np.ndarray, indices: np.ndarray) -> tuple[float, float]:
    total = squares = 0.0
    for index in indices:
        total += numbers[unsigned(index)]
    for index in indices:
        squares += (numbers[unsigned(index)] - total / len(indices)) ** 2
    return total / len(indices), math.sqrt(squares / (len(indices) - 1))


@jit
def policy_loss(batch: Minibatch, index: int, room: Softmax, count: int, terms: np.ndarray) -> None:
    """The clipped objective and the entropy, which it adds to the `terms`.

    The softmax holds the sample's logits, and its weights become the gradients by them.
    """
    share, action = 1 / len(batch.indices), batch.actions[index]
    advantage = (batch.advantages[index] - batch.advantage_mean) / batch.advantage_std
    total, entropy = weigh(room, count)
    log_ratio = np.float64(room.logits[action] - math.log(total) - batch.old_log_probs[index])
    ratio = math.exp(log_ratio)
    clipped = min(max(ratio, 1 - batch.clip_range), 1 + batch.clip_range)
    is_held = advantage * clipped < advantage * ratio
    objective = advantage * (clipped if is_held else ratio)

    # A move of probability p gets p (by_entropy (log p + entropy) − by_log_prob).
    by_log_prob, by_entropy = 0.0 if is_held else -share * objective, share * batch.ent_coef
    slope = np.float32(by_entropy / total)
    offset = np.float32((by_entropy * (entropy - math.log(total)) - by_log_prob) / total)
    for at in range(0, count, LANES):
        logits, weights = load32(room.logits, at), load32(room.weights, at)
        put(room.weights, at, times(weights, add_fused(filled(logits, offset), slope, logits)))
    room.weights[action] += by_log_prob

    terms[LOSS] -= share * (objective + batch.ent_coef * entropy)
    terms[POLICY_LOSS] -= share * objective
    terms[ENTROPY_LOSS] -= share * entropy
    terms[APPROX_KL] += share * (ratio - 1 - log_ratio)
    terms[CLIP_FRACTION] += share * (clipped != ratio)


@jit
def value_losses(
    batch: Minibatch, first: int, values: np.ndarray, gradients: np.ndarray, terms: np.ndarray
) -> None:
    """The squared errors of the samples from `first` on."""
    share, limit = 1 / len(batch.indices), batch.clip_range_vf
    for place in range(len(values)):
        index = batch.indices[first + place]
        value, old = np.float64(values[place]), batch.old_values[index]
        is_held = abs(value - old) > limit
        value = old + math.copysign(limit, value - old) if is_held else value
        error = value - batch.returns[index]
        gradients[place] = 0 if is_held else 2 * share * batch.vf_coef * error
        terms[LOSS] += share * batch.vf_coef * error * error
        terms[VALUE_LOSS] += share * error * error


def masked_policy_losses(
    batch: Minibatch, logits: np.ndarray, masks: np.ndarray, threads: int
) -> tuple[np.ndarray, np.ndarray]:
    """For logits [samples, slots], and the whole rollout's masks: the terms, and the gradients."""
    gradients, parts = np.empty_like(logits), shares(len(logits), threads)
    terms, flags = new_terms(len(parts)), masks.view(np.int8)

    def work(index: int, part: slice) -> None:
        room, own = Softmax.empty(logits.shape[1]), (logits[part], flags, gradients[part])
        _masked_losses(batch, batch.indices[part], room, *own, terms[index])

    side_by_side(work, parts)
    return terms.sum(0), gradients


def new_terms(threads: int) -> np.ndarray:
    """A row for each thread, and no two in one cache line."""
    return np.zeros((threads, 32))[:, : len(TERMS)]


@jit
def _masked_losses(
    batch: Minibatch,
    indices: np.ndarray,
    room: Softmax,
    logits: np.ndarray,
    masks: np.ndarray,
    gradients: np.ndarray,
    terms: np.ndarray,
) -> None:
    slots = logits.shape[1]
    for sample, index in enumerate(indices):
        ahead = indices[min(sample + 4, len(logits) - 1)]
        for offset in range(0, slots + CACHE_LINE, CACHE_LINE):
            prefetch(masks, 0, ahead * slots + offset)
        read_masked(room, logits[sample], masks[index])
        policy_loss(batch, index, room, slots, terms)
        for first in range(0, slots, LANES):
            at = min(first, slots - LANES)
            put(gradients[sample], at, load32(room.weights, at))
