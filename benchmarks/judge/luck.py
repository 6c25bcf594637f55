"""Many small evaluations, with and without their luck, beside the true win rate.

The truth is from one large evaluation. Each small one has a seed of its own.
"""

import argparse
import os

import numpy as np

from benchmarks.measuring import print_table
from spite_agents import evaluate, without_luck
from spite_agents.evaluation.intervals import Z95
from spite_agents.evaluation.progress import progress_bar


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agent", default="planner")
    parser.add_argument("--opponent", default="greedy")
    parser.add_argument("--rules", default="standard")
    parser.add_argument("--evaluations", type=int, default=200)
    parser.add_argument("--games", type=int, default=40)
    parser.add_argument("--true-games", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=2026, help="the truth's; the others follow it")
    args = parser.parse_args()
    sides, threads = (args.agent, args.opponent), os.cpu_count()
    terms = {"rules": args.rules, "threads": threads}
    truth, figures = evaluate(*sides, games=args.true_games, seed=args.seed, **terms).win_rate, []
    with progress_bar("evaluations", args.evaluations, is_shown=True) as advance:
        for number in range(1, args.evaluations + 1):
            plain = evaluate(*sides, games=args.games, seed=args.seed + number, **terms)
            adjusted = without_luck(plain, threads=threads)
            figures.append([[plain.win_rate, *plain.ci95], [adjusted.estimate, *adjusted.ci95]])
            advance(1)
    rates, lows, highs = np.transpose(figures)
    rows, spreads = [], rates.std(axis=1, ddof=1)
    for side, name in enumerate(["plain", "without luck"]):
        margin = Z95 * spreads[side] / np.sqrt(args.evaluations)
        covered = ((lows[side] <= truth) & (truth <= highs[side])).mean()
        cells = [f"{rates[side].mean():.2%} ± {100 * margin:.2f}", f"{100 * spreads[side]:.2f}"]
        cells += [f"{spreads[side] / spreads[0]:.3f}", f"{covered:.1%}"]
        rows.append([name, *cells, f"{100 * (highs[side] - lows[side]).mean():.1f}"])
    print(f"{args.agent} against {args.opponent}, {args.rules}: the truth is {truth:.2%}.")
    header = ["", "mean", "standard deviation", "ratio", "covers the truth", "interval's width"]
    print_table(header, rows)


if __name__ == "__main__":
    main()
