"""Kills `spite train` at random moments, and checks what each resume goes on from.

python -m benchmarks.robustness.kills    # 30 kills, over five kinds of run and three signals
"""

import argparse
import csv
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from spite_agents import load_agent
from spite_train.run.checkpoint import Checkpoint

# A checkpoint follows every tiny iteration, so that many kills land inside one.
CONFIG = """
algorithm: {algorithm}
total_steps: {steps}
checkpoint_seconds: 0
env: {{opponent: {{greedy: 1, self: 1}}, encoding: {encoding}}}
self_play: {{every: 256, snapshots: 3}}
evaluation: {{every: 4096, games: 4, final_games: 4}}
{algorithm}: {settings}
"""
OWN_NETWORK = """
from torch import nn

class Remembering(nn.Module):
    def __init__(self, encoding):
        super().__init__()
        self.cell = nn.GRUCell(encoding.observation_space.shape[0], 8)
        self.head = nn.Linear(8, encoding.action_space.n + 1)

    def initial_state(self):
        return self.head.weight.new_zeros(8)

    def forward(self, observation, mask, state):
        state = self.cell(observation, state)
        outputs = self.head(state)
        return outputs[:, 1:], outputs[:, 0], state
"""
SMALL = {"n_envs": 16, "n_steps": 4}
SMALL_TD = {"rank_units": 16, "games_per_round": 2, "replay_size": 4096}
# The algorithm, the encoding, the steps for each kill, and the algorithm's settings.
RUNS = {
    "ppo": ("ppo", "tensor", 1000, SMALL | {"net_arch": [8]}),
    "mirror": ("ppo", "moves", 1000, SMALL | {"mirror_share": 0.5}),
    "own": ("ppo", "relative", 1000, SMALL | {"network": "mine.py:Remembering"}),
    "sb3": ("sb3", "relative", 1000, SMALL | {"n_epochs": 1, "schedule": "linear"}),
    "td": ("td", "tensor", 4000, SMALL_TD),
}
LONGEST_LIFE = 0.15  # Seconds from the first line of output to the signal.
SIGNALS = [signal.SIGKILL, signal.SIGTERM, signal.SIGINT]


def require(condition: object, problem: str) -> None:
    if not condition:
        sys.exit(f"FAILED: {problem}")


class Victim:
    """One run, which is started again and again."""

    def __init__(self, folder: Path, kind: str, kills: int) -> None:
        self.folder, self.saved = folder / "run", None
        config, (algorithm, encoding, steps, settings) = folder / "config.yml", RUNS[kind]
        keys = {"algorithm": algorithm, "encoding": encoding, "settings": settings}
        config.write_text(CONFIG.format(steps=steps * kills, **keys))
        (folder / "mine.py").write_text(OWN_NETWORK)
        self.arguments = ["train", str(config), "--out", str(self.folder), "--resume"]

    def start(self) -> subprocess.Popen:
        process = subprocess.Popen(
            [
                sys.executable,
                "-c",
                "import spite_cli; raise SystemExit(spite_cli.main())",
                *self.arguments,
            ],
            cwd=self.folder.parent,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # Shells turn it off.
        )
        lines = [process.stderr.readline(), process.stderr.readline()]
        expected = f"from step {self.saved.steps:,}\n" if self.saved else "Training in"
        require(expected in lines[0], f"expected {expected!r}, and it said {lines}")
        return process

    def kill(self, number: signal.Signals, delay: float, *, in_a_write: bool) -> str:
        with self.start() as process:
            time.sleep(delay)
            while in_a_write and process.poll() is None and not self.is_writing():
                time.sleep(1e-4)
            process.send_signal(number)
            said = process.stderr.read()
        if (self.folder / "result.json").exists():
            return ""
        if number != signal.SIGKILL:
            require(process.returncode in (128 + number, -number), f"exit {process.returncode}")
            require("Traceback" not in said, said)
        stopped = re.search(r"Stopped at step ([\d,]+)\. .* --resume", said)
        self.check()
        require(not stopped or stopped[1] == f"{self.saved.steps:,}", "its last work was lost")
        return f"checkpoint at step {self.saved.steps:,}" + ", in mid-write" * self.is_writing()

    def is_writing(self) -> bool:
        return any(self.folder.glob(".*.partial"))

    def check(self) -> None:
        before, self.saved = self.saved, Checkpoint.load(self.folder / "checkpoint.safetensors")
        rows = self.saved.metrics.rows
        require(load_agent(self.folder, trust_code=True), "the model does not load")
        require(all(np.isfinite(each).all() for each in self.saved.algorithm.values()), "NaN")
        rates = [row["learning_rate"] for row in rows[1:]]
        require(rates == sorted(rates, reverse=True), "the schedule went back")
        if before:
            require(self.saved.steps >= before.steps, "the step count went back")
            require(rows[: len(before.metrics.rows)] == before.metrics.rows, "rows were lost")
            require(len(self.saved.snapshots) >= len(before.snapshots), "the pool shrank")

    def finish(self) -> None:
        if not (self.folder / "result.json").exists():
            with self.start() as process:
                said = process.stderr.read()
            require(process.returncode == 0, said)
        self.check()
        with (self.folder / "metrics.csv").open() as file:
            steps = [int(row["step"]) for row in csv.DictReader(file)]
        log = EventAccumulator(str(self.folder / "tensorboard"), purge_orphaned_data=False).Reload()
        require(steps == [row["step"] for row in self.saved.metrics.rows], "metrics.csv differs")
        require(steps == sorted(set(steps)), "rows are doubled")
        require(steps[1:] == [event.step for event in log.Scalars("loss")], "TensorBoard differs")
        require(not list(self.folder.rglob("*.partial")), "half a file was left")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=30)
    parser.add_argument("--runs", nargs="+", choices=RUNS, default=list(RUNS))
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    generator, each = random.Random(args.seed), args.kills // len(args.runs)
    if each < 1:
        parser.error(f"--kills must be at least {len(args.runs)}, one for each of --runs")
    for kind in args.runs:
        done = 0
        while done < each:  # A run that finishes first is followed by another.
            with tempfile.TemporaryDirectory() as folder:
                victim = Victim(Path(folder), kind, each)
                while done < each:
                    number, delay = SIGNALS[done % 3], generator.uniform(0, LONGEST_LIFE)
                    if not (report := victim.kill(number, delay, in_a_write=done % 2 == 0)):
                        break
                    done += 1
                    print(f"{kind:6} {number.name:7} {report}", flush=True)
                victim.finish()
    print(f"{each * len(args.runs)} kills: every resume was whole, and no row lost or doubled")


if __name__ == "__main__":
    main()
