"""Worked positions for the rules that more seats, jokers and `stalemate=pass` add."""

import pytest

from env.support import DISCARD_NINE, player, table_for
from spite_env import Game, encode_action

ACE_FROM_A_PILE = encode_action("build", 14, 0)


def start(rules, *players, **keywords):
    return Game.from_position(table_for(rules, *players, **keywords), rules, seed=0)


def standing(game):
    return game.to_move, game.is_over, game.winner


def test_malice_goes_on_the_next_players_pile_alone():
    rules = "malice,players=3"
    position = table_for(rules, player("8H", "4C"), player("5S", "4D"), player("QC", "9H 5S 2C"))
    game = Game.from_position(position | {"to_move": 2}, rules)
    assert [each for each in game.legal_actions() if each >= 124] == [encode_action("malice", 9)]
    game.step(encode_action("malice", 9))
    assert [who["payoff"] for who in game.position()["players"]] == [["8H", "9H"], ["5S"], ["QC"]]


@pytest.mark.parametrize(
    ("next_top", "order"),
    [("4D", "KC KS XX KD"), ("4C", "KD KS XX KC"), ("4H", "KC KD KS XX"), ("XX", "KC KD KS XX")],
)
def test_a_joker_sorts_after_the_kings_but_before_the_next_players_suit(next_top, order):
    rules = "players=3,jokers=1,discard_all=true"
    game = start(rules, player("7H", "XX KS KD KC"), player(next_top, "5C"), player("4S", "5D"))
    game.step(encode_action("discard", 13, 0))
    assert game.position()["players"][0]["discards"][0] == order.split()


@pytest.mark.parametrize(("hand", "top"), [("XX", "QC"), ("QC QD QH QS", "XX"), ("XX", "XX")])
def test_a_joker_is_neither_given_nor_covered(hand, top):
    game = start("jokers=1,malice_plays=true", player("7H", hand), player(top, "5C"))
    assert game.legal_actions() and max(game.legal_actions()) < 124


def test_those_without_an_action_are_passed_over_and_none_is_recorded():
    players = player("7H", "9C"), player("8S"), player("8C"), player("8D", "", ["AC"])
    game = start("players=4,stalemate=pass", *players, has_stock=False)
    game.step(DISCARD_NINE)
    assert (standing(game), game.episode().actions) == ((3, False, None), (DISCARD_NINE,))
    game.step(ACE_FROM_A_PILE)
    assert standing(game) == (3, True, None)


@pytest.mark.parametrize("seats", range(2, 7))
def test_the_turn_can_come_straight_back(seats):
    others = [player(f"8{suit}") for suit in "CDHSC"[: seats - 1]]
    rules = f"players={seats},stalemate=pass,payoff_size=5"
    game = start(rules, player("7H", "9C 9D"), *others, has_stock=False)
    game.step(DISCARD_NINE)
    assert standing(game) == (0, False, None)
    game.step(DISCARD_NINE)
    assert standing(game) == (1, True, None)


@pytest.mark.parametrize(
    ("stalemate", "hand", "expected"),
    [
        ("pass", "5C", (2, False, None)),
        ("pass", "", (0, True, None)),
        ("draw", "5C", (0, True, None)),
    ],
)
def test_a_position_whose_mover_has_no_action(stalemate, hand, expected):
    rules = f"players=3,stalemate={stalemate}"
    game = start(rules, player("7H"), player("8S"), player("8C", hand), has_stock=False)
    assert standing(game) == expected
    assert game.episode().game().position() == game.position()


@pytest.mark.parametrize(
    ("piles", "winner"),
    [
        (["7H", "8S 8C", "8D 8H"], 0),
        (["7H 7C", "8S", "8D 8H"], 1),
        (["7H 7C", "8S 8C", "8D"], 2),
        (["7H", "8S 8C", "8D"], None),
        (["7H 7C", "8S", "8D"], None),
    ],
)
def test_fewer_cards_needs_one_smallest_pile(piles, winner):
    players = player(piles[0], "9C"), player(piles[1]), player(piles[2]), player("6C")
    game = start("players=4,stalemate=fewer_cards", *players, has_stock=False)
    game.step(DISCARD_NINE)
    assert standing(game) == (1, True, winner)
