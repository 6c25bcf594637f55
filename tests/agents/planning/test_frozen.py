"""A name with a version plays the recorded games. The first release recorded those of `-v1`."""

import json
import sys
from pathlib import Path

import pytest

from spite_agents import load_agent
from spite_agents.built_in import OPTIONS
from spite_env import Game

FIXTURES = Path(__file__).parents[2] / "fixtures"
USUAL = "standard", "malice", "malice,payoff_size=8,build_stacks=3,recycle=at_once"
WIDE = "skipbo", "skipbo,players=4", "malice,players=3,decks=3,jokers=1"
GAMES = [
    game
    for path in sorted(FIXTURES.glob("frozen-games-v*.json"))
    for game in json.loads(path.read_text(encoding="utf-8"))
]


def test_every_version_has_recorded_games():
    recorded = {game["agent"].partition(",")[0] for game in GAMES}
    assert recorded == set(OPTIONS) - {"random", "greedy"}  # The playthroughs pin those.


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*was trained on the rules")
@pytest.mark.parametrize("name", sorted({game["agent"] for game in GAMES}))
def test_it_plays_as_it_did(name):
    moves = departures = 0
    for played in (game for game in GAMES if game["agent"] == name):
        agent, game = load_agent(name, played["rules"]), Game(played["rules"], played["seed"])
        for step, action in enumerate(bytes.fromhex(played["actions"])):
            agent.seed(step)
            moves, departures = moves + 1, departures + (agent.act(game) != action)
            game.step(action)
    # Another processor sums floats in another order, which can tip a tie.
    assert departures <= (moves // 200 if agent.model else 0)


def record(name, rules, seed):
    agent, game, actions = load_agent(name, rules), Game(rules, seed), []
    while not game.is_over:
        agent.seed(len(actions))
        actions.append(agent.act(game))
        game.step(actions[-1])
    return {"agent": name, "rules": rules, "seed": seed, "actions": bytes(actions).hex()}


if __name__ == "__main__":
    games = [record(name, rules, 0) for name in sys.argv[1:] for rules in USUAL + WIDE]
    print(json.dumps(games, indent=1))
