"""What a judge says that another agent's moves lose in a game, beside the real gap between the two.

Both play greedy. The gap is in final lead, plus or minus 4 for a win or a loss. A judge without
error would claim just that, and whatever it claims beyond it is its own noise.
"""

import argparse
import os

import numpy as np

from benchmarks.measuring import PRESETS, print_table
from benchmarks.strength.candidates import leads_of
from spite_agents import Evaluation, evaluate, load_agent
from spite_agents.evaluation.intervals import Z95
from spite_agents.planning.values import WIN_BONUS


def values_of(result: Evaluation) -> np.ndarray:
    return leads_of(result) + WIN_BONUS * result.records["outcome"]


def claimed_in(result: Evaluation, number: int, judge) -> float:
    episode, claimed = result.episode(number), 0.0
    game = episode.game(0)
    for action in episode.actions:
        if game.to_move == result.records["seat"][number]:
            explanation = judge.explain(game)
            claimed += explanation.value - explanation.scores[action]
        game.step(action)
    return claimed


def with_margin(by_game: np.ndarray) -> str:
    by_deal = by_game.reshape(-1, 2).mean(axis=1)
    return f"{by_deal.mean():.1f} ± {Z95 * by_deal.std(ddof=1) / np.sqrt(len(by_deal)):.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agent", default="planner")
    parser.add_argument("--judges", nargs="+", default=["champion-v1", "champion"])
    parser.add_argument("--rules", nargs="+", default=PRESETS)
    parser.add_argument("--games", type=int, default=20_000, help="that measure the gap")
    parser.add_argument("--judged-deals", type=int, default=100)
    parser.add_argument("--seed", type=int, default=2026)
    args = parser.parse_args()
    rows = []
    for rules in args.rules:
        terms = {"rules": rules, "games": args.games, "seed": args.seed, "threads": os.cpu_count()}
        played = evaluate(args.agent, **terms)
        for name in args.judges:
            judge = load_agent(name, rules)
            gaps = values_of(evaluate(judge, **terms, progress=True)) - values_of(played)
            claims = np.array([claimed_in(played, n, judge) for n in range(2 * args.judged_deals)])
            cells = with_margin(claims), with_margin(gaps), f"{claims.mean() / gaps.mean():.1f}×"
            rows.append([f"`{judge.name}`", f"`{rules}`", *cells])
    print_table(["judge", "rules", "claimed, cards a game", "real gap", "ratio"], rows)


if __name__ == "__main__":
    main()
