"""Actions in words: what one does, and why one is illegal.

The engine alone decides what is legal. The reasons here only explain its refusal.
"""

from spite_env.engine.actions import FIRST_PILE, PAYOFF
from spite_env.engine.state import KING
from spite_env.switches import Rules
from spite_env.table.actions import decode_action
from spite_env.table.cards import a_rank, card_rank, show_card
from spite_env.table.positions import Position


def source_name(source: int, rules: Rules) -> str:
    if source == PAYOFF:
        return "the payoff pile"
    if source >= FIRST_PILE:
        return f"discard pile {source - FIRST_PILE}"
    return "the bonus pile" if source == KING and rules.bonus_kings else "the hand"


def describe_action(position: Position, rules: Rules, action: int, cards: list[str]) -> str:
    """A legal action as a sentence, given the cards that it moves."""
    kind, source, target = decode_action(action)
    seat = position["to_move"]
    shown, origin = " ".join(map(show_card, cards)), source_name(source, rules)
    if target is None:
        covered = show_card(position["players"][1 - seat]["payoff"][-1])
        return f"player_{seat} plays Malice: {shown} from {origin} on player_{1 - seat}'s {covered}"
    if kind == "discard":
        return f"player_{seat} discards {shown} on discard pile {target}"
    height = len(position["builds"][target]) + 1
    wild = f" as {a_rank(height)}" if card_rank(cards[0]) == KING else ""
    return f"player_{seat} builds {shown}{wild} on stack {target} from {origin}"
