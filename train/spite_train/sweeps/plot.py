"""A sweep in one picture: the learning curves, and the final win rates."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from spite_train.run import figures
from spite_train.run.curve import heading, short_names
from spite_train.run.curve_table import Curve
from spite_train.run.labels import in_lines, numbered_if_alike, shortened
from spite_train.run.metrics import WIN_RATE
from spite_train.sweeps.curves import Setting
from spite_train.sweeps.plan import as_text
from spite_train.sweeps.summary import SweepRow, mean_and_margin

MAX_SETTINGS = 20  # The best of them, if there are more.
_COLOURS = 10
_STROKES = {"linestyle": "-", "marker": "o"}, {"linestyle": "--", "marker": "s"}
_LONGEST_VALUE, _LONGEST_LINE = 40, 52


def draw_sweep(settings: list[Setting]) -> dict[str, bytes]:
    best = sorted(range(len(settings)), key=lambda n: -settings[n].rows[0].win_rate)[:MAX_SETTINGS]
    shown = [settings[place] for place in best]
    validated = [[name for x in each.curves for name in x.opponents.values()] for each in settings]
    labels, against = _labels(settings, validated)
    names, finally_against = _labels(settings, [[each.rows[0].opponent] for each in settings])
    caption, footer = f"validated {against}", f"final win rate {finally_against}"
    if any(each.rows[0].ci95 for each in shown):
        caption += "\nmeans over seeds, with their 95% intervals"
        footer += "\n(each seed, their mean and its 95% interval)"
    if len(shown) < len(settings):
        caption += f"\nthe best {len(shown)} of {len(settings):,} settings"
    with figures.our_style([*labels, *names, caption, footer]) as boxes:
        labels, names = (numbered_if_alike(each, boxes) for each in (labels, names))
        labels, names = ([each[place] for place in best] for each in (labels, names))
        width = max(9, figures.width_of([*labels, *names]) + 5)
        columns, legend_height = figures.legend_shape(labels, width)
        row_height = 0.12 + figures.LINE * max(name.count("\n") + 1 for name in names)
        above, below = (figures.LINE * text.count("\n") for text in (caption, footer))
        heights = [above + 4.2 + legend_height, 0.8 + row_height * len(shown) + below]
        figure = figures.new_figure(width, sum(heights))
        # Each panel is laid out alone, or long names below would squeeze the curves above.
        panels = figure.add_gridspec(2, height_ratios=heights)
        upper, lower = (figure.add_subfigure(panels[index]) for index in range(2))
        curves, finals, lines = upper.subplots(), lower.subplots(), []
        for index, each in enumerate(shown):
            style = {"color": f"C{index % _COLOURS}", **_STROKES[index // _COLOURS]}
            lines.append(_draw_curve(curves, each.curves, style, min(0.12, 0.6 / len(shown))))
            _draw_final(finals, each.rows[0], index, style)
        figures.add_heading(curves, _title(shown), caption)
        figures.add_legend(upper, lines, labels, columns)
        curves.set_ylabel("validation win rate")
        finals.set_yticks(range(len(shown)), names, size=figures.SMALL)
        finals.set(xlabel=footer, ylim=(len(shown) - 0.5, -0.5))
        return figures.as_files(figure)


def _labels(settings: list[Setting], opponents: Sequence[list[str]]) -> tuple[list[str], str]:
    """Each setting's name, with its opponents unless all met the same. Also words for those."""
    phrases: list[list[str]] = [[] for _ in settings]
    for key in settings[0].values:
        texts = shortened([as_text(each.values[key]) for each in settings], _LONGEST_VALUE)
        for own, text in zip(phrases, texts, strict=True):
            own.append(f"{key}={text}")
    everyone = list(dict.fromkeys(name for names in opponents for name in names))
    short = dict(zip(everyone, short_names(everyone), strict=True))
    is_shared = all(set(names) == set(everyone) for names in opponents if names)
    for own, setting, names in zip(phrases, settings, opponents, strict=True):
        if not is_shared and not all(name in setting.values.values() for name in names):
            own += _against([short[name] for name in dict.fromkeys(names)])
    shared = list(short.values()) if is_shared and short else ["each setting's opponent"]
    *labels, against = (
        in_lines(x or ["base"], _LONGEST_LINE) for x in (*phrases, _against(shared))
    )
    return labels, against


def _against(names: list[str]) -> list[str]:
    return [f"against {names[0]}", *names[1:]]


def _title(settings: list[Setting]) -> str:
    """What they have in common."""
    configs = [curve.config for each in settings for curve in each.curves]
    algorithms, rules = {x.algorithm for x in configs}, {str(x.env.rules) for x in configs}
    algorithm, rule = (each.pop() if len(each) == 1 else None for each in (algorithms, rules))
    counts = [each.rows[0].seeds for each in settings]
    seeds = " to ".join(map(str, sorted({min(counts), max(counts)})))
    return heading(algorithm, rule, "1 seed" if seeds == "1" else f"{seeds} seeds")


def _draw_curve(axes: Any, curves: list[Curve], style: dict[str, str], shade: float) -> Any:
    if not curves:
        return axes.plot([], [], markersize=3, **style)[0]
    # Seeds are evaluated at about the same steps, but not always at exactly the same.
    points = [np.array([(x["step"], x[WIN_RATE]) for x in each.evaluations]).T for each in curves]
    steps = points[0][0]
    rates = np.array([np.interp(steps, *each) for each in points])
    mean, margin = mean_and_margin(rates, curves[0].config.evaluation.games)
    low, high = np.clip([mean - margin, mean + margin], 0, 1)
    axes.fill_between(steps, low, high, color=style["color"], alpha=shade, linewidth=0)
    return axes.plot(steps, mean, markersize=3, **style)[0]


def _draw_final(axes: Any, row: SweepRow, place: int, style: dict[str, str]) -> None:
    if row.ci95:
        axes.plot(row.ci95, [place, place], **style | {"marker": ""})
    axes.plot(row.win_rates, [place] * row.seeds, "|", color=style["color"], markersize=9)
    axes.plot(row.win_rate, place, **style)
