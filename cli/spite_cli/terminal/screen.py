"""Writing to the terminal. Nothing is read as markup, so the names that users chose stay text."""

import contextlib
import re
from pathlib import Path

import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

from spite_agents import Evaluation
from spite_agents.evaluation.sheets import Report, Sheet
from spite_agents.user_code.trust import is_code_trusted
from spite_env.play import without_notes
from spite_env.render import printable, shell_line

CARD_STYLES = {
    r"(?<![\w/])[A2-9TJQK][♦♥DH](?![\w/])": "bold red on bright_white",
    r"(?<![\w/])[A2-9TJQK][♣♠CS](?![\w/])": "black on bright_white",
    r"(?<![\w/])XX(?![\w/])": "bold magenta on bright_white",
    r"\?\?": "bright_white on blue",
}
NUMBER_STYLES = {
    r"\b[1-4]\b": "bold blue on bright_white",
    r"\b[5-8]\b": "bold green on bright_white",
    r"\b(9|1[0-2])\b": "bold red on bright_white",
    "W": "black on bright_yellow",
}
# A numbered card is told from any other number by where it stands.
NUMBERED_CARDS = (
    r"\b(?:payoff|hand|bonus|discards|discard \d|stack \d)  +([\dW|-]+(?: [\dW|-]+)*)",
    r"^ {13}([\dW| -]+)$",  # The rest of a long pile.
    r"\b(?:build|discard)s? ([\dW ]+) (?:on|as) ",
    r"\b([\dW+]+)>",
    r"^ *\d+  \d    ([\dW]+) ",  # In a replay's row, the payoff card and the hand.
    r"^ *\d+  \d    .{6}  ([\dW ]{14})",
)
UNLIMITED_WIDTH = 100_000  # A figure that wraps can still be read, and one that is cut off cannot.


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError


def show(*lines: str, numbered: bool = False) -> None:
    """Print, with coloured cards if this is a terminal."""
    text = Text("\n".join(lines))
    for pattern, style in CARD_STYLES.items():
        text.highlight_regex(pattern, style)
    for place in NUMBERED_CARDS if numbered else ():
        for cards in re.finditer(place, text.plain, re.MULTILINE):
            for pattern, style in NUMBER_STYLES.items():
                for card in re.compile(pattern).finditer(text.plain, *cards.span(1)):
                    text.stylize(style, *card.span())
    _Console().print(text, soft_wrap=True)


def show_sheet(sheet: Sheet) -> None:
    grid = rich.table.Table(
        box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0)
    )
    for index, heading in enumerate(sheet.header):
        justify = "left" if index < sheet.text_columns else "right"
        grid.add_column(Text(printable(heading)), justify=justify)  # type: ignore[arg-type]
    for row in sheet.rows:
        grid.add_row(*(Text(printable(cell)) for cell in row))
    console = _Console(width=UNLIMITED_WIDTH)
    console.print()
    if sheet.title:
        console.print(Text(sheet.title))
    console.print(grid)


def show_report(report: Report) -> None:
    for index, part in enumerate(report):
        if isinstance(part, Sheet):
            show_sheet(part)
        else:
            print(f"\n{part}" if index else part)


def thinking() -> contextlib.AbstractContextManager:
    """A spinner, since an agent's first move after an install waits for the compiler."""
    console = _Console()
    spinner = console.status("thinking", spinner="line")
    return spinner if console.is_terminal else contextlib.nullcontext()


def agent_flags(*names: str, flag: str = "--agent") -> list[str]:
    """For a command that loads the agents of a report again, with the trust that it was given."""
    words = []
    for spec in map(without_notes, names):
        words += [f"{flag}={spec}"] if spec.startswith("-") else [flag, spec]
    return words + ["--trust-code"] * is_code_trusted()


def opinion_flags(result: Evaluation) -> list[str]:
    """For a replay of one of its games. A language model's replies are in that already."""
    return [] if result.replies["agent"] else agent_flags(result.agent)


def command_line(*words: object) -> str:
    """A path that starts with a dash must not be taken for an option."""
    safe = (f"./{w}" if isinstance(w, Path) and str(w).startswith("-") else w for w in words)
    return printable(shell_line(["spite", *safe]))
