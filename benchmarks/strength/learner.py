"""How well the shipped configs learn, and how fast beside MaskablePPO. It needs two quiet cores.

Each run is a real `train` in a process of its own. Seconds are those spent in learning, without
imports, compiling, evaluation and checkpoints. Wins are against greedy, in 4,000 unseen games.

python -m benchmarks.strength.learner    # about a quarter of an hour
python -m benchmarks.strength.learner --only speed --seeds 1
"""

import argparse
import json
import multiprocessing
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple
from unittest.mock import patch

from benchmarks.measuring import print_machine, print_table, show_rate, show_ratio
from spite_train import train
from spite_train.algorithms.catalog import algorithm_class
from spite_train.algorithms.sb3.settings import SB3Settings
from spite_train.config.loading import load_config

EVALUATION_SEED = 2026
SPEED_STEPS = 400_000
COMPILING_STEPS = 60_000  # Enough for games to end, so that every kernel has been called.
OTHERS = "ppo-skipbo-4", "ppo-moves-self-play", "ppo-best-response", "ppo-skipbo", "ppo-relative"


class Job(NamedTuple):
    config: Any
    overrides: dict[str, Any]


class Outcome(NamedTuple):
    steps: int
    seconds: float
    wins: dict[str, float]  # By final opponent.


def run(job: Job) -> Outcome:
    config = load_config(job.config, job.overrides | {"evaluation.final_seed": EVALUATION_SEED})
    algorithm = algorithm_class(config.algorithm)
    learn, seconds = algorithm.learn, 0.0

    def timed(self: Any) -> dict[str, float]:
        nonlocal seconds
        start, metrics = time.perf_counter(), learn(self)
        seconds += time.perf_counter() - start
        return metrics

    with tempfile.TemporaryDirectory() as folder:
        brief = {"total_steps": COMPILING_STEPS, "evaluation.every": COMPILING_STEPS}
        brief |= {"evaluation.games": 2, "evaluation.final_games": 2}
        train(config, out=f"{folder}/compiling", overrides=brief, progress=False)
        with patch.object(algorithm, "learn", timed):
            path = train(config, out=f"{folder}/timed", progress=False)
        result = json.loads((path / "result.json").read_text())
    wins = {name: each["win_rate"] for name, each in result["evaluations"].items()}
    return Outcome(result["steps"], seconds, wins)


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
        seconds = spread((each.seconds for each in seeds), ".0f")
        return [name, f"{seeds[0].steps / 1e6:.1f}M", seconds, "; ".join(wins)]

    header = "run", "steps", "seconds", "wins"
    print_table(header, [row(name, seeds) for name, seeds in runs.items()])


def speed(seeds: int) -> None:
    """Both have the network and the settings of `ppo-relative`, with Adam and every sample."""
    plain = {"ppo.optimizer": "adam", "ppo.advantage_filter": 0}
    own, rows = load_config("ppo-relative", plain).resolved().to_dict(), []
    shared = {key: own["ppo"][key] for key in own["ppo"].keys() & SB3Settings.model_fields.keys()}
    shared["policy_kwargs"] = {"net_arch": own["ppo"]["net_arch"], "activation_fn": "ReLU"}
    peer = own | {"algorithm": "sb3", "ppo": None, "sb3": shared}
    brief = {"total_steps": SPEED_STEPS, "evaluation": {"every": SPEED_STEPS, "early": 0}}
    brief |= {"evaluation.games": 2, "evaluation.final_games": 2}
    for threads in 1, 2:
        jobs = [Job(config, brief | {"threads": threads}) for config in (own, peer)]
        rates = [[each.steps / each.seconds for each in runs] for runs in in_turns(jobs, seeds)]
        rows.append([threads, *map(show_rate, rates), show_ratio(*rates)])
    print_table(["threads", "`ppo-relative`, steps a second", "`algorithm: sb3`", "ratio"], rows)


def on_one_core(jobs: dict[str, Job], seeds: int) -> None:
    """Two run at once."""
    alone = [job._replace(overrides=job.overrides | {"threads": 1}) for job in jobs.values()]
    print_runs(dict(zip(jobs, in_turns(alone, seeds, at_once=2), strict=True)))


def ideas(seeds: int) -> None:
    adam = {"ppo.optimizer": "adam", "ppo.learning_rate": 7e-3}  # The better of two rates.
    jobs = {"`ppo-moves`": Job("ppo-moves", {}), "with Adam": Job("ppo-moves", adam)}
    jobs["`ppo-relative`"] = Job("ppo-relative", {})
    jobs["with every sample"] = Job("ppo-relative", {"ppo.advantage_filter": 0})
    on_one_core(jobs, seeds)


def gains(seeds: int) -> None:
    """Each differs from the first in one key."""
    plain = {"ppo.network": "MoveScorer"}
    changes = {"`MoveScorer`": plain, "`Recurrent`": {}}
    changes["`MoveScorer` with `full_state`"] = plain | {"ppo.network_options.full_state": True}
    on_one_core({name: Job("ppo-recurrent", each) for name, each in changes.items()}, seeds)


PARTS: dict[str, Callable[[int], None]] = {
    "speed": speed,
    "ideas": ideas,
    "gains": gains,
    "others": lambda _: on_one_core({f"`{name}`": Job(name, {}) for name in OTHERS}, 1),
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
