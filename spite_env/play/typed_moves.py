"""From a move in words to the one legal action that it names, or to why there is none."""

from spite_env.engine.actions import FIRST_PILE, NUM_ACTIONS, SOURCES
from spite_env.engine.state import KING
from spite_env.errors import InputError
from spite_env.notation.actions import decode_action
from spite_env.notation.cards import (
    JOKER,
    RANK_LETTERS,
    a_rank,
    card_rank,
    card_suit,
    rank_name,
    show_card,
)
from spite_env.notation.phrases import TypedMove, read_typed_move
from spite_env.notation.positions import Position
from spite_env.notation.refusals import explain_illegal, is_ace_forced
from spite_env.notation.sentences import card_to_cover, next_seat, source_cards
from spite_env.play.game import Game, move_of


def parse_move(text: str, game: Game) -> int:
    if game.is_over:
        raise InputError("the game is over")
    numbered, position, mask = game.rules.numbered, game.position(), game.action_mask()
    typed = read_typed_move(text, numbered)
    if typed.victim not in (None, next_seat(position)) and game.rules.malice_plays:
        raise InputError(f"Malice goes only on the next player, player_{next_seat(position)}")
    named = _named_actions(typed, position, numbered)
    legal = [action for action in named if mask[action]]
    if not legal:
        raise InputError(_why_not(typed, named, game))
    if typed.height is not None:
        legal = [a for a in legal if _target_size(position, a) + 1 == typed.height]
        if not legal:
            raise InputError(f"no such stack needs {a_rank(typed.height, numbered)}")
    action = _only_one(legal, position, numbered)
    # An action names only the rank, so the rules choose between a King and a joker.
    cards = move_of(game, action).cards
    if not any(_is_that_wild(typed, card) for card in cards):
        raise InputError(
            f"Kings and jokers play alike, and {show_card(cards[0])} goes first: say wild"
        )
    return action


def _is_that_wild(typed: TypedMove, card: str) -> bool:
    return typed.is_joker in (None, card == JOKER)


def _named_actions(typed: TypedMove, position: Position, numbered: bool) -> list[int]:
    """In rising order, legal or not. Without a verb it is a build: no turn ends by accident."""

    def offers_card(source: int) -> bool:
        return typed.rank is None or any(
            card_rank(card) == typed.rank
            and typed.suit in (None, card_suit(card))
            and _is_that_wild(typed, card)
            for card in source_cards(position, source)
        )

    kind = typed.kind or "build"
    sources = list(filter(offers_card, typed.sources or range(SOURCES)))
    if typed.is_short_form and typed.rank in sources:
        sources = [typed.rank]
    if not sources and typed.rank is not None:
        card = _card_named(typed, typed.rank, numbered)
        raise InputError(f"you have no {card} {'there' if typed.sources else 'to play'}")
    actions = [
        action
        for action, parts in enumerate(map(decode_action, range(NUM_ACTIONS)))
        if parts.kind == kind and parts.source in sources and typed.target in (None, parts.target)
    ]
    if not actions:
        is_discard = kind == "discard"
        raise InputError(
            "only a hand card can be discarded" if is_discard else "Malice takes no number"
        )
    if kind == "malice" and typed.suit:
        covered = card_to_cover(position)
        if card_suit(covered) not in (None, typed.suit):
            raise InputError(f"Malice on {show_card(covered)} needs the same suit")
    return actions


def _card_named(typed: TypedMove, rank: int, numbered: bool) -> str:
    if typed.suit:
        return show_card(RANK_LETTERS[rank - 1] + typed.suit)
    if rank == KING:
        return {True: "joker", False: "King", None: "wild"}[typed.is_joker]
    return rank_name(rank, numbered)


def _why_not(typed: TypedMove, named: list[int], game: Game) -> str:
    position, rules = game.position(), game.rules
    held = [a for a in named if source_cards(position, decode_action(a).source)] or named
    in_use = [a for a in held if (decode_action(a).target or 0) < rules.build_stacks] or held
    cards = source_cards(position, decode_action(in_use[0]).source)
    is_misfit = cards and card_rank(cards[0]) != KING and not is_ace_forced(position, rules)
    if typed.kind in (None, "build") and typed.target is None and is_misfit:
        needed = {len(stack) + 1 for stack in position["builds"][: rules.build_stacks]}
        reason = f"no stack takes that card: they need {_any_of(needed, rules.numbered)}"
        return reason + ("" if typed.kind or typed.sources else "; to end your turn, say discard")
    return explain_illegal(position, rules, in_use[0])


def _only_one(legal: list[int], position: Position, numbered: bool) -> int:
    """The payoff pile comes before the hand, and that before the discard piles."""
    sources = sorted({decode_action(action).source for action in legal})
    if sources[0] >= FIRST_PILE and len(sources) > 1:
        piles = " or ".join(f"from pile {source - FIRST_PILE}" for source in sources)
        raise InputError(f"which one: {piles}?")
    ranks = {card_rank(source_cards(position, source)[0]) for source in sources}
    if len(ranks) > 1:
        raise InputError(f"which card: {_any_of(ranks, numbered)}?")
    legal = [action for action in legal if decode_action(action).source == sources[0]]
    sizes = {_target_size(position, action) for action in legal}
    kind = decode_action(legal[0]).kind
    # Stacks of one height are alike, but discard piles only while they are empty.
    if len(legal) > 1 and (sizes != {0} if kind == "discard" else len(sizes) > 1):
        targets = ", ".join(str(decode_action(action).target) for action in legal)
        raise InputError(
            f"on which {'pile' if kind == 'discard' else 'stack'}? Add one of {targets}"
        )
    return legal[0]


def _any_of(ranks: set[int], numbered: bool) -> str:
    return " or ".join(a_rank(rank, numbered) for rank in sorted(ranks))


def _target_size(position: Position, action: int) -> int:
    kind, _, target = decode_action(action)
    if target is None:
        return 0
    mover = position["players"][position["to_move"]]
    return len((position["builds"] if kind == "build" else mover["discards"])[target])
