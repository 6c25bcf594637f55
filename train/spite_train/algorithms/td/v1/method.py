"""Fits the network to the λ-returns of the endings that were played."""

import numpy as np

from spite_agents.model import Model
from spite_agents.planning.planner import Planner
from spite_agents.planning.v1.champion import ChampionV1
from spite_agents.planning.v1.network import (
    ACTIVATIONS,
    ZERO,
    Weights,
    forget,
    predict,
    weight_shapes,
)
from spite_env.engine.state import GAME_STATE
from spite_env.jit import jit
from spite_env.play.agent import Agent, play_out
from spite_env.play.rows import GameRows
from spite_train.algorithms.td.adam import Adam
from spite_train.algorithms.td.v1.samples import SAMPLE, write_samples
from spite_train.config.algorithms import TDSettings

# Narrower than the champion's own look: more games teach more than better ones.
TRAINING_NODES, TRAINING_WIDTH = 96, 2


class Returns:
    sample = SAMPLE

    def __init__(self, settings: TDSettings, generator: np.random.Generator) -> None:
        self._settings, self._planner_steps = settings, settings.planner_steps
        first, second = settings.first_layer, settings.second_layer
        self.architecture = {"first_layer": first, "second_layer": second}
        shapes = weight_shapes(first, second)
        self.adam = Adam(shapes.values())
        self._weights = Weights(*self.adam.parameters)
        self._gradients = Weights(*self.adam.gradients)
        self._activations, self._pull = np.zeros(1, ACTIVATIONS), np.empty(first, np.float32)
        spreads = {"first": 0.03, "second": first**-0.5, "output": 0.5 * second**-0.5}
        for name, spread in spreads.items():
            getattr(self._weights, name)[:] = generator.normal(0, spread, shapes[name])

    def start_from(self, model: Model) -> None:
        self._planner_steps = 0
        for own, given in zip(self._weights, ChampionV1.weights_of(model), strict=True):
            own[:] = given

    def play(self, games: GameRows, opponent: Agent | None, steps: int) -> np.ndarray:
        # An untrained network can learn never to build.
        learner = Planner() if steps < self._planner_steps else self._learner(games)
        play_out(games, learner, opponent or learner)
        seats = games.records["seat"].astype(np.int64)
        sides = [seats] if opponent else [seats, 1 - seats]
        return np.concatenate([self._samples(games, each) for each in sides], dtype=SAMPLE)

    def fit(self, batch: np.ndarray, learning_rate: float) -> float:
        loss = add_gradients(batch, self._weights, self._gradients, self._activations, self._pull)
        self.adam.step(learning_rate)
        return loss

    def weights(self) -> dict[str, np.ndarray]:
        return {name: array.copy() for name, array in self._weights._asdict().items()}

    def _learner(self, games: GameRows) -> Agent:
        model = Model(
            kind="value", architecture=self.architecture, rules=games.rules, weights=self.weights()
        )
        learner = ChampionV1(model, name="learner")
        learner.max_nodes, learner.width = TRAINING_NODES, TRAINING_WIDTH
        return learner

    def _samples(self, games: GameRows, seats: np.ndarray) -> np.ndarray:
        samples = np.empty(games.records["length"].sum(), SAMPLE)
        network = self._weights, self._settings.trace_decay
        scratch = np.zeros(2, GAME_STATE), self._activations
        found = write_samples(games.records, games.log, seats, *network, *scratch, samples)
        return samples[:found]


@jit.vectorised
def add_gradients(
    samples: np.ndarray,
    weights: Weights,
    gradients: Weights,
    activations: np.ndarray,
    pull: np.ndarray,
) -> float:
    """Add the gradient of half the mean squared error, and tell that error.

    `pull` is scratch space for the gradient at the first layer.
    """
    state, width, squared_error = activations[0], len(weights.first_bias), 0.0
    for index in range(len(samples)):
        features = samples[index].features
        forget(weights, state)
        error = predict(weights, features, state) - samples[index].target
        squared_error += error * error
        slope = np.float32(error / len(samples))
        gradients.output_bias[0] += slope
        for unit in range(width):
            pull[unit] = 0
        for second in range(len(weights.output)):
            if state.second[second] > 0:
                gradients.output[second] += slope * state.second[second]
                through = slope * weights.output[second]
                gradients.second_bias[second] += through
                row, gradient = weights.second[second], gradients.second[second]
                for unit in range(width):
                    gradient[unit] += through * state.first[unit]
                    pull[unit] += through * row[unit]
        for unit in range(width):
            pull[unit] = pull[unit] if state.first[unit] > 0 else ZERO
            gradients.first_bias[unit] += pull[unit]
        for place in range(features.size):
            gradient = gradients.first[features.active[place]]
            for unit in range(width):
                gradient[unit] += pull[unit]
    return squared_error / len(samples)
