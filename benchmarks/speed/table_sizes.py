"""The native batch at wider tables, beside `standard` in the same run, on one core."""

from benchmarks import workloads
from benchmarks.measuring import (
    print_machine,
    print_table,
    show_rate,
    show_ratio,
    time_in_turns,
    timing_parser,
    use_one_core,
)
from spite_env import ENCODINGS

TABLES = [
    "standard",
    "skipbo",
    "skipbo,players=4",
    "standard,players=4,decks=3",
    "skipbo,players=6,payoff_size=20",
]


def main() -> None:
    parser = timing_parser(__doc__, seconds=0.3)
    parser.add_argument("--encodings", nargs="+", default=list(ENCODINGS))
    args = parser.parse_args()
    use_one_core()
    rows = [[f"`{rules}`"] for rules in TABLES]
    for name in args.encodings:
        work = {rules: workloads.vector_env(rules, encoding=name) for rules in TABLES}
        rates = time_in_turns(work, args)
        for row, rules in zip(rows, TABLES, strict=True):
            ratio = show_ratio(rates[rules], rates["standard"], digits=2)
            row.append(show_rate(rates[rules]) if rules == "standard" else ratio)
    print_machine("gymnasium")
    print_table(["rules", *(f"`{name}`" for name in args.encodings)], rows)


if __name__ == "__main__":
    main()
