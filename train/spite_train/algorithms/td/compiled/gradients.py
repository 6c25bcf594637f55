"""The network in floating point, forwards and backwards, for a sample's two endings at once."""

from typing import Any, TypeAlias

import numpy as np

from spite_agents.planning.champion.afterstates import SLOTS
from spite_agents.planning.champion.features import NOTHING
from spite_agents.planning.champion.network import (
    BLOCK,
    LAYERS,
    MAX_RANK_UNITS,
    MAX_SUM,
    UPPER,
    Weights,
    outputs,
    width_of,
)
from spite_env.encodings import RING
from spite_env.engine import unsigned
from spite_env.jit import (
    add_scaled,
    clamped,
    differing,
    jit,
    load32,
    load64,
    lowest,
    plus,
    put,
    sum_of,
    times,
    where_positive,
    zeros_like,
)
from spite_train.algorithms.td.siblings import CHANCE, CHOSEN, LEAD, SIBLING

CHANCE_WEIGHT = 4.0  # Of its cross-entropy, beside half the squared error of the lead.
BOTH = 2

_WIDEST = RING * MAX_RANK_UNITS
PASS = np.dtype(
    [
        ("sums", np.float32, (_WIDEST,)),
        ("squares", np.float32, (_WIDEST,)),
        ("delta", np.float32, (_WIDEST,)),  # The gradient at `sums`.
        ("layers", LAYERS),
        ("upper", np.float32, (UPPER,)),
        ("rows", np.int64, (SLOTS - 8,)),  # Where the rows of its features start.
        ("size", np.int64),
        ("padding", np.int64, (7,)),
    ]
)
Pass: TypeAlias = Any


@jit.small
def _add_row(each: Pass, feature: int, rank_units: int) -> None:
    each.rows[unsigned(each.size)] = feature * rank_units
    each.size += feature != NOTHING


@jit.small
def _list_rows(slots: np.ndarray, rank_units: int, passes: np.ndarray) -> None:
    """Most features are those of `BOTH` endings, and are summed only once."""
    passes[CHOSEN].size = passes[SIBLING].size = passes[BOTH].size = 0
    for first in range(0, SLOTS, BLOCK):
        chosen = load64(slots, first)
        differ = differing(chosen, load64(slots, SLOTS + first))
        shared = differing(chosen, zeros_like(chosen)) & ~differ
        while shared:
            _add_row(passes[BOTH], slots.flat[first + lowest(shared)], rank_units)
            shared &= shared - 1
        while differ:
            for side in CHOSEN, SIBLING:
                _add_row(passes[side], slots[side, unsigned(first + lowest(differ))], rank_units)
            differ &= differ - 1


@jit.small
def _sum_rows(weights: Weights, each: Pass, at: int, total: Any) -> Any:
    for index in range(each.size):
        total = plus(total, load64(weights.first, each.rows[index] + at))
    return total


@jit.small
def _first_layer(weights: Weights, passes: np.ndarray) -> None:
    for at in range(0, width_of(weights), BLOCK):
        shared = _sum_rows(weights, passes[BOTH], at, zeros_like(load64(weights.first, 0)))
        for side in range(BOTH):
            sums = clamped(_sum_rows(weights, passes[side], at, shared), np.float32(MAX_SUM))
            put(passes[side].sums, at, sums)
            put(passes[side].squares, at, times(sums, sums))


@jit
def _upper_layers(weights: Weights, each: Pass, lead: int) -> tuple[float, float]:
    width = width_of(weights)
    for unit in range(UPPER):
        total = zeros_like(load64(each.squares, 0))
        for at in range(0, width, BLOCK):
            row = load64(weights.second, unit * width + at)
            total = plus(total, times(load64(each.squares, at), row))
        each.upper[unit] = weights.second_bias[unit] + sum_of(total)
    return outputs(weights, load32(each.upper, 0), each.layers, lead)


@jit.small
def _add_to(gradient: np.ndarray, at: int, factor: float, vector: Any) -> None:
    put(gradient, at, add_scaled(load32(gradient, at), np.float32(factor), vector))


@jit
def _back_through_the_top(
    weights: Weights, gradients: Weights, each: Pass, lead_error: float, chance_error: float
) -> None:
    """Leaves the gradient at the second layer's sums in `upper`."""
    second, third = load32(each.layers.second, 0), load32(each.layers.third, 0)
    delta = zeros_like(second)
    for output, error in enumerate((lead_error, chance_error)):
        gradients.output_bias[output] += error
        _add_to(gradients.output, output * UPPER, error, plus(second, third))
        delta = add_scaled(delta, np.float32(error), load32(weights.output, output * UPPER))
    third_delta = where_positive(third, delta)
    _add_to(gradients.third_bias, 0, 1.0, third_delta)
    put(each.upper, 0, where_positive(second, delta))
    active = differing(second, zeros_like(second))
    while active:
        unit, active = lowest(active), active & active - 1
        _add_to(gradients.third, unit * UPPER, each.layers.second[unit], third_delta)
        each.upper[unit] += sum_of(times(third_delta, load32(weights.third, unit * UPPER)))
    _add_to(gradients.second_bias, 0, 1.0, load32(each.upper, 0))


@jit
def _back_through_the_second(weights: Weights, gradients: Weights, each: Pass) -> None:
    width, second = width_of(weights), load32(each.layers.second, 0)
    for at in range(0, width, BLOCK):
        sums, squares = load64(each.sums, at), load64(each.squares, at)
        delta, active = zeros_like(sums), differing(second, zeros_like(second))
        while active:
            unit, active = lowest(active), active & active - 1
            place, error = unit * width + at, each.upper[unsigned(unit)]
            delta = add_scaled(delta, error, load64(weights.second, place))
            gradient = add_scaled(load64(gradients.second, place), error, squares)
            put(gradients.second, place, gradient)
        put(each.delta, at, times(delta, plus(sums, sums)))


@jit.small
def _back_to_the_rows(gradient: np.ndarray, each: Pass, width: int) -> None:
    for index in range(each.size):
        row = each.rows[index]
        for at in range(0, width, BLOCK):
            put(gradient, row + at, plus(load64(gradient, row + at), load64(each.delta, at)))


@jit
def add_gradients(
    samples: np.ndarray,
    weights: Weights,
    gradients: Weights,
    sibling_weight: float,
    passes: np.ndarray,
    errors: np.ndarray,
) -> float:
    """Add the gradient of the mean loss, and tell the mean squared error of the chosen leads.

    A sample's loss is the mean of its endings' own, and `sibling_weight` times that of their
    difference. `passes` is three records of scratch space, and `errors` two by two floats.
    """
    width, squared_error = width_of(weights), 0.0
    for sample in samples:
        sides = 1 + (sample.confidence > 0)
        _list_rows(sample.slots, width // RING, passes)
        _first_layer(weights, passes)
        for side in range(sides):
            lead, chance = _upper_layers(weights, passes[side], sample.leads[side])
            errors[side, LEAD] = lead - sample.targets[side, LEAD]
            errors[side, CHANCE] = CHANCE_WEIGHT * (chance - sample.targets[side, CHANCE])
        squared_error += errors[CHOSEN, LEAD] ** 2
        apart = sibling_weight * sample.confidence / len(samples)
        own = apart + 1 / (sides * len(samples))
        for side in range(sides):
            mine, other = errors[side], errors[sides - 1 - side]
            lead, chance = own * mine[0] - apart * other[0], own * mine[1] - apart * other[1]
            _back_through_the_top(weights, gradients, passes[side], lead, chance)
            _back_through_the_second(weights, gradients, passes[side])
            _back_to_the_rows(gradients.first, passes[side], width)
        for at in range(0, width, BLOCK):
            delta = load64(passes[CHOSEN].delta, at)
            both = plus(delta, load64(passes[SIBLING].delta, at)) if sides > 1 else delta
            put(passes[BOTH].delta, at, both)
        _back_to_the_rows(gradients.first, passes[BOTH], width)
    return squared_error / len(samples)
