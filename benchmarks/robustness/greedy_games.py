"""Greedy against itself, beside the figures of an independent implementation of the rules."""

import argparse
import math

import numpy as np

from benchmarks.measuring import print_table
from benchmarks.workloads import seeded_games
from spite_agents.evaluation.intervals import share_interval
from spite_env.engine.state import PLAYING, WON
from spite_env.play.compiled import Greedy
from spite_env.play.loop import play_out

SAMPLE = 8000
# Over SAMPLE games: draws, the first mover's share of the rest, median and 99th percentile length.
REFERENCE = {"standard": (0.019, 0.485, 184, 278), "malice": (0.009, 0.500, 213, 412)}

WIDE_SAMPLE, RESAMPLES = 150, 10_000
# Over WIDE_SAMPLE games: the draws with stalemate=draw, those with pass, and the median length.
# It is not known under which of the two the median was taken, so it is shown beside both.
WIDE_REFERENCE = {
    "skipbo": (0, 0, 270),
    "skipbo,players=3": (0, 0, 322),
    "skipbo,players=4": (22, 3, 367),
    "skipbo,players=6,payoff_size=20": (26, 1, 294),
    "standard,players=3,decks=3": (0, None, 244),
    "standard,players=4,decks=3,jokers=2,payoff_size=13": (0, None, 152),
    "malice,players=3,decks=3": (0, None, 263),
}


def figures(rules: str, seed: int) -> tuple[float, ...]:
    games = seeded_games(rules, SAMPLE, seed=seed)
    games.deal(games.all_rows)
    states = games.records["game"]
    first_movers = states["to_move"].copy()
    play_out(games, Greedy(), Greedy())
    won = states["status"] == WON
    share = (states["to_move"] == first_movers)[won].mean()
    return 1 - won.mean(), share, *np.percentile(games.records["length"], [50, 99])


def draws_and_lengths(rules: str, count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    games = seeded_games(rules, count, seed=seed)
    games.deal(games.all_rows)
    play_out(games, Greedy(), Greedy())
    status = games.records["game"]["status"]
    assert (status != PLAYING).all(), "a game was truncated"
    return status != WON, games.records["length"]


def compare_draws(draws: np.ndarray, theirs: int) -> list[str]:
    """Ours with its interval, theirs, and the range of 95% of samples of their size."""
    low, high = share_interval(draws, seats=1)
    ours = f"{draws.mean():.2%} ({low:.2%}–{high:.2%})"
    samples = np.random.default_rng(0).binomial(WIDE_SAMPLE, draws.mean(), RESAMPLES)
    least, most = middle(samples) / WIDE_SAMPLE
    return [ours, f"{theirs / WIDE_SAMPLE:.1%}", f"{least:.1%}–{most:.1%}"]


def compare_medians(lengths: np.ndarray, theirs: int) -> list[str]:
    margin = 1.96 * 0.5 / math.sqrt(len(lengths))  # Of the share of games below the true median.
    low, median, high = np.quantile(lengths, [0.5 - margin, 0.5, 0.5 + margin])
    samples = np.random.default_rng(0).choice(lengths, (RESAMPLES, WIDE_SAMPLE))
    least, most = middle(np.median(samples, axis=1))
    return [f"{median:.0f} ({low:.0f}–{high:.0f})", str(theirs), f"{least:.0f}–{most:.0f}"]


def middle(values: np.ndarray) -> np.ndarray:
    return np.quantile(values, [0.025, 0.975], method="nearest")


def print_wide_tables(count: int) -> None:
    rows = []
    for seed, (rules, (*their_draws, their_median)) in enumerate(WIDE_REFERENCE.items()):
        for stalemate, theirs in zip(["draw", "pass"], their_draws, strict=True):
            if theirs is not None:
                draws, lengths = draws_and_lengths(f"{rules},stalemate={stalemate}", count, seed)
                table = [f"`{rules}`", f"`{stalemate}`"]
                rows.append([*table, "draws", *compare_draws(draws, theirs)])
                rows.append([*table, "median actions", *compare_medians(lengths, their_median)])
    ours, theirs = f"{count:,} games (95% interval)", f"independent, {WIDE_SAMPLE} games"
    spread = f"95% of our samples of {WIDE_SAMPLE}"
    print_table(["rules", "`stalemate`", "figure", ours, theirs, spread], rows)


def print_presets(samples: int) -> None:
    names = ["draws", "first mover's share of decided games", "median actions", "99th percentile"]
    formats = [".2%", ".1%", ".0f", ".0f"]
    rows = []
    for rules, reference in REFERENCE.items():
        ours = np.array([figures(rules, seed) for seed in range(samples)]).T
        for name, spec, values, theirs in zip(names, formats, ours, reference, strict=True):
            mean = values.mean()
            distance = (theirs - mean) / values.std(ddof=1)
            rows.append(
                [f"`{rules}`", name, f"{mean:{spec}}", f"{theirs:{spec}}", f"{distance:+.1f}"]
            )
    header = ["rules", "figure", f"{samples * SAMPLE:,} games", f"independent, {SAMPLE:,} games"]
    print_table([*header, "gap, in its standard errors"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=40, help=f"of {SAMPLE:,} games each")
    parser.add_argument("--wide-games", type=int, default=40_000, help="at each wider table")
    args = parser.parse_args()
    print_presets(args.samples)
    print_wide_tables(args.wide_games)


if __name__ == "__main__":
    main()
