"""A run's learning curve as a picture, which says what was trained."""

import json
import math
from typing import Any

from spite_agents.evaluation.ladder import wins_against
from spite_env.play import without_notes
from spite_train.algorithms.catalog import Config
from spite_train.run import figures
from spite_train.run.curve_table import Curve
from spite_train.run.labels import in_lines, numbered_if_alike, shortened
from spite_train.run.metrics import AGAINST_EACH

LONGEST_NAME = 32
_MOST_KEYS = 12  # In the caption.
# For a label, where no curve runs.
_IN_THE_MARGIN: dict[str, Any] = {"xycoords": ("axes fraction", "data"), "va": "center"}
_IN_THE_MARGIN |= {"xytext": (3, 0), "textcoords": "offset points", "size": figures.SMALL}


def draw_curve(curve: Curve, kept_step: int) -> dict[str, bytes]:
    config, opponents = curve.config, curve.opponents
    title = heading(config.algorithm, str(config.env.rules), f"seed {config.seed}")
    caption, names = _caption(curve), short_names(list(opponents.values()))
    with figures.our_style([caption, *names]) as boxes:
        names = numbered_if_alike(names, boxes)
        labels = [f"{what} against {name}" for what in ("wins", "draws") for name in names]
        labels.append(f"the model kept (step {kept_step:,})")
        width = max(7, figures.width_of([caption, *labels]) + 2)
        columns, height = figures.legend_shape(labels, width)
        height += 4.4 + figures.LINE * (title + caption).count("\n")
        axes = (figure := figures.new_figure(width, height)).subplots()
        wins, draws = zip(*(_draw_against(axes, curve, spec) for spec in opponents), strict=True)
        kept = axes.axvline(kept_step, color="grey", linestyle="--", linewidth=1)
        figures.add_heading(axes, title, caption)
        axes.set_ylabel(f"share of {config.evaluation.games:,} validation games\n(95% interval)")
        figures.add_legend(figure, [*wins, *draws, kept], labels, columns)
        return figures.as_files(figure)


def heading(algorithm: str | None, rules: str | None, seeds: str) -> str:
    preset, *switches = rules.split(",") if rules else [None]
    phrases = algorithm and algorithm.upper(), preset and f"{preset} rules", *switches, seeds
    return in_lines(filter(None, phrases), 56)


def short_names(names: list[str]) -> list[str]:
    """Of opponents, whose notes stay whole."""
    bare = list(map(without_notes, names))
    together = zip(names, bare, shortened(bare, LONGEST_NAME), strict=True)
    return [short + name.removeprefix(whole) for name, whole, short in together]


def _draw_against(axes: Any, curve: Curve, spec: str) -> tuple[Any, Any]:
    steps = [row["step"] for row in curve.evaluations]
    wins, low, high, draws = (
        [row.get(f"{column}/{spec}", math.nan) for row in curve.evaluations]
        for column in AGAINST_EACH
    )
    (line,) = axes.plot(steps, wins, "o-", markersize=3)
    colour = line.get_color()
    (dotted,) = axes.plot(steps, draws, ":", color=colour)
    axes.fill_between(steps, low, high, color=colour, alpha=0.18, linewidth=0)
    for rung, share in wins_against(curve.names[spec], curve.config.env.rules).items():
        axes.axhline(share, color=colour, linestyle="-.", linewidth=0.8, alpha=0.7)
        axes.annotate(rung, (1, share), color=colour, **_IN_THE_MARGIN)
    return line, dotted


def _caption(curve: Curve) -> str:
    """The opponents in training, and the keys that shape learning and are not at their defaults."""
    config, weights = curve.config, curve.config.env.weights
    phrases = short_names([curve.names.get(spec, spec) for spec in weights])
    if len(set(weights.values())) > 1:
        shares = (weight / sum(weights.values()) for weight in weights.values())
        phrases = [f"{name} ({share:.0%})" for name, share in zip(phrases, shares, strict=True)]
    phrases[0] = f"trained against {phrases[0]}"
    bare = Config.model_validate(
        {"algorithm": config.algorithm, "env": {"rules": config.env.rules}}
    )
    own, usual = (each.model_dump(mode="json") for each in (config, bare.resolved()))
    keys = {"start_from": config.start_from} if config.start_from else {}
    for section in "env", config.algorithm:
        keys |= {k: x for k, x in own[section].items() if x != usual[section].get(k)}
    keys.pop("opponent", None)
    settings = []
    for key, value in list(keys.items())[:_MOST_KEYS]:
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        settings.append(f"{key}={shortened([text], 48)[0]}")
    if len(keys) > _MOST_KEYS:
        settings.append(f"and {len(keys) - _MOST_KEYS} more in config.yaml")
    return "\n".join(in_lines(each, 72) for each in (phrases, settings) if each)
