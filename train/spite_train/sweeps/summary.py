"""What a sweep found: for each setting, the mean over its seeds with an interval."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, Field, PositiveInt

from spite_agents.built_in import as_recorded
from spite_agents.evaluation import sheets
from spite_env.inputs import read_json
from spite_env.inputs.formats import Format
from spite_train.run.dependencies import OPPONENT
from spite_train.run.folder import RESULT_FILE, RESULT_VERSION, read_stored
from spite_train.sweeps.plan import GridPoint, as_cell, as_text

SUMMARY_FILE, TABLE_FILE, PLOT_FILE = "sweep.json", "sweep.csv", "sweep.png"
CURVES_FILE = "learning_curves.csv"


class _Summary(Format):
    what = "sweep"
    version: int
    rows: list[dict[str, Any]] = Field(default_factory=list)


class Score(BaseModel):
    opponent: str | None = None  # The first release noted only its spec.
    fingerprint: str | None = None
    games: PositiveInt
    wins: int
    losses: int
    draws: int


class FinishedRun(Format):
    """What a sweep needs of a run's `result.json`."""

    what, newest_version = "result", RESULT_VERSION
    fingerprints: dict[str, str] = Field(default_factory=dict)  # By role.
    evaluations: dict[str, Score] = Field(min_length=1)
    names: dict[str, str] = Field(default_factory=dict)  # Of the final opponents, by spec.

    @classmethod
    def read(cls, folder: Path) -> "FinishedRun":
        run = read_stored(folder / RESULT_FILE, cls, "delete it to run it again")
        scores = run.evaluations.items()
        run.names = {spec: each.opponent or as_recorded(spec) for spec, each in scores}
        run.evaluations = {run.names[spec]: each for spec, each in scores}
        return run


@dataclass(frozen=True, kw_only=True)
class SweepRow:
    """One setting of a sweep against one of the config's final opponents.

    Attributes:
        values: The setting: the grid's value for each of its keys.
        opponent: The opponent's versioned name.
        seeds: How many runs have finished.
        win_rate: The mean over them.
        ci95: Student's 95% interval for that mean. It needs two seeds. Seeds that all tie are given
            the spread that their number of games would have.
        loss_rate: The mean share of losses.
        draw_rate: The mean share of draws.
        win_rates: Each seed's.
        games: How many lie behind each of those.
        fingerprints: By role: of the opponent, and of any network, reward and start of yours.
        difference: The win rate less that of the first setting against the same opponent, which
            itself has none.
        difference_ci95: Welch's 95% interval for it, over the seeds of both.
    """

    values: dict[str, Any]
    opponent: str
    seeds: int
    win_rate: float
    ci95: tuple[float, float] | None
    loss_rate: float
    draw_rate: float
    win_rates: list[float]
    games: int
    fingerprints: dict[str, str]
    difference: float | None = None
    difference_ci95: tuple[float, float] | None = None


@dataclass(frozen=True, kw_only=True)
class SweepResult:
    """What `sweep` returns.

    Attributes:
        folder: The sweep's folder.
        rows: One for each setting and each final opponent.
        failures: What went wrong, by run folder. Those runs are left out of the `rows`.
    """

    folder: Path
    rows: list[SweepRow]
    failures: dict[str, str]

    def to_dict(self) -> dict[str, Any]:
        """The result as plain values.

        Returns:
            What `sweep.json` holds, and `spite sweep --json` prints.
        """
        return {"version": _Summary.newest_version, **asdict(self), "folder": str(self.folder)}


def mean_and_margin(samples: np.ndarray, games: int) -> tuple[np.ndarray, np.ndarray]:
    """Over the first axis. With one sample, the margin is NaN."""
    count, mean = len(samples), samples.mean(axis=0)
    if count < 2:
        return mean, mean * np.nan
    return mean, _margin(_variance(samples, games) / count, count - 1)


def _margin(variance: np.ndarray, freedom: float) -> np.ndarray:
    from scipy.special import stdtrit  # scipy.stats takes a second longer to import.

    return stdtrit(freedom, 0.975) * np.sqrt(variance)


def _variance(shares: np.ndarray, games: int) -> np.ndarray:
    """Seeds that all tie do so by chance, and are given the spread that their games would have."""
    share = (shares.mean(axis=0) * games + 2) / (games + 4)
    is_tied = np.ptp(shares, axis=0) == 0
    return np.where(is_tied, share * (1 - share) / (games + 4), shares.var(axis=0, ddof=1))


def rows_of(point: GridPoint, runs: list[FinishedRun]) -> list[SweepRow]:
    rows = []
    # Seeds that were added under a later release may have met a later version.
    for opponent in dict.fromkeys(name for run in runs for name in run.evaluations):
        met = [run for run in runs if opponent in run.evaluations]
        scores = [run.evaluations[opponent] for run in met]
        rates = np.array([np.divide([x.wins, x.losses, x.draws], x.games) for x in scores])
        fingerprints = {role: each for run in met for role, each in run.fingerprints.items()}
        fingerprints.update((OPPONENT, each.fingerprint) for each in scores if each.fingerprint)
        games = scores[0].games
        (wins, losses, draws), (margin, _, _) = (x.tolist() for x in mean_and_margin(rates, games))
        interval = max(0.0, wins - margin), min(1.0, wins + margin)
        rows.append(
            SweepRow(
                values=point.values,
                opponent=opponent,
                seeds=len(rates),
                win_rate=wins,
                ci95=interval if len(rates) > 1 else None,
                loss_rate=losses,
                draw_rate=draws,
                win_rates=rates[:, 0].tolist(),
                games=games,
                fingerprints=fingerprints,
            )
        )
    return rows


def with_differences(rows: list[SweepRow]) -> list[SweepRow]:
    firsts = {row.opponent: row for row in reversed(rows)}
    return [x if x is firsts[x.opponent] else _beside(x, firsts[x.opponent]) for x in rows]


def _beside(row: SweepRow, first: SweepRow) -> SweepRow:
    difference, interval = row.win_rate - first.win_rate, None
    seeds = np.array([row.seeds, first.seeds])
    if seeds.min() > 1:
        variances = [_variance(np.array(x.win_rates), x.games) for x in (row, first)] / seeds
        freedom = variances.sum() ** 2 / (variances**2 / (seeds - 1)).sum()
        margin = float(_margin(variances.sum(), freedom))
        interval = max(-1.0, difference - margin), min(1.0, difference + margin)
    return replace(row, difference=difference, difference_ci95=interval)


def stored_rows(folder: Path) -> list[dict[str, Any]] | None:
    """Those of a folder's `sweep.json`, if it has one."""
    path = folder / SUMMARY_FILE
    return _Summary.parse(read_json(path, is_limited=False)).rows if path.is_file() else None


def as_json(result: SweepResult) -> str:
    return json.dumps(result.to_dict(), indent=2) + "\n"


def as_csv(result: SweepResult) -> str:
    rates = "win_rate", "ci95_low", "ci95_high", "loss_rate", "draw_rate"
    differences = "difference", "difference_ci95_low", "difference_ci95_high"
    lines: list[list[Any]] = [[*_keys(result), "opponent", "seeds", *rates, *differences]]
    for row in result.rows:
        figures = [row.win_rate, *(row.ci95 or (None, None)), row.loss_rate, row.draw_rate]
        figures += [row.difference, *(row.difference_ci95 or (None, None))]
        values = map(as_cell, row.values.values())
        lines.append([*values, row.opponent, row.seeds, *(x and round(x, 6) for x in figures)])
    return sheets.to_csv(lines)


def sheet_of(result: SweepResult) -> sheets.Sheet:
    names, lines = [*_keys(result), "opponent"], []
    header = [*names, "seeds", "wins", "95% interval", "losses", "draws"]
    if any(row.difference is not None for row in result.rows):
        header += ["over the first", "95% interval"]
    for row in result.rows:
        cells = [*map(as_text, row.values.values()), row.opponent, str(row.seeds)]
        cells += sheets.percent(row.win_rate), sheets.percent_range(row.ci95) if row.ci95 else "-"
        cells += sheets.percent(row.loss_rate), sheets.percent(row.draw_rate)
        cells.append("-" if row.difference is None else sheets.points(row.difference))
        cells.append(sheets.points_range(row.difference_ci95) if row.difference_ci95 else "-")
        lines.append(cells[: len(header)])
    return sheets.Sheet("Means over seeds", header, lines, len(names))


def _keys(result: SweepResult) -> list[str]:
    return list(result.rows[0].values) if result.rows else []
