"""What `threads=` gains. It needs idle cores."""

from collections.abc import Callable
from functools import partial

from benchmarks import workloads
from benchmarks.measuring import (
    PRESETS,
    Workload,
    print_machine,
    print_table,
    show_rate,
    show_ratio,
    time_in_turns,
    timing_parser,
)
from spite_agents import evaluate


def evaluation(rules: str, *, threads: int) -> Workload:
    return lambda: evaluate("greedy", rules=rules, games=50_000, threads=threads).games


PATHS: dict[str, Callable[..., Workload]] = {
    "whole games in the engine, 8,192 at once: actions": partial(workloads.playouts, size=8192),
    "`evaluate` of greedy, 50,000 games: games": evaluation,
    "`gym.make_vec`, 1,024 games: learner steps": workloads.vector_env,
    "`gym.make_vec`, 16,384 games: learner steps": partial(workloads.vector_env, size=16_384),
}


def main() -> None:
    parser = timing_parser(__doc__, seconds=0.3)
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()
    rows = []
    for name, make in PATHS.items():
        for rules in PRESETS:
            rates = time_in_turns({n: make(rules, threads=n) for n in (1, args.threads)}, args)
            one, many = rates[1], rates[args.threads]
            rows.append(
                [name, f"`{rules}`", show_rate(one), show_rate(many), show_ratio(many, one)]
            )
    print_machine()
    print_table(["a second", "rules", "1 thread", f"{args.threads} threads", "gain"], rows)


if __name__ == "__main__":
    main()
