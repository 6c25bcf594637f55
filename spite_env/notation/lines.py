"""Text for a terminal: the table in 80 columns, and users' names kept harmless."""

import os
import shlex
import subprocess
import textwrap
from collections.abc import Callable, Sequence
from typing import Any

from spite_env.notation.cards import a_rank, show_card
from spite_env.notation.positions import SEAT_NAMES, Position
from spite_env.switches import Rules

WIDTH = 80


def table_lines(
    position: Position, rules: Rules, labels: Sequence[str] = SEAT_NAMES, near: int | None = None
) -> list[str]:
    """Piles read from bottom to top. The position may have hidden cards, as None.

    More than two seats are drawn in brief, in their order of play, but for the `near` one.
    """

    def drawn(draw: Callable[..., list[str]], seat: int) -> list[str]:
        return draw(labels[seat], position["players"][seat], rules)

    middle, seats = _middle_lines(position, rules), range(rules.players)
    if rules.players == 2:
        parts = [drawn(_player_lines, 0), middle, drawn(_player_lines, 1)]
    else:
        far = seats if near is None else [*seats[near + 1 :], *seats[:near]]
        parts = [[line for seat in far for line in drawn(_brief_lines, seat)], middle]
        parts += [] if near is None else [drawn(_player_lines, near)]
    return "\n\n".join(map("\n".join, parts)).split("\n")


def against(names: Sequence[str]) -> str:
    return f"{names[0]} against {', '.join(names[1:])}"


def wrapped(text: str) -> str:
    """Never within a name or the rules, nor between a seat and its player."""
    tied = text.replace(" (", "\xa0(")
    lines = textwrap.fill(tied, WIDTH, break_long_words=False, break_on_hyphens=False)
    return lines.replace("\xa0(", " (")


def seat_labels(names: Sequence[str]) -> list[str]:
    pairs = zip(SEAT_NAMES, names, strict=False)
    return [seat if name == seat else f"{seat} ({printable(name)})" for seat, name in pairs]


def _line(label: str, text: str) -> str:
    return textwrap.fill(text, WIDTH, initial_indent=f"  {label:<11}", subsequent_indent=" " * 13)


def _pile(cards: list[str | None]) -> str:
    return " ".join(map(show_card, cards)) or "-"


def _payoff(player: dict[str, Any]) -> str:
    seen = player["payoff"][len(player["payoff"]) - player["payoff_seen"] :]
    return f"{_pile(seen)}  ({len(player['payoff'])} left)"


def _brief_lines(label: str, player: dict[str, Any], rules: Rules) -> list[str]:
    held = f"{_payoff(player):<16}  hand  {_pile(player['hand']):<14}"
    held += f"    bonus  {_pile(player['bonus'])}" * rules.bonus_kings
    discards = " | ".join(map(_pile, player["discards"]))
    return [label, _line("payoff", held), _line("discards", discards)]


def _player_lines(label: str, player: dict[str, Any], rules: Rules) -> list[str]:
    lines = [label, _line("payoff", _payoff(player)), _line("hand", _pile(player["hand"]))]
    if rules.bonus_kings:
        lines.append(_line("bonus", _pile(player["bonus"])))
    return lines + [_line(f"discard {i}", _pile(pile)) for i, pile in enumerate(player["discards"])]


def _middle_lines(position: Position, rules: Rules) -> list[str]:
    lines = [
        _line(f"stack {index}", f"{_pile(stack):<34}needs {a_rank(len(stack) + 1, rules.numbered)}")
        for index, stack in enumerate(position["builds"][: rules.build_stacks])
    ]
    cleared = f"  ({len(position['cleared'])} cleared)" if rules.recycle == "when_empty" else ""
    return [*lines, _line("stock", f"{len(position['stock'])}{cleared}")]


def shell_line(words: Sequence[object]) -> str:
    """A command, quoted so that it can be pasted into this system's shell."""
    return (subprocess.list2cmdline if os.name == "nt" else shlex.join)(list(map(str, words)))


def printable(text: str) -> str:
    """With line breaks, terminal escapes and the like spelt out."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
