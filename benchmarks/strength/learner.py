"""How fast and how well `spite train` learns, beside stock MaskablePPO. It needs two quiet cores.

Each run is a real `train` in a process of its own. Seconds are those spent in learning, without
imports, compiling, evaluation and checkpoints. Wins are against greedy, in 4,000 unseen games.

python -m benchmarks.strength.learner    # about an hour
python -m benchmarks.strength.learner --only race speed --seeds 1
"""

import argparse
import json
import math
import multiprocessing
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple
from unittest.mock import patch

from benchmarks.measuring import print_machine, print_table, show_rate, show_ratio
from spite_agents import evaluate
from spite_train import train
from spite_train.algorithms.catalog import algorithm_class
from spite_train.algorithms.sb3.settings import SB3Settings
from spite_train.config.loading import load_config

TARGET, GAMES, EVALUATION_SEED = 0.75, 4000, 2026
RACE_MODELS = 30  # How many of a run's models, evenly spaced, are tried against the target.
SPEED_STEPS = 400_000
COMPILING_STEPS = 60_000  # Enough for games to end, so that every kernel has been called.
UNRACED = ("ppo", "ppo-malice", "ppo-self-play", "ppo-best-response", "ppo-relative", "sb3")
UNRACED += ("td", "td-self-play", "td-best-response")


class Job(NamedTuple):
    config: Any
    overrides: dict[str, Any]
    races: bool = False


class Outcome(NamedTuple):
    steps: int
    seconds: float
    wins: dict[str, float]  # By final opponent.
    seconds_to_target: float
    halfway_megabytes: float  # The peak so far.
    peak_megabytes: float


def peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e3)


def run(job: Job) -> Outcome:
    config = load_config(job.config, job.overrides | {"evaluation.final_seed": EVALUATION_SEED})
    algorithm, total = algorithm_class(config.algorithm), config.total_steps
    learn, seconds, models, peaks = algorithm.learn, 0.0, [], []

    def timed(self: Any) -> dict[str, float]:
        nonlocal seconds
        start, metrics = time.perf_counter(), learn(self)
        seconds += time.perf_counter() - start
        if job.races and self.steps >= total * (len(models) + 1) / RACE_MODELS:
            models.append((seconds, self.model()))
        peaks.append(peak_megabytes())
        return metrics

    with tempfile.TemporaryDirectory() as folder:
        brief = {"total_steps": COMPILING_STEPS, "evaluation.every": COMPILING_STEPS}
        brief |= {"evaluation.games": 2, "evaluation.final_games": 2}
        train(config, out=f"{folder}/compiling", overrides=brief, progress=False)
        with patch.object(algorithm, "learn", timed):
            path = train(config, out=f"{folder}/timed", progress=False)
        result, peak = json.loads((path / "result.json").read_text()), peak_megabytes()
    wins = {name: each["win_rate"] for name, each in result["evaluations"].items()}
    to_target = next((at for at, model in models if reaches_target(model)), math.inf)
    return Outcome(result["steps"], seconds, wins, to_target, peaks[len(peaks) // 2], peak)


def reaches_target(model: Any) -> bool:
    """A tenth of the games is enough to pass over a model that is far short."""
    rates = (evaluate(model, games=n, seed=EVALUATION_SEED).win_rate for n in (GAMES // 10, GAMES))
    return next(rates) > TARGET - 0.07 and next(rates) >= TARGET


def run_all(jobs: Iterable[Job], *, at_once: int = 1) -> list[Outcome]:
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(at_once, context, max_tasks_per_child=1) as pool:
        return list(pool.map(run, jobs))


def in_turns(jobs: Sequence[Job], seeds: int, *, at_once: int = 1) -> list[list[Outcome]]:
    """For each job, its seeds. Taking turns spreads any drift of the machine evenly."""
    seeded = [
        job._replace(overrides=job.overrides | {"seed": seed})
        for seed in range(seeds)
        for job in jobs
    ]
    outcomes = run_all(seeded, at_once=at_once)
    return [outcomes[index :: len(jobs)] for index in range(len(jobs))]


def as_sb3(name: str, policy: str, policy_kwargs: dict[str, Any]) -> dict[str, Any]:
    """A shipped PPO config, with the same settings, for stock MaskablePPO."""
    config = load_config(name).resolved().to_dict()
    ours = config.pop("ppo")
    shared = {key: ours[key] for key in ours.keys() & SB3Settings.model_fields.keys()}
    keywords = {"net_arch": ours["net_arch"], **policy_kwargs}
    return config | {
        "algorithm": "sb3",
        "sb3": shared | {"policy": policy, "policy_kwargs": keywords},
    }


def spread(values: Iterable[float], style: str) -> str:
    """The median, and each seed's value if there are several."""
    values = list(values)
    each = ", ".join(format(value, style) for value in values)
    return f"{statistics.median(values):{style}} ({each})" if len(values) > 1 else each


def print_runs(runs: dict[str, list[Outcome]]) -> None:
    def row(name: str, seeds: list[Outcome]) -> list[str]:
        wins = (
            f"{spread((each.wins[opponent] for each in seeds), '.1%')} against {opponent}"
            for opponent in seeds[0].wins
        )
        worst = max(seeds, key=lambda each: each.peak_megabytes)
        memory = f"{worst.halfway_megabytes:,.0f}, {worst.peak_megabytes:,.0f}"
        seconds = spread((each.seconds for each in seeds), ".0f")
        return [name, f"{seeds[0].steps / 1e6:.1f}M", seconds, "; ".join(wins), memory]

    header = "run", "steps", "seconds", "wins", "peak MB: halfway, in all"
    print_table(header, [row(name, seeds) for name, seeds in runs.items()])


def race(seeds: int) -> None:
    """The peer is the network and settings of `ppo`, with the better of one thread and two."""
    peer = as_sb3("ppo", "ActionFeaturePolicy", {})
    jobs = {"`ppo-moves`": Job("ppo-moves", {}, races=True)}
    jobs |= {f"MaskablePPO, threads: {n}": Job(peer, {"threads": n}, races=True) for n in (1, 2)}
    runs = dict(zip(jobs, in_turns(list(jobs.values()), seeds), strict=True))
    print_runs(runs)
    times = {name: [each.seconds_to_target for each in runs[name]] for name in runs}
    rows = [(name, spread(each, ".1f")) for name, each in times.items()]
    print_table(["run", f"seconds to {TARGET:.0%}"], rows)
    # A run of the peer's that never gets there is credited with getting there at its end.
    _, *peers = runs.values()
    best = min(statistics.median(min(x.seconds_to_target, x.seconds) for x in p) for p in peers)
    share = statistics.median(times["`ppo-moves`"]) / best
    print(f"\n`ppo-moves` needs {share:.2f} of the quicker peer's time.", flush=True)


def speed(seeds: int) -> None:
    peer, rows = as_sb3("ppo-relative", "MlpPolicy", {"activation_fn": "ReLU"}), []
    brief = {"total_steps": SPEED_STEPS, "evaluation": {"every": SPEED_STEPS, "early": 0}}
    brief |= {"evaluation.games": 2, "evaluation.final_games": 2}
    for threads in 1, 2:
        jobs = [Job(config, brief | {"threads": threads}) for config in ("ppo-relative", peer)]
        rates = [[each.steps / each.seconds for each in runs] for runs in in_turns(jobs, seeds)]
        rows.append([threads, *map(show_rate, rates), show_ratio(*rates)])
    print_table(["threads", "`ppo-relative`, steps a second", "`algorithm: sb3`", "ratio"], rows)


def shipped(*names: str, seeds: int, at_once: int = 1) -> None:
    overrides = {"threads": 1} if at_once > 1 else {}
    runs = in_turns([Job(name, overrides) for name in names], seeds, at_once=at_once)
    print_runs({f"`{name}`": each for name, each in zip(names, runs, strict=True)})


def gains(seeds: int) -> None:
    """Each differs from the first in one key. Two run at once, on a thread each."""
    changes = {
        "`ppo-recurrent` without memory": {"ppo.network": "MoveScorer"},
        "`ppo-recurrent`": {},
        "without memory, with `full_state`": {
            "ppo.network": "MoveScorer",
            "ppo.network_options.full_state": True,
        },
    }
    jobs = [Job("ppo-recurrent", each | {"threads": 1}) for each in changes.values()]
    print_runs(dict(zip(changes, in_turns(jobs, seeds, at_once=2), strict=True)))


PARTS: dict[str, Callable[[int], None]] = {
    "race": race,
    "speed": speed,
    "malice": lambda seeds: shipped("ppo-moves-malice", seeds=seeds),
    "self-play": lambda seeds: shipped("ppo-moves-self-play", seeds=seeds),
    "long": lambda _: shipped("ppo-moves-long", seeds=1),
    "gains": gains,
    "others": lambda _: shipped(*UNRACED, seeds=1, at_once=2),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=3, help="give the median of this many runs")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    args = parser.parse_args()
    print_machine("torch", "sb3-contrib")
    for name in args.only:
        PARTS[name](args.seeds)


if __name__ == "__main__":
    main()
