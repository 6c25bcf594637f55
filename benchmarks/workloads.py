"""Our paths, as work to time. Deals and resets are part of the work."""

from typing import Any

import gymnasium as gym
import numpy as np
from pettingzoo import AECEnv

import spite_env
from benchmarks.measuring import Workload
from benchmarks.sampling import BatchSampler, choose
from spite_env.play.array import GameArray
from spite_env.play.compiled import Greedy
from spite_env.play.loop import play_out

STEPS_A_CALL = 500
ROWS_A_CALL = 16_384
SETTLING_STEPS = 150


def seeded_games(rules: str, size: int, *, seed: int = 0, threads: int = 1) -> GameArray:
    """Games that are ready to be dealt."""
    games = GameArray(size, rules=rules, threads=threads)
    games.seed(games.all_rows, np.array(games.row_seeds(seed)))
    return games


def _settled(work: Workload, size: int) -> Workload:
    """Openings are cheap, so play on until a batch holds games of every age."""
    steps = 0
    while steps < SETTLING_STEPS * size:
        steps += work()
    return work


def playouts(rules: str, size: int = 1024, *, threads: int = 1) -> Workload:
    games, greedy = seeded_games(rules, size, threads=threads), Greedy()

    def work() -> int:
        games.deal(games.all_rows)
        play_out(games, greedy, greedy)
        return int(games.records["length"].sum())

    return work


def vector_env(rules: str, size: int = 1024, **options: Any) -> Workload:
    envs = gym.make_vec("SpiteMalice-v0", num_envs=size, rules=rules, **options)
    sample, (_, info) = BatchSampler(size, envs.single_action_space.n), envs.reset(seed=0)

    def work() -> int:
        nonlocal info
        steps = 0
        while steps < ROWS_A_CALL:
            _, _, terminated, truncated, info = envs.step(sample(info["action_mask"]))
            # A row that has ended spends its next step on the reset, which does not count.
            steps += size - int(np.count_nonzero(terminated | truncated))
        return steps

    return _settled(work, size)


def game_batch(rules: str, size: int = 1024, *, own_buffers: bool = False) -> Workload:
    batch, sample = spite_env.GameBatch(size, rules=rules, seed=0), BatchSampler(size)
    observations, masks = (batch.observe(), batch.action_mask()) if own_buffers else (None, None)

    def work() -> int:
        steps = 0
        while steps < ROWS_A_CALL:
            batch.observe(out=observations)
            _, terminated, truncated = batch.step(sample(batch.action_mask(out=masks)))
            batch.reset(terminated | truncated)
            steps += size
        return steps

    return _settled(work, size)


def aec_loop(env: AECEnv) -> Workload:
    """Whole games of any AEC environment. The steps that retire the players do not count."""
    env.reset(seed=0)

    def work() -> int:
        steps = 0
        while steps < STEPS_A_CALL:
            env.reset()
            for _ in env.agent_iter():
                seen, _, terminated, truncated, _ = env.last()
                if terminated or truncated:
                    env.step(None)
                else:
                    env.step(choose(seen["action_mask"].nonzero()[0]))
                    steps += 1
        return steps

    return work


def single_env(rules: str) -> Workload:
    env = gym.make("SpiteMalice-v0", rules=rules)
    env.reset(seed=0)

    def work() -> int:
        steps = 0
        while steps < STEPS_A_CALL:
            _, info = env.reset()
            terminated = truncated = False
            while not (terminated or truncated):
                action = choose(info["action_mask"].nonzero()[0])
                _, _, terminated, truncated, info = env.step(action)
                steps += 1
        return steps

    return work
