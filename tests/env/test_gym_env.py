"""The Gymnasium environment of one game."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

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
    make,
    player,
    table,
)
from spite_env import Game, InputError, encode_action

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("rules", RULE_SETS)
def test_gymnasium_checks(rules):
    with pytest.warns(UserWarning, match="forfeits the game") as caught:
        check_env(make(rules=rules))
    assert all("forfeits the game" in str(warning.message) for warning in caught)


def test_stable_baselines_checks():
    checker = pytest.importorskip("stable_baselines3.common.env_checker")
    with pytest.warns(UserWarning, match="forfeits the game") as caught:
        checker.check_env(make(), skip_render_check=False)
    assert all("forfeits the game" in str(warning.message) for warning in caught)


@pytest.mark.parametrize(
    ("position", "action", "options", "expected"),
    [
        (ABOUT_TO_WIN, WIN, {}, (1, True, False, 1)),
        (ABOUT_TO_WIN, WIN, {"max_actions": 1}, (1, True, False, 1)),
        (ABOUT_TO_WIN, WIN, {"progress_reward": 0.5}, (1.5, True, False, 1)),
        (ABOUT_TO_WIN, DISCARD_NINE, {"progress_reward": 0.5}, (-1, True, False, -1)),
        (ABOUT_TO_DRAW, DISCARD_NINE, {}, (-1, True, False, 0)),
        (ABOUT_TO_DRAW, DISCARD_NINE, {"draw_reward": 0.25}, (0.25, True, False, 0)),
        (ABOUT_TO_WIN, DISCARD_NINE, {"max_actions": 1}, (0, False, True, 0)),
    ],
)
def test_each_ending(position, action, options, expected):
    env = make(**options)
    env.reset(options={"position": position})
    _, reward, terminated, truncated, info = env.step(action)
    assert (reward, terminated, truncated, info["outcome"]) == expected
    assert (type(reward), type(terminated), type(truncated)) == (float, bool, bool)
    assert "illegal_action" not in info
    assert info["action_mask"].all()  # Never the opponent's actions, which would show its hand.
    with pytest.raises(InputError, match="has ended"):
        env.step(action)


def test_a_forfeit_warns_at_the_callers_line_through_the_wrappers():
    env = gym.make(ID, draw_reward=0)
    env.reset(seed=0)
    with pytest.warns(UserWarning, match="ReplaceIllegalActions") as caught:
        _, reward, terminated, _, info = env.step(ILLEGAL)
    assert [warning.filename for warning in caught] == [__file__]
    assert (reward, terminated, info["outcome"], info["illegal_action"]) == (-1, True, -1, True)


def test_an_illegal_action_can_raise_instead():
    env = make(illegal_action="raise")
    env.reset(options={"position": ABOUT_TO_WIN})
    with pytest.raises(InputError, match="no Malice plays"):
        env.step(ILLEGAL)
    assert env.step(np.array(WIN, np.uint8))[1] == 1


@pytest.mark.parametrize("rules", RULE_SETS)
@pytest.mark.parametrize("seat", [0, 1])
def test_a_step_includes_greedys_whole_reply(rules, seat):
    env = make(rules=rules, seat=seat, progress_reward=0.25)
    observation, info = env.reset(seed=4)
    game, total = env.game.copy(), 0
    cards = len(game.position()["players"][seat]["payoff"])
    while not game.is_over:
        assert env.seat == game.to_move == seat
        assert_same((observation, env.action_masks()), (game.observe(seat), game.action_mask()))
        assert_same(info, {"action_mask": game.action_mask().astype(np.int8)})
        observation, reward, _, _, info = env.step(greedy(game))
        total += reward
        game.step(greedy(game))
        while game.to_move != seat and not game.is_over:
            game.step(greedy(game))
    assert_same(observation, game.observe(seat))
    assert info["outcome"] == (1 if game.winner == seat else -1)
    assert total == info["outcome"] + (cards - len(game.position()["players"][seat]["payoff"])) / 4


def test_malice_before_the_learners_first_move_is_not_charged():
    env = make(rules="malice", seat=1, progress_reward=1.0)
    env.reset(options={"position": table(player("5C", "8H QC"), player("9H", "6C 6D 6S TC TD"))})
    assert env.game.position()["players"][1]["payoff"] == ["9H", "8H"]
    assert env.step(encode_action("discard", 6, 0))[1] == 0


def test_reset_gives_a_live_game_though_the_opponent_can_win_first():
    env, redeals = make(rules={"payoff_size": 1}, seat=1), 0
    for seed in range(300):
        env.reset(seed=seed)
        assert (env.game.is_over, env.game.to_move) == (False, 1)
        redeals += env.game.seed != seed
    assert redeals > 0


def test_a_position_that_cannot_be_played_is_refused():
    env = make(seat=1)
    with pytest.raises(InputError, match="before the learner's first move"):
        env.reset(options={"position": ABOUT_TO_WIN})
    env.reset(seed=0)
    won = Game.from_position(ABOUT_TO_WIN)
    won.step(WIN)
    with pytest.raises(InputError, match="already over"):
        env.reset(options={"position": won.position()})
    assert env.game.seed == 0


def test_results_are_fresh_arrays():
    env = make()
    observation, info = env.reset(seed=0)
    kept = observation.copy(), info["action_mask"].copy()
    env.step(greedy(env.game))
    assert_same((observation, info["action_mask"]), kept)


def test_the_rules_are_known_before_reset():
    assert gym.make(ID, rules="malice").get_wrapper_attr("rules") == Game("malice").rules


def test_nothing_works_before_reset():
    env = make(render_mode="ansi")
    for call in (env.action_masks, env.render, env.episode, lambda: env.step(0)):
        with pytest.raises(InputError, match="call reset"):
            call()


def test_a_misspelt_keyword_gets_a_suggestion():
    with pytest.raises(InputError, match="did you mean 'opponent'"):
        gym.make(ID, oponent="random")
