"""The whole `spite eval` command, against a mock server that takes 100 ms for each reply.

The mock writes `planner`'s turns. Each command is a new process, once the kernels are compiled.
"""

import argparse
import json
import subprocess
import sys
import time

from benchmarks.language.mocks import MockServer, script_of
from benchmarks.measuring import print_machine, print_table
from spite_agents import evaluate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=16)
    parser.add_argument("--seed", type=int, default=2026)
    parser.add_argument("--delay", type=float, default=0.1, help="seconds")
    parser.add_argument("--concurrency", type=int, nargs="+", default=[1, 4, 16])
    args = parser.parse_args()
    script = script_of(evaluate("planner", games=args.games, seed=args.seed))

    def answer(request):
        time.sleep(args.delay)
        return script[request["messages"][1]["content"]]

    def timed(spec: str, games: int) -> tuple[float, dict]:
        words = ["eval", spec, "--games", games, "--seed", args.seed, "--json"]
        start = time.perf_counter()
        output = subprocess.check_output([sys.executable, "-m", "spite_cli", *map(str, words)])
        return time.perf_counter() - start, json.loads(output)

    with MockServer(answer) as server:
        timed(server.spec, 2)
        runs = {n: timed(f"{server.spec},concurrency={n}", args.games) for n in args.concurrency}
    first_seconds, first_result = runs[args.concurrency[0]]
    rows = [
        [
            n,
            result["replies"]["agent"]["calls"],
            f"{seconds:.1f}",
            f"{first_seconds / seconds:.1f}×",
            "yes" if result == first_result else "no",
        ]
        for n, (seconds, result) in runs.items()
    ]
    print_machine("openai")
    print_table(["`concurrency`", "calls", "seconds", "speed", "the same result"], rows)


if __name__ == "__main__":
    main()
