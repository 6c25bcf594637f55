"""A game as the page's data: the table before each move, and the moves.

A table maps each place, such as "builds.2", to its cards with spaces between. After the first, a
frame holds only the places that changed. A card that the page's player has not seen is "??".
"""

import itertools
from typing import Any

from spite_env.engine.actions import FIRST_PILE, PAYOFF
from spite_env.notation.positions import FORMAT_VERSION, SEAT_NAMES, Position
from spite_env.notation.sentences import Move, order
from spite_env.switches import Rules


def frames_of(
    positions: list[Position],
    moves: list[dict[str, Any]],
    rules: Rules,
    seed: int | None,
    ending: str,
    is_over: bool,
) -> dict[str, Any]:
    """`moves`, from `move_on_page`, lead from each position to the next."""
    tables = itertools.pairwise([{}, *map(_table, positions)])
    return {
        "players": SEAT_NAMES[: rules.players],
        "rules": rules.to_dict(),
        "rules_name": str(rules),
        "player": None,
        "seed": None if seed is None else str(seed),  # JavaScript would round the number.
        "position_version": FORMAT_VERSION,
        "first": 0,
        "frames": [dict(sorted(new.items() - old.items())) for old, new in tables],
        "moves": moves,
        "replies": [],
        "ending": ending,
        "is_over": is_over,
    }


def move_on_page(move: Move) -> dict[str, Any]:
    own = f"players.{move.seat}"
    origin = "bonus" if move.is_bonus else "payoff" if move.source == PAYOFF else "hand"
    if move.source >= FIRST_PILE:
        origin = f"discards.{move.source - FIRST_PILE}"
    target = {
        "build": f"builds.{move.target}",
        "discard": f"{own}.discards.{move.target}",
        "malice": f"players.{move.next_seat}.payoff",
    }[move.kind]
    return {"text": order(move), "cards": move.cards, "from": f"{own}.{origin}", "to": target}


def _table(position: Position) -> dict[str, str | int]:
    piles = {name: position[name] for name in ("stock", "cleared")}
    piles |= {f"builds.{index}": stack for index, stack in enumerate(position["builds"])}
    numbers = {"to_move": position["to_move"]}
    for seat, player in enumerate(position["players"]):
        own = f"players.{seat}"
        piles |= {f"{own}.{name}": player[name] for name in ("payoff", "hand", "bonus")}
        piles |= {f"{own}.discards.{index}": pile for index, pile in enumerate(player["discards"])}
        numbers[f"{own}.payoff_seen"] = player["payoff_seen"]
    texts = {place: " ".join(card or "??" for card in cards) for place, cards in piles.items()}
    return texts | numbers
