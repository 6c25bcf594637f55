"""The ladder's ratings and cross table, as Markdown.

Each rung plays greedy, each champion the rungs before it, and a later `search` its champion.
"""

import argparse
import itertools
import os

from benchmarks.measuring import PRESETS
from spite_agents import Evaluation, evaluate, rate

QUICK = ["greedy", "planner-v1", "champion-v1", "champion-v2", "champion-v3"]
PAIRS = [
    ("random", "greedy"),
    *itertools.combinations(QUICK, 2),
    *(("greedy", f"search-v{version}") for version in (1, 2, 3)),
    *((f"champion-v{version}", f"search-v{version}") for version in (2, 3)),
]


def play(lower: str, higher: str, rules: str, args: argparse.Namespace) -> Evaluation:
    games = args.games if higher in QUICK else args.search_games
    return evaluate(
        higher, lower, rules=rules, games=games, seed=args.seed, threads=args.threads, progress=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", nargs="+", default=PRESETS)
    parser.add_argument("--games", type=int, default=20_000)
    parser.add_argument("--search-games", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=2026)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    args = parser.parse_args()
    for rules in args.rules:
        results = [play(*pair, rules, args) for pair in PAIRS]
        print(f"### `{rules}`", rate(results).to_markdown(), sep="\n\n", flush=True)


if __name__ == "__main__":
    main()
