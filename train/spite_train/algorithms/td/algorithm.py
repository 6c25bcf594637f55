"""Each round plays whole games, turns them into samples, and fits the network to the latest."""

import math
from typing import Any, Protocol

import numpy as np

from spite_agents.model import Model
from spite_agents.planning.values import features_of
from spite_env.engine.generator import TRAINING
from spite_env.errors import InputError
from spite_env.play.agent import Agent
from spite_env.play.rows import GameRows
from spite_env.play.seeds import derive_seed
from spite_train.algorithms.td.adam import Adam
from spite_train.algorithms.td.buffer import SampleBuffer
from spite_train.algorithms.td.method import Siblings
from spite_train.algorithms.td.v1.method import Returns
from spite_train.config.schema import Config


class Method(Protocol):
    """How the network for one version of the features is trained."""

    sample: np.dtype
    architecture: dict[str, Any]
    adam: Adam

    def start_from(self, model: Model) -> None: ...

    def play(self, games: GameRows, opponent: Agent | None, steps: int) -> np.ndarray:
        """The samples of the learner's seats. Without an opponent it takes both."""

    def fit(self, batch: np.ndarray, learning_rate: float) -> float:
        """One update. Tells the mean squared error."""

    def weights(self) -> dict[str, np.ndarray]:
        """A copy, as a model holds them."""


class TD:
    def __init__(self, config: Config, initial: Model | None) -> None:
        self._config, self._settings = config, config.td.completed(_shape_of(initial))
        self.steps = self._rounds = 0
        method = Returns if self._settings.features == 1 else Siblings
        self._method: Method = method(self._settings, self._generator())
        self._buffer = SampleBuffer(config.td.replay_size, self._method.sample)
        if initial is not None:
            self._start_from(initial)

    def set_opponent(self, opponent: Agent) -> None:
        self._opponent = opponent

    def learn(self) -> dict[str, float]:
        settings = self._settings
        self._rounds += 1
        generator = self._generator()
        size = sum(self._play(generator, *part) for part in self._parts_of_a_round())
        if not size:  # Short games can all end before the learner has valued a position.
            return {}
        updates = math.ceil(size * settings.reuse / settings.batch_size)
        batches = generator.integers(len(self._buffer), size=(updates, settings.batch_size))
        rate = settings.learning_rate * max(0.0, 1 - self.steps / self._config.total_steps)
        losses = [self._method.fit(self._buffer.take(batch), rate) for batch in batches]
        self.steps += size
        return {"loss": float(np.mean(losses)), "learning_rate": rate}

    def model(self) -> Model:
        method, rules = self._method, self._config.env.rules
        return Model(
            kind="value", architecture=method.architecture, rules=rules, weights=method.weights()
        )

    def state(self) -> dict[str, np.ndarray]:
        """The buffer is left out: it is large, and refills within seconds."""
        return {"progress": np.array([self.steps, self._rounds]), **self._method.adam.arrays()}

    def restore(self, state: dict[str, np.ndarray]) -> None:
        self.steps, self._rounds = state["progress"].tolist()
        for name, array in self._method.adam.arrays().items():
            array[:] = state[name]

    def _generator(self) -> np.random.Generator:
        return np.random.default_rng(derive_seed(self._config.seed, TRAINING, self._rounds))

    def _start_from(self, model: Model) -> None:
        if model.kind != "value" or model.architecture != self._method.architecture:
            given, trained = _shape_of(model) or model.architecture, _shape_of(self.model())
            raise InputError(
                f"start_from holds a {model.kind} model with {given}, but this config trains a "
                f"value model with {trained}; make them agree, or leave those keys out"
            )
        self._method.start_from(model)

    def _parts_of_a_round(self) -> list[tuple[int, Agent | None]]:
        size = self._settings.games_per_round
        mirrored = round(size * self._settings.mirror_share)
        return [part for part in [(mirrored, None), (size - mirrored, self._opponent)] if part[0]]

    def _play(self, generator: np.random.Generator, count: int, opponent: Agent | None) -> int:
        env, threads = self._config.env, self._config.threads
        games = GameRows(
            count, rules=env.rules, max_actions=env.max_actions, record=True, threads=threads
        )
        games.start(generator.integers(1 << 63, size=count), seats=env.seat)
        seed = int(generator.integers(1 << 63))
        if opponent is not None:
            opponent.seed(seed)
        self._buffer.add(samples := self._method.play(games, opponent, self.steps))
        return len(samples)


def _shape_of(model: Model | None) -> dict[str, Any]:
    """The settings that would give a network like this one."""
    if model is None or model.kind != "value":
        return {}
    return {"features": features_of(model), **model.architecture}
