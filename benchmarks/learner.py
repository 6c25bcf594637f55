"""How fast MaskablePPO learns, from a straightforward script to `spite train ppo`.

Each row adds one change to the row above, and trains the action-feature network until it wins 55%
against greedy. Times are CPU seconds on one thread, without imports, compiling or evaluation.

python benchmarks/learner.py --seeds 3
"""

import argparse
import statistics
import time
from collections.abc import Callable

import gymnasium as gym
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.distributions import MaskableCategoricalDistribution
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.logger import Logger

from spite_agents import evaluate
from spite_agents.model import Model
from spite_agents.ppo import ActionFeaturePolicy
from spite_env import NUM_ACTIONS
from spite_train import make_sb3_vec_env
from spite_train.algorithms.ppo.algorithm import PPO
from spite_train.algorithms.ppo.buffer import ReusedBuffer
from spite_train.config.loading import load_config

TARGET, GAMES, EVALUATION_SEED = 0.55, 1000, 2026
ENVS, STEPS, ROLLOUTS_PER_EVALUATION, MAX_STEPS = 256, 32, 4, 2_000_000
PROGRESS_REWARD = 0.1
UNTUNED = {
    "n_steps": STEPS,
    "batch_size": 1024,
    "n_epochs": 2,
    "learning_rate": 1e-3,
    "gae_lambda": 0.9,
    "ent_coef": 0.005,
}
# A function that learns from one rollout, and one that gives the model.
Learner = tuple[Callable[[], object], Callable[[], Model]]


class StockDistributionPolicy(ActionFeaturePolicy):
    def masked_distribution(self, logits, masks):
        distribution = MaskableCategoricalDistribution(NUM_ACTIONS).proba_distribution(logits)
        if masks is not None:
            distribution.apply_masking(masks)
        return distribution


def by_hand(policy: type, envs: object, seed: int, buffer: type | None = None) -> Learner:
    ppo = MaskablePPO(policy, envs, seed=seed, device="cpu", rollout_buffer_class=buffer, **UNTUNED)
    ppo.set_logger(Logger(folder=None, output_formats=[]))
    return lambda: ppo.learn(ENVS * STEPS, reset_num_timesteps=False), ppo.policy.network.to_model


def straightforward(seed: int) -> Learner:
    envs = make_vec_env(lambda: gym.make("SpiteMalice-v0", progress_reward=PROGRESS_REWARD), ENVS)
    return by_hand(StockDistributionPolicy, envs, seed)


def native_batch(seed: int) -> Learner:
    envs = make_sb3_vec_env(ENVS, progress_reward=PROGRESS_REWARD)
    return by_hand(StockDistributionPolicy, envs, seed)


def lean_parts(seed: int) -> Learner:
    envs = make_sb3_vec_env(ENVS, progress_reward=PROGRESS_REWARD)
    return by_hand(ActionFeaturePolicy, envs, seed, ReusedBuffer)


def shipped(seed: int) -> Learner:
    ppo = PPO(load_config("ppo", {"seed": seed, "ppo": {"n_envs": ENVS, "n_steps": STEPS}}), None)
    return ppo.learn, ppo.model


ROWS = {
    "`make_vec_env`, sb3-contrib's distribution and buffer": straightforward,
    "with `make_sb3_vec_env`": native_batch,
    "with our distribution and buffer": lean_parts,
    "with tuned settings: `spite train ppo`": shipped,
}


def race(learner: Learner) -> tuple[int, float]:
    """The steps and the seconds that it takes to reach the target."""
    (learn, model), steps, seconds = learner, 0, 0.0
    while evaluate(model(), games=GAMES, seed=EVALUATION_SEED).win_rate < TARGET:
        if steps > MAX_STEPS:
            raise SystemExit(f"{TARGET:.0%} was not reached in {MAX_STEPS:,} steps")
        start = time.process_time()
        for _ in range(ROLLOUTS_PER_EVALUATION):
            learn()
        seconds += time.process_time() - start
        steps += ROLLOUTS_PER_EVALUATION * ENVS * STEPS
    return steps, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=1, help="give the median of this many runs")
    args = parser.parse_args()
    torch.set_num_threads(1)
    for make in ROWS.values():
        make(0)[0]()  # Compiles, and imports what torch imports late.
    print(f"| learner | steps a second | steps to {TARGET:.0%} | seconds to {TARGET:.0%} |")
    print("|---|--:|--:|--:|")
    for name, make in ROWS.items():
        runs = [race(make(seed)) for seed in range(args.seeds)]
        rate = statistics.median(steps / seconds for steps, seconds in runs)
        steps, seconds = map(statistics.median, zip(*runs, strict=True))
        print(f"| {name} | {round(rate, -2):,.0f} | {round(steps, -3):,.0f} | {seconds:.1f} |")


if __name__ == "__main__":
    main()
