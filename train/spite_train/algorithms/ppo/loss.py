"""PPO's loss for one sample, and its gradients by the logits and the value.

It is the loss of sb3-contrib's MaskablePPO, and the tests hold it to that. It is compiled because
most slots are illegal, and torch would work through them all, many times over.
"""

import math
from typing import NamedTuple

import numpy as np

from spite_env.engine import unsigned
from spite_env.jit import jit
from spite_train.algorithms.ppo.sampling import list_legal, softmax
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


@jit.vectorised
def policy_loss(
    batch: Minibatch,
    index: int,
    logits: np.ndarray,
    taken: int,
    gradients: np.ndarray,
    terms: np.ndarray,
) -> None:
    """The clipped objective and the entropy, of the legal moves' logits. It adds to the `terms`."""
    share, advantage = (
        1 / len(batch.indices),
        (batch.advantages[index] - batch.advantage_mean) / batch.advantage_std,
    )
    log_total, entropy = softmax(logits, gradients)
    log_ratio = np.float64(logits[taken] - log_total - batch.old_log_probs[index])
    ratio = math.exp(log_ratio)
    clipped = min(max(ratio, 1 - batch.clip_range), 1 + batch.clip_range)
    is_held = advantage * clipped < advantage * ratio
    objective = advantage * (clipped if is_held else ratio)

    by_log_prob = np.float32(0 if is_held else -share * objective)
    by_entropy = np.float32(share * batch.ent_coef)
    for move in range(len(logits)):
        probability, log_prob = gradients[unsigned(move)], logits[unsigned(move)] - log_total
        gradients[unsigned(move)] = probability * (by_entropy * (log_prob + entropy) - by_log_prob)
    gradients[taken] += by_log_prob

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
        error = (old + math.copysign(limit, value - old) if is_held else value) - batch.returns[
            index
        ]
        gradients[place] = 0 if is_held else 2 * share * batch.vf_coef * error
        terms[LOSS] += share * batch.vf_coef * error * error
        terms[VALUE_LOSS] += share * error * error


def masked_policy_losses(
    batch: Minibatch, logits: np.ndarray, masks: np.ndarray, terms: np.ndarray
) -> np.ndarray:
    """For logits [samples, slots], and the whole rollout's masks. Gives their gradients."""
    gradients, slots = np.zeros_like(logits), logits.shape[1]
    room = np.empty(slots, np.int64), *np.empty((2, slots), np.float32)
    _masked_losses(batch, logits, masks.view(np.int8), gradients, terms, *room)
    return gradients


@jit
def _masked_losses(
    batch: Minibatch,
    logits: np.ndarray,
    masks: np.ndarray,
    gradients: np.ndarray,
    terms: np.ndarray,
    slots: np.ndarray,
    legal: np.ndarray,
    legal_gradients: np.ndarray,
) -> None:
    for sample in range(len(logits)):
        index = batch.indices[sample]
        count, taken = list_legal(logits[sample], masks[index], slots, legal), 0
        for move in range(count):
            taken += slots[unsigned(move)] < batch.actions[index]
        policy_loss(batch, index, legal[:count], taken, legal_gradients, terms)
        for move in range(count):
            gradients[sample, unsigned(slots[unsigned(move)])] = legal_gradients[unsigned(move)]
