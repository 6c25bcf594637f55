"""Recorded games pin -v0: the deals, the actions, the tensor, the rewards and greedy.

They may never change. Whatever would change one belongs in a new version of the environment.
"""

import zlib

import gymnasium as gym
import numpy as np
import pytest

import spite_env
from env.support import ID, RULE_SETS, greedy
from paths import FIXTURES

FOLDER = FIXTURES / "playthroughs-v0"
GAMES = {
    "standard": ("standard", 1),
    "malice": ("malice", 1),
    "mixed": ("standard,payoff_size=8,build_stacks=3,discard_all=true,malice_plays=true", 2**63),
}


def fingerprint(*arrays):
    """Of the values to four places, so that the last bit of a float is free to differ."""
    values = np.concatenate([np.ravel(array) for array in arrays]).astype(np.float64)
    return f"{zlib.crc32(np.rint(values * 10_000).astype('<i4').tobytes()):08x}"


def playthrough(rules, seed):
    env = spite_env.env(rules=rules, progress_reward=0.25)
    env.reset(seed)
    game = env.game
    lines = [f"{rules}, seed {seed}", game.render(), "", "tensors  action rewards"]
    while not game.is_over:
        seen = [array for agent in env.agents for array in env.observe(agent).values()]
        action = greedy(game)
        sentence = game.describe(action)
        env.step(action)
        rewards = " ".join(f"{reward:+.2f}" for reward in env.rewards.values())
        lines.append(f"{fingerprint(*seen)} {action:3} {rewards} {sentence}")
    return "\n".join([*lines, "", game.render(), ""]).translate(str.maketrans("♣♦♥♠", "CDHS"))


def vector_run(rules):
    envs = gym.make_vec(ID, num_envs=8, rules=rules, progress_reward=0.25)
    _, info = envs.reset(seed=1)
    lines = []
    for step in range(400):
        *seen, info = envs.step(info["action_mask"].argmax(axis=1))
        mark = fingerprint(*seen, info["action_mask"])
        if step % 20 == 0:
            lines.append(f"step {step}: {mark}, seed of game 7: {envs.game(7).seed}\n")
    return "".join(lines)


@pytest.mark.parametrize("name", GAMES)
def test_a_game_is_as_recorded(name):
    assert playthrough(*GAMES[name]) == (FOLDER / f"{name}.txt").read_text()


@pytest.mark.parametrize("rules", RULE_SETS)
def test_a_vector_run_is_as_recorded(rules):
    assert vector_run(rules) == (FOLDER / f"vector-{rules}.txt").read_text()
