"""Fits the champion's kind of network."""

import contextlib

import numpy as np

from spite_agents.models.format import Model
from spite_agents.planning.agent import CUT, features_of
from spite_agents.planning.champion import network
from spite_agents.planning.champion.dense import ENDINGS
from spite_agents.planning.champion.features import ALL_SEATS, TURNING_ROWS, TWO_SEATS
from spite_agents.planning.champion.network import UPPER, Weights
from spite_agents.planning.champion.value_function import checked_weights
from spite_env import InputError
from spite_env.encodings import RING
from spite_env.engine import TRAINING
from spite_env.jit import aligned_zeros
from spite_env.play import GameArray, derive_seed
from spite_train.algorithms.interface import Arrays, same_network
from spite_train.algorithms.td.compiled.adam import Adam
from spite_train.algorithms.td.compiled.gradients import PASS, add_gradients
from spite_train.algorithms.td.compiled.learner import SAMPLE, CompiledLearner
from spite_train.algorithms.td.settings import TDSettings, first_features_error
from spite_train.settings.common import CommonSettings


class CompiledNetwork:
    sample_type = SAMPLE

    def __init__(self, config: CommonSettings, initial: Model | None) -> None:
        settings: TDSettings = config.section
        self._settings, self._config = settings, config
        self._features = TWO_SEATS if config.env.rules.players == 2 else ALL_SEATS
        start = self._checked(initial) if initial else self._drawn()
        self._units = initial.architecture["rank_units"] if initial else settings.rank_units
        self._adam = Adam(start)
        self._weights = Weights(*self._adam.parameters)
        self._gradients = Weights(*self._adam.gradients)
        self._scratch = aligned_zeros(3, PASS), np.zeros((2, 2))

    @property
    def updates(self) -> int:
        return self._adam.updates.item()

    def learning(self, steps: int) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()

    def learner(self, games: GameArray) -> CompiledLearner:
        weights = network.for_play(self._weights)
        return CompiledLearner(games, weights, self._settings.exploration, self._settings.cap)

    def fit(self, minibatch: np.ndarray, rate: float) -> float:
        settings, both = self._settings, (self._weights, self._gradients)
        loss = add_gradients(minibatch, *both, settings.sibling_weight, *self._scratch)
        turning = self._turning_rows(self._gradients)
        turning[:] = turning.sum(axis=1, keepdims=True)  # So a row's two copies stay alike.
        self._adam.step(rate, settings.weight_decay, network.MAX_WEIGHT)
        self._weights.first[: RING * self._units] = 0  # That of `NOTHING`.
        return loss

    def model(self) -> Model:
        arrays, shapes = self._weights._asdict(), network.weight_shapes(self._units, self._features)
        arrays["fixed"] = arrays.pop("first")[(1 + 2 * TURNING_ROWS) * RING * self._units :]
        arrays["turning"] = self._turning_rows(self._weights)[:, 0]
        weights = {name: arrays[name].reshape(shape).copy() for name, shape in shapes.items()}
        sizes, rules = (
            {"features": self._features, "rank_units": self._units, "cut": CUT},
            self._config.env.rules,
        )
        return Model(kind="value", architecture=sizes, rules=rules, weights=weights)

    def state(self) -> Arrays:
        return self._adam.arrays

    def restore(self, state: Arrays) -> None:
        for name, array in self._adam.arrays.items():
            array[:] = state[name]

    def _drawn(self) -> Weights:
        units = self._settings.rank_units
        draw = np.random.default_rng(derive_seed(self._config.seed, TRAINING)).normal
        spreads = {"turning": 0.03, "fixed": 0.03, "second": (RING * units) ** -0.5}
        spreads |= {"third": UPPER**-0.5, "output": 0.5 * UPPER**-0.5}
        shapes = network.weight_shapes(units, self._features).items()
        return network.laid_out({name: draw(0, spreads.get(name, 0), x) for name, x in shapes})

    def _checked(self, start: Model) -> Weights:
        spec, units = str(self._config.start_from), self._settings.rank_units
        if start.kind == "value" and features_of(start) == 1:
            raise first_features_error(f"start_from: {spec}", spec)
        if start.kind == ENDINGS.name:
            raise InputError(f"start_from has a network of its own; {same_network(start, 'td')}")
        is_given = "rank_units" in self._settings.model_fields_set
        if start.kind != "value" or (is_given and start.architecture.get("rank_units") != units):
            raise InputError(
                f"start_from holds a {start.kind} model with {start.architecture}, but this config "
                f"trains a value model with {units} rank_units; make them agree, or leave that out"
            )
        return checked_weights(start, self._features)

    def _turning_rows(self, weights: Weights) -> np.ndarray:
        rows = weights.first.reshape(-1, RING * self._units)[1 : 1 + 2 * TURNING_ROWS]
        return rows.reshape(TURNING_ROWS, 2, -1)
