"""Plays some of the learner's games. Where several actors can run at once, each has a thread."""

from operator import itemgetter

import numpy as np

from spite_env.jit import raise_if_stopped
from spite_train.algorithms.ppo.environment import Environment
from spite_train.algorithms.ppo.rollout import Policy, Rollout


class Actor:
    def __init__(self, env: Environment, policy: Policy, gamma: float, seed: int) -> None:
        self.env, self._policy, self._gamma = env, policy, gamma
        self._generator, memory = np.random.default_rng(seed), policy.no_memory
        self.memories = np.tile(memory, (*env.has_moved.shape, *[1] * memory.ndim))  # By seat.
        env.reset(seed)

    def collect(self, rollout: Rollout) -> None:
        """Fill its part of a rollout."""
        env, steps = self.env, len(rollout.actions)
        for step in range(steps):
            raise_if_stopped()
            self._act(env, self.memories, now := rollout.map(itemgetter(step)))
            now.rewards[:], terminated, truncated = env.step(now.actions)
            now.ended[:] = terminated | truncated
            is_cut_short = ~terminated if step == steps - 1 else truncated
            if len(rows := np.flatnonzero(is_cut_short)):
                now.rewards[rows] += self._bootstrap(rows)
            if len(rows := np.flatnonzero(now.ended)):
                env.redeal(rows)
                self.memories[rows] = self._policy.no_memory

    def _act(self, env: Environment, memories: np.ndarray, now: Rollout) -> None:
        now.seats[:] = env.seats
        self._policy.act(env.batch, now, self._generator.random(len(memories)), memories)
        if not np.isfinite(now.log_probs).all():
            raise FloatingPointError("the policy's probabilities became NaN")

    def _bootstrap(self, rows: np.ndarray) -> np.ndarray:
        """For games that are cut short: the discounted value of each seat's next decision.

        A seat that waits for another of the learner's has no decision yet. A copy of its game is
        played on until it has, and its rewards on the way count too.
        """
        env, memories, places = self.env.fork(rows), self.memories[rows], np.arange(len(rows))
        returns = np.zeros(env.has_moved.shape, np.float32)
        waits = env.has_moved.copy()
        while True:
            ahead = Rollout.empty(1, len(places), self._policy).map(itemgetter(0))
            self._act(env, memories, ahead)
            movers = places, ahead.seats
            returns[movers] += self._gamma * ahead.values * waits[movers]
            waits[movers] = False
            if not len(rows := np.flatnonzero(waits[places].any(1))):
                return returns
            rewards, terminated, _ = env.step(ahead.actions, rows)
            returns[places] += rewards * waits[places]
            waits[places[terminated]] = False
            if not len(rows := np.flatnonzero(waits[places].any(1))):
                return returns
            env, memories, places = env.fork(rows), memories[rows], places[rows]
