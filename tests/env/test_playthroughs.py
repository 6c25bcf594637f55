"""Recorded games pin -v0: the deals, the actions, the encodings, the rewards and greedy.

They may never change. Whatever would change one belongs in a new version of the environment.
"""

import json
import random
import zlib
from functools import partial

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
WIDE_GAMES = {
    "skipbo": ("skipbo", 1),
    "malice-three-seats": ("malice,players=3,decks=3,jokers=2,payoff_size=10", 1),
    "passes-six-seats": ("standard,players=6,jokers=1,payoff_size=12,stalemate=pass", 25),
}


def fingerprint(*arrays):
    """Of the values to four places, so that the last bit of a float is free to differ."""
    values = np.concatenate([np.ravel(array) for array in arrays]).astype(np.float64)
    return f"{zlib.crc32(np.rint(values * 10_000).astype('<i4').tobytes()):08x}"


def playthrough(rules, seed, *, in_words=True):
    env = spite_env.env(rules=rules, progress_reward=0.25)
    env.reset(seed)
    game = env.game
    show = game.render if in_words else lambda: json.dumps(game.position())
    lines = [f"{rules}, seed {seed}", show(), "", "tensors  action rewards"]
    while not game.is_over:
        seen = [array for agent in env.agents for array in env.observe(agent).values()]
        action = greedy(game)
        sentence = game.describe(action) if in_words else f"player_{game.to_move}"
        env.step(action)
        rewards = " ".join(f"{reward:+.2f}" for reward in env.rewards.values())
        lines.append(f"{fingerprint(*seen)} {action:3} {rewards} {sentence}")
    return "\n".join([*lines, "", show(), ""]).translate(str.maketrans("♣♦♥♠", "CDHS"))


def encoded_playthrough(encoding, games=GAMES):
    """What the players see, the state, and the action in each slot, in each of the games."""
    lines = []
    for rules, seed in games.values():
        env = spite_env.env(rules=rules, encoding=encoding)
        env.reset(seed)
        rng = random.Random(0)
        for step in range(150):
            seen = [
                part for agent in env.agents for part in parts_of(env.observe(agent)["observation"])
            ]
            actions = env.encoding.actions(env.game)
            slots = np.flatnonzero(actions >= 0).tolist()
            marks = fingerprint(*seen, actions), fingerprint(env.state())
            lines.append(f"{step:3} {' '.join(marks)} {len(slots):2} moves\n")
            if env.game.is_over:
                break
            plays = [slot for slot in slots if not 72 <= actions[slot] < 124]
            choices = plays if plays and rng.random() < 0.8 else slots
            env.step(choices[int(rng.random() * len(choices))])
    return "".join(lines)


def vector_run(rules, **options):
    envs = gym.make_vec(ID, num_envs=8, rules=rules, progress_reward=0.25, **options)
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


# Without sentences and text, so that the way in which these tables are shown is free to change.
WIDE_RECORDS = {
    **{name: partial(playthrough, *game, in_words=False) for name, game in WIDE_GAMES.items()},
    **{
        f"encoding-{name}": partial(encoded_playthrough, name, WIDE_GAMES)
        for name in SLOT_ENCODINGS
    },
    "vector-four-seats": partial(
        vector_run, "skipbo,players=4", opponent=["greedy", "random", "greedy"]
    ),
}


@pytest.mark.parametrize("name", WIDE_RECORDS)
def test_a_wide_table_is_as_recorded(name):
    assert WIDE_RECORDS[name]() == (FOLDER / f"wide-{name}.txt").read_text()
