"""Cards as text: "TH" is the ten of hearts."""

import sys

from spite_env.errors import InputError, brief

RANK_LETTERS = "A23456789TJQK"
SUIT_LETTERS = "CDHS"
SUIT_SYMBOLS = "♣♦♥♠"

# By the engine's card numbers, which start at 8 and come in pairs, one for each deck.
CARD_NAMES = [""] * 8 + [r + s for r in RANK_LETTERS for s in SUIT_LETTERS for _ in range(2)]

_TO_LETTERS = str.maketrans(SUIT_SYMBOLS + "♧♢♡♤", SUIT_LETTERS * 2, " \ufe0e\ufe0f")
_TO_SYMBOLS = str.maketrans(SUIT_LETTERS, SUIT_SYMBOLS)
_SUIT_WORDS = {"C": "clubs", "D": "diamonds", "H": "hearts", "S": "spades"}
_RANK_WORDS = {1: "Ace", 11: "Jack", 12: "Queen", 13: "King"}


def parse_card(text: object) -> str:
    """The usual name of a card that may be written "TH", "10h" or "10♥"."""
    if isinstance(text, str):
        name = text.strip().translate(_TO_LETTERS).upper().replace("10", "T")
        if len(name) == 2 and name[0] in RANK_LETTERS and name[1] in SUIT_LETTERS:
            return name
    raise InputError(
        f"{brief(text)} is not a card: write a rank from {RANK_LETTERS}, then a suit from "
        f"{SUIT_LETTERS}"
    )


def card_rank(card: str) -> int:
    return RANK_LETTERS.index(card[0]) + 1


def sort_cards(cards: list[str]) -> list[str]:
    return sorted(cards, key=lambda card: (card_rank(card), SUIT_LETTERS.index(card[1])))


def rank_name(rank: int) -> str:
    return _RANK_WORDS.get(rank, str(rank))


def card_in_words(card: str) -> str:
    """ "10 of hearts", for a font without suit symbols."""
    return f"{card[0].replace('T', '10')} of {_SUIT_WORDS[card[1]]}"


def a_rank(rank: int) -> str:
    """ "an Ace", "a 7"."""
    return f"{'an' if rank in (1, 8) else 'a'} {rank_name(rank)}"


def show_card(card: str | None) -> str:
    """ "T♥", or "TH" where standard output could not print that. A hidden card is "??"."""
    if card is None:
        return "??"
    try:
        SUIT_SYMBOLS.encode(getattr(sys.stdout, "encoding", None) or "utf-8")
    except (UnicodeEncodeError, LookupError):
        return card
    return card.translate(_TO_SYMBOLS)
