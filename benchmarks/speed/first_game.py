"""How long a new process takes to import the package and play one game, cold and then warm."""

import argparse
import os
import subprocess
import sys
import tempfile
import time

from benchmarks.measuring import print_machine, print_table

GAMES = {
    "`gym.make`, against greedy": """
import gymnasium as gym, spite_env
env = gym.make("SpiteMalice-v0")
_, info = env.reset(seed=0)
while "outcome" not in info:
    *_, info = env.step(info["action_mask"].argmax())
""",
    "the AEC loop": """
import spite_env
env = spite_env.env()
env.reset(seed=0)
for _ in env.agent_iter():
    seen, _, terminated, truncated, _ = env.last()
    env.step(None if terminated or truncated else seen["action_mask"].argmax())
""",
}


def seconds_to_run(code: str, cache: str, *, cpu_time: bool) -> float:
    def clock() -> float:
        times = os.times()
        return times.children_user + times.children_system if cpu_time else time.perf_counter()

    start = clock()
    variables = {**os.environ, "NUMBA_CACHE_DIR": cache}
    subprocess.run([sys.executable, "-c", code], env=variables, check=True)
    return clock() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is busy")
    args = parser.parse_args()
    rows = []
    for name, code in GAMES.items():
        with tempfile.TemporaryDirectory() as cache:
            times = [seconds_to_run(code, cache, cpu_time=args.cpu_time) for _ in range(2)]
        rows.append([name, *(f"{seconds:.1f} s" for seconds in times)])
    print_machine()
    print_table(["first game", "with compiling", "from then on"], rows)


if __name__ == "__main__":
    main()
