"""A move as one record, from which every sentence, short form and caption is made."""

from collections.abc import Callable
from typing import NamedTuple

from spite_env.engine.actions import FIRST_PILE, PAYOFF
from spite_env.notation.actions import Kind
from spite_env.notation.cards import WILD, a_rank, card_rank, show_card, sort_cards
from spite_env.notation.positions import Position

ShowCard = Callable[[str], str]


class Move(NamedTuple):
    """`kind`, `source` and `target` are as in `Action`. The cards are in moving order."""

    seat: int
    kind: Kind
    cards: tuple[str, ...]
    source: int
    target: int | None
    counts_as: int | None  # For a King that is built: the rank that it stands for.
    covers: str | None  # For Malice: the next player's payoff card.
    next_seat: int
    is_bonus: bool


def source_cards(position: Position, source: int) -> list[str]:
    """The cards that a source offers to the player to move."""
    player = position["players"][position["to_move"]]
    if source == PAYOFF:
        return player["payoff"][-1:]
    if source >= FIRST_PILE:
        return player["discards"][source - FIRST_PILE][-1:]
    return [card for card in player["hand"] + player["bonus"] if card_rank(card) == source]


def next_seat(position: Position) -> int:
    return (position["to_move"] + 1) % len(position["players"])


def card_to_cover(position: Position) -> str:
    """The payoff top that Malice would go on."""
    return position["players"][next_seat(position)]["payoff"][-1]


def sentence(move: Move, who: str = "", whose: str = "", show: ShowCard = show_card) -> str:
    """ "player_0 builds 7♥ on stack 2 from the hand". `whose` is the owner of a covered card."""
    verb, rest = _verb_and_rest(move, whose or f"player_{move.next_seat}'s", show)
    return f"{who or f'player_{move.seat}'} {verb}s {rest}"


def pass_sentence(who: str) -> str:
    return f"{who} has no action, and is passed over"


def order(move: Move) -> str:
    """ "build 7♥ on stack 2 from the hand", which can be typed back in."""
    return " ".join(_verb_and_rest(move, "their", show_card))


def notation(move: Move, show: ShowCard = show_card) -> str:
    """`7♥>s2`, `p:7♥>s2`, `d1:7♥>opp`, `Q♣>d3`."""
    pile = move.source - FIRST_PILE
    origin = "p:" if move.source == PAYOFF else f"d{pile}:" if pile >= 0 else ""
    target = {"build": f"s{move.target}", "discard": f"d{move.target}", "malice": "opp"}[move.kind]
    return f"{origin}{'+'.join(map(show, sort_cards(list(move.cards))))}>{target}"


def source_name(source: int, is_bonus: bool) -> str:
    if source == PAYOFF:
        return "the payoff pile"
    if source >= FIRST_PILE:
        return f"discard pile {source - FIRST_PILE}"
    return "the bonus pile" if is_bonus else "the hand"


def _verb_and_rest(move: Move, whose: str, show: ShowCard) -> tuple[str, str]:
    cards, origin = " ".join(map(show, move.cards)), source_name(move.source, move.is_bonus)
    if move.covers is not None:
        return "play", f"Malice: {cards} from {origin} on {whose} {show(move.covers)}"
    if move.kind == "discard":
        return "discard", f"{cards} on discard pile {move.target}"
    wild = f" as {a_rank(move.counts_as, move.cards[0] == WILD)}" if move.counts_as else ""
    return "build", f"{cards}{wild} on stack {move.target} from {origin}"
