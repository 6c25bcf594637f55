"""What the pictures of a run and of a sweep share: fonts, legend, axes, and the files."""

import contextlib
import io
import math
import os
import sys
import threading
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

SUFFIXES = ".png", ".svg"
SMALL = 9  # Points, for legends and captions.
LINE = 0.16  # Inches that a line of that size takes.
_DPI = 120
_FONT = "DejaVu Sans"  # It comes with matplotlib.
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # Else a name's dollar signs would make a formula.
    "svg.fonttype": "none",  # Text stays text.
    "svg.hashsalt": "spite-env",  # Else the ids are random.
    "figure.constrained_layout.h_pad": 0.07,
    "figure.constrained_layout.w_pad": 0.07,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.25,
}
_HANDLE = 0.75  # Inches that a column of a legend takes beside its text.
_STYLE_LOCK = threading.Lock()  # The style belongs to the process, which runs may share.


@contextlib.contextmanager
def our_style(texts: Iterable[str]) -> Iterator[set[str]]:
    """Whatever the user's is, with fonts for the texts. Gives the characters that none has."""
    with _STYLE_LOCK, _matplotlib().rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        _matplotlib().rcdefaults()
        fonts, boxes = _fonts_for(set("".join(texts)) - {"\n"})
        _matplotlib().rcParams.update({**_STYLE, "font.family": [*fonts, "sans-serif"]})
        yield boxes


def new_figure(width: float, height: float) -> Any:
    """Not through pyplot, which would pick a backend for the process."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    return FigureCanvasAgg(Figure((width, height), dpi=_DPI, layout="constrained")).figure


def width_of(texts: Iterable[str]) -> float:
    """That of the widest line in small type, in inches."""
    from matplotlib.backends.backend_agg import RendererAgg
    from matplotlib.font_manager import FontProperties

    measure = RendererAgg(1, 1, _DPI).get_text_width_height_descent
    lines = (line for text in texts for line in text.split("\n"))
    return max(measure(line, FontProperties(size=SMALL), False)[0] for line in lines) / _DPI


def add_heading(axes: Any, title: str, caption: str) -> None:
    above = {"xycoords": "axes fraction", "xytext": (0, 5), "textcoords": "offset points"}
    axes.annotate(caption, (0.5, 1), ha="center", va="bottom", size=SMALL, color="0.3", **above)
    axes.set_title(title, y=1, pad=11 + 72 * LINE * len(caption.splitlines()))


def legend_shape(labels: Sequence[str], width: float) -> tuple[int, float]:
    """As many columns as fit, and the height in inches that they take."""
    rows = math.ceil(len(labels) / max(1, int(width / (width_of(labels) + _HANDLE))))
    lines = max(label.count("\n") for label in labels) + 1
    return math.ceil(len(labels) / rows), rows * (lines * LINE + 0.05) + 0.15


def add_legend(panel: Any, handles: Sequence[Any], labels: Sequence[str], columns: int) -> None:
    style = {"frameon": False, "fontsize": SMALL, "handlelength": 3}
    panel.legend(handles, labels, loc="outside lower center", ncols=columns, **style)


def as_files(figure: Any) -> dict[str, bytes]:
    """By suffix. The figure's first axes hold shares over steps."""
    from matplotlib.ticker import EngFormatter, PercentFormatter

    curves, *others = figure.axes
    curves.set(xlabel="learner steps", ylim=(-0.02, 1.02))
    curves.xaxis.set_major_formatter(EngFormatter(sep=""))
    for shares in curves.yaxis, *(axes.xaxis for axes in others):
        shares.set_major_formatter(PercentFormatter(1))
    figure.get_layout_engine().execute(figure)
    figure.set_layout_engine(None)  # Else each format would lay it out, and draw it twice.
    png, svg = io.BytesIO(), io.BytesIO()
    figure.savefig(png, format="png")
    figure.savefig(svg, format="svg", metadata={"Date": None})
    return dict(zip(SUFFIXES, (png.getvalue(), svg.getvalue()), strict=True))


def _fonts_for(characters: set[str]) -> tuple[list[str], set[str]]:
    """Ours, and installed ones for any other script. Also what is still missing."""
    from matplotlib.font_manager import findfont, fontManager, get_font

    def missing_in(path: str) -> set[str]:
        font = get_font(path)
        return {each for each in characters if not font.get_char_index(ord(each))}

    fonts, characters = [_FONT], missing_in(findfont(_FONT))
    upright = (x for x in fontManager.ttflist if (x.style, x.weight) == ("normal", 400))
    for font in sorted(upright, key=lambda font: font.name) if characters else ():
        if font.name.replace(" ", "").lstrip(".").startswith("LastResort"):  # It has only boxes.
            continue
        with contextlib.suppress(OSError, RuntimeError):  # It has gone, or has no outlines.
            if characters and (missing := missing_in(font.fname)) != characters:
                fonts, characters = [*fonts, font.name], missing
    return fonts, characters


def _matplotlib() -> Any:
    if "matplotlib" not in sys.modules and (backend := os.environ.pop("MPLBACKEND", None)):
        try:  # A notebook passes on a backend that may not be installed here, and we need none.
            import matplotlib
        finally:
            os.environ["MPLBACKEND"] = backend
        with contextlib.suppress(ValueError):
            matplotlib.rcParams["backend"] = backend
    import matplotlib

    return matplotlib
