"""Text for a terminal: the table in 80 columns, and users' names kept harmless."""

import os
import shlex
import subprocess
import textwrap
from collections.abc import Sequence
from typing import Any

from spite_env.notation.cards import a_rank, show_card
from spite_env.notation.positions import SEAT_NAMES, Position
from spite_env.switches import Rules

WIDTH = 80


def table_lines(position: Position, rules: Rules, labels: Sequence[str] = SEAT_NAMES) -> list[str]:
    """Piles read from bottom to top. The position may have hidden cards, as None."""
    first, *others = (
        _player_lines(labels[seat], player, rules)
        for seat, player in enumerate(position["players"])
    )
    middle = _middle_lines(position, rules)
    parts = [first, middle, *others] if rules.players == 2 else [middle, first, *others]
    return "\n\n".join(map("\n".join, parts)).split("\n")


def seat_labels(names: Sequence[str]) -> list[str]:
    pairs = zip(SEAT_NAMES, names, strict=False)
    return [seat if name == seat else f"{seat} ({printable(name)})" for seat, name in pairs]


def _line(label: str, text: str) -> str:
    return textwrap.fill(text, WIDTH, initial_indent=f"  {label:<11}", subsequent_indent=" " * 13)


def _pile(cards: list[str | None]) -> str:
    return " ".join(map(show_card, cards)) or "-"


def _player_lines(label: str, player: dict[str, Any], rules: Rules) -> list[str]:
    seen = player["payoff"][len(player["payoff"]) - player["payoff_seen"] :]
    lines = [
        label,
        _line("payoff", f"{_pile(seen)}  ({len(player['payoff'])} left)"),
        _line("hand", _pile(player["hand"])),
    ]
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
