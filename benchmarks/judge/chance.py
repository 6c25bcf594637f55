"""Checks the chance of winning against real results, in each tenth. With --fit, fits it first.

The games are between equal players. A draw counts as half a win.
"""

import argparse
import os

import numpy as np
from scipy.special import expit

from benchmarks.measuring import PRESETS, print_table
from spite_agents.analysis.replay.chance import Chance, curve_file, curve_terms
from spite_agents.analysis.replay.luck import trajectory_of
from spite_agents.evaluation.evaluate import play_matches
from spite_agents.evaluation.match import Match
from spite_agents.loading import load_players
from spite_env import Rules
from spite_env.inputs.files import write_json

FITTING_SEED = 777
FITTED_ON = {"greedy": 2, "planner": 1, "champion": 1}  # Times --games. The last two play alike.
POSITIONS_A_GAME = 12  # Those of one game share its result, so more would add little.


def positions(agent: str, chance: Chance, rules: Rules, games: int, seed: int):
    """Outlooks from the agent's games against itself, and what the mover went on to score."""
    (player, opponent), _ = load_players([agent, agent], rules)
    match = Match(
        player=player, opponent=opponent, rules=rules, games=games, seed=seed, repeats_deals=False
    )
    (result,), generator = play_matches([match], threads=chance.threads), np.random.default_rng(0)
    states = []
    for game in range(games):
        course = trajectory_of(result.episode(game)).states[:-1]
        states.append(course.take(generator.integers(len(course), size=POSITIONS_A_GAME)))
    outlooks = chance.outlooks(np.concatenate(states, dtype=course.dtype))
    records = result.records.repeat(POSITIONS_A_GAME)
    signs = np.where(outlooks["seat"] == records["seat"], 1, -1)
    return outlooks, (1 + signs * records["outcome"]) / 2


def fit(chance: Chance, rules: Rules, games: int) -> None:
    counts = {agent: share * games for agent, share in FITTED_ON.items()}
    samples = [positions(agent, chance, rules, n, FITTING_SEED) for agent, n in counts.items()]
    outlooks, scores = map(np.concatenate, zip(*samples, strict=True))
    terms, scores = curve_terms(outlooks[~outlooks["is_settled"]]), scores[~outlooks["is_settled"]]
    coefficients = np.zeros(terms.shape[1])
    for _ in range(10):  # Newton's method.
        guesses = expit(terms @ coefficients)
        curvature = (terms.T * guesses * (1 - guesses)) @ terms + np.eye(len(coefficients)) / 1000
        coefficients += np.linalg.solve(curvature, terms.T @ (scores - guesses))
    method = {"games": counts, "seed": FITTING_SEED}
    write_json(curve_file(rules), method | {"coefficients": coefficients.round(5).tolist()})


def check(agent: str, rules: Rules, args: argparse.Namespace) -> list[str]:
    chance = Chance(rules, args.threads)
    outlooks, scores = positions(agent, chance, rules, args.games, args.seed)
    guesses = chance.of_winning(outlooks, outlooks["seat"])
    tenths = np.minimum(10 * guesses, 9).astype(int)
    gaps = 100 * np.bincount(tenths, scores - guesses) / np.bincount(tenths)
    return [f"`{agent}`", f"`{rules}`", *(f"{gap:+z.1f}" for gap in gaps)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", nargs="+", default=PRESETS)
    parser.add_argument("--agents", nargs="*", default=FITTED_ON, help="to check")
    parser.add_argument("--games", type=int, default=12_000, help="for each agent")
    parser.add_argument("--seed", type=int, default=2026)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--fit", action="store_true", help="rewrite the shipped curves")
    args = parser.parse_args()
    rule_sets = list(map(Rules.parse, args.rules))
    if args.fit:
        for rules in rule_sets:
            fit(Chance(rules, args.threads), rules, args.games)
    print("The real share less the chance, in points:")
    header = ["both seats", "rules", *(f"{low}–{low + 10}%" for low in range(0, 100, 10))]
    print_table(header, [check(agent, rules, args) for rules in rule_sets for agent in args.agents])


if __name__ == "__main__":
    main()
