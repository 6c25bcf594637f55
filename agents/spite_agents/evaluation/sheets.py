"""Sheets of results as Markdown, CSV and HTML, in which the names that users chose stay text."""

import csv
import html
import io
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from spite_agents.evaluation.intervals import Interval
from spite_env.render import printable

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


# Paragraphs and sheets, in the order in which they are read.
Report = list[str | Sheet]


def to_html(report: Report) -> str:
    """For a notebook, which brings its own styles, and would take a name's $ for mathematics."""
    parts = (_paragraph(part) if isinstance(part, str) else _table(part) for part in report)
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _paragraph(text: str) -> str:
    lines = (html.escape(printable(line)) for line in text.split("\n"))
    return f"<p>{'<br>'.join(lines)}</p>" if text else ""


def _table(sheet: Sheet) -> str:
    def row(tag: str, cells: list[str]) -> str:
        sides = ("left" if index < sheet.text_columns else "right" for index in range(len(cells)))
        shown = zip(sides, map(html.escape, map(printable, cells)), strict=True)
        return "".join(f'<{tag} style="text-align: {side}">{cell}</{tag}>' for side, cell in shown)

    head, body = row("th", sheet.header), "".join(f"<tr>{row('td', r)}</tr>" for r in sheet.rows)
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    return _paragraph(sheet.title) + table


def to_csv(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows([_for_csv(c) if isinstance(c, str) else c for c in row] for row in rows)
    return text.getvalue()


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def percent_range(interval: Interval) -> str:
    return " to ".join(map(percent, interval))


def points(change: float) -> str:
    return f"{100 * change:+z.1f}"


def points_range(interval: Interval) -> str:
    return " to ".join(map(points, interval))


def _for_markdown(cell: str) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", printable(cell))


def _for_csv(cell: str) -> str:
    return _FORMULA_START.sub(r"\1'", printable(cell))
