"""What the speed benchmarks share: timing in turns, and Markdown tables."""

import argparse
import os
import platform
import statistics
import time
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import TypeAlias, TypeVar

K = TypeVar("K", bound=Hashable)

# Does a little work, some milliseconds' worth, and tells how many steps that was.
Workload: TypeAlias = Callable[[], int]

PRESETS = ("standard", "malice")


def timing_parser(description: str | None, *, seconds: float) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--rounds", type=int, default=7, help="how often each row is timed")
    parser.add_argument("--seconds", type=float, default=seconds, help="for each timing")
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is busy")
    return parser


def use_one_core() -> None:
    """Call it before a library starts its threads. Not every system can do this."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def time_in_turns(
    workloads: Mapping[K, Workload], args: argparse.Namespace
) -> dict[K, list[float]]:
    """Steps a second in each round. Taking turns spreads any drift of the machine evenly."""
    clock = time.process_time if args.cpu_time else time.perf_counter
    for workload in workloads.values():
        workload()
    rates: dict[K, list[float]] = {name: [] for name in workloads}
    for _ in range(args.rounds):
        for name, workload in workloads.items():
            steps, start = 0, clock()
            while (elapsed := clock() - start) < args.seconds:
                steps += workload()
            rates[name].append(steps / elapsed)
    return rates


def show_rate(rates: Sequence[float]) -> str:
    rate = statistics.median(rates)
    if rate < 999.5:
        return f"{rate:.3g}"
    return f"{rate / 1e6:.3g}M" if rate >= 999_500 else f"{rate / 1e3:.3g}k"


def show_ratio(rates: Sequence[float], others: Sequence[float], digits: int = 1) -> str:
    """The median of the rounds' ratios, with the least and the greatest."""
    ratios = [rate / other for rate, other in zip(rates, others, strict=True)]
    middle, least, most = (f"{of(ratios):.{digits}f}" for of in (statistics.median, min, max))
    return f"{middle}× ({least}–{most})"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print("", _line(header), "|" + "---|" * len(header), *map(_line, rows), sep="\n", flush=True)


def _line(cells: Sequence[object]) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def print_machine(*packages: str) -> None:
    details = Path("/proc/cpuinfo")
    lines = details.read_text().splitlines() if details.exists() else []
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    processor = models[0] if models else platform.processor()
    versions = ", ".join(f"{name} {version(name)}" for name in ("numba", "numpy", *packages))
    print(
        f"{processor}, {os.cpu_count()} cores, {platform.system()}, "
        f"Python {platform.python_version()}, {versions}."
    )
