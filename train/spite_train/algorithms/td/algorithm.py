"""Each round plays whole games, turns them into samples, and fits the network to the latest.

It learns from each ending that it chose, and from its difference to a sibling.
"""

import math

import numpy as np

from spite_agents.models.format import Model
from spite_agents.planning.agent import features_of
from spite_agents.planning.champion import network
from spite_agents.planning.champion.features import ALL_SEATS, TURNING_ROWS, TWO_SEATS
from spite_agents.planning.champion.network import UPPER, Weights
from spite_agents.planning.champion.value_function import checked_weights
from spite_env import InputError
from spite_env.encodings import RING
from spite_env.engine import TRAINING
from spite_env.jit import aligned_zeros
from spite_env.play import Agent, GameArray, derive_seed, play_out
from spite_train.algorithms.interface import Arrays, UserCode
from spite_train.algorithms.td.adam import Adam
from spite_train.algorithms.td.gradients import PASS, add_gradients
from spite_train.algorithms.td.learner import SAMPLE, Learner, as_bytes
from spite_train.algorithms.td.settings import TDSettings, first_features_error
from spite_train.settings.common import CommonSettings

WARM_UP = 100  # Updates over which the rate rises: Adam's first steps are all of full size.


class TD:
    def __init__(self, config: CommonSettings, initial: Model | None, code: UserCode) -> None:
        settings: TDSettings = config.section
        self._settings, self._config = settings, config
        self.steps = self._rounds = self._added = 0
        self._replay = as_bytes(np.empty(settings.replay_size, SAMPLE))  # The latest, in a ring.
        self._features = TWO_SEATS if config.env.rules.players == 2 else ALL_SEATS
        start = self._checked(initial) if initial else self._drawn()
        self._units = initial.architecture["rank_units"] if initial else settings.rank_units
        self._adam = Adam(start)
        self._weights = Weights(*self._adam.parameters)
        self._gradients = Weights(*self._adam.gradients)
        self._scratch = aligned_zeros(3, PASS), np.zeros((2, 2))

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
        minibatches = generator.integers(min(self._added, settings.replay_size), size=shape)
        rate = settings.learning_rate * max(0.0, 1 - self.steps / self._config.total_steps)
        losses = [self._fit(self._replay[indices].view(SAMPLE), rate) for indices in minibatches]
        self.steps += size
        return {"loss": float(np.mean(losses)), "learning_rate": rate}

    def _play(self, generator: np.random.Generator, count: int, opponent: Agent | None) -> int:
        """Add the samples of the learner's seats. Without an opponent it takes them all."""
        env, threads, settings = self._config.env, self._config.threads, self._settings
        games = GameArray(
            count, rules=env.rules, max_actions=env.max_actions, record=True, threads=threads
        )
        games.start(generator.integers(1 << 63, size=count), seats=env.seat)
        learner = Learner(games, network.for_play(self._weights), settings.exploration)
        (opponent or learner).seed(int(generator.integers(1 << 63)))
        play_out(games, learner, opponent or learner)
        samples = learner.labelled_samples(settings.trace_decay)
        latest = as_bytes(samples[-settings.replay_size :])
        self._replay[(self._added + np.arange(len(latest))) % settings.replay_size] = latest
        self._added += len(latest)
        return len(samples)

    def _fit(self, minibatch: np.ndarray, rate: float) -> float:
        """One update. Tells the mean squared error."""
        settings, both = self._settings, (self._weights, self._gradients)
        loss = add_gradients(minibatch, *both, settings.sibling_weight, *self._scratch)
        turning = self._turning_rows(self._gradients)
        turning[:] = turning.sum(axis=1, keepdims=True)  # So a row's two copies stay alike.
        rate *= min(1, (1 + self._adam.updates.item()) / WARM_UP)
        self._adam.step(rate, settings.weight_decay, network.MAX_WEIGHT)
        self._weights.first[: RING * self._units] = 0  # That of `NOTHING`.
        return loss

    # For the runner

    def set_opponent(self, opponent: Agent) -> None:
        self._opponent = opponent

    def model(self) -> Model:
        arrays, shapes = self._weights._asdict(), network.weight_shapes(self._units, self._features)
        arrays["fixed"] = arrays.pop("first")[(1 + 2 * TURNING_ROWS) * RING * self._units :]
        arrays["turning"] = self._turning_rows(self._weights)[:, 0]
        weights = {name: arrays[name].reshape(shape).copy() for name, shape in shapes.items()}
        sizes, rules = (
            {"features": self._features, "rank_units": self._units},
            self._config.env.rules,
        )
        return Model(kind="value", architecture=sizes, rules=rules, weights=weights)

    def state(self) -> Arrays:
        """The replay buffer is left out: it is large, and refills within seconds."""
        return {"progress": np.array([self.steps, self._rounds]), **self._adam.arrays}

    def restore(self, state: Arrays) -> None:
        self.steps, self._rounds = state["progress"].tolist()
        for name, array in self._adam.arrays.items():
            array[:] = state[name]

    def _drawn(self) -> Weights:
        units, draw = self._settings.rank_units, self._generator().normal
        spreads = {"turning": 0.03, "fixed": 0.03, "second": (RING * units) ** -0.5}
        spreads |= {"third": UPPER**-0.5, "output": 0.5 * UPPER**-0.5}
        shapes = network.weight_shapes(units, self._features).items()
        return network.laid_out({name: draw(0, spreads.get(name, 0), x) for name, x in shapes})

    def _checked(self, start: Model) -> Weights:
        spec, units = str(self._config.start_from), self._settings.rank_units
        if start.kind == "value" and features_of(start) == 1:
            raise first_features_error(f"start_from: {spec}", spec)
        is_given = "rank_units" in self._settings.model_fields_set
        if start.kind != "value" or (is_given and start.architecture.get("rank_units") != units):
            raise InputError(
                f"start_from holds a {start.kind} model with {start.architecture}, but this config "
                f"trains a value model with {units} rank_units; make them agree, or leave that out"
            )
        return checked_weights(start, self._features)

    def _generator(self) -> np.random.Generator:
        return np.random.default_rng(derive_seed(self._config.seed, TRAINING, self._rounds))

    def _turning_rows(self, weights: Weights) -> np.ndarray:
        rows = weights.first.reshape(-1, RING * self._units)[1 : 1 + 2 * TURNING_ROWS]
        return rows.reshape(TURNING_ROWS, 2, -1)
