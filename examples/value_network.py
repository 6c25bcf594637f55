"""A value network of one's own: it scores the endings of a turn, and the best of them is played.

`spite train td` does the learning. The class could as well be named in a config, as
`td: {network: examples/value_network.py:Values}`.
"""

import argparse

from torch import nn

import spite_agents
import spite_train
from spite_train.integrations.torch import load_network


class Values(nn.Module):
    """From the features of each ending to what it is worth, in payoff cards."""

    def __init__(self, encoding, widths=(64, 32)):
        super().__init__()
        (features,), (first, second) = encoding.observation_space.shape, widths
        self.layers = nn.Sequential(
            nn.Linear(features, first),
            nn.ReLU(),
            nn.Linear(first, second),
            nn.ReLU(),
            nn.Linear(second, 1),
        )

    def forward(self, observation):
        return self.layers(observation)[:, 0]


def train(steps, seed=0, out=None):
    """A step is one ending that it chose. Gives the run folder."""
    config = {
        "algorithm": "td",
        "seed": seed,
        "total_steps": steps,
        "threads": 2,
        "td": {"network": Values},
        # The rate falls to zero, so the last model is the best, and evaluating can wait.
        "evaluation": {
            "every": steps,
            "early": 0,
            "games": 100,
            "keep": "last",
            "final_games": 100,
        },
    }
    return spite_train.train(config, out=out)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1_000_000, help="training steps")
    parser.add_argument("--games", type=int, default=2000, help="games of the final evaluation")
    arguments = parser.parse_args()
    # The folder is an agent as it is. So is the module behind a planner, however it was trained.
    network = load_network(train(arguments.steps), trust_code=True)
    agent = spite_agents.planning_agent(network, unit="cards")
    result = spite_agents.evaluate(agent, "greedy", games=arguments.games, seed=2026)
    print(f"{result.wins} wins, {result.losses} losses, {result.draws} draws against greedy")
