"""PPO with masks, for any network and encoding. An iteration plays a rollout, and learns from it.

`actor` plays, `loss` has the objective, and a `Policy` is the network with its optimiser.
"""

import math
from collections.abc import Iterator
from operator import itemgetter

import numpy as np

from spite_agents.models.format import Model
from spite_env.engine import TRAINING
from spite_env.jit import shares, side_by_side
from spite_env.play import Agent, SingleAgentGames, derive_seed
from spite_train.algorithms.interface import NETWORK, REWARD, Arrays, UserCode
from spite_train.algorithms.ppo.actor import Actor
from spite_train.algorithms.ppo.environment import Environment, RewardFunction, take_episode_means
from spite_train.algorithms.ppo.loss import APPROX_KL, TERMS, Minibatch, mean_and_std
from spite_train.algorithms.ppo.network import make_policy
from spite_train.algorithms.ppo.rollout import Rollout
from spite_train.algorithms.ppo.settings import PPOSettings
from spite_train.settings.common import CommonSettings


class PPO:
    def __init__(self, config: CommonSettings, initial: Model | None, code: UserCode) -> None:
        settings: PPOSettings = config.section
        self._settings, self._config, self.steps = settings, config, 0
        self._reward = RewardFunction(code[REWARD]) if REWARD in code else None
        if self._reward:  # One step of a few games, so that a mistake in it makes no run folder.
            (trial := self._new_environment(7, 1)).reset(0)
            trial.step(trial.batch.time_step().masks.argmax(1))
        self.policy = make_policy(config, initial, code.get(NETWORK))
        self.rollout = Rollout.empty(settings.n_steps, settings.n_envs, self.policy)
        self.actors: list[Actor] = []
        # A user's code, and an opponent with a generator, must be called from one thread, in order.
        self._can_split = self.policy.is_thread_safe and not self._reward

    def learn(self) -> dict[str, float]:
        settings = self._settings
        rate = settings.rate_at(self.steps / self._config.total_steps)
        with self.policy.running(self.steps):
            self.collect()
            advantages = self.advantages(settings.gamma, settings.gae_lambda)
            metrics = self.update(advantages, rate) | {"learning_rate": rate}
        self.steps += advantages.size
        if variance := (advantages + self.rollout.values).var():
            metrics["explained_variance"] = float(1 - advantages.var() / variance)
        return metrics | take_episode_means([each.env for each in self.actors])

    def collect(self) -> None:
        if not self.actors:
            self.start()
        self._first_memories = np.concatenate([each.memories for each in self.actors])

        def play(index: int, games: slice) -> None:
            self.actors[index].collect(self.rollout.map(itemgetter((slice(None), games))))

        if self._can_split:
            side_by_side(play, self._shares)
        else:
            for index, games in enumerate(self._shares):
                play(index, games)

    def start(self) -> None:
        """The step count seeds it too, so that a resumed run meets new deals."""
        config, seed = self._config, derive_seed(self._config.seed, TRAINING, self.steps)
        self._generator = np.random.default_rng(derive_seed(seed, TRAINING))
        actors, threads = (config.threads, 1) if self._can_split else (1, config.threads)
        self._shares = shares(self._settings.n_envs, actors)
        for index, games in enumerate(self._shares):
            env = self._new_environment(games.stop - games.start, threads)
            env.batch.set_opponent(self._opponent)
            own = derive_seed(seed, TRAINING, index) if index else seed
            self.actors.append(Actor(env, self.policy, self._settings.gamma, own))

    def _new_environment(self, games: int, threads: int) -> Environment:
        batch = SingleAgentGames(games, self._config.env.keywords(), threads=threads)
        return Environment(batch, self._settings.lead_reward, self._reward)

    def advantages(self, gamma: float, gae_lambda: float) -> np.ndarray:
        """GAE along each seat's own decisions. A seat earns its rewards until its next one."""
        rollout, games = self.rollout, np.arange(self._settings.n_envs)
        advantages = np.empty_like(rollout.values)
        returns = np.zeros_like(rollout.rewards[0])  # The λ-return of each seat's latest move.
        for step in reversed(range(len(advantages))):
            returns[rollout.ended[step]] = 0
            returns += rollout.rewards[step]
            movers, values = (games, rollout.seats[step]), rollout.values[step]
            advantages[step] = returns[movers] - values
            returns[movers] = gamma * (values + gae_lambda * advantages[step])
        return advantages

    def update(self, advantages: np.ndarray, rate: float) -> dict[str, float]:
        settings, history = self._settings, []
        samples = self.rollout.map(lambda x: x.reshape(advantages.size, *x.shape[2:]))
        batches = self._minibatches(samples, advantages.reshape(-1))
        for terms in self.policy.backward(samples, batches, self._first_memories):
            history.append(terms)
            if settings.target_kl and terms[APPROX_KL] > 1.5 * settings.target_kl:
                break
            self.policy.step(rate, settings.max_grad_norm)
        return dict(zip(TERMS, np.mean(history, 0).tolist(), strict=True))

    def _minibatches(self, samples: Rollout, advantages: np.ndarray) -> Iterator[Minibatch]:
        settings, returns = self._settings, advantages + samples.values
        for indices in self._shuffled_indices(advantages):
            mean, std = 0.0, 1.0
            if settings.normalize_advantage and len(indices) > 1:
                mean, std = mean_and_std(advantages, indices)
            yield Minibatch(
                indices=indices,
                actions=samples.actions,
                old_log_probs=samples.log_probs,
                old_values=samples.values,
                advantages=advantages,
                returns=returns,
                advantage_mean=mean,
                advantage_std=std + 1e-8,
                clip_range=settings.clip_range,
                clip_range_vf=settings.clip_range_vf or math.inf,
                ent_coef=settings.ent_coef,
                vf_coef=settings.vf_coef,
            )

    def _shuffled_indices(self, advantages: np.ndarray) -> Iterator[np.ndarray]:
        """Those of each minibatch. With memory, whole games are shuffled, and lie step by step."""
        settings = self._settings
        length = settings.n_steps if self.policy.no_memory.size else 1
        indices = np.arange(len(advantages)).reshape(length, -1)
        if skipped := int(settings.advantage_filter * indices.shape[1]):
            sizes = np.abs(advantages).reshape(length, -1).sum(0)
            indices = indices[:, np.argpartition(sizes, skipped)[skipped:]]
        size = settings.batch_size // length
        for _ in range(settings.n_epochs):
            order = self._generator.permutation(indices.shape[1])
            for first in range(0, len(order), size):
                yield indices[:, order[first : first + size]].flatten()

    # For the runner

    def set_opponent(self, opponent: Agent) -> None:
        self._opponent = opponent
        self._can_split &= opponent.is_stateless
        for actor in self.actors:
            actor.env.batch.set_opponent(opponent)

    def model(self) -> Model:
        return self.policy.model()

    def state(self) -> Arrays:
        return {"steps": np.array([self.steps]), **self.policy.state()}

    def restore(self, state: Arrays) -> None:
        self.steps = int(state["steps"][0])
        self.policy.restore(state)
