"""Each round plays whole games, turns them into λ-returns, and fits the network to the latest."""

import math

import numpy as np

from spite_agents.model import Model
from spite_agents.planning.champion.agent import Champion, weights_of
from spite_agents.planning.champion.network import ACTIVATIONS
from spite_agents.planning.planner import Planner
from spite_env.engine.generator import TRAINING
from spite_env.engine.state import GAME_STATE
from spite_env.errors import InputError
from spite_env.play.agent import Agent, play_out
from spite_env.play.rows import GameRows
from spite_env.play.seeds import derive_seed
from spite_train.algorithms.td.optimiser import Optimiser
from spite_train.algorithms.td.samples import SAMPLE, SampleBuffer, write_samples
from spite_train.config.schema import Config

# Narrower than the champion's own look: more games teach more than better ones.
TRAINING_NODES, TRAINING_WIDTH = 96, 2


class TD:
    def __init__(self, config: Config, initial: Model | None) -> None:
        self._config, self._settings = config, config.td
        self._architecture = config.td.model_dump(include={"first_layer", "second_layer"})
        self.steps = self._rounds = 0
        self._optimiser = Optimiser(**self._architecture, generator=self._generator())
        self._buffer = SampleBuffer(config.td.replay_size)
        self._planner_steps = config.td.planner_steps if initial is None else 0
        if initial is not None:
            self._start_from(initial)

    def set_opponent(self, opponent: Agent) -> None:
        self._opponent = opponent

    def learn(self) -> dict[str, float]:
        settings = self._settings
        self._rounds += 1
        generator = self._generator()
        samples = self._play_round(generator)
        if not len(samples):  # Short games can all end before the learner has valued a position.
            return {}
        self._buffer.add(samples)
        updates = math.ceil(len(samples) * settings.reuse / settings.batch_size)
        batches = generator.integers(len(self._buffer), size=(updates, settings.batch_size))
        rate = settings.learning_rate * max(0.0, 1 - self.steps / self._config.total_steps)
        loss = self._optimiser.fit(self._buffer.samples, batches, rate)
        self.steps += len(samples)
        return {"loss": loss, "learning_rate": rate}

    def model(self) -> Model:
        weights = {name: array.copy() for name, array in self._optimiser.weights._asdict().items()}
        rules = self._config.env.rules
        return Model(kind="value", architecture=self._architecture, rules=rules, weights=weights)

    def state(self) -> dict[str, np.ndarray]:
        """The buffer is left out: it is large, and refills within seconds."""
        return {"progress": np.array([self.steps, self._rounds]), **self._optimiser.arrays()}

    def restore(self, state: dict[str, np.ndarray]) -> None:
        self.steps, self._rounds = state["progress"].tolist()
        for name, array in self._optimiser.arrays().items():
            array[:] = state[name]

    def _generator(self) -> np.random.Generator:
        return np.random.default_rng(derive_seed(self._config.seed, TRAINING, self._rounds))

    def _start_from(self, model: Model) -> None:
        if model.kind != "value" or model.architecture != self._architecture:
            raise InputError(
                f"start_from holds a {model.kind} model with {model.architecture}, but this config "
                f"trains a value model with {self._architecture}; make them agree"
            )
        for own, given in zip(self._optimiser.weights, weights_of(model), strict=True):
            own[:] = given

    def _learner(self) -> Agent:
        if self.steps < self._planner_steps:  # An untrained network can learn never to build.
            return Planner()
        learner = Champion(self.model(), name="learner")
        learner.max_nodes, learner.width = TRAINING_NODES, TRAINING_WIDTH
        return learner

    def _play_round(self, generator: np.random.Generator) -> np.ndarray:
        learner, size = self._learner(), self._settings.games_per_round
        mirrored = round(size * self._settings.mirror_share)
        samples = []
        for count, opponent in (mirrored, learner), (size - mirrored, self._opponent):
            if count:
                games = self._deal(count, generator)
                opponent.seed(int(generator.integers(1 << 63)))
                play_out(games, learner, opponent)
                samples.append(self._samples(games, games.records["seat"]))
                if opponent is learner:
                    samples.append(self._samples(games, 1 - games.records["seat"]))
        return np.concatenate(samples, dtype=SAMPLE)

    def _deal(self, count: int, generator: np.random.Generator) -> GameRows:
        env, threads = self._config.env, self._config.threads
        games = GameRows(
            count, rules=env.rules, max_actions=env.max_actions, record=True, threads=threads
        )
        return games.start(generator.integers(1 << 63, size=count), seats=env.seat)

    def _samples(self, games: GameRows, seats: np.ndarray) -> np.ndarray:
        samples = np.empty(games.records["length"].sum(), SAMPLE)
        found = write_samples(
            games.records,
            games.log,
            seats.astype(np.int64),
            self._optimiser.weights,
            self._settings.trace_decay,
            np.zeros(2, GAME_STATE),
            np.zeros(1, ACTIVATIONS),
            samples,
        )
        return samples[:found]
