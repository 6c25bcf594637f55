"""The tensor holds what the player may know, as documented, and nothing else."""

import copy
import dataclasses
import random

import numpy as np
import pytest
from hypothesis import given

import spite_env
from env.encodings.extremes import EXTREMES, played_on
from env.encodings.plain_tensor import plain_hidden, plain_tensor
from env.support import (
    RULE_SETS,
    any_switches,
    assert_same,
    game_after,
    lively_action,
    make,
    player,
    seeded,
    table,
)
from spite_env import ENCODINGS, Game
from spite_env.encodings import state_layout


def check_tensors(game):
    features = ENCODINGS["tensor"].for_rules(game.rules).features
    for seat in range(game.rules.players):
        mover = None if game.is_over else game.to_move
        expected = plain_tensor(game.view(seat), seat, mover, game.rules)
        check_sections(game.observe(seat), features, expected)


def check_state(game):
    env, seat = spite_env.env(rules=game.rules), game.to_move
    env.reset(0, {"position": game.position()})
    seen = plain_tensor(game.view(seat), seat, seat, game.rules)
    assert env.state() in env.state_space
    features = state_layout(game.rules.players).features()
    check_sections(env.state(), features, seen | plain_hidden(game.position(), seat))


def check_sections(array, features, expected):
    assert features.keys() == expected.keys()
    wanted = np.concatenate([np.ravel(expected[name]) for name in features]).clip(0, 1)
    assert array.dtype == np.float32 and 0 <= array.min() <= array.max() <= 1
    wrong = np.flatnonzero(np.abs(array - wanted) >= 1e-6)
    assert {
        name for name, f in features.items() for i in wrong if f.at.start <= i < f.at.stop
    } == set()


@pytest.mark.slow
@seeded(50)
@given(any_switches)
def test_the_tensor_and_the_state_are_as_described(switches):
    game, rng = Game(dataclasses.asdict(switches), 0), random.Random(0)
    for step in range(300):
        game.step(lively_action(game, rng))
        if step % 15 == 0 or game.is_over:
            check_tensors(game)
        if game.is_over:
            break
        if step % 45 == 0:
            check_state(game)


@pytest.mark.parametrize("name", EXTREMES)
def test_extreme_positions_have_their_tensors_and_states(name):
    for game in played_on(name):
        check_tensors(game)
        if not game.is_over:
            check_state(game)


def test_the_fullest_piles_stay_within_the_space():
    eights = "7C 7C 7D 7D 7H 7H 7S 7S 2C 2D 2H"
    hand = "9C 9C 9D 9H 9H"
    check_tensors(Game.from_position(table(player("5H", hand, [eights]), player("8H"))))
    check_tensors(Game.from_position(table(player("5H", hand), player("8H"), has_stock=False)))


def all_that_is_shown(position, rules, seed):
    seat, options = position["to_move"], {"position": position}
    aec = spite_env.env(rules=rules, render_mode="ansi", render_player=seat)
    aec.reset(seed, options)
    single = make(rules=rules, render_mode="rgb_array", render_player="learner")
    sentences = [aec.game.describe(action) for action in range(spite_env.NUM_ACTIONS)]
    return (
        aec.last(),
        aec.render(),
        single.reset(seed=seed, options=options),
        single.render(),
        sentences,
    )


@pytest.mark.parametrize("rules", RULE_SETS)
@pytest.mark.parametrize("steps", [0, 45, 110])
def test_hidden_cards_change_nothing_that_is_shown(rules, steps):
    game = game_after(steps, rules)
    other = game.resample(game.to_move, seed=1)
    assert other.position() != game.position()
    assert_same(
        all_that_is_shown(game.position(), rules, 1), all_that_is_shown(other.position(), rules, 2)
    )
    next_player = 1 - game.to_move
    other = game.resample(next_player, seed=1)
    assert_same(game.observe(next_player), other.observe(next_player))
    assert game.render(next_player) == other.render(next_player)


def test_each_visible_card_changes_the_tensor_and_the_text():
    mine = player("2C 3C 4C", "5C 6C", ["7C 8C 9C TC JC", "2D"]) | {"payoff_seen": 3}
    theirs = player("3D 4D", "5D", ["6D 7D 8D 9D"]) | {"payoff_seen": 2}
    position = table(mine, theirs)
    game = Game.from_position(position)
    piles = [lambda p: p["players"][0]["hand"]]
    for seat in (0, 1):
        piles.append(lambda p, seat=seat: p["players"][seat]["payoff"])
        piles.append(lambda p, seat=seat: p["players"][seat]["discards"][0])
    for pile_of in piles:
        for place in range(len(pile_of(position))):
            changed = copy.deepcopy(position)
            pile, stock = pile_of(changed), changed["stock"]
            pile[place], stock[stock.index("QS")] = "QS", pile[place]
            other = Game.from_position(changed)
            assert (other.observe(0) != game.observe(0)).any()
            assert other.render(0) != game.render(0)
