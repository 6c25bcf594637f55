"""Between the engine's record and plain Python: switches and positions in, positions out."""

from typing import Any

import numpy as np

from spite_env.engine.state import KING, NO_CARD, PLAYING, SWITCHES
from spite_env.notation.cards import CARD_NAMES, card_rank
from spite_env.notation.positions import Position
from spite_env.switches import Rules


def switches(rules: Rules) -> np.ndarray:
    values = rules.to_dict() | {
        "high_card_starts": rules.first_player == "high_card",
        "recycle_at_once": rules.recycle == "at_once",
        "fewer_cards_win": rules.stalemate == "fewer_cards",
    }
    return np.array(tuple(values[name] for name in SWITCHES.names or ()), SWITCHES)


def read_position(game: Any) -> Position:
    beneath = game["beneath"].tolist()

    def names(pile: Any) -> list[str]:
        card, cards = int(pile["top"]), []
        for _ in range(pile["size"]):
            cards.append(CARD_NAMES[card])
            card = beneath[card]
        return cards[::-1]

    def read_player(player: Any) -> dict[str, Any]:
        sets = player["held"].tolist()
        held = [name for card, name in enumerate(CARD_NAMES) if sets[card & 1] >> (card >> 1) & 1]
        bonus = [card for card in held if card_rank(card) == KING and game["rules"]["bonus_kings"]]
        return {
            "payoff": names(player["payoff"]),
            "payoff_seen": int(player["payoff_seen"]),
            "hand": held[: len(held) - len(bonus)],
            "discards": [names(pile) for pile in player["discards"]],
            "bonus": bonus,
        }

    return {
        "to_move": int(game["to_move"]),
        "stock": [CARD_NAMES[card] for card in game["stock"][: game["stock_size"]].tolist()],
        "cleared": names(game["cleared"]),
        "builds": [names(stack) for stack in game["builds"]],
        "players": [read_player(player) for player in game["players"]],
    }


def write_position(game: Any, position: Position) -> None:
    """Lay out a position that `parse_position` has passed."""
    unused = {name: [card + 1, card] for card, name in list(enumerate(CARD_NAMES))[::2]}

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
    for player, given in zip(game["players"], position["players"], strict=True):
        lay(player["payoff"], given["payoff"])
        for pile, names in zip(player["discards"], given["discards"], strict=True):
            lay(pile, names)
        player["payoff_seen"], player["hand_size"] = given["payoff_seen"], len(given["hand"])
        player["held"] = 0
        for name in given["hand"] + given["bonus"]:
            card = unused[name].pop()
            player["held"][card & 1] |= 1 << (card >> 1)
