"""Between the engine's record and plain Python: switches and positions in, positions out."""

import functools
from typing import Any

import numpy as np

from spite_env.engine.state import (
    FIFTH_DECK,
    KING,
    NO_CARD,
    PLAYING,
    SUITS,
    SWITCHES,
    USUAL_GAME,
    WIDE_GAME,
)
from spite_env.notation.cards import card_rank, cards_in_play
from spite_env.notation.positions import Position
from spite_env.switches import Rules, is_wide_table


def switches(rules: Rules) -> np.ndarray:
    values = vars(rules) | {
        "high_card_starts": rules.first_player == "high_card",
        "recycle_at_once": rules.recycle == "at_once",
        "fewer_cards_win": rules.stalemate == "fewer_cards",
        "passes": rules.stalemate == "pass",
    }
    return np.array(tuple(values[name] for name in SWITCHES.names or ()), SWITCHES)


def game_type(rules: Rules) -> np.dtype:
    return WIDE_GAME if is_wide_table(rules) else USUAL_GAME


def _deck_and_bit(card: int) -> tuple[int, int]:
    """Where a hand's sets have the card."""
    is_fifth = card >= FIFTH_DECK
    return 4 if is_fifth else card % 2 + card // 128 * 2, 1 << (card % 128 // 2 - SUITS * is_fifth)


@functools.cache
def _as_held(rules: Rules) -> list[tuple[str, int, int]]:
    return [(name, *_deck_and_bit(card)) for card, name in cards_in_play(rules).items()]


def read_position(game: Any, rules: Rules) -> Position:
    beneath, card_names = game["beneath"].tolist(), cards_in_play(rules)

    def names(pile: Any) -> list[str]:
        card, cards = int(pile["top"]), []
        for _ in range(pile["size"]):
            cards.append(card_names[card])
            card = beneath[card]
        return cards[::-1]

    def read_player(player: Any) -> dict[str, Any]:
        sets = player["held"].tolist()
        held = [name for name, deck, bit in _as_held(rules) if sets[deck] & bit]
        bonus = [card for card in held if card_rank(card) == KING and rules.bonus_kings]
        return {
            "payoff": names(player["payoff"]),
            "payoff_seen": int(player["payoff_seen"]),
            "hand": held[: len(held) - len(bonus)],
            "discards": [names(pile) for pile in player["discards"]],
            "bonus": bonus,
        }

    return {
        "to_move": int(game["to_move"]),
        "stock": [card_names[card] for card in game["stock"][: game["stock_size"]].tolist()],
        "cleared": names(game["cleared"]),
        "builds": [names(stack) for stack in game["builds"]],
        "players": [read_player(player) for player in game["players"][: rules.players]],
    }


def write_position(game: Any, position: Position, rules: Rules) -> None:
    """Lay out a position that `parse_position` has passed."""
    unused: dict[str, list[int]] = {}
    for card, name in reversed(cards_in_play(rules).items()):
        unused.setdefault(name, []).append(card)

    def lay(pile: Any, names: list[str]) -> None:
        top = NO_CARD
        for name in names:
            card = unused[name].pop()
            game["beneath"][card], top = top, card
        pile["top"], pile["size"] = top, len(names)

    game["status"], game["to_move"] = PLAYING, position["to_move"]
    game["stock_size"] = len(position["stock"])
    game["stock"][: len(position["stock"])] = [unused[name].pop() for name in position["stock"]]
    lay(game["cleared"], position["cleared"])
    for stack, names in zip(game["builds"], position["builds"], strict=True):
        lay(stack, names)
    for player, given in zip(game["players"], position["players"], strict=False):
        lay(player["payoff"], given["payoff"])
        for pile, names in zip(player["discards"], given["discards"], strict=True):
            lay(pile, names)
        player["payoff_seen"], player["hand_size"] = given["payoff_seen"], len(given["hand"])
        player["held"] = 0
        for name in given["hand"] + given["bonus"]:
            deck, bit = _deck_and_bit(unused[name].pop())
            player["held"][deck] |= bit
