"""Sheets of results as Markdown and CSV, in which the names that users chose stay text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from spite_agents.evaluation.intervals import Interval
from spite_env.render.text import printable

_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>|~&$@]|:(?=//)|(?<=www)\.", re.IGNORECASE)
# Spreadsheets that split on semicolons also start a cell after each of those.
_FORMULA_START = re.compile(r"""(^|;)(?=[\s"]*[=+\-@])""")


class Sheet(NamedTuple):
    """The first `text_columns` hold words, and the rest figures."""

    title: str
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1

    def to_markdown(self) -> str:
        rule = ["---" if i < self.text_columns else "--:" for i in range(len(self.header))]
        header, *rows = (list(map(_for_markdown, row)) for row in (self.header, *self.rows))
        lines = "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
        return f"{self.title}\n\n{lines}\n"


def to_csv(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows([_for_csv(c) if isinstance(c, str) else c for c in row] for row in rows)
    return text.getvalue()


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def percent_range(interval: Interval) -> str:
    return " to ".join(map(percent, interval))


def _for_markdown(cell: str) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", printable(cell))


def _for_csv(cell: str) -> str:
    return _FORMULA_START.sub(r"\1'", printable(cell))
