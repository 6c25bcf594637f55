"""What each encoding costs: the speed of `gym.make_vec`, and the size of an observation."""

import statistics

from benchmarks import workloads
from benchmarks.measuring import (
    PRESETS,
    print_machine,
    print_table,
    show_rate,
    time_in_turns,
    timing_parser,
    use_one_core,
)
from spite_env import ENCODINGS, Game
from spite_env.encodings.observations import parts_of


def main() -> None:
    args = timing_parser(__doc__, seconds=0.5).parse_args()
    use_one_core()
    cases = [(name, rules) for rules in PRESETS for name in ENCODINGS]
    rates = time_in_turns(
        {(name, rules): workloads.vector_env(rules, encoding=name) for name, rules in cases}, args
    )

    def share(name: str, rules: str) -> str:
        pairs = zip(rates[name, rules], rates["tensor", rules], strict=True)
        return f"{statistics.median(rate / other for rate, other in pairs):.2f}"

    print_machine("gymnasium")
    print_table(
        ["encoding", "bytes", "steps a second, `standard` / `malice`", "share of the tensor's"],
        (
            [
                f"`{name}`",
                f"{sum(part.nbytes for part in parts_of(encoding.encode(Game())[0])):,}",
                " / ".join(show_rate(rates[name, rules]) for rules in PRESETS),
                " / ".join(share(name, rules) for rules in PRESETS),
            ]
            for name, encoding in ENCODINGS.items()
        ),
    )


if __name__ == "__main__":
    main()
