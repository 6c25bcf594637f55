"""The sections of the tensor and the state, as their descriptions have them, before clipping."""

import numpy as np

from env.encodings.plain_features import for_seat, from_seat
from env.engine.plain_rules import SUITS, rank, same_suit, suit


def counts(cards):
    return np.bincount([rank(card) - 1 for card in cards], minlength=13)


def from_the_top(pile, depth):
    """One-hot ranks, with zeros for a card that is missing or unseen."""
    ranks = np.zeros((depth, 13))
    for place, card in enumerate(pile[::-1][:depth]):
        if card:
            ranks[place, rank(card) - 1] = 1
    return ranks


def in_suit(cards, following):
    return [card for card in cards for top in following["payoff"][-1:] if same_suit(card, top)]


def with_followers(position, seat):
    players = from_seat(position, seat)
    return list(zip(players, players[1:] + players[:1], strict=True))


def of_hand(who, following):
    return {
        "hand": counts(who["hand"]) / 5,
        "hand_in_suit": counts(in_suit(who["hand"], following)) > 0,
    }


def of_side(who, following):
    piles = who["discards"]
    return {
        "hand_sizes": len(who["hand"]) / 5,
        "bonus_kings": len(who["bonus"]) / 8,
        "payoff_ranks": from_the_top(who["payoff"], 3),
        "payoff_suits": [each in map(suit, who["payoff"][-1:]) for each in SUITS],
        "payoff_sizes": len(who["payoff"]) / 104,
        "discard_ranks": [from_the_top(pile, 3) for pile in piles],
        "discard_rest": [counts(pile[:-3]) / 8 for pile in piles],
        "discard_sizes": [len(pile) / 104 for pile in piles],
        "discard_in_suit": [bool(in_suit(pile[-1:], following)) for pile in piles],
    }


def plain_tensor(view, seat, mover, rules):
    """`mover` is None once the game is over."""
    pairs = with_followers(view, seat)
    own, other, *further = (of_side(*pair) for pair in pairs)
    sections = of_hand(*pairs[0]) | {name: [own[name], other[name]] for name in own}
    for places, side in enumerate(further, start=2):
        sections |= for_seat(places, side | {"to_move": mover == (seat + places) % rules.players})
    return sections | {
        "stack_heights": [
            [number < rules.build_stacks and len(stack) == height for height in range(12)]
            for number, stack in enumerate(view["builds"])
        ],
        "stock_size": len(view["stock"]) / 104,
        "cleared_size": len(view["cleared"]) / 104,
        "to_move": mover == seat,
    }


def plain_hidden(position, seat):
    """What the state has after the tensor."""
    pairs = with_followers(position, seat)
    coming = [from_the_top(who["payoff"][:-1], 5) for who, _ in pairs]
    sections = {f"other_{name}": value for name, value in of_hand(*pairs[1]).items()}
    for places in range(2, len(pairs)):
        sections |= for_seat(places, of_hand(*pairs[places]) | {"coming_payoff": coming[places]})
    return sections | {
        "coming_payoff": coming[:2],
        "coming_stock": from_the_top(position["stock"], 10),
        "seat": seat / (len(pairs) - 1),
    }
