"""The tensor holds what the player may know, as documented, and nothing else."""

import copy
import dataclasses
import random

import numpy as np
import pytest
from hypothesis import given

import spite_env
from env.engine.plain_rules import SUITS, rank, suit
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
from spite_env import Game
from spite_env.encodings.tensor import SECTIONS


def plain_tensor(game, seat):
    """Each section as its description has it, from the player's view alone."""
    view = game.view(seat)
    out = {name: np.zeros(section.shape) for name, section in SECTIONS.items()}
    sides = view["players"][seat], view["players"][1 - seat]
    for side, who in enumerate(sides):
        target = [suit(card) for card in sides[1 - side]["payoff"][-1:]]
        for card in who["hand"] if side == 0 else []:
            out["hand"][rank(card) - 1] += 1 / 5
            out["hand_in_suit"][rank(card) - 1] = any(
                rank(other) == rank(card) and suit(other) in target for other in who["hand"]
            )
        out["hand_sizes"][side] = len(who["hand"]) / 5
        out["bonus_kings"][side] = len(who["bonus"]) / 8
        out["payoff_sizes"][side] = len(who["payoff"]) / 104
        for depth, card in enumerate(filter(None, who["payoff"][::-1][:3])):
            out["payoff_ranks"][side, depth, rank(card) - 1] = 1
            out["payoff_suits"][side, SUITS.index(suit(who["payoff"][-1]))] = 1
        for number, pile in enumerate(who["discards"]):
            out["discard_sizes"][side, number] = len(pile) / 104
            out["discard_in_suit"][side, number] = bool(pile) and suit(pile[-1]) in target
            for depth, card in enumerate(pile[::-1][:3]):
                out["discard_ranks"][side, number, depth, rank(card) - 1] = 1
            for card in pile[:-3]:
                out["discard_rest"][side, number, rank(card) - 1] += 1 / 8
    for number in range(game.rules.build_stacks):
        out["stack_heights"][number, len(view["builds"][number])] = 1
    out["stock_size"][0] = len(view["stock"]) / 104
    out["cleared_size"][0] = len(view["cleared"]) / 104
    out["to_move"][0] = game.to_move == seat and not game.is_over
    return np.concatenate([section.ravel() for section in out.values()])


def check_tensors(game):
    for seat in (0, 1):
        tensor = game.observe(seat)
        assert tensor.dtype == np.float32
        assert 0 <= tensor.min() <= tensor.max() <= 1
        assert np.abs(tensor - plain_tensor(game, seat)).max() < 1e-6


@seeded(40)
@given(any_switches)
def test_the_tensor_is_as_described(switches):
    game, rng = Game(dataclasses.asdict(switches), 0), random.Random(0)
    for step in range(300):
        game.step(lively_action(game, rng))
        if step % 5 == 0 or game.is_over:
            check_tensors(game)
        if game.is_over:
            break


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
