"""A move as one record, from which every sentence, short form and caption is made."""

from typing import NamedTuple

from spite_env.engine.actions import FIRST_PILE, PAYOFF
from spite_env.notation.actions import Kind
from spite_env.notation.cards import card_rank
from spite_env.notation.positions import Position


class Move(NamedTuple):
    """`kind`, `source` and `target` are as in `Action`. The cards are in moving order."""

    seat: int
    kind: Kind
    cards: tuple[str, ...]
    source: int
    target: int | None
    counts_as: int | None  # For a King that is built: the rank that it stands for.
    covers: str | None  # For Malice: the other player's payoff card.
    is_bonus: bool


def source_cards(position: Position, source: int) -> list[str]:
    """The cards that a source offers to the player to move."""
    player = position["players"][position["to_move"]]
    if source == PAYOFF:
        return player["payoff"][-1:]
    if source >= FIRST_PILE:
        return player["discards"][source - FIRST_PILE][-1:]
    return [card for card in player["hand"] + player["bonus"] if card_rank(card) == source]
