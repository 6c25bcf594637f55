"""Whole commands, timed beside those of the first release, in turn. It needs two quiet cores.

The peer is checked out of this clone's history. Each side has its own shipped configs, and a warm
cache except in `first`. Wins are against greedy, in 4,000 unseen games. It needs Linux or macOS.

python -m benchmarks.speed.training    # about an hour, most of it `long`
python -m benchmarks.speed.training --only moves first --seeds 1
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchmarks.measuring import print_machine, print_table, show_ratio
from benchmarks.speed.first_game import GAMES

ROOT = Path(__file__).parents[2]
PEER = "29c15be"
FIRST_SEED, EVALUATION_SEED = 101, 2026  # Tuning used the seeds from 777, for both.
OWN = "--set ppo.network=my_nets.py:Mine --set ppo.network_options.width=128"
RUNS = {
    "moves": "ppo-moves",
    "own": f"ppo-relative {OWN}",
    "malice": "ppo-moves-malice",
    "long": "ppo-moves-long",
}
BRIEF = "--set total_steps=100000 --set evaluation.games=2 --set evaluation.final_games=2"

# The `spite` command, which notes each evaluation's seconds, and the peak memory after it.
SPITE = """
import json, resource, sys, time
import spite_cli
from spite_train.run.loop import Run

def timed(*arguments, play=Run._play):
    start, result = time.perf_counter(), play(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(json.dumps([time.perf_counter() - start, peak]), file=sys.stdout)
    return result

Run._play = timed
sys.exit(spite_cli.main())
"""
FIRST = {
    "the first game": ["-c", GAMES["`gym.make`, against greedy"]],
    "the first `spite eval champion`": ["-m", "spite_cli", "eval", "champion"],
}


class Side(NamedTuple):
    checkout: Path
    folder: Path  # For its cache and its runs.

    def python(self, *arguments: str, cache: str = "warm") -> tuple[str, float, float]:
        """The output, the seconds, and the processor's seconds."""
        packages = (str(self.checkout / each) for each in ("", "agents", "train", "cli"))
        variables = os.environ | {"PYTHONPATH": os.pathsep.join(packages)}
        variables |= {"NUMBA_CACHE_DIR": str(self.folder / cache)}
        variables.pop("PYTHONDONTWRITEBYTECODE", None)
        before, start = sum(os.times()[2:4]), time.perf_counter()
        command = [sys.executable, *arguments]
        done = subprocess.run(
            command, cwd=self.folder, env=variables, capture_output=True, text=True
        )
        if done.returncode:
            sys.exit(done.stderr)
        return done.stdout, time.perf_counter() - start, sum(os.times()[2:4]) - before


class Outcome(NamedTuple):
    wins: float
    seconds: float
    steps_a_second: float
    cores: float
    waiting: float  # The share of the time that went to evaluations, the final one too.
    halfway_megabytes: float  # The peak so far.
    megabytes: float


def train(side: Side, words: str) -> Outcome:
    words += f" --set evaluation.final_seed={EVALUATION_SEED}"
    output, seconds, busy = side.python("-c", SPITE, "train", *words.split())
    *lines, folder = output.splitlines()
    waits, peaks = zip(*map(json.loads, lines), strict=True)
    result = json.loads((side.folder / folder / "result.json").read_text())
    unit = 1e6 if sys.platform == "darwin" else 1e6 / 1024
    rates = (each / seconds for each in (result["steps"], busy, sum(waits)))
    return Outcome(result["win_rate"], seconds, *rates, peaks[-7] / unit, peaks[-1] / unit)


def row(
    name: str,
    show: Callable[[float], str],
    ours: list[float],
    peer: list[float],
    *,
    ratio: bool = False,
) -> list[str]:
    cells = (f"{show(statistics.median(x))} ({', '.join(map(show, x))})" for x in (ours, peer))
    return [name, *cells, show_ratio(ours, peer, 2) if ratio else ""]


def compare_runs(sides: list[Side], words: str, seeds: int) -> None:
    for side in sides:
        train(side, f"{words} {BRIEF}")  # It fills the cache.
    numbers = range(FIRST_SEED, FIRST_SEED + seeds)
    runs = [train(side, f"{words} --set seed={seed}") for seed in numbers for side in sides]

    def both(field: str) -> list[list[float]]:
        return [[getattr(each, field) for each in runs[side::2]] for side in range(2)]

    print_table(
        [f"`spite train {words}`", "now", PEER, "ratio"],
        [
            row("wins", "{:.1%}".format, *both("wins")),
            row("seconds", "{:.1f}".format, *both("seconds"), ratio=True),
            row("steps a second", "{:,.0f}".format, *both("steps_a_second"), ratio=True),
            row("cores kept busy", "{:.2f}".format, *both("cores")),
            row("waiting for evaluations", "{:.1%}".format, *both("waiting")),
            row("peak MB, halfway", "{:.0f}".format, *both("halfway_megabytes")),
            row("peak MB, at the end", "{:.0f}".format, *both("megabytes")),
        ],
    )


def compare_first(sides: list[Side], rounds: int) -> None:
    rows = []
    for number, (name, arguments) in enumerate(FIRST.items()):
        for side in sides:
            side.python(*arguments)  # So that Python's own bytecode is there, as after an install.
        times = [
            side.python(*arguments, cache=f"empty-{number}-{each}")[1]
            for each in range(rounds)
            for side in sides
        ]
        rows.append(row(name, "{:.1f}".format, times[::2], times[1::2], ratio=True))
    print_table(["seconds with an empty cache", "now", PEER, "ratio"], rows)


def prepare(scratch: Path) -> list[Side]:
    (peer := scratch / "checkout").mkdir()
    archive = subprocess.run(["git", "archive", PEER], cwd=ROOT, stdout=subprocess.PIPE, check=True)
    subprocess.run(["tar", "-x"], cwd=peer, input=archive.stdout, check=True)
    page = (ROOT / "docs" / "networks.md").read_text(encoding="utf-8")
    (network,) = re.findall(r"^# my_nets\.py\n.*?(?=```)", page, re.MULTILINE | re.DOTALL)
    sides = [Side(ROOT, scratch / "now"), Side(peer, scratch / "peer")]
    for side in sides:
        side.folder.mkdir()
        (side.folder / "my_nets.py").write_text(network)
    return sides


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=3, help="give the median of this many runs")
    parser.add_argument("--only", nargs="+", choices=[*RUNS, "first"], default=["first", *RUNS])
    args = parser.parse_args()
    print_machine("torch")
    with tempfile.TemporaryDirectory() as scratch:
        sides = prepare(Path(scratch))
        for name in args.only:
            if name == "first":
                compare_first(sides, args.seeds)
            else:
                compare_runs(sides, RUNS[name], args.seeds)


if __name__ == "__main__":
    main()
