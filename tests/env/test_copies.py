"""A copy or a pickle in mid-game plays on identically, and on its own."""

import copy
import pickle

import gymnasium as gym
import pytest

import spite_env
from env.support import ID, assert_same, first_legal, greedy
from spite_env import Game, GameBatch

WIDE, LINEUP = "malice,players=4,decks=3,jokers=1", ["random", first_legal, "greedy"]


def with_read_only_arrays(thing):
    """As Ray hands objects to its workers."""
    buffers = []
    content = pickle.dumps(thing, 5, buffer_callback=buffers.append)
    return pickle.loads(content, buffers=[bytes(buffer.raw()) for buffer in buffers])


def step_game(game):
    game.step(greedy(game))
    return game.observe(0), game.episode().actions


def step_aec(env):
    env.step(greedy(env.game))
    return env.last()


def step_single(env):
    result = env.step(first_legal(None, env.unwrapped.action_masks()))
    return (result, env.reset()) if "outcome" in result[-1] else result


def step_vector(envs):
    return copy.deepcopy(envs.step(envs.action_masks().argmax(axis=1)))


def step_batch(batch):
    result = batch.step(batch.action_mask().argmax(axis=1))
    batch.reset(result[1] | result[2])
    return result, batch.observe()


def ready(env):
    env.reset(seed=0)
    return env


def changing_opponents():
    envs = ready(gym.make_vec(ID, 3, copy=False, record=True, opponent=first_legal))
    envs.set_opponent("random")
    return envs


def changing_lineups():
    envs = ready(
        gym.make_vec(ID, 3, rules=WIDE, opponent=LINEUP, encoding="moves", max_actions=150)
    )
    envs.set_opponent(LINEUP[::-1])
    return envs


KINDS = {
    "game": (lambda: Game(seed=0), step_game),
    "aec": (lambda: ready(spite_env.env(progress_reward=0.5)), step_aec),
    "single": (lambda: ready(gym.make(ID, opponent="random", max_actions=90)), step_single),
    "vector": (lambda: ready(gym.make_vec(ID, 3, max_actions=20)), step_vector),
    "vector with its own buffers": (changing_opponents, step_vector),
    "batch": (lambda: GameBatch(3, seed=0, max_actions=40, record=True), step_batch),
    "wide game": (lambda: Game("skipbo,players=4", seed=0), step_game),
    "wide aec": (lambda: ready(spite_env.env(rules=WIDE, progress_reward=0.5)), step_aec),
    "wide single": (
        lambda: ready(gym.make(ID, rules=WIDE, opponent=LINEUP, max_actions=90)),
        step_single,
    ),
    "wide vector": (changing_lineups, step_vector),
    "wide batch": (
        lambda: GameBatch(3, seed=0, rules=WIDE, encoding="relative", max_actions=40),
        step_batch,
    ),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x)), with_read_only_arrays]
)
def test_a_copy_plays_on_identically(kind, clone):
    start, step = KINDS[kind]
    original = start()
    for _ in range(20):
        step(original)
    twin = clone(original)
    assert_same([step(original) for _ in range(110)], [step(twin) for _ in range(110)])


@pytest.mark.parametrize("clone", [Game.copy, copy.copy, copy.deepcopy, with_read_only_arrays])
def test_a_copy_of_an_environments_game_stands_alone(clone):
    env = ready(spite_env.env(max_actions=2))
    step_aec(env)
    game, before = clone(env.game), env.game.position()
    while not game.is_over:
        game.step(greedy(game))
    assert env.game.position() == before
    assert game.episode().game().position() == game.position()
