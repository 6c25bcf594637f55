"""Cards as text: "TH" is the ten of hearts, "XX" a joker, and "10" and "W" are numbered cards."""

import functools
import sys

from spite_env.engine.state import KING, PACKS
from spite_env.errors import InputError, brief
from spite_env.inputs.checks import is_integer
from spite_env.inputs.numerals import as_whole_number
from spite_env.switches import Rules

RANK_LETTERS = "A23456789TJQK"
SUIT_LETTERS = "CDHS"
SUIT_SYMBOLS = "♣♦♥♠"
JOKER, WILD = "XX", "W"
NUMBERS = [*map(str, range(1, KING)), WILD]

_SUITED = [rank + suit for rank in RANK_LETTERS for suit in SUIT_LETTERS]
_RANKS = {name: RANK_LETTERS.index(name[0]) + 1 for name in _SUITED} | {JOKER: KING}
_RANKS |= {name: rank for rank, name in enumerate(NUMBERS, start=1)}
_ORDER = {name: place for place, name in enumerate(_RANKS)}

_TO_LETTERS = str.maketrans(SUIT_SYMBOLS + "♧♢♡♤", SUIT_LETTERS * 2, " \ufe0e\ufe0f")
_TO_SYMBOLS = str.maketrans(SUIT_LETTERS, SUIT_SYMBOLS)
_SUIT_WORDS = {"C": "clubs", "D": "diamonds", "H": "hearts", "S": "spades"}
_RANK_WORDS = {1: "Ace", 11: "Jack", 12: "Queen", 13: "King"}


@functools.cache
def cards_in_play(rules: Rules) -> dict[int, str]:
    """Each card's name by the engine's number for it, in the order of a sorted hand."""
    suited = [name for name in _SUITED for _ in range(rules.decks)]
    names = suited + [JOKER] * (rules.decks * rules.jokers)
    names = [NUMBERS[card_rank(name) - 1] for name in names] if rules.numbered else names
    return dict(zip(PACKS[rules.decks].tolist(), names, strict=False))


def parse_card(text: object, numbered: bool = False) -> str:
    """The usual name of a card that may be written "TH", "10h" or "10♥", or if numbered 10."""
    if numbered:
        card = as_whole_number(text)
        name = str(card).strip().upper() if isinstance(card, str) or is_integer(card) else ""
        if name in NUMBERS:
            return name
        raise InputError(f"{brief(text)} is not a numbered card: write 1 to 12, or {WILD}")
    if isinstance(text, str):
        name = text.strip().translate(_TO_LETTERS).upper().replace("10", "T")
        if name in _SUITED or name == JOKER:
            return name
    raise InputError(
        f"{brief(text)} is not a card: write a rank from {RANK_LETTERS}, then a suit from "
        f"{SUIT_LETTERS}"
    )


def card_rank(card: str) -> int:
    return _RANKS[card]


def card_suit(card: str) -> str | None:
    """Its letter. A joker and a numbered card have none."""
    return card[-1] if card[-1] in SUIT_LETTERS else None


def sort_cards(cards: list[str]) -> list[str]:
    return sorted(cards, key=_ORDER.__getitem__)


def rank_name(rank: int, numbered: bool) -> str:
    words = {KING: "wild"} if numbered else _RANK_WORDS
    return words.get(rank, str(rank))


def wild_name(rules: Rules) -> str:
    """What these rules call a card of the wild rank."""
    return rank_name(KING, rules.numbered) + " or joker" * (rules.jokers > 0 and not rules.numbered)


def rank_sign(rank: int, numbered: bool) -> str:
    """As a card's name has it: "Q", or "12"."""
    return (NUMBERS if numbered else RANK_LETTERS)[rank - 1]


def card_in_words(card: str) -> str:
    """ "10 of hearts", for a font without suit symbols."""
    if suit := card_suit(card):
        return f"{card[0].replace('T', '10')} of {_SUIT_WORDS[suit]}"
    return {JOKER: "joker", WILD: "wild"}.get(card, card)


def a_rank(rank: int, numbered: bool) -> str:
    """ "an Ace", "a 7"."""
    name = rank_name(rank, numbered)
    return f"{'an' if name in ('Ace', '8', '11') else 'a'} {name}"


def show_card(card: str | None) -> str:
    """ "T♥", or "TH" where standard output could not print that. A hidden card is "??"."""
    if card is None:
        return "??"
    try:
        SUIT_SYMBOLS.encode(getattr(sys.stdout, "encoding", None) or "utf-8")
    except (UnicodeEncodeError, LookupError):
        return card
    return card.translate(_TO_SYMBOLS)
