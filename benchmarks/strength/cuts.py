"""What the cut of the tree costs: `champion-v2`'s weights under each, against `champion-v1`."""

import argparse
import os

from benchmarks.measuring import print_table
from benchmarks.strength.candidates import leads_of, show_mean
from spite_agents import evaluate, load_agent
from spite_agents.planning.agent import ValueAgent
from spite_agents.planning.endings import TurnPlanner
from spite_env import Rules

CUTS = (512, False), (64, False), (4096, False), (4096, True)  # The first is its own.


class Recut(ValueAgent):
    cap: int
    spares_kings: bool

    def planner(self, rules: Rules) -> TurnPlanner:
        return super().planner(rules)._replace(max_nodes=self.cap, spares_kings=self.spares_kings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", default="malice")
    parser.add_argument("--games", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=777)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    terms = vars(parser.parse_args())
    agent, results = Recut(load_agent("champion-v2", terms["rules"]).model, name="recut"), []
    for cap, spares_kings in CUTS:
        recut = agent.replace(cap=cap, spares_kings=spares_kings)
        results.append(evaluate(recut, "champion-v1", **terms, progress=True))
    rows = []
    for (cap, spares_kings), result in zip(CUTS, results, strict=True):
        gain = show_mean(leads_of(result) - leads_of(results[0]), result)
        share = f"{result.wins / (result.wins + result.losses):.1%}"
        rows.append(
            [cap, "yes" if spares_kings else "no", share, gain * (result is not results[0])]
        )
    print_table(["cap", "spares Kings", "wins of decided", "final lead, beyond the first"], rows)


if __name__ == "__main__":
    main()
