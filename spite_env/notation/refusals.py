"""Why an action is illegal. The engine alone decides that, and this only puts it into words."""

from spite_env.engine.actions import FIRST_PILE, PAYOFF
from spite_env.engine.state import ACE, KING, PILES
from spite_env.notation.actions import decode_action
from spite_env.notation.cards import a_rank, card_rank, rank_name, show_card, wild_name
from spite_env.notation.positions import Position
from spite_env.notation.sentences import card_to_cover, source_cards, source_name
from spite_env.switches import Rules


def explain_illegal(position: Position, rules: Rules, action: int) -> str:
    kind, source, target = decode_action(action)
    cards, numbered = source_cards(position, source), rules.numbered
    wild = wild_name(rules)
    if kind == "malice" and not rules.malice_plays:
        return "these rules have no Malice plays"
    if not cards:
        place = source_name(source, source == KING and rules.bonus_kings)
        if ACE <= source <= KING:
            return f"{place} holds no {wild if source == KING else rank_name(source, numbered)}"
        return f"{place} is empty"
    if is_ace_forced(position, rules) and not (kind == "build" and card_rank(cards[0]) == ACE):
        return f"{a_rank(ACE, numbered)} must be played first"
    if kind == "discard":
        return f"a bonus {wild} cannot be discarded"
    if target is None:
        return _explain_malice(position, cards, wild)
    if target >= rules.build_stacks:
        return f"stack {target} is not in use"
    if card_rank(cards[0]) == KING:
        return f"under these rules a {wild} cannot open an empty stack"
    needed = a_rank(len(position["builds"][target]) + 1, numbered)
    return f"stack {target} needs {needed}, not {a_rank(card_rank(cards[0]), numbered)}"


def is_ace_forced(position: Position, rules: Rules) -> bool:
    sources = [PAYOFF, ACE, *range(FIRST_PILE, FIRST_PILE + PILES)]
    has_ace = any(card_rank(card) == ACE for s in sources for card in source_cards(position, s))
    return rules.forced_aces and has_ace and not all(position["builds"][: rules.build_stacks])


def _explain_malice(position: Position, cards: list[str], wild: str) -> str:
    covered = card_to_cover(position)
    if KING in (card_rank(covered), card_rank(cards[0])):
        return f"in Malice a {wild} is neither given nor covered"
    return f"Malice on {show_card(covered)} needs the same suit and a rank within one"
