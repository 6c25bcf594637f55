"""The champion's network as a value function, from a model with features of version 2 or 3."""

from typing import Any, NamedTuple

import numpy as np

from spite_agents.models.format import Model
from spite_agents.planning.champion.afterstates import INPUTS, begin_inputs, write_own, write_table
from spite_agents.planning.champion.network import (
    ACTIVATIONS,
    MAX_RANK_UNITS,
    MAX_WEIGHT,
    UNIT_STEP,
    Weights,
    forget,
    laid_out,
    predict,
    weight_shapes,
)
from spite_agents.planning.champion.survey import describe_down_to
from spite_agents.planning.tree import NO_ACTION
from spite_env import InputError
from spite_env.engine import GameState, decode, discard, for_each_game_type, lead, mover
from spite_env.inputs import check_integer
from spite_env.jit import jit, scratch_record

SCRATCH = for_each_game_type(
    lambda game: [
        ("activations", ACTIVATIONS),
        ("inputs", INPUTS[game]),
        ("trial", game, (1,)),
        ("goes_on", bool),
    ]
)


@jit
def write_afterstate(scratch: Any, game: GameState, action: int) -> None:
    """The rest of its features, into `scratch.inputs.slots`, after `enter` for that game."""
    if action != NO_ACTION:
        _, rank, pile = decode(action)
        scratch.trial[0] = game
        game, piles = scratch.trial[0], mover(scratch.trial[0]).discards
        beneath = piles[pile].top
        discard(game, rank, piles[pile])
        describe_down_to(scratch.inputs.survey, game, piles[pile].top, beneath)
    write_own(scratch.inputs, game, scratch.goes_on)


class ChampionValues(NamedTuple):
    weights: Weights
    scratch: np.ndarray  # One record.

    @jit.small
    def begin(self, root: GameState) -> None:
        begin_inputs(self.scratch[0].inputs, root)
        forget(self.weights, self.scratch[0].activations)

    @jit.small
    def enter(self, game: GameState, goes_on: bool) -> None:
        self.scratch[0].goes_on = goes_on
        write_table(self.scratch[0].inputs, game, goes_on)

    @jit.small
    def estimate(self, game: GameState, action: int) -> tuple[float, float]:
        scratch = self.scratch[0]
        write_afterstate(scratch, game, action)
        return predict(self.weights, scratch.inputs.slots, lead(game), scratch.activations)


def champion_values(weights: Weights, game_type: np.dtype) -> ChampionValues:
    """From weights that are ready `for_play`."""
    return ChampionValues(weights, scratch_record(SCRATCH[game_type]))


def checked_weights(model: Model, features: int) -> Weights:
    """For that version of the features. Rows that the model lacks are zeros, and add nothing."""
    units = model.architecture.get("rank_units")
    units = check_integer("the model's rank_units", units, UNIT_STEP, MAX_RANK_UNITS)
    if units % UNIT_STEP:
        raise InputError(f"the model's rank_units must be a multiple of {UNIT_STEP}")
    model.check_weights(shapes := weight_shapes(units, model.architecture["features"]))
    for name in shapes:
        if np.abs(model.weights[name]).max() > MAX_WEIGHT:
            raise InputError(f"the model's {name} holds a weight beyond ±{MAX_WEIGHT}")
    fixed = np.zeros(weight_shapes(units, features)["fixed"], np.float32)
    fixed[: len(model.weights["fixed"])] = model.weights["fixed"][: len(fixed)]
    return laid_out(model.weights | {"fixed": fixed})
