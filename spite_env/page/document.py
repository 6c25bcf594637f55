"""Puts the page's files and its data into one document."""

import html
import json
import zlib
from collections.abc import Sequence
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any

from spite_env.notation.lines import printable

_OWN = files(__package__)
_SHARED = (
    *("page.css", "viewer.css", "table.css", "dom.js", "address.js", "cards.js", "frames.js"),
    *("places.js", "fitting.js", "table.js", "graph.js", "notes.js", "viewer.js"),
)
_OF_A_FILE = "review.css", "review.js", "notebook.js", "main.js"


def page(title: str, **data: Any) -> str:
    """The data is a `game` or a `review`."""
    return _document(title, [_OWN / name for name in _OF_A_FILE], data, "'none'")


def served_page(title: str, parts: Sequence[Traversable]) -> str:
    """With more scripts and styles, which may talk to the server that it came from."""
    return _document(title, parts, None, "'self'")


def in_notebook(document: str, text: str) -> str:
    """A frame keeps its styles, names and keys from the notebook and from other pages.

    A notebook that is not trusted drops the frame and the style, and so shows the text.
    """
    style = "width: 100%; height: 640px; border: 0"
    return (
        "<div><style>.spite-page + pre { display: none }</style>"
        f'<iframe class="spite-page" title="Spite &amp; Malice" style="{style}" '
        f'srcdoc="{html.escape(document)}"></iframe><pre>{html.escape(text)}</pre></div>'
    )


def _document(title: str, more: Sequence[Traversable], data: Any, may_reach: str) -> str:
    parts = [*(_OWN / name for name in _SHARED), *more]
    styles, scripts = (
        "\n".join(part.read_text(encoding="utf-8") for part in parts if part.name.endswith(suffix))
        for suffix in (".css", ".js")
    )
    # With no "<" left in it, no name can close the element that holds it.
    content = json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", r"\u003c")
    template = (_OWN / "page.html").read_text(encoding="utf-8")
    return template.format(
        title=html.escape(printable(title)),
        may_reach=may_reach,
        styles=styles,
        scripts=scripts,
        data=content,
        checksum=zlib.crc32(content.encode()),
    )
