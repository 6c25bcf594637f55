"""What each rung costs on one core: as the vector environment's opponent, and for each move."""

import statistics

import numpy as np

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
from benchmarks.workloads import seeded_games, vector_env
from spite_agents import load_agent
from spite_env.play.loop import play_out

GAMES_A_CALL = {
    "greedy": 1024,
    "planner-v1": 128,
    "champion-v1": 16,
    "champion-v2": 16,
    "champion-v3": 16,
    "search-v1": 2,
    "search-v2": 2,
    "search-v3": 2,
}


def own_moves(name: str, rules: str) -> Workload:
    """Against itself, so that every action is the agent's."""
    games, agent = seeded_games(rules, GAMES_A_CALL[name]), load_agent(name, rules)

    def work() -> int:
        games.deal(games.all_rows)
        play_out(games, agent, agent)
        return int(np.sum(games.records["length"]))

    return work


def main() -> None:
    args = timing_parser(__doc__, seconds=0.3).parse_args()
    use_one_core()
    print_machine()
    workloads = {}
    for rules in PRESETS:
        for name in GAMES_A_CALL:
            workloads[name, rules, "moves"] = own_moves(name, rules)
            if "search" not in name:
                workloads[name, rules, "steps"] = vector_env(
                    rules, opponent=load_agent(name, rules)
                )
    rates = time_in_turns(workloads, args)
    rows = []
    for name in GAMES_A_CALL:
        steps = [rates.get((name, rules, "steps")) for rules in PRESETS]
        moves = [1e6 / statistics.median(rates[name, rules, "moves"]) for rules in PRESETS]
        shown = [show_rate(each) if each else "" for each in steps]
        rows.append([f"`{name}`", *shown, *(f"{cost:,.2f}" for cost in moves)])
    measures = "learner steps a second", "µs a move"
    print_table(["agent", *(f"{what}, `{rules}`" for what in measures for rules in PRESETS)], rows)


if __name__ == "__main__":
    main()
