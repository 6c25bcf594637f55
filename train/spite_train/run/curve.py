"""The learning curve as a PNG, in the style that a sweep's picture shares."""

import contextlib
import io
import math
import os
import sys
import warnings
from collections.abc import Mapping
from typing import Any

from spite_agents.evaluation.ladder import wins_against
from spite_env.play import without_notes
from spite_train.run.metrics import WIN_RATE, Row
from spite_train.settings.common import CommonSettings

LONGEST_NAME = 24
# For a label, where no curve runs.
_IN_THE_MARGIN: dict[str, Any] = {"xycoords": ("axes fraction", "data"), "va": "center"}
_IN_THE_MARGIN |= {"xytext": (3, 0), "textcoords": "offset points"}


def draw_curve(
    config: CommonSettings, names: Mapping[str, str], evaluations: list[Row], kept_step: int
) -> bytes:
    """`names` has each opponent's name by its spec."""
    figure = new_figure(figsize=(7, 4.6))
    axes = figure.subplots()
    steps = [row["step"] for row in evaluations]
    for spec in config.evaluation.opponents:
        bare = without_notes(names[spec])
        short = f"…{bare[-LONGEST_NAME:]}" if len(bare) > LONGEST_NAME else bare
        name = names[spec].replace(bare, short).replace("$", r"\$")  # Which starts a formula.
        wins, draws, low, high = (
            [row.get(f"{column}/{spec}", math.nan) for row in evaluations]
            for column in (WIN_RATE, "draw_rate", "ci95_low", "ci95_high")
        )
        (line,) = axes.plot(steps, wins, "o-", markersize=3, label=f"wins against {name}")
        colour = line.get_color()
        axes.plot(steps, draws, ":", color=colour, label=f"draws against {name}")
        axes.fill_between(steps, low, high, color=colour, alpha=0.18, linewidth=0)
        for rung, share in wins_against(names[spec], config.env.rules).items():
            axes.axhline(share, color=colour, linestyle="-.", linewidth=0.8, alpha=0.7)
            axes.annotate(rung, (1, share), color=colour, size=9, **_IN_THE_MARGIN)
    axes.axvline(kept_step, color="grey", linestyle="--", linewidth=1, label="the model kept")
    axes.set_title(f"{config.algorithm.upper()}, {config.env.rules} rules, seed {config.seed}")
    axes.set_ylabel(f"share of {config.evaluation.games:,} validation games, with 95% interval")
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return as_png(figure)


def as_png(figure: Any) -> bytes:
    """The figure's first axes hold shares over steps."""
    from matplotlib.ticker import EngFormatter, PercentFormatter

    curves, *others = figure.axes
    curves.set(xlabel="learner steps", ylim=(-0.02, 1.02))
    curves.xaxis.set_major_formatter(EngFormatter(sep=""))
    for shares in curves.yaxis, *(axes.xaxis for axes in others):
        shares.set_major_formatter(PercentFormatter(1))
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    picture = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # For a name in another script.
        figure.savefig(picture, format="png")
    return picture.getvalue()


def new_figure(**options: Any) -> Any:
    """Not through pyplot, which would pick a backend for the process."""
    if "matplotlib" not in sys.modules and (backend := os.environ.pop("MPLBACKEND", None)):
        try:  # A notebook passes on a backend that may not be installed here, and we need none.
            import matplotlib
        finally:
            os.environ["MPLBACKEND"] = backend
        with contextlib.suppress(ValueError):
            matplotlib.rcParams["backend"] = backend
    from matplotlib.figure import Figure

    return Figure(dpi=120, layout="constrained", **options)
