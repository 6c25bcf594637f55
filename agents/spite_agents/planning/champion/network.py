"""The value network: a sum over the features, rectified and squared, and then two small layers.

It gives the expected final lead in payoff cards, and the chance of winning. For the lead it
predicts only what is still to come, so even an untrained one likes to play its payoff card. In play
the two large layers are integers, so the order of the sums cannot change a value.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from spite_agents.planning.champion.afterstates import SLOTS
from spite_agents.planning.champion.features import FIXED_ROWS, NOTHING, TURNING_ROWS
from spite_env.encodings import RING
from spite_env.engine import unsigned
from spite_env.jit import (
    add_pairs,
    add_scaled,
    aligned_zeros,
    as_floats,
    clamped,
    differing,
    jit,
    load2,
    load32,
    load64,
    lowest,
    minus,
    plus,
    put,
    small_square,
    sum_of,
    times,
    where_positive,
    zeros_like,
)

UNIT_STEP, MAX_RANK_UNITS = 16, 64  # Twelve ranks of these are a whole number of blocks.
BLOCK, UPPER = 64, 32
FIRST_SCALE, SECOND_SCALE = 1024, 4096  # Integers to a weight of one.
MAX_WEIGHT, MAX_SUM = 7.5, 5.5  # Which keep a weight and a square within 16 bits.
ODDS_A_CARD = 0.3  # The chance starts from the lead, and so has only a correction to learn.


class Weights(NamedTuple):
    """Flat, and in the order in which compiled code reads them."""

    first: np.ndarray
    second: np.ndarray
    second_bias: np.ndarray
    third: np.ndarray
    third_bias: np.ndarray
    output: np.ndarray
    output_bias: np.ndarray


def weight_shapes(rank_units: int, features: int) -> dict[str, tuple[int, ...]]:
    """As a model holds them."""
    return {
        "turning": (TURNING_ROWS, RING * rank_units),
        "fixed": (FIXED_ROWS[features], RING * rank_units),
        "second": (UPPER, RING * rank_units),
        "second_bias": (UPPER,),
        "third": (UPPER, UPPER),
        "third_bias": (UPPER,),
        "output": (2, UPPER),
        "output_bias": (2,),
    }


def laid_out(arrays: Mapping[str, np.ndarray]) -> Weights:
    turning, fixed = arrays["turning"], arrays["fixed"]
    first = np.concatenate([np.zeros_like(fixed[:1]), turning.repeat(2, axis=0), fixed])
    return Weights(first.ravel(), *(arrays[name].flatten() for name in Weights._fields[1:]))


@np.errstate(invalid="ignore")  # The run reports weights that have diverged.
def for_play(weights: Weights) -> Weights:
    first, second = (aligned_zeros(len(each), np.int16) for each in weights[:2])
    first[:] = np.rint(weights.first * FIRST_SCALE)
    by_pairs = weights.second.reshape(UPPER, -1, 2).transpose(1, 0, 2)
    second[:] = np.rint(by_pairs.ravel() * SECOND_SCALE)
    return Weights(first, second, *map(np.copy, weights[2:]))


LAYERS = np.dtype([("second", np.float32, (UPPER,)), ("third", np.float32, (UPPER,))])
ACTIVATIONS = np.dtype(
    [
        ("sums", np.int16, (RING * MAX_RANK_UNITS,)),
        ("squares", np.int16, (RING * MAX_RANK_UNITS,)),
        ("summed", np.int16, (SLOTS,)),  # The features that `sums` stands for.
        ("zeros", np.int32, (UPPER,)),
        ("layers", LAYERS),
    ]
)
Activations: TypeAlias = Any


@jit.small
def width_of(weights: Weights) -> int:
    return len(weights.second) // UPPER


@jit.small
def outputs(weights: Weights, sums: Any, layers: Any, lead: int) -> tuple[float, float]:
    """The final lead and the chance, from the second layer's sums. The third adds to the second."""
    second = where_positive(sums, sums)
    put(layers.second, 0, second)
    even, odd = load32(weights.third_bias, 0), zeros_like(second)
    for unit in range(0, UPPER, 2):
        even = add_scaled(even, layers.second[unit], load32(weights.third, unit * UPPER))
        odd = add_scaled(odd, layers.second[unit + 1], load32(weights.third, (unit + 1) * UPPER))
    third = where_positive(plus(even, odd), plus(even, odd))
    put(layers.third, 0, third)
    both, bias = plus(second, third), weights.output_bias
    final = lead + bias[0] + sum_of(times(both, load32(weights.output, 0)))
    odds = ODDS_A_CARD * final + bias[1] + sum_of(times(both, load32(weights.output, UPPER)))
    return final, 0.5 + 0.5 * odds / np.sqrt(4 + odds * odds)  # Like the logistic, but exact.


@jit.small
def forget(weights: Weights, state: Activations) -> None:
    for unit in range(width_of(weights)):
        state.sums[unit] = 0
    for slot in range(SLOTS):
        state.summed[slot] = NOTHING


@jit.small
def update_sums(rows: np.ndarray, slots: np.ndarray, width: int, stride: int, state: Any) -> None:
    """Only the features that have changed are summed. A row starts at its feature × `stride`."""
    sums = state.sums
    for first in range(0, SLOTS, BLOCK):
        changed = differing(load64(slots, first), load64(state.summed, first))
        while changed:
            slot = unsigned(first + lowest(changed))
            changed &= changed - 1
            new, old = slots[slot] * stride, state.summed[slot] * stride
            for at in range(0, width, BLOCK):
                change = minus(load64(rows, new + at), load64(rows, old + at))
                put(sums, at, plus(load64(sums, at), change))
        put(state.summed, first, load64(slots, first))


@jit.small
def _add_pair(total: Any, weights: Weights, squares: np.ndarray, unit: int) -> Any:
    return add_pairs(total, load2(squares, unit), load64(weights.second, unit * UPPER))


@jit.small
def predict(
    weights: Weights, slots: np.ndarray, lead: int, state: Activations
) -> tuple[float, float]:
    update_sums(weights.first, slots, width_of(weights), width_of(weights) // RING, state)
    squares, limit = state.squares, np.int16(MAX_SUM * FIRST_SCALE)
    for at in range(0, width_of(weights), BLOCK):
        put(squares, at, small_square(clamped(load64(state.sums, at), limit)))
    a = b = c = d = load32(state.zeros, 0)  # Four sums, so that none waits for another.
    for unit in range(0, width_of(weights), 8):
        a, b = _add_pair(a, weights, squares, unit), _add_pair(b, weights, squares, unit + 2)
        c, d = _add_pair(c, weights, squares, unit + 4), _add_pair(d, weights, squares, unit + 6)
    sums, scale = as_floats(plus(plus(a, b), plus(c, d))), 1 / (FIRST_SCALE * SECOND_SCALE)
    sums = add_scaled(load32(weights.second_bias, 0), np.float32(scale), sums)
    return outputs(weights, sums, state.layers, lead)
