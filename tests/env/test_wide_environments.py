"""Every way in, at each number of seats: the libraries' checks, turns and rewards."""

import random
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, seed_test

import spite_env
from env.engine.plain_rules import PlainGame
from env.support import (
    DISCARD_NINE,
    ID,
    ILLEGAL,
    WIDE_TABLES,
    WIN,
    assert_same,
    greedy,
    last_words,
    lively_action,
    make,
    player,
    switches_of,
    table_for,
)
from spite_env import ENCODINGS, Game, GameBatch, InputError, Rules, encode_action
from spite_env.encodings.observations import pick

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*forfeits the game")
each_table = pytest.mark.parametrize("rules", WIDE_TABLES)
each_encoding = pytest.mark.parametrize("encoding", ENCODINGS)
each_size = pytest.mark.parametrize("seats", range(2, 7))


def payoff_sizes(game):
    return np.array([len(who["payoff"]) for who in game.position()["players"]])


@each_table
@each_encoding
def test_the_libraries_checks(rules, encoding):
    warnings.filterwarnings("ignore", "Observation (is not a NumPy|space for each agent)")
    check_env(make(rules=rules, encoding=encoding), skip_render_check=True)
    api_test(spite_env.env(rules=rules, encoding=encoding), num_cycles=100)
    seed_test(lambda: spite_env.env(rules=rules, encoding=encoding), num_cycles=10)


@each_size
def test_num_players_is_the_switch(seats):
    rules = Rules.parse(f"skipbo,payoff_size=20,players={seats}")
    for given in "skipbo,payoff_size=20", Rules.parse("skipbo,payoff_size=20"), str(rules), rules:
        env = spite_env.env(rules=given, num_players=seats)
        env.reset(seed=0)
        assert env.game.rules == rules
        assert env.agents == env.possible_agents == [f"player_{seat}" for seat in range(seats)]
    with pytest.raises(InputError, match="agent"):
        env.observe(f"player_{seats}")
    for call in (
        env.game.view,
        env.game.observe,
        env.game.resample,
        lambda seat: make(rules=rules, seat=seat),
    ):
        with pytest.raises(InputError, match=f"not {seats}"):
            call(seats)


@pytest.mark.parametrize(
    ("rules", "num_players", "cause"),
    [
        ("skipbo,players=3", 4, "num_players is 4, but the rules have players=3"),
        ("players=2", 3, "num_players is 3, but the rules have players=2"),
        ({"players": 3}, 2, "num_players is 2, but the rules have players=3"),
        (Rules(players=3), 4, "num_players is 4, but the rules have players=3"),
        ("skipbo", 5, "add payoff_size=20"),
        *(("standard", bad, "num_players must be") for bad in (1, 7, True, 2.5, "three")),
    ],
)
def test_num_players_that_does_not_fit_is_refused(rules, num_players, cause):
    with pytest.raises(InputError, match=cause):
        spite_env.env(rules=rules, num_players=num_players)


@each_table
@each_encoding
def test_the_aec_environment_and_the_batch_follow_the_game(rules, encoding):
    options = {"rules": rules, "encoding": encoding, "progress_reward": 0.25}
    env, batch = spite_env.env(**options), GameBatch(2, seed=[7, 1], record=True, **options)
    game, totals = Game(rules, seed=1), dict.fromkeys(env.possible_agents, 0)
    env.reset(seed=1)
    dealt, paid = payoff_sizes(game), 0
    while not game.is_over:
        assert (env.agent_selection, batch.to_move[1]) == (f"player_{game.to_move}", game.to_move)
        (seen, reward, *_), expected = env.last(), ENCODINGS[encoding].encode(game)
        totals[env.agent_selection] += reward
        assert_same((seen["observation"], seen["action_mask"].astype(bool)), expected)
        assert_same((pick(batch.observe(), 1), batch.action_mask()[1]), expected)
        assert_same(batch.state()[1], env.state())
        # Greedy may name a twin of the move that has the slot.
        actions = ENCODINGS[encoding].actions(game)
        slot = (
            actions.tolist().index(greedy(game))
            if greedy(game) in actions
            else expected[1].argmax()
        )
        game.step(actions[slot]), env.step(slot)
        rewards, terminated, _ = batch.step([batch.action_mask()[0].argmax(), slot])
        assert rewards[1].tolist() == pytest.approx(list(env.rewards.values()))
        assert (terminated[1], set(env.terminations.values())) == (game.is_over, {game.is_over})
        paid += rewards[1]
    assert env.episode() == batch.episode(1) == game.episode()
    results = PlainGame(game.position(), switches_of(rules)).rewards
    due = pytest.approx(results + (dealt - payoff_sizes(game)) / 4)
    assert paid == due
    assert np.add(list(totals.values()), [told[0] for told in last_words(env)]) == due
    assert not batch.step([0, 0])[0][1].any()


def endings(seats):
    """By name: the rules' stalemate, a position, the last seat's action, and what each is paid."""
    others, loss = [player("8", "5")] * (seats - 1), -1 / (seats - 1)
    stuck = [player("8"), *[player("8 8")] * (seats - 2)]
    return {
        "win": ("pass", [*others, player("1", "9")], WIN, [loss] * (seats - 1) + [1]),
        "forfeit": ("pass", [*others, player("1", "9")], ILLEGAL, [-loss] * (seats - 1) + [-1]),
        "fewer cards": (
            "fewer_cards",
            [*stuck, player("7", "9")],
            DISCARD_NINE,
            [1] + [loss] * (seats - 1),
        ),
        "draw": ("pass", [*stuck, player("7", "9")], DISCARD_NINE, [0.125] * seats),
    }


@each_size
@pytest.mark.parametrize("name", endings(2))
def test_each_ending_pays_every_seat(seats, name):
    stalemate, players, action, expected = endings(seats)[name]
    rules = f"skipbo,payoff_size=5,players={seats},stalemate={stalemate}"
    options = {
        "position": table_for(rules, *players, has_stock=action != DISCARD_NINE)
        | {"to_move": seats - 1}
    }
    env, single = spite_env.env(rules=rules, draw_reward=0.125), make(rules=rules)
    env.reset(0, options), single.reset(seed=0, options=options)
    env.step(action)
    rewards, terminated, truncated, infos = zip(*last_words(env), strict=True)
    assert rewards == pytest.approx(expected) and all(terminated) and not any(truncated)
    assert name == "draw" or sum(rewards) == pytest.approx(0)
    assert infos == ({},) * (seats - 1) + ({"illegal_action": True} if name == "forfeit" else {},)
    _, reward, terminated, _, info = single.step(action)
    # By default, a draw costs a lone learner as much as a loss.
    own, outcome = (
        (-1 / (seats - 1), 0) if name == "draw" else (expected[-1], np.sign(expected[-1]))
    )
    assert (reward, terminated, info["outcome"]) == (pytest.approx(own), True, outcome)


@each_table
def test_a_forfeit_and_a_truncation_in_the_batch(rules):
    batch = GameBatch(12, rules=rules, seed=0, max_actions=1, draw_reward=5)
    movers, seats, actions = batch.to_move, batch.rules.players, batch.action_mask().argmax(axis=1)
    actions[:6] = batch.action_mask()[:6].argmin(axis=1)
    rewards, terminated, truncated = batch.step(actions)
    expected = np.where(movers[:6, None] == np.arange(seats), -1, 1 / (seats - 1))
    assert rewards[:6] == pytest.approx(expected) and not rewards[6:].any()
    assert terminated.tolist() == (~truncated).tolist() == [True] * 6 + [False] * 6


def test_malice_is_charged_to_the_next_seat_alone():
    rules = "malice,players=3"
    position = table_for(rules, player("9H", "6C"), player("9H", "6D"), player("2C 8H", "5C"))
    env = spite_env.env(rules=rules, progress_reward=0.5)
    env.reset(0, {"position": position | {"to_move": 2}})
    env.step(encode_action("malice", 0))
    assert env.rewards == {"player_0": -0.5, "player_1": 0, "player_2": 0.5}


@each_table
def test_a_lone_learner_meets_the_game_at_its_own_turns(rules):
    env, rng = make(rules=rules, progress_reward=0.25), random.Random(0)
    for seed in range(3):
        observation, info = env.reset(seed=seed)
        game, seat, total = env.game.copy(), env.seat, 0
        dealt = payoff_sizes(game)[seat]
        while "outcome" not in info:
            assert game.to_move == seat
            assert_same((observation, env.action_masks()), (game.observe(seat), game.action_mask()))
            game.step(action := lively_action(game, rng))
            while game.to_move != seat and not game.is_over:
                game.step(greedy(game))
            observation, reward, terminated, _, info = env.step(action)
            total += reward
        assert terminated and env.game.position() == game.position()
        assert_same(env.state()[: len(observation)], observation)
        assert_same(observation, game.observe(seat))
        result = PlainGame(game.position(), switches_of(rules)).rewards[seat]
        assert info["outcome"] == np.sign(result)
        result = result or -1 / (game.rules.players - 1)
        assert total == pytest.approx(result + (dealt - payoff_sizes(game)[seat]) / 4)


@each_table
def test_the_learner_gets_each_seat_as_often(rules):
    envs = gym.make_vec(ID, 3000, rules=rules)
    envs.reset(seed=0)
    shares = np.bincount(envs.get_attr("seat")) / 3000
    assert shares == pytest.approx([1 / envs.rules.players] * envs.rules.players, abs=0.03)
