"""Puts the page's files and its data into one document."""

import html
import json
from importlib.resources import files
from typing import Any

from spite_env.notation.lines import printable

STYLES = "page.css", "table.css"
SCRIPTS = (
    "dom.js",
    "cards.js",
    "table.js",
    "graph.js",
    "notes.js",
    "viewer.js",
    "review.js",
    "main.js",
)


def page(title: str, **data: Any) -> str:
    """The data is a `game` or a `review`."""
    return _read("page.html").format(
        title=html.escape(printable(title)),
        styles=_read(*STYLES),
        scripts=_read(*SCRIPTS),
        # With no "<" left in it, no name can close the element that holds it.
        data=json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", r"\u003c"),
    )


def in_notebook(document: str) -> str:
    """A frame keeps its styles, names and keys from the notebook and from other pages."""
    style = "width: 100%; height: 720px; border: 0"
    frame = f'<iframe title="Spite &amp; Malice" style="{style}" srcdoc="{html.escape(document)}">'
    return f"<div>{frame}</iframe></div>"


def _read(*names: str) -> str:
    return "\n".join((files(__package__) / name).read_text(encoding="utf-8") for name in names)
