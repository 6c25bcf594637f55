"""Each round plays whole games, turns them into samples, and fits the network to the latest.

It learns from each ending that it chose, and from its difference to a sibling.
"""

import math
from contextlib import AbstractContextManager
from typing import Protocol

import numpy as np

from spite_agents.models.extras import needs_extra
from spite_agents.models.format import Model
from spite_env.engine import TRAINING
from spite_env.jit import as_bytes
from spite_env.play import Agent, GameArray, derive_seed, play_out
from spite_train.algorithms.interface import NETWORK, Arrays, UserCode
from spite_train.algorithms.td.compiled.network import CompiledNetwork
from spite_train.algorithms.td.settings import TDSettings
from spite_train.algorithms.td.siblings import Learner
from spite_train.settings.common import CommonSettings

WARM_UP = 100  # Updates over which the rate rises: Adam's first steps are all of full size.


class Network(Protocol):
    """With its optimiser. `model`, `state` and `restore` are as for an `Algorithm`."""

    sample_type: np.dtype

    @property
    def updates(self) -> int: ...

    def learning(self, steps: int) -> AbstractContextManager[None]:
        """Wraps each round."""

    def learner(self, games: GameArray) -> Learner: ...

    def fit(self, minibatch: np.ndarray, rate: float) -> float:
        """One update. Tells the mean squared error."""

    def model(self) -> Model: ...

    def state(self) -> Arrays: ...

    def restore(self, state: Arrays) -> None: ...


class TD:
    def __init__(self, config: CommonSettings, initial: Model | None, code: UserCode) -> None:
        settings: TDSettings = config.section.resolved(config, None)
        config = config.model_copy(update={"td": settings})
        self._settings, self._config = settings, config
        self.steps = self._rounds = self._added = 0
        self._network = _make_network(config, initial, code)
        # The latest samples, in a ring.
        self._replay = as_bytes(np.empty(settings.replay_size, self._network.sample_type))

    def learn(self) -> dict[str, float]:
        with self._network.learning(self.steps):
            return self._round()

    def _round(self) -> dict[str, float]:
        settings = self._settings
        self._rounds += 1
        generator = np.random.default_rng(derive_seed(self._config.seed, TRAINING, self._rounds))
        mirrored = round(settings.games_per_round * settings.mirror_share)
        parts = (mirrored, None), (settings.games_per_round - mirrored, self._opponent)
        size = sum(self._play(generator, count, opponent) for count, opponent in parts if count)
        if not size:  # Short games can all end before the learner has valued a position.
            return {}
        shape = math.ceil(size * settings.reuse / settings.batch_size), settings.batch_size
        minibatches = generator.integers(min(self._added, settings.replay_size), size=shape)
        rate = settings.learning_rate * max(0.0, 1 - self.steps / self._config.total_steps)
        losses = [self._fit(indices, rate) for indices in minibatches]
        self.steps += size
        return {"loss": float(np.mean(losses)), "learning_rate": rate}

    def _play(self, generator: np.random.Generator, count: int, opponent: Agent | None) -> int:
        """Add the samples of the learner's seats. Without an opponent it takes them all."""
        env, threads, settings = self._config.env, self._config.threads, self._settings
        games = GameArray(
            count, rules=env.rules, max_actions=env.max_actions, record=True, threads=threads
        )
        games.start(generator.integers(1 << 63, size=count), seats=env.seat)
        learner = self._network.learner(games)
        (opponent or learner).seed(int(generator.integers(1 << 63)))
        play_out(games, learner, opponent or learner)
        samples = learner.labelled_samples(settings.trace_decay)
        latest = as_bytes(samples[-settings.replay_size :])
        self._replay[(self._added + np.arange(len(latest))) % settings.replay_size] = latest
        self._added += len(latest)
        return len(samples)

    def _fit(self, indices: np.ndarray, rate: float) -> float:
        network = self._network
        minibatch = self._replay[indices].view(network.sample_type)
        return network.fit(minibatch, rate * min(1, (1 + network.updates) / WARM_UP))

    # For the runner

    def set_opponent(self, opponent: Agent) -> None:
        self._opponent = opponent

    def model(self) -> Model:
        return self._network.model()

    def state(self) -> Arrays:
        """The replay buffer is left out: it is large, and refills within seconds."""
        return {"progress": np.array([self.steps, self._rounds]), **self._network.state()}

    def restore(self, state: Arrays) -> None:
        self.steps, self._rounds = state["progress"].tolist()
        self._network.restore(state)


def _make_network(config: CommonSettings, initial: Model | None, code: UserCode) -> Network:
    if NETWORK not in code:
        return CompiledNetwork(config, initial)
    with needs_extra("td.network"):
        from spite_train.algorithms.td.own.network import OwnNetwork
    return OwnNetwork(config, initial, code[NETWORK])
