"""The learning curve, as a PNG."""

import io
import warnings

from spite_train.config.schema import Config
from spite_train.run.best_effort import new_figure
from spite_train.run.metrics import WIN_RATE, Row

LONGEST_NAME = 24


def draw_curve(config: Config, evaluations: list[Row], kept_step: int) -> bytes:
    figure = new_figure(figsize=(7, 4.6))
    from matplotlib.ticker import EngFormatter, PercentFormatter

    axes = figure.subplots()
    steps = [row["step"] for row in evaluations]
    for spec in config.evaluation.opponents:
        name = spec if len(spec) <= LONGEST_NAME else f"…{spec[-LONGEST_NAME:]}"
        name = name.replace("$", r"\$")  # Else it would start a formula.
        wins = [row[f"{WIN_RATE}/{spec}"] for row in evaluations]
        draws = [row[f"draw_rate/{spec}"] for row in evaluations]
        (line,) = axes.plot(steps, wins, "o-", markersize=3, label=f"wins against {name}")
        axes.plot(steps, draws, ":", color=line.get_color(), label=f"draws against {name}")
    axes.axvline(kept_step, color="grey", linestyle="--", linewidth=1, label="the model kept")
    axes.set(
        title=f"{config.algorithm.upper()}, {config.env.rules} rules, seed {config.seed}",
        xlabel="learner steps",
        ylabel=f"share of {config.evaluation.games:,} validation games",
        ylim=(-0.02, 1.02),
    )
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    picture = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # For a name in another script.
        figure.savefig(picture, format="png")
    return picture.getvalue()
