"""The value network: a sum over the active features, then two rectified layers.

A value is the expected final lead in payoff cards, with a bonus for the win. The network predicts
only what is still to come, so even an untrained one likes to play its payoff card.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from spite_agents.models.format import Model
from spite_agents.planning.tree import NO_ACTION
from spite_agents.planning.v1.afterstates import (
    FEATURE_COUNT,
    FEATURES,
    MAX_ACTIVE,
    Features,
    write_features,
)
from spite_env import InputError
from spite_env.engine import USUAL_GAME, GameState, lead, move_card
from spite_env.inputs import check_integer
from spite_env.jit import jit, scratch_record

MAX_FIRST_LAYER, MAX_SECOND_LAYER = 1024, 256
LANES = 4  # Rows of weights that one pass takes. The second layer is a multiple of it.
ZERO = np.float32(0)


class Weights(NamedTuple):
    first: np.ndarray
    first_bias: np.ndarray
    second: np.ndarray
    second_bias: np.ndarray
    output: np.ndarray
    output_bias: np.ndarray


def weight_shapes(first_layer: int, second_layer: int) -> dict[str, tuple[int, ...]]:
    return {
        "first": (FEATURE_COUNT, first_layer),
        "first_bias": (first_layer,),
        "second": (second_layer, first_layer),
        "second_bias": (second_layer,),
        "output": (second_layer,),
        "output_bias": (1,),
    }


ACTIVATIONS = np.dtype(
    [
        ("sums", np.float32, (MAX_FIRST_LAYER,)),
        ("first", np.float32, (MAX_FIRST_LAYER,)),
        ("second", np.float32, (MAX_SECOND_LAYER,)),
        ("changes", np.int8, (FEATURE_COUNT,)),  # All zero between calls.
        ("changed", np.uint16, (2 * MAX_ACTIVE + LANES,)),
        ("factors", np.float32, (2 * MAX_ACTIVE + LANES,)),
        ("features", FEATURES, (2,)),  # Those that `sums` stands for, then the next ones.
        ("trial", USUAL_GAME, (1,)),
        ("goes_on", np.bool_),
    ],
    align=True,
)
Activations: TypeAlias = Any


@jit.vectorised
def forget(weights: Weights, state: Activations) -> None:
    """Start the sums afresh, so that rounding does not carry over from other positions."""
    state.features[0].size = 0
    for unit in range(len(weights.first_bias)):
        state.sums[unit] = weights.first_bias[unit]


@jit.small
def _list_changes(old: Features, new: Features, state: Activations) -> int:
    for index in range(old.size):
        state.changes[np.uint64(old.active[index])] -= 1
    for index in range(new.size):
        state.changes[np.uint64(new.active[index])] += 1
    found = 0
    for features in (old, new):
        for index in range(features.size):
            feature = np.uint64(features.active[index])
            change, state.changes[feature] = state.changes[feature], 0
            state.changed[np.uint64(found)], state.factors[np.uint64(found)] = feature, change
            found += change != 0
    return found


@jit.vectorised
def _update_sums(weights: Weights, features: Features, state: Activations) -> None:
    """The endings of a turn share most of their features, so only the changes are summed."""
    changes = _list_changes(state.features[0], features, state)
    state.features[0] = features
    for padding in range(changes, changes + LANES):
        state.changed[padding] = state.factors[padding] = 0
    rows, changed, factors, sums = weights.first, state.changed, state.factors, state.sums
    for at in range(0, changes, LANES):
        a, b, c, d = changed[at], changed[at + 1], changed[at + 2], changed[at + 3]
        fa, fb, fc, fd = factors[at], factors[at + 1], factors[at + 2], factors[at + 3]
        for unit in range(len(weights.first_bias)):
            sums[unit] += (
                fa * rows[a, unit] + fb * rows[b, unit] + fc * rows[c, unit] + fd * rows[d, unit]
            )


@jit.vectorised
def predict(weights: Weights, features: Features, state: Activations) -> float:
    _update_sums(weights, features, state)
    rows, first, second = weights.second, state.first, state.second
    for unit in range(len(weights.first_bias)):
        first[unit] = max(state.sums[unit], ZERO)
    for at in range(0, len(rows), LANES):
        a = b = c = d = ZERO
        for unit in range(len(weights.first_bias)):
            a += rows[at, unit] * first[unit]
            b += rows[at + 1, unit] * first[unit]
            c += rows[at + 2, unit] * first[unit]
            d += rows[at + 3, unit] * first[unit]
        second[at], second[at + 1], second[at + 2], second[at + 3] = a, b, c, d
    output = weights.output_bias[0]
    for unit in range(len(rows)):
        second[unit] = max(second[unit] + weights.second_bias[unit], ZERO)
        output += weights.output[unit] * second[unit]
    return output


class ValuesV1(NamedTuple):
    """Its one output holds the result's bonus too, so it gives an even chance, which adds none."""

    weights: Weights
    scratch: np.ndarray  # One record of `ACTIVATIONS`.

    @jit.small
    def begin(self, _root: GameState) -> None:
        forget(self.weights, self.scratch[0])

    @jit.small
    def enter(self, _game: GameState, goes_on: bool) -> None:
        self.scratch[0].goes_on = goes_on

    @jit.small
    def estimate(self, game: GameState, discard: int) -> tuple[float, float]:
        state = self.scratch[0]
        state.trial[0] = game
        if discard != NO_ACTION:
            move_card(state.trial[0], discard)
        write_features(state.trial[0], not state.goes_on, state.features[1])
        return lead(game) + predict(self.weights, state.features[1], state), 0.5


def values_v1(weights: Weights) -> ValuesV1:
    return ValuesV1(weights, scratch_record(ACTIVATIONS))


def checked_weights_v1(model: Model) -> Weights:
    first, second = (model.architecture.get(key) for key in ("first_layer", "second_layer"))
    first = check_integer("the model's first_layer", first, 1, MAX_FIRST_LAYER)
    second = check_integer("the model's second_layer", second, 1, MAX_SECOND_LAYER)
    if second % LANES:
        raise InputError(f"the model's second_layer must be a multiple of {LANES}")
    model.check_weights(shapes := weight_shapes(first, second))
    return Weights(**{name: np.array(model.weights[name], order="C") for name in shapes})
