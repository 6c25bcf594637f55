"""The PettingZoo environment."""

import warnings

import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import api_test, render_test, seed_test

import spite_env
from env.support import (
    ABOUT_TO_DRAW,
    ABOUT_TO_WIN,
    DISCARD_NINE,
    ID,
    ILLEGAL,
    RULE_SETS,
    WIN,
    assert_same,
    greedy,
    last_words,
    player,
    table,
)
from spite_env import Game, InputError, encode_action

pytestmark = pytest.mark.filterwarnings("error")


def started(position=None, **options):
    env = spite_env.env(**options)
    env.reset(0, {"position": position})
    return env


@pytest.mark.parametrize("rules", RULE_SETS)
def test_pettingzoo_checks(rules):
    def make(**options):
        return spite_env.env(rules=rules, **options)

    with warnings.catch_warnings():
        # Any observation that is a dict draws these, unless PettingZoo knows the game by name.
        warnings.filterwarnings("ignore", "Observation is not a NumPy array")
        warnings.filterwarnings("ignore", "Observation space for each agent probably should be")
        api_test(make(), num_cycles=300)
        seed_test(make, num_cycles=100)
        render_test(make)


@pytest.mark.skipif(not hasattr(pettingzoo, "register"), reason="this version has no registry")
def test_it_is_in_the_registry():
    assert isinstance(pettingzoo.make("aec", ID, rules="malice"), spite_env.raw_env)


def test_a_win_pays_both():
    env = started(ABOUT_TO_WIN)
    env.step(WIN)
    assert last_words(env) == [[1, True, False, {}], [-1, True, False, {}]]


@pytest.mark.parametrize(("options", "reward"), [({}, 0), ({"draw_reward": -0.5}, -0.5)])
def test_a_draw_pays_both(options, reward):
    env = started(ABOUT_TO_DRAW, **options)
    env.step(DISCARD_NINE)
    assert last_words(env) == [[reward, True, False, {}]] * 2


def test_a_forfeit_pays_both_and_warns_once_at_the_callers_line():
    env = started(ABOUT_TO_WIN, draw_reward=5)
    with pytest.warns(UserWarning, match=r"action 141 is illegal.*action_mask") as caught:
        env.step(ILLEGAL)
    assert caught[0].filename == __file__
    assert last_words(env) == [[-1, True, False, {"illegal_action": True}], [1, True, False, {}]]
    env.reset()
    assert env.last()[1:] == (0, False, False, {})
    env.step(ILLEGAL)


def test_a_truncation_pays_nothing():
    env = started(max_actions=3, draw_reward=-1)
    for _ in range(3):
        assert not any(env.truncations.values())
        env.step(greedy(env.game))
    assert last_words(env) == [[0, False, True, {}]] * 2


def test_a_win_on_the_last_allowed_action_is_no_truncation():
    env = started(ABOUT_TO_WIN, max_actions=1)
    env.step(WIN)
    assert last_words(env)[0] == [1, True, False, {}]


def test_malice_is_paid_to_the_giver_and_charged_to_the_taker():
    env = started(
        table(player("2C 8H", "5C"), player("9H", "6C")), rules="malice", progress_reward=0.5
    )
    env.step(encode_action("malice", 0))
    assert env.rewards == {"player_0": 0.5, "player_1": -0.5}


@pytest.mark.parametrize("rules", RULE_SETS)
def test_the_rewards_that_arrive_add_up_to_the_game(rules):
    env = started(rules=rules, progress_reward=0.25)
    start, totals = env.game.position(), dict.fromkeys(env.agents, 0)
    for agent in env.agent_iter():
        _, reward, terminated, _, _ = env.last()
        totals[agent] += reward
        env.step(None if terminated else greedy(env.game))
    for seat, (before, after) in enumerate(
        zip(start["players"], env.game.position()["players"], strict=True)
    ):
        progress = len(before["payoff"]) - len(after["payoff"])
        assert totals[f"player_{seat}"] == progress / 4 + (1 if env.game.winner == seat else -1)


def test_each_player_sees_their_side_and_only_the_mover_has_actions():
    env, game = started(), Game(seed=0)
    assert env.agent_selection == f"player_{game.to_move}"
    for seat, agent in enumerate(env.agents):
        mask = game.action_mask().astype(np.int8) * (seat == game.to_move)
        assert_same(env.observe(agent), {"observation": game.observe(seat), "action_mask": mask})
        for key, array in env.observe(agent).items():
            assert not np.shares_memory(array, env.observe(agent)[key])


@pytest.mark.parametrize(
    ("mode", "action"), [("raise", ILLEGAL), ("forfeit", 142), ("forfeit", -1)]
)
def test_a_refused_action_changes_nothing(mode, action):
    env = started(ABOUT_TO_WIN, illegal_action=mode)
    before = env.last()
    with pytest.raises(InputError, match=str(action)):
        env.step(action)
    assert_same(env.last(), before)


def test_calls_out_of_order_are_refused():
    env = spite_env.env(render_mode="ansi")
    for call in (env.last, env.render, env.episode, lambda: env.step(0)):
        with pytest.raises(InputError, match="no game has started"):
            call()
    env.reset(options={"position": ABOUT_TO_WIN})
    with pytest.raises(InputError, match="in each round"):
        list(env.agent_iter(max_iter=2))
    with pytest.raises(InputError, match="belongs to an environment"):
        env.game.step(WIN)
    env.step(WIN)
    with pytest.raises(InputError, match="must be None"):
        env.step(WIN)
    last_words(env)
    with pytest.raises(InputError, match="has ended"):
        env.step(None)
    with pytest.raises(InputError, match="already over"):
        env.reset(options={"position": env.game.position()})


@pytest.mark.parametrize(
    "make", [spite_env.env, lambda **keywords: spite_env.GameBatch(1, **keywords)]
)
def test_an_unknown_keyword_is_refused_with_the_one_that_was_meant(make):
    with pytest.raises(spite_env.InputError, match=r"'encodng'.*did you mean 'encoding'"):
        make(encodng="moves")
