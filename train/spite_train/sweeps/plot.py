"""A sweep in one picture: the learning curves, and the final win rates."""

from typing import Any

import numpy as np

from spite_train.run.curve import as_png, new_figure
from spite_train.sweeps.plan import GridPoint, label
from spite_train.sweeps.summary import FinishedRun, mean_and_margin, rows_of

MAX_SETTINGS = 20  # The best of them, if there are more.
_COLOURS = 10


def draw_sweep(finished: list[tuple[GridPoint, list[FinishedRun]]]) -> bytes:
    scored = [(rows_of(point, runs)[0], runs, point.games) for point, runs in finished]
    shown = sorted(scored, key=lambda each: -each[0].win_rate)[:MAX_SETTINGS]
    heights = [3.9, 0.9 + 0.3 * len(shown)]
    figure = new_figure(figsize=(9, sum(heights)))
    # Each panel is laid out alone, or long names below would squeeze the curves above.
    panels = figure.add_gridspec(2, height_ratios=heights)
    curves, finals = (figure.add_subfigure(panels[index]).subplots() for index in range(2))
    opponents = {row.opponent for row, *_ in shown}
    for index, (row, runs, games) in enumerate(shown):
        style = {"color": f"C{index % _COLOURS}", "linestyle": "-" if index < _COLOURS else "--"}
        _draw_curve(curves, runs, games, style)
        if row.ci95:
            finals.plot(row.ci95, [index, index], **style)
        finals.plot(row.win_rates, [index] * row.seeds, "|", color=style["color"], markersize=9)
        finals.plot(row.win_rate, index, "o", color=style["color"])
    names = [
        label(row.values) + (f" against {row.opponent}" if len(opponents) > 1 else "")
        for row, *_ in shown
    ]
    finals.set_yticks(range(len(shown)), [_literal(name) for name in names])
    finals.set_ylim(len(shown) - 0.5, -0.5)
    against = f" against {_literal(*opponents)}" if len(opponents) == 1 else ""
    finals.set_xlabel(f"final win rate{against}\n(each seed, their mean and its 95% interval)")
    best = f", the best {len(shown)} of {len(scored)} settings" if len(shown) < len(scored) else ""
    curves.set(title=f"Mean over seeds, with its 95% interval{best}", ylabel="validation win rate")
    return as_png(figure)


def _draw_curve(axes: Any, runs: list[FinishedRun], games: int, style: dict[str, str]) -> None:
    # Seeds are evaluated at about the same steps, but not always at exactly the same.
    if not (runs := [run for run in runs if run.curve.size]):
        return
    steps = runs[0].curve[0]
    rates = np.array([np.interp(steps, *run.curve) for run in runs])
    mean, margin = mean_and_margin(rates, games)
    axes.plot(steps, mean, marker="o", markersize=3, **style)
    low, high = np.clip([mean - margin, mean + margin], 0, 1)
    axes.fill_between(steps, low, high, color=style["color"], alpha=0.12, linewidth=0)


def _literal(text: str) -> str:
    """Short enough to fit, and with no dollar sign to start a formula."""
    return (text if len(text) <= 70 else f"{text[:34]}…{text[-35:]}").replace("$", r"\$")
