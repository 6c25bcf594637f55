"""Each round plays whole games, turns them into samples, and fits the network to the latest."""

import math

import numpy as np

from spite_agents.model import Model
from spite_agents.planning.champion.agent import checked_weights
from spite_agents.planning.champion.network import Weights, for_play
from spite_agents.planning.values import features_of
from spite_env.engine.generator import TRAINING
from spite_env.errors import InputError
from spite_env.play.agent import Agent, play_out
from spite_env.play.rows import GameRows
from spite_env.play.seeds import derive_seed
from spite_train.algorithms.interface import Arrays, UserCode
from spite_train.algorithms.td.learner import SAMPLE, Learner, as_bytes
from spite_train.algorithms.td.network import ValueNetwork
from spite_train.algorithms.td.settings import TDSettings, first_features_error
from spite_train.settings.common import CommonSettings


class TD:
    def __init__(self, config: CommonSettings, initial: Model | None, code: UserCode) -> None:
        settings: TDSettings = config.section
        self._settings, self._config = settings, config
        self.steps = self._rounds = self._added = 0
        self._replay = as_bytes(np.empty(settings.replay_size, SAMPLE))  # The latest, in a ring.
        start = None if initial is None else self._checked_start(initial)
        units = initial.architecture["rank_units"] if initial else settings.rank_units
        self._network = ValueNetwork(units, self._generator())
        if start:
            self._network.load(start)

    def set_opponent(self, opponent: Agent) -> None:
        self._opponent = opponent

    def learn(self) -> dict[str, float]:
        settings = self._settings
        self._rounds += 1
        generator = self._generator()
        mirrored = round(settings.games_per_round * settings.mirror_share)
        parts = (mirrored, None), (settings.games_per_round - mirrored, self._opponent)
        size = sum(self._play(generator, count, opponent) for count, opponent in parts if count)
        if not size:  # Short games can all end before the learner has valued a position.
            return {}
        shape = math.ceil(size * settings.reuse / settings.batch_size), settings.batch_size
        places = generator.integers(min(self._added, settings.replay_size), size=shape)
        minibatches = (self._replay[each].view(SAMPLE) for each in places)
        rate = settings.learning_rate * max(0.0, 1 - self.steps / self._config.total_steps)
        losses = [self._network.fit(each, rate, settings) for each in minibatches]
        self.steps += size
        return {"loss": float(np.mean(losses)), "learning_rate": rate}

    def model(self) -> Model:
        return self._network.model(self._config.env.rules)

    def state(self) -> Arrays:
        """The replay buffer is left out: it is large, and refills within seconds."""
        return {"progress": np.array([self.steps, self._rounds]), **self._network.adam.arrays()}

    def restore(self, state: Arrays) -> None:
        self.steps, self._rounds = state["progress"].tolist()
        for name, array in self._network.adam.arrays().items():
            array[:] = state[name]

    def _generator(self) -> np.random.Generator:
        return np.random.default_rng(derive_seed(self._config.seed, TRAINING, self._rounds))

    def _checked_start(self, model: Model) -> Weights:
        spec, units = str(self._config.start_from), self._settings.rank_units
        if model.kind == "value" and features_of(model) == 1:
            raise first_features_error(f"start_from: {spec}", spec)
        is_given = "rank_units" in self._settings.model_fields_set
        if model.kind != "value" or (is_given and model.architecture.get("rank_units") != units):
            raise InputError(
                f"start_from holds a {model.kind} model with {model.architecture}, but this config "
                f"trains a value model with {units} rank_units; make them agree, or leave that out"
            )
        return checked_weights(model)

    def _play(self, generator: np.random.Generator, count: int, opponent: Agent | None) -> int:
        """Add the samples of the learner's seats. Without an opponent it takes both."""
        env, threads, settings = self._config.env, self._config.threads, self._settings
        games = GameRows(
            count, rules=env.rules, max_actions=env.max_actions, record=True, threads=threads
        )
        games.start(generator.integers(1 << 63, size=count), seats=env.seat)
        learner = Learner(games, for_play(self._network.weights), settings.exploration)
        (opponent or learner).seed(int(generator.integers(1 << 63)))
        play_out(games, learner, opponent or learner)
        samples = learner.samples(settings.trace_decay)
        latest = as_bytes(samples[-settings.replay_size :])
        self._replay[(self._added + np.arange(len(latest))) % settings.replay_size] = latest
        self._added += len(latest)
        return len(samples)
