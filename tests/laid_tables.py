"""Positions at any table, and a short game in which players are passed over."""

import dataclasses
import itertools

from spite_env import Game, Rules, encode_action
from spite_env.notation.cards import card_rank, cards_in_play


def laid(rules, *seats, builds=(), has_stock=True):
    """Player 0 is to move. A seat is its payoff pile, its hand, and any discard piles.

    The other cards are the stock, or lie beneath the last seat's payoff pile.
    """
    rest = list(cards_in_play(Rules.parse(rules)).values())

    def taken(texts, count):
        piles = [text.split() for text in [*texts, *[""] * count][:count]]
        for card in (card for pile in piles for card in pile):
            rest.remove(card)
        return piles

    players = [
        {"payoff": payoff, "hand": hand, "discards": discards}
        for payoff, hand, *discards in (taken(seat, 6) for seat in seats)
    ]
    position = {"to_move": 0, "builds": taken(builds, 4), "players": players, "stock": rest}
    if not has_stock:
        players[-1]["payoff"][:0], position["stock"] = rest, []
    return Game.from_position(position, rules, seed=0)


def game_with_passes(hidden="12"):
    """Seat 0 ends a turn without a discard. Then seat 1 has two in a row, and a third begins."""
    seats = ("9", "1"), ("10", f"7 8 {hidden} W", "5 4"), ("11", "")
    game = laid("skipbo,players=3", *seats, has_stock=False)
    for move in ("build", 1, 0), ("build", 13, 0), ("discard", 7, 1), ("discard", 8, 2):
        game.step(encode_action(*move))
    return dataclasses.replace(game.episode(), players=("ann", "bob", "cy"))


def crowded(rules, seed=0):
    """Deep discard piles and many seen payoff cards at every seat, with player 0 to move."""
    position = Game(rules, seed).position() | {"to_move": 0}
    players, is_plain = position["players"], lambda card: card_rank(card) != 13
    spare = position["stock"][::-1]
    for player in players:
        spare += player["payoff"][:-11]
        del player["payoff"][:-11]
    for seat, player in enumerate(players):
        known = len(list(itertools.takewhile(is_plain, player["payoff"][::-1])))
        player["payoff_seen"] = max(known, 1)
        for pile, depth in zip(
            player["discards"], (1, 2, 2, 3) if seat else (14, 6, 2, 0), strict=True
        ):
            for card in list(filter(is_plain, spare))[
                : depth * (5 if len(players) == 2 and seat else 1)
            ]:
                pile.append(card)
                spare.remove(card)
    return Game.from_position(position | {"stock": spare}, rules, seed)
