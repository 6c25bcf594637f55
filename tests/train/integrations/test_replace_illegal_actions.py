import copy

import gymnasium as gym
import numpy as np
import pytest

import spite_env
from spite_env import NUM_ACTIONS, InputError, ReplaceIllegalActions
from train.integrations import checks


def make(**keywords):
    return ReplaceIllegalActions(gym.make("SpiteMalice-v0", **checks.SHORT_GAMES), **keywords)


def play_blindly(env, seed):
    """Each step's action and mask, and what came of it."""
    _, info = env.reset(seed=seed)
    generator = np.random.default_rng(seed)
    while "outcome" not in info:
        action, mask = generator.integers(NUM_ACTIONS), info["action_mask"]
        observation, reward, _, _, info = env.step(action)
        yield action, mask, observation, reward, info


def test_exactly_the_illegal_actions_are_replaced_and_reported():
    env = make()
    steps = [step for seed in range(10) for step in play_blindly(env, seed)]
    for action, mask, _, _, info in steps:
        assert info["action_replaced"] is (not mask[action])
        assert mask[info["action_played"]]
        assert info["action_replaced"] or info["action_played"] == action
    assert {info["action_replaced"] for *_, info in steps} == {True, False}


def test_the_game_is_the_one_of_the_actions_played():
    wrapped, plain = make(), gym.make("SpiteMalice-v0", **checks.SHORT_GAMES)
    plain.reset(seed=3)
    for _, _, observation, reward, info in play_blindly(wrapped, 3):
        expected, paid, *_ = plain.step(info["action_played"])
        assert (observation == expected).all() and reward == paid


def test_a_seed_fixes_the_replacements_and_a_penalty_changes_only_their_rewards():
    free, charged = (list(play_blindly(make(penalty=each), 1)) for each in (0, 0.5))
    for (*_, reward, info), (*_, less, same) in zip(free, charged, strict=True):
        assert same["action_played"] == info["action_played"]
        assert less == reward - 0.5 * info["action_replaced"]


def test_it_survives_a_copy_and_a_remake_from_its_spec():
    env = make(penalty=0.5)
    remade = gym.make(env.spec)
    env.reset(seed=1), remade.reset(seed=1)
    twins = env, copy.deepcopy(env), remade
    steps = [twin.step(NUM_ACTIONS - 1) for twin in twins]
    assert len({(reward, info["action_played"]) for _, reward, _, _, info in steps}) == 1


def test_what_is_no_action_still_raises():
    env = make()
    with pytest.raises(InputError, match="reset"):
        env.step(0)
    list(play_blindly(env, 0))
    with pytest.raises(InputError, match="has ended"):
        env.step(0)
    env.reset()
    for action in -1, NUM_ACTIONS, 1.0, None:
        with pytest.raises(InputError, match="an action must be"):
            env.step(action)


def test_bad_arguments_are_refused():
    for other in gym.make_vec("SpiteMalice-v0", 2), spite_env.env(), gym.make("CartPole-v1"):
        with pytest.raises(InputError, match="wraps one"):
            ReplaceIllegalActions(other)
    for penalty in -1, float("nan"), "1":
        with pytest.raises(InputError, match="penalty"):
            make(penalty=penalty)
