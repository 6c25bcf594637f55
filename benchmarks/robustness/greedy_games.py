"""Greedy against itself, beside the figures of an independent implementation of the rules."""

import argparse

import numpy as np

from benchmarks.measuring import print_table
from benchmarks.workloads import seeded_games
from spite_env.engine.state import WON
from spite_env.play.agent import play_out
from spite_env.play.compiled import Greedy

SAMPLE = 8000
# Over SAMPLE games: draws, the first mover's share of the rest, median and 99th percentile length.
REFERENCE = {"standard": (0.019, 0.485, 184, 278), "malice": (0.009, 0.500, 213, 412)}


def figures(rules: str, seed: int) -> tuple[float, ...]:
    games = seeded_games(rules, SAMPLE, seed=seed)
    games.deal(games.all_rows)
    states = games.records["game"]
    first_movers = states["to_move"].copy()
    play_out(games, Greedy(), Greedy())
    won = states["status"] == WON
    share = (states["to_move"] == first_movers)[won].mean()
    return 1 - won.mean(), share, *np.percentile(games.records["length"], [50, 99])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=40, help=f"of {SAMPLE:,} games each")
    samples = parser.parse_args().samples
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


if __name__ == "__main__":
    main()
