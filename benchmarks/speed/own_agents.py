"""What an evaluation costs for each kind of agent written in Python, and what fair play adds."""

import numpy as np

from benchmarks.measuring import (
    Workload,
    print_machine,
    print_table,
    show_rate,
    show_ratio,
    time_in_turns,
    timing_parser,
    use_one_core,
)
from spite_agents import evaluate
from spite_env import Game

GAMES = 200


# Each takes its first legal action, so they all play the same games.
class Bot:
    def act(self, game: Game) -> int:
        return game.legal_actions()[0]


class Oracle(Bot):
    sees_hidden_cards = True


def function(observation: np.ndarray, mask: np.ndarray) -> int:
    return int(mask.argmax())


class Batched:
    def act_batch(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return masks.argmax(axis=1)


def evaluation(agent: object) -> Workload:
    return lambda: int(evaluate(agent, games=GAMES).records["length"].sum())


def main() -> None:
    args = timing_parser(__doc__, seconds=1.0).parse_args()
    use_one_core()
    print_machine()
    agents = {
        "`act(game)`, with `sees_hidden_cards`": Oracle(),
        "`act(game)`": Bot(),
        "a function": function,
        "`act_batch`": Batched(),
    }
    rates = time_in_turns({name: evaluation(agent) for name, agent in agents.items()}, args)
    first = next(iter(rates.values()))
    rows = [[name, show_rate(each), show_ratio(each, first)] for name, each in rates.items()]
    print_table(["agent", "actions a second, greedy's too", "ratio to the first"], rows)


if __name__ == "__main__":
    main()
