"""Positions that no deal would give, whose counts pass the divisors and the range of a byte."""

import random

from env.support import lively_action, player, table_for
from spite_env import Game

SKIPBO, MALICE = "skipbo,players=3", "malice,players=3,decks=3,jokers=2"
WILDS = "W " * 18
KINGS = "KC KD KH KS " * 3 + "XX " * 6
ELEVEN = "1 2 3 4 5 6 7 8 9 10 11"


def numbered(first=None, last=None, **keywords):
    first, last = first or player("7", "1 9 12"), last or player("2", "4")
    return table_for(SKIPBO, first, player("8", "3"), last, **keywords)


def with_the_stock_as(place):
    position = numbered(builds=[ELEVEN])
    place(position)[:0], position["stock"] = position["stock"], []
    return position


def with_every_payoff_card_seen():
    position = numbered(has_stock=False)
    position["players"][2]["payoff_seen"] = len(position["players"][2]["payoff"])
    return position


def with_the_most_moves():
    mine = player("XX", "4H 5H 6H 7C XX", ["KH", "XX", "KC", "XX"])
    builds = ["AC 2C 3C", "AD 2D 3D 4D", "AH 2H 3H 4C 5C", "AS 2S 3S 4S 5S 6S"]
    return table_for(MALICE, mine, player("5H"), player("XX"), builds=builds)


EXTREMES = {
    "a long stock": (SKIPBO, numbered(builds=[ELEVEN])),
    "a long cleared pile": (SKIPBO, with_the_stock_as(lambda p: p["cleared"])),
    "a long payoff pile": (SKIPBO, with_the_stock_as(lambda p: p["players"][0]["payoff"])),
    "a long discard pile": (SKIPBO, with_the_stock_as(lambda p: p["players"][0]["discards"][1])),
    "a long pile further on": (SKIPBO, with_the_stock_as(lambda p: p["players"][2]["discards"][3])),
    "a long seen payoff pile": (SKIPBO, with_every_payoff_card_seen()),
    "every wild in a pile": (SKIPBO, numbered(player("12", "5", [WILDS]))),
    "every wild in a further pile": (SKIPBO, numbered(last=player("12", "5", ["", WILDS]))),
    "a hand of one number": (SKIPBO, numbered(player("2", "1 1 1 1 1", ["1 1 1 1", "1"]))),
    "a hand of wilds": (SKIPBO, numbered(player("12", "W W W W W", ["W"] * 4))),
    "every bonus King": (
        MALICE,
        table_for(
            MALICE, player("QH", "5C", bonus=KINGS), player("4C"), player("9D"), builds=["AC"]
        ),
    ),
    "every bonus King further on": (
        MALICE,
        table_for(MALICE, player("QH", "AC 5C"), player("4C", "3D"), player("9D", bonus=KINGS)),
    ),
    "the most moves": (f"{MALICE},bonus_kings=off", with_the_most_moves()),
}


def played_on(name, steps=8):
    rules, position = EXTREMES[name]
    game, rng = Game.from_position(position, rules, seed=0), random.Random(0)
    yield game
    for _ in range(steps):
        if not game.is_over:
            game.step(lively_action(game, rng))
            yield game
