"""A quick measure of candidates for the ladder: each meets the same opponents on the same deals.

The final lead tells agents apart in about half the games that wins need. The default seed is the
one for tuning, so that the deals of published figures stay unseen.
"""

import argparse
import os

import numpy as np

from benchmarks.measuring import print_table
from spite_agents import Evaluation, evaluate
from spite_agents.evaluation.intervals import mean_interval


def leads_of(result: Evaluation) -> np.ndarray:
    return result.records["opponent"]["payoff_left"] - result.records["agent"]["payoff_left"]


def show_mean(cards: np.ndarray, result: Evaluation) -> str:
    low, high = mean_interval(cards, result.rules.payoff_size, result.rules.players)
    return f"{cards.mean():+.2f} ± {(high - low) / 2:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agents", nargs="+")
    parser.add_argument("--opponents", nargs="+", default=["planner", "greedy", "staller"])
    parser.add_argument("--rules", default="standard")
    parser.add_argument("--games", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=777)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    args = parser.parse_args()
    terms = {name: getattr(args, name) for name in ("rules", "games", "seed", "threads")}
    rows = []
    for opponent in args.opponents:
        results = [evaluate(agent, opponent, **terms, progress=True) for agent in args.agents]
        for result in results:
            leads = leads_of(result)
            gain = "" if result is results[0] else show_mean(leads - leads_of(results[0]), result)
            shares = f"{result.win_rate:.1%}", f"{result.draws / result.games:.1%}"
            rows.append([result.agent, result.opponent, *shares, show_mean(leads, result), gain])
    print_table(["agent", "opponent", "wins", "draws", "final lead", "beyond the first"], rows)


if __name__ == "__main__":
    main()
