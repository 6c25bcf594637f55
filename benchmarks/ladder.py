"""The ladder's ratings and cross table, as Markdown.

Each rung plays the full number of games against greedy and against the rung below it, and a tenth
as many against the others.
"""

import argparse
import itertools
import os

from measuring import PRESETS

from spite_agents import Evaluation, evaluate, rate

RUNGS = ["random", "greedy", "planner", "champion", "search"]


def play(lower: str, higher: str, rules: str, args: argparse.Namespace) -> Evaluation:
    games = args.search_games if higher == "search" else args.games
    if lower != "greedy" and RUNGS.index(higher) - RUNGS.index(lower) > 1:
        games = max(2, games // 20 * 2)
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
        results = [play(*pair, rules, args) for pair in itertools.combinations(RUNGS, 2)]
        print(f"### `{rules}`", rate(results).to_markdown(), sep="\n\n", flush=True)


if __name__ == "__main__":
    main()
