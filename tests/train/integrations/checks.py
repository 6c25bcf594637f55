"""What every library is held to."""

import copy
import re
import runpy
import sys
from unittest import mock

import cloudpickle
import numpy as np

import spite_agents
from paths import ROOT
from spite_env import ENCODINGS, GameBatch

EXAMPLES = ROOT / "examples"
DRAW = -0.25
# Games so short that a beginner both wins and loses some. An illegal action raises.
SHORT_GAMES = {
    "rules": {"base": "standard", "payoff_size": 1},
    "draw_reward": DRAW,
    "illegal_action": "raise",
}


def payoff_sizes(observation):
    """In cards, from an observation in any encoding."""
    vector = np.asarray(observation["table"] if hasattr(observation, "keys") else observation)
    name, whole = ("tensor", 104) if len(vector) == 601 else ("relative", 26)
    return np.rint(whole * vector[ENCODINGS[name].features["payoff_sizes"].at])


def result_in(last_observation):
    """A seat's due, read off the table and so independent of any reward."""
    own, other = payoff_sizes(last_observation)
    return 1.0 if own == 0 else -1.0 if other == 0 else DRAW


def assert_paid(returns, results):
    assert [float(each) for each in returns] == list(results)
    assert {1, -1} <= set(results), "the sample must hold a win and a loss"


def returns_of(rewards, ended):
    """The sum for each game that ends, from arrays of shape [steps, games], in order of ending."""
    owed, returns = np.zeros(len(rewards[0])), []
    for paid, is_last in zip(np.asarray(rewards), np.asarray(ended, bool), strict=True):
        owed += paid
        returns += owed[is_last].tolist()
        owed[is_last] = 0
    return returns


def assert_evaluates(agent):
    """`evaluate` raises at an illegal action."""
    result = spite_agents.evaluate(agent, games=20, rules=SHORT_GAMES["rules"])
    assert result.wins + result.losses + result.draws == 20
    if hasattr(agent, "act_batch"):
        assert_copies_are_frozen(agent)


def assert_copies_are_frozen(agent):
    batch = GameBatch(64, seed=0, encoding=agent.encoding)
    question = batch.observe(), batch.action_mask()
    before = agent.score(*question)[0].copy()
    twins = copy.deepcopy(agent), cloudpickle.loads(cloudpickle.dumps(agent))
    for weights in agent.module.parameters():
        weights.data += 0.1
    assert (agent.score(*question)[0] != before).any()
    assert all((twin.score(*question)[0] == before).all() for twin in twins)
    sampling = spite_agents.load_agent(twins[0], sample=True) if agent.can_sample else None
    assert not sampling or (sampling.act_batch(*question) != twins[0].act_batch(*question)).any()


def load_example(name):
    return runpy.run_path(str(EXAMPLES / f"{name}.py"))


def run_example(capsys, name, *arguments):
    with mock.patch.object(sys, "argv", [name, "--games", "10", *map(str, arguments)]):
        runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    output = capsys.readouterr().out
    counts = re.search(r"(\d+) wins, (\d+) losses, (\d+) draws against greedy\n$", output)
    assert sum(map(int, counts.groups())) == 10
    return output
