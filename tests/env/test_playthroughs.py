"""Recorded games pin -v0: the deals, the actions, the encodings, the rewards and greedy.

They may never change. Whatever would change one belongs in a new version of the environment.
"""

import random
import zlib

import gymnasium as gym
import numpy as np
import pytest

import spite_env
from env.support import ID, RULE_SETS, SLOT_ENCODINGS, greedy
from paths import FIXTURES
from spite_env.encodings.observations import parts_of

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


def encoded_playthrough(encoding):
    """What both players see, the state, and the action in each slot, in each of the games."""
    lines = []
    for rules, seed in GAMES.values():
        env = spite_env.env(rules=rules, encoding=encoding)
        env.reset(seed)
        rng = random.Random(0)
        for step in range(150):
            seen = [parts_of(env.observe(agent)["observation"]) for agent in env.agents]
            actions = env.encoding.actions(env.game)
            slots = np.flatnonzero(actions >= 0).tolist()
            marks = fingerprint(*seen[0], *seen[1], actions), fingerprint(env.state())
            lines.append(f"{step:3} {' '.join(marks)} {len(slots):2} moves\n")
            if env.game.is_over:
                break
            plays = [slot for slot in slots if not 72 <= actions[slot] < 124]
            choices = plays if plays and rng.random() < 0.8 else slots
            env.step(choices[int(rng.random() * len(choices))])
    return "".join(lines)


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


@pytest.mark.parametrize("encoding", SLOT_ENCODINGS)
def test_an_encoding_is_as_recorded(encoding):
    assert encoded_playthrough(encoding) == (FOLDER / f"encoding-{encoding}.txt").read_text()
