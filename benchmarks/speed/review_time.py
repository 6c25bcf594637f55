"""Times `spite review` and `spite replay` as a user runs them, beside `spite eval`."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measuring import print_machine, print_table


def seconds(*words: object) -> float:
    start = time.perf_counter()
    command = [sys.executable, "-m", "spite_cli", *map(str, words)]
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def measure(agent: str, folder: Path, args: argparse.Namespace) -> list[str]:
    page, terms = folder / "page.html", ["--seed", args.seed]
    review = ["review", agent, *terms, "--examples", folder, "--html", page]
    seconds(*review, "--games", 2)  # Compiles.
    evaluating = seconds("eval", agent, *terms, "--save-losses", folder / "losses")
    reviewing, review_size = seconds(*review), page.stat().st_size
    times, sizes = [], []
    for loss in sorted(folder.glob("losses/*.json"))[: args.replays]:
        times.append(seconds("replay", loss, "--agent", agent, "--html", page))
        sizes.append(page.stat().st_size)
    return [
        f"`{agent}`",
        f"{reviewing:.0f} s, {reviewing / evaluating:.0f}× `eval`",
        f"{review_size / 1000:.0f} kB",
        f"{statistics.median(times):.1f} s, {max(times):.1f} s",
        f"{max(sizes) / 1000:.0f} kB",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agents", nargs="+", metavar="AGENT", help="such as a run folder")
    parser.add_argument("--replays", type=int, default=10, help="of its lost games")
    parser.add_argument("--seed", type=int, default=2026)
    args, rows = parser.parse_args(), []
    print_machine()
    for agent in args.agents:
        with tempfile.TemporaryDirectory() as folder:
            rows.append(measure(agent, Path(folder), args))
    header = "review of 2,000 games", "its page", "a replay: median, slowest", "its largest page"
    print_table(["agent", *header], rows)


if __name__ == "__main__":
    main()
