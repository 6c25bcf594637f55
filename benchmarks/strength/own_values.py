"""What the plain MLP of `examples/value_network.py` wins as `td.network`, on two cores.

Seconds are those of the whole `spite train`, once all is compiled.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measuring import print_machine, print_table
from spite_agents import evaluate

GAMES, SEED = 4000, 2026
SETTINGS = ["td.network=examples/value_network.py:Values", "threads=2", "evaluation.keep=last"]
SETTINGS += ["evaluation.early=0", "evaluation.games=100", "evaluation.final_games=100"]


def train(folder: Path, seed: int, steps: int) -> float:
    settings = [*SETTINGS, f"seed={seed}", f"total_steps={steps}", f"evaluation.every={steps}"]
    words, start = [word for each in settings for word in ("--set", each)], time.perf_counter()
    command = [sys.executable, "-m", "spite_cli", "train", "td", "--out", str(folder), *words]
    subprocess.run(command, check=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--steps", type=int, default=1_000_000)
    parser.add_argument("--out", type=Path, help="keep the runs here")
    args = parser.parse_args()
    print_machine("torch")
    rows, wins = [], []
    with tempfile.TemporaryDirectory() as scratch:
        train(Path(scratch, "compiling"), 0, 1)
        for seed in args.seeds:
            seconds = train(folder := Path(args.out or scratch, f"seed-{seed}"), seed, args.steps)
            wins.append(evaluate(folder, games=GAMES, seed=SEED, trust_code=True).win_rate)
            rows.append([seed, f"{args.steps:,}", f"{seconds:.0f}", f"{wins[-1]:.1%}"])
    print_table(["seed", "steps", "seconds", "wins against greedy"], rows)
    print(f"The median is {statistics.median(wins):.1%}.")


if __name__ == "__main__":
    main()
