"""The memory of the process over a long run of the vector environment. Needs Linux or macOS."""

import argparse
import resource
import sys

from benchmarks.measuring import print_table
from benchmarks.workloads import vector_env


def peak_megabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=50_000_000)
    total = parser.parse_args().steps
    work, steps, peaks = vector_env("malice"), 0, {}
    for mark in (total // 50, total // 5, total // 2, total):
        while steps < mark:
            steps += work()
        peaks[f"{mark:,}"] = f"{peak_megabytes():.1f} MB"
    print_table(["learner steps, 1,024 games", *peaks], [["peak memory", *peaks.values()]])


if __name__ == "__main__":
    main()
