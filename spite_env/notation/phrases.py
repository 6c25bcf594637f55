"""Reads a move the way one would say it: "7 on stack 2", "payoff", "discard the queen on 3"."""

import re
from dataclasses import dataclass, replace
from typing import Any

from spite_env.engine.actions import FIRST_PILE, PAYOFF
from spite_env.engine.state import ACE, KING, PILES
from spite_env.errors import InputError, brief
from spite_env.notation.cards import NUMBERS, RANK_LETTERS, SUIT_LETTERS, SUIT_SYMBOLS

MAX_LENGTH = 200
HELD = tuple(range(ACE, KING + 1))

_RANK_WORDS = "ace|two|three|four|five|six|seven|eight|nine|ten|jack|queen|king"
_NUMBER_WORDS = "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|wild"
_RANKS = {
    word.lower(): rank
    for words in (_RANK_WORDS.split("|"), _NUMBER_WORDS.split("|"), RANK_LETTERS, NUMBERS)
    for rank, word in enumerate(words, start=ACE)
}
_RANKS |= dict.fromkeys(["skip-bo", "skipbo", "sb", "joker", "xx"], KING)
_IS_JOKER = {"joker": True, "xx": True, "king": False, "k": False}  # A "wild" is either.
_SUITS = dict(zip(SUIT_SYMBOLS + SUIT_LETTERS.lower(), SUIT_LETTERS * 2, strict=True))
_KINDS = {
    **dict.fromkeys(["build", "builds", "b"], "build"),
    **dict.fromkeys(["discard", "discards", "drop", "d"], "discard"),
    **dict.fromkeys(["malice", "give", "m"], "malice"),
    **dict.fromkeys(["play", "plays", "put", "move"]),
}
_RANK, _ON = f"(?:{'|'.join(_RANKS)})", "(?:on|onto|to)"
# At each word, the first of these that fits is taken. Its groups are what it says.
_PHRASES = {
    "height": f"as (?:an? )?({_RANK})",
    "victim": rf"{_ON} (?:their|player_(\d)'s) (?:payoff(?: pile| card)?|\S+)|opponent|opp",
    "seat": rf"{_ON} player[_ ](\d)",
    "onto_pile": rf"{_ON} (?:my )?(?:discard pile|discard|pile|d) ?(\d+)",
    "from_pile": r"from (?:my )?(?:discard pile|discard|pile|d) ?(\d+)",
    "pile": r"(?:discard pile ?|pile ?|d)(\d+)",
    "stack": r"(?:stack|s) ?(\d+)",
    "target": rf"{_ON} (\d+)",
    "payoff": "payoff(?: pile| card)?|goal|p",
    "hand": "hand|bonus(?: pile)?",
    "verb": f"({'|'.join(_KINDS)})(?: an?(?= {_RANK}))?",
    "rank": rf"(\d+)(?= {_ON} )",
    "number": r"(\d+)(?! of )",
    "plural": f"({_RANK_WORDS}|{_NUMBER_WORDS}|joker)s",
    "card": f"({_RANK})(?:([{''.join(_SUITS)}])| of (club|diamond|heart|spade)s?)?",
    "filler": rf"the|my|from|{_ON}|i|you|player_\d",
}


class UnreadableMove(InputError):
    """Words that name no move, in any position."""


@dataclass
class TypedMove:
    """What was said. Whatever is None is left to the position."""

    kind: str | None = None
    sources: tuple[int, ...] | None = None
    rank: int | None = None
    suit: str | None = None
    is_joker: bool | None = None
    target: int | None = None
    height: int | None = None
    victim: int | None = None
    is_short_form: bool = False  # There, a card with no pile before it is a held one.

    @property
    def names_a_card(self) -> bool:
        return self.rank is not None or self.sources not in (None, HELD)

    def add(self, **parts: Any) -> None:
        for name, value in parts.items():
            if value is not None:
                if getattr(self, name) not in (None, value):
                    raise UnreadableMove("that reads as two different moves; type one at a time")
                setattr(self, name, value)


def read_typed_move(text: str, numbered: bool) -> TypedMove:
    if len(text) > MAX_LENGTH:
        raise UnreadableMove("that is too long for a move")
    typed, text = TypedMove(is_short_form=">" in text), re.sub("-?>|→", " on ", text.lower())
    rest = " ".join(re.sub("[+:,.\ufe0e\ufe0f]", " ", text).split())
    # `discard_all` lists equal cards, and a second number would be taken for the pile.
    rest = re.sub(r"\b(\w+)(?: \1)+(?= on d)", r"\1", rest)
    while rest:
        for name, pattern in _PHRASES.items():
            if phrase := re.match(f"(?:{pattern})(?: |$)", rest, re.ASCII):
                _note(typed, name, [group for group in phrase.groups() if group], numbered)
                rest = rest[phrase.end() :]
                break
        else:
            raise UnreadableMove(f"{brief(rest.split()[0])} is no card, place or command; try help")
    if not typed.names_a_card and typed.kind != "malice":
        raise UnreadableMove("name a card, the payoff pile or a discard pile to play from")
    if numbered and typed.suit:
        raise UnreadableMove(f"that is no card here: {_ranks_to_use(numbered)}")
    return replace(typed, is_joker=None) if numbered else typed


def _note(typed: TypedMove, phrase: str, words: list[str], numbered: bool) -> None:
    match phrase, words:
        case "height", [rank] if typed.names_a_card:
            typed.add(kind="build", height=_RANKS[rank])
        case "height", [number]:  # Without a card before it, "as 2" is the Ace of spades on 2.
            typed.add(rank=ACE, suit="S", target=_index(number))
        case "victim" | "seat", seats:
            typed.add(kind="malice", victim=int(seats[0]) if seats else None)
        case "pile", [number] if typed.names_a_card or typed.kind == "discard":
            typed.add(kind="discard", target=_index(number))
        case "onto_pile", [number]:
            typed.add(kind="discard", target=_index(number))
        case "from_pile" | "pile", [number]:
            typed.add(sources=(FIRST_PILE + _index(number),))
        case "stack", [number]:
            typed.add(kind="build", target=_index(number))
        case "payoff", _:
            typed.add(sources=(PAYOFF,))
        case "hand", _:
            typed.add(sources=HELD)
        case "verb", [verb]:
            typed.add(kind=_KINDS[verb])
        case "rank" | "number", [number] if phrase == "rank" or not typed.names_a_card:
            if number not in _RANKS:
                raise UnreadableMove(f"{number} is no rank: {_ranks_to_use(numbered)}")
            typed.add(rank=_RANKS[number])
        case "number" | "target", [number]:
            typed.add(target=_index(number))
        case "card", [rank, *_] if typed.rank == _RANKS[rank] and (typed.suit or typed.is_joker):
            typed.add(kind="discard")  # Only `discard_all` moves several cards at once.
        case "card" | "plural", [rank, *suit]:
            typed.add(rank=_RANKS[rank], suit=_SUITS[suit[0][0]] if suit else None)
            typed.add(is_joker=_IS_JOKER.get(rank))


def _ranks_to_use(numbered: bool) -> str:
    return "use 1 to 12, or W" if numbered else "use A, 2 to 10, J, Q or K"


def _index(digits: str) -> int:
    if not digits.isdigit() or int(digits) >= PILES:
        raise UnreadableMove(f"stacks and piles are numbered 0 to {PILES - 1}")
    return int(digits)
