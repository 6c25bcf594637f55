"""What stock learners make of each encoding: wins against greedy in 4,000 unseen games.

Each run has one thread. All the rows take about 70 minutes of one core.
"""

import argparse
import multiprocessing
import runpy
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym
import torch
from sb3_contrib import MaskablePPO

from benchmarks.measuring import print_machine, print_table
from spite_agents import evaluate
from spite_env import ENCODINGS
from spite_train import make_sb3_vec_env

EXAMPLES = Path(__file__).parents[2] / "examples"
GAMES, EVALUATION_SEED = 4000, 2026
DEFAULTS_SECONDS = 600


class Row(NamedTuple):
    learner: str
    encoding: str
    train: Callable[[int, str], tuple[Any, int]]  # From a seed and rules to an agent and its steps.
    rules: str = "standard"
    seeds: int = 3


def stock(encoding: str, seed: int, rules: str) -> tuple[Any, int]:
    envs = make_sb3_vec_env(256, encoding=encoding, rules=rules, progress_reward=0.2)
    settings: dict[str, Any] = {"n_steps": 32, "batch_size": 1024, "n_epochs": 2}
    settings |= {"learning_rate": 2e-3, "gamma": 0.997, "gae_lambda": 0.8}
    policy = "MultiInputPolicy" if encoding == "moves" else "MlpPolicy"
    model = MaskablePPO(policy, envs, seed=seed, device="cpu", **settings).learn(1_500_000)
    return model, model.num_timesteps


def defaults(progress_reward: float, seed: int, rules: str) -> tuple[Any, int]:
    env = gym.make(
        "SpiteMalice-v0", encoding="relative", rules=rules, progress_reward=progress_reward
    )
    model = MaskablePPO("MlpPolicy", env, seed=seed, device="cpu")
    end = time.perf_counter() + DEFAULTS_SECONDS
    model.learn(10**9, callback=lambda *_: time.perf_counter() < end)
    return model, model.num_timesteps


def example(name: str, steps: int, seed: int, rules: str) -> tuple[Any, int]:
    return runpy.run_path(str(EXAMPLES / f"{name}.py"))["train"](steps, seed, rules), steps


_PPO, _DQN = partial(example, "torch_ppo", 4_000_000), partial(example, "masked_dqn", 4_000_000)
GROUPS = {
    "stock": [Row("stock MaskablePPO", name, partial(stock, name)) for name in ENCODINGS],
    "defaults": [Row("MaskablePPO, all defaults", "relative", partial(defaults, 0.2))],
    "unshaped": [Row("the same, no `progress_reward`", "relative", partial(defaults, 0), seeds=1)],
    "ppo": [Row("`torch_ppo.py`", "moves", _PPO, rules) for rules in ("standard", "malice")],
    "dqn": [Row("`masked_dqn.py`", "moves", _DQN, seeds=1)],
}


def run(row: Row, seed: int) -> tuple[float, int, float]:
    """The win rate, the steps, and the seconds of training."""
    torch.set_num_threads(1)
    gym.make_vec("SpiteMalice-v0", encoding=row.encoding).reset()  # Compiles.
    start = time.perf_counter()
    agent, steps = row.train(seed, row.rules)
    seconds = time.perf_counter() - start
    result = evaluate(agent, rules=row.rules, games=GAMES, seed=EVALUATION_SEED)
    return result.win_rate, steps, seconds


def cells(row: Row, runs: list[tuple[float, int, float]]) -> list[str]:
    wins, steps, seconds = map(statistics.median, zip(*runs, strict=True))
    each = ", ".join(f"{100 * win_rate:.1f}" for win_rate, _, _ in runs)
    terms = [row.learner, f"`{row.encoding}`", f"`{row.rules}`"]
    return [*terms, f"{steps / 1e6:.2g}M", f"{seconds:.0f}", f"**{wins:.1%}**", each]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--jobs", type=int, default=1, help="runs at once")
    args = parser.parse_args()
    rows = [row for group in args.only for row in GROUPS[group]]
    print_machine("torch", "sb3-contrib")
    with ProcessPoolExecutor(args.jobs, multiprocessing.get_context("spawn")) as pool:
        futures = [[pool.submit(run, row, seed) for seed in range(row.seeds)] for row in rows]
        print_table(
            ["learner", "encoding", "rules", "steps", "seconds", "wins", "by seed"],
            (
                cells(row, [f.result() for f in runs])
                for row, runs in zip(rows, futures, strict=True)
            ),
        )


if __name__ == "__main__":
    main()
