"""The native vector environment, with `SyncVectorEnv` as its reference."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

from env.support import (
    ABOUT_TO_WIN,
    ID,
    ILLEGAL,
    WIDE_TABLES,
    WIN,
    assert_same,
    first_legal,
    random_actions,
)
from spite_env import InputError

SIZE = 6
SEEDS = [5, 2**40, 0, 7, 8, 9]


def both(mode, **options):
    native = gym.make_vec(ID, SIZE, autoreset_mode=mode, **options)
    keywords = {"vectorization_mode": "sync", "vector_kwargs": {"autoreset_mode": mode}}
    return native, gym.make_vec(ID, SIZE, **keywords, **options)


@pytest.mark.filterwarnings("ignore:action .* is illegal")
@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize(
    "options",
    [
        {"rules": "standard,payoff_size=4", "max_actions": 60},
        {"rules": "malice,payoff_size=3", "progress_reward": 0.1, "max_actions": 70, "seat": 1},
        {"opponent": "random", "draw_reward": 0.5, "max_actions": 70},
        {"rules": "skipbo,payoff_size=3", "max_actions": 60, "encoding": "relative"},
        {"rules": WIDE_TABLES[1], "opponent": ["random", "greedy"], "max_actions": 70, "seat": 2},
        {"rules": "skipbo,players=4,payoff_size=1", "max_actions": 25, "encoding": "moves"},
        {"rules": WIDE_TABLES[3], "opponent": "random", "progress_reward": 0.1, "max_actions": 30},
        {
            "rules": WIDE_TABLES[4],
            "opponent": [first_legal, *["greedy", "random"] * 2],
            "max_actions": 45,
        },
    ],
)
def test_it_agrees_with_the_reference(mode, options):
    native, reference = both(mode, **options)
    assert native.observation_space == reference.observation_space
    assert native.action_space == reference.action_space
    rng, endings = np.random.default_rng(0), np.zeros(2, int)
    result = native.reset(seed=SEEDS)
    assert_same(result, reference.reset(seed=SEEDS))
    for step in range(300):
        assert_same(native.action_masks(), result[-1]["action_mask"].astype(bool))
        actions = random_actions(result[-1]["action_mask"], rng)
        actions[0] = result[-1]["action_mask"][0].argmin() if step % 70 == 0 else actions[0]
        result = native.step(actions)
        assert_same(result, reference.step(actions))
        endings += np.sum(result[2:4], axis=1)
    assert endings.all()
    assert_same(native.call("state"), reference.call("state"))
    assert_same(native.reset(), reference.reset())


def test_without_autoreset_the_caller_resets_the_ended_rows():
    native, reference = both(AutoresetMode.DISABLED, max_actions=25)
    rng, masks = np.random.default_rng(0), native.reset(seed=SEEDS)[1]["action_mask"]
    reference.reset(seed=SEEDS)
    for _ in range(60):
        actions = random_actions(masks, rng)
        result = native.step(actions)
        assert_same(result, reference.step(actions))
        if (ended := result[2] | result[3]).any():
            with pytest.raises(InputError, match="reset_mask"):
                native.step(actions)
            results = [envs.reset(options={"reset_mask": ended}) for envs in (native, reference)]
            assert_same(*((seen, info["_action_mask"]) for seen, info in results))
        masks = native.action_masks()


def test_the_reset_step_pays_nothing_for_the_opponents_opening_malice():
    envs = gym.make_vec(ID, 300, rules="malice", progress_reward=1.0, max_actions=8)
    _, info = envs.reset(seed=0)
    ended, resets = np.zeros(300, bool), 0
    for _ in range(10):
        _, rewards, terminated, truncated, info = envs.step(info["action_mask"].argmax(axis=1))
        assert not rewards[ended].any()
        ended, resets = terminated | truncated, resets + ended.sum()
    assert resets > 300


def test_an_ended_rows_next_action_is_ignored():
    envs = gym.make_vec(ID, 2, illegal_action="raise")
    envs.reset(options={"position": ABOUT_TO_WIN})
    assert envs.step([WIN, WIN])[1].tolist() == [1, 1]
    _, rewards, terminated, _, _ = envs.step([ILLEGAL, -5])
    assert not rewards.any() and not terminated.any()


@pytest.mark.parametrize(("mode", "action"), [("raise", ILLEGAL), ("forfeit", 142)])
def test_a_refused_action_steps_no_row(mode, action):
    envs = gym.make_vec(ID, 2, illegal_action=mode)
    envs.reset(options={"position": ABOUT_TO_WIN})
    with pytest.raises(InputError, match="game 1"):
        envs.step([WIN, action])
    assert not envs.game(0).is_over


def test_arrays_are_fresh_unless_the_caller_says_otherwise():
    fresh, reused = gym.make_vec(ID, SIZE), gym.make_vec(ID, SIZE, copy=False)
    (first, info), (buffer, _) = fresh.reset(seed=0), reused.reset(seed=0)
    actions = info["action_mask"].argmax(axis=1)
    results = fresh.step(actions), reused.step(actions)
    assert_same(*results)
    assert not np.shares_memory(results[0][0], first)
    assert not np.shares_memory(results[0][4]["action_mask"], info["action_mask"])
    assert results[1][0] is buffer


def test_calls_and_attributes_agree_with_the_reference():
    native, reference = both(AutoresetMode.SAME_STEP, rules="malice", render_mode="ansi")
    for envs in native, reference:
        envs.reset(seed=SEEDS)
        envs.set_attr("label", list("abcdef"))
    assert native.autoreset_mode == reference.autoreset_mode
    assert_same(native.call("action_masks"), reference.call("action_masks"))
    for name in "render", "seat", "rules", "render_mode", "action_space", "label":
        assert native.get_attr(name) == reference.get_attr(name)
    assert [game.seed for game in native.get_attr("game")] == SEEDS
    assert native.call("set_opponent", "random") == (None,) * SIZE
    with pytest.raises(AttributeError, match="nothing"):
        native.call("nothing")
    with pytest.raises(InputError, match="cannot be set"):
        native.set_attr("rules", "standard")


def test_a_misspelt_option_of_reset_is_refused():
    with pytest.raises(InputError, match="did you mean 'position'"):
        gym.make_vec(ID, 2).reset(options={"postion": ABOUT_TO_WIN})


@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_a_time_limit_agrees_with_the_reference(mode):
    native, reference = both(mode, max_episode_steps=9, rules="payoff_size=1")
    rng, endings = np.random.default_rng(0), np.zeros(2, int)
    _, infos = native.reset(seed=SEEDS)
    reference.reset(seed=SEEDS)
    for _ in range(60):
        actions = random_actions(native.action_masks(), rng)
        *result, infos = native.step(actions)
        assert_same(tuple(result), reference.step(actions)[:4])
        endings += np.sum(result[2:], axis=1)
        if (ended := result[2] | result[3]).any():
            assert (infos.get("final_info", infos)["_outcome"] == ended).all()
            for envs in [native, reference] * (mode is AutoresetMode.DISABLED):
                envs.reset(options={"reset_mask": ended})
    assert endings.all()
