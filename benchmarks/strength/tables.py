"""What the built-in agents and the PPO configs win at the wider tables, against greedy.

Each config is trained by a real `spite train`, whose seconds are those of the whole command.
"""

import argparse
import subprocess
import sys
import tempfile
import time

from benchmarks.measuring import print_machine, print_table
from spite_agents import Evaluation, evaluate
from spite_agents.evaluation.sheets import percent, percent_range
from spite_env import Rules

TABLES = [
    "skipbo",
    "skipbo,players=3",
    "skipbo,players=4",
    "skipbo,players=6,payoff_size=20",
    "standard,players=3,decks=3",
    "malice,players=3,decks=3",
]
CONFIGS = ["ppo-skipbo", "ppo-skipbo-4"]


def wins(result: Evaluation) -> str:
    return f"{percent(result.win_rate)} ({percent_range(result.ci95)})"


def built_in_row(rules: str, args: argparse.Namespace) -> list[str]:
    games = args.games + -args.games % Rules.parse(rules).players
    results = [
        evaluate(name, rules=rules, games=games, seed=args.seed, threads=2)
        for name in ("planner", "champion")
    ]
    return [f"`{rules}`", percent(results[0].equal_share), *map(wins, results)]


def trained_row(config: str, args: argparse.Namespace) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        run, start = f"{folder}/run", time.perf_counter()
        command = [sys.executable, "-m", "spite_cli", "train", config, "--out", run]
        command += ["--set", f"evaluation.final_seed={args.seed}"]
        subprocess.run(command, check=True, capture_output=True)
        seconds = time.perf_counter() - start
        result = evaluate(run, games=args.games, seed=args.seed)
    return [f"`{config}`", f"`{result.rules}`", f"{seconds:.0f}", wins(result)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", nargs="*", default=TABLES)
    parser.add_argument("--configs", nargs="*", default=CONFIGS)
    parser.add_argument("--games", type=int, default=4000)
    parser.add_argument("--seed", type=int, default=2026)
    args = parser.parse_args()
    print_machine()
    header = ["rules", "an equal player", "`planner`", "`champion`"]
    print_table(header, (built_in_row(rules, args) for rules in args.rules))
    header = ["config", "rules", "seconds", "wins"]
    print_table(header, (trained_row(config, args) for config in args.configs))


if __name__ == "__main__":
    main()
