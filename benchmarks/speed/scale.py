"""Speed by the size of the batch, beside the rate at which observations can merely be written."""

import numpy as np

from benchmarks import workloads
from benchmarks.measuring import (
    PRESETS,
    Workload,
    print_machine,
    print_table,
    show_rate,
    time_in_turns,
    timing_parser,
    use_one_core,
)
from spite_env.encodings.tensor import OBSERVATION_SIZE
from spite_env.engine import USUAL_GAME
from spite_env.play.array_kernels import RECORD

SIZES = (64, 1024, 16_384)


def writing(size: int, *, fresh: bool) -> Workload:
    observations = np.empty((size, OBSERVATION_SIZE), np.float32)
    repeats = workloads.ROWS_A_CALL // size

    def work() -> int:
        nonlocal observations
        for _ in range(repeats):
            observations = np.empty_like(observations) if fresh else observations
            observations.fill(1)
        return repeats * size

    return work


def paths(size: int) -> dict[str, list[Workload]]:
    return {
        "`gym.make_vec`": [workloads.vector_env(rules, size) for rules in PRESETS],
        "`GameBatch`": [workloads.game_batch(rules, size) for rules in PRESETS],
        "limit: fresh observations": [writing(size, fresh=True)],
        "`gym.make_vec`, `copy=False`": [
            workloads.vector_env(rules, size, copy=False) for rules in PRESETS
        ],
        "`GameBatch`, `out=`": [
            workloads.game_batch(rules, size, own_buffers=True) for rules in PRESETS
        ],
        "limit: one buffer": [writing(size, fresh=False)],
    }


def main() -> None:
    args = timing_parser(__doc__, seconds=0.2).parse_args()
    use_one_core()
    rows: dict[str, list[str]] = {}
    for size in SIZES:
        named = paths(size)
        rates = time_in_turns({work: work for works in named.values() for work in works}, args)
        for name, works in named.items():
            rows.setdefault(name, [name]).append(" / ".join(show_rate(rates[w]) for w in works))
    print_machine("gymnasium")
    header = ["steps a second, `standard` / `malice`", *(f"{size:,} games" for size in SIZES)]
    print_table(header, rows.values())
    print(
        f"\nA game takes {USUAL_GAME.itemsize} bytes, or {RECORD[USUAL_GAME].itemsize}"
        f" with its seeds and rewards. "
        f"An observation takes {4 * OBSERVATION_SIZE:,}."
    )


if __name__ == "__main__":
    main()
