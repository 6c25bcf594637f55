"""Checks what annotated replays claim: the cost of their mistakes, and that luck averages zero.

Each mistake is played out to the end of the game, beside the judge's move, by `champion` in both
seats, on new deals of the cards that its player could not see.
"""

import argparse
import os

import numpy as np

from benchmarks.measuring import PRESETS, print_table
from spite_agents import Evaluation, evaluate
from spite_agents.analysis.replay.annotate import Annotator
from spite_agents.analysis.replay.luck import chance_before_the_cards, trajectory_of
from spite_agents.evaluation.intervals import Z95
from spite_env import Episode, Rules
from spite_env.play import array_kernels as kernels
from spite_env.play.array import GameArray
from spite_env.play.game import copy_of_row
from spite_env.play.loop import play_out
from spite_env.render.narration import Step, steps_of


def with_margin(amounts: np.ndarray, scale: float = 100, digits: int = 1) -> str:
    margin = Z95 * np.std(amounts, ddof=1) / np.sqrt(len(amounts))
    return f"{scale * np.mean(amounts):+z.{digits}f} ± {scale * margin:.{digits}f}"


def real_cost(step: Step, better: int, annotator: Annotator, seeds: np.ndarray) -> np.ndarray:
    """In the chance of winning, and in cards."""
    game, seat = step.game, step.game.to_move
    games = GameArray(2 * len(seeds), rules=game.rules).start(seeds.repeat(2))
    games.threads, games.records["game"] = os.cpu_count(), copy_of_row(game).records["game"]
    for row, seed in enumerate(seeds.repeat(2)):
        kernels.resample_row(games.records, row, seat, seed)
    moves = np.tile([better, step.action], len(seeds))
    kernels.try_actions(games.records, games.log, games.all_rows, moves)
    play_out(games, annotator.judge.agent, annotator.judge.agent)
    left = games.records["game"]["players"]["payoff"]["size"].astype(int)
    own, other = left[:, seat], left[:, 1 - seat]
    scores = np.stack([0.5 + 0.5 * (own == 0) - 0.5 * (other == 0), other - own], axis=1)
    return (scores[::2] - scores[1::2]).mean(axis=0)


def check_costs(result: Evaluation, annotator: Annotator, args: argparse.Namespace) -> list[str]:
    dice, claimed, real = np.random.default_rng(args.seed), [], []
    for number in range(args.replays):
        episode = result.episode(2 * number + number % 2)  # One game of each deal.
        for step in steps_of(episode, range(len(episode.actions))):
            verdict = annotator.verdict(step)
            if verdict["verdict"] == "mistake":
                seeds = dice.integers(2**62, size=args.rollouts, dtype=np.uint64)
                claimed.append([verdict["cost"], verdict["cost_in_cards"]])
                real.append(real_cost(step, verdict["judge_action"], annotator, seeds))
    cells = [len(claimed)]
    units = (100, 1), (1, 2)
    for claims, costs, (scale, digits) in zip(
        np.transpose(claimed), np.transpose(real), units, strict=True
    ):
        cells += [f"{scale * claims.mean():+.{digits}f}", with_margin(costs, scale, digits)]
        cells.append(f"{claims.mean() / costs.mean():.2f}")
    return cells


def luck_in(episode: Episode, annotator: Annotator) -> np.ndarray:
    """By seat: what the cards that came in its turns did for it, as `Replay.totals` has it."""
    course, chance, luck = trajectory_of(episode), annotator.chance, np.zeros(2)
    after = chance.of_winning(chance.outlooks(course.states[1:]), 0)
    for step in course.reveals.nonzero()[0]:
        seat = course.states["to_move"][min(step + 1, len(course.actions) - 1)]
        luck[seat] += after[step] - chance_before_the_cards(chance, course, step)
    return luck * [1, -1]


def check_luck(result: Evaluation, annotator: Annotator) -> list[str]:
    games = range(0, result.games, 2)  # The two games of a deal are not independent.
    numbers = [game + game // 2 % 2 for game in games]
    lucks = np.array([luck_in(result.episode(game), annotator) for game in numbers])
    seats, rows = result.records["seat"][numbers], np.arange(len(numbers))
    return [with_margin(lucks[rows, seats]), with_margin(lucks[rows, 1 - seats])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agent", default="planner", help="it plays greedy")
    parser.add_argument("--rules", nargs="+", default=PRESETS)
    parser.add_argument("--replays", type=int, default=60, help="whose mistakes are checked")
    parser.add_argument("--rollouts", type=int, default=50, help="pairs for each mistake")
    parser.add_argument("--deals", type=int, default=200, help="whose luck is checked")
    parser.add_argument("--seed", type=int, default=2026)
    args = parser.parse_args()
    costs, lucks = [], []
    for rules in map(Rules.parse, args.rules):
        annotator = Annotator.load(rules, None, "champion", os.cpu_count())
        terms = {"rules": rules, "seed": args.seed}
        if args.replays:
            result = evaluate(args.agent, games=2 * args.replays, **terms)
            costs.append([f"`{rules}`", *check_costs(result, annotator, args)])
        if args.deals:
            result = evaluate(args.agent, games=2 * args.deals, **terms)
            lucks.append([f"`{rules}`", *check_luck(result, annotator)])
    each = "played out", "ratio"
    if costs:
        print_table(["rules", "mistakes", "claimed, points", *each, "claimed, cards", *each], costs)
    if lucks:
        print_table(["rules", "the agent's luck, points a game", "its opponent's"], lucks)


if __name__ == "__main__":
    main()
