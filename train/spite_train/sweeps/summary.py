"""What a sweep found: for each setting, the mean over its seeds with an interval."""

import csv
import io
import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from spite_agents.built_in import as_recorded
from spite_agents.evaluation.sheets import Sheet, percent, percent_range, to_csv
from spite_env.errors import InputError, warn
from spite_env.inputs.files import read_json, read_text, write_atomically
from spite_env.inputs.versions import check_version
from spite_train.run.folder import METRICS_FILE, RESULT_FILE, RESULT_VERSION
from spite_train.run.kept.needs import NETWORK, OPPONENT, REWARD, START
from spite_train.run.metrics import WIN_RATE
from spite_train.sweeps.plan import Setting, as_text

FORMAT_VERSION = 1
SUMMARY_FILE, TABLE_FILE, PLOT_FILE = "sweep.json", "sweep.csv", "sweep.png"


@dataclass(frozen=True)
class FinishedRun:
    rates: dict[str, list[float]]  # Wins, losses and draws, by opponent.
    games: int  # Against each.
    fingerprints: dict[str, str]  # By role, and those of the opponents by name.
    steps: np.ndarray
    win_rates: np.ndarray  # On the validation games, at those steps.

    @classmethod
    def read(cls, folder: Path) -> "FinishedRun":
        result = read_json(folder / RESULT_FILE)
        try:
            check_version("result", result["version"], RESULT_VERSION)
            rates = {
                score.get("opponent", as_recorded(spec)): [
                    score[key] / score["games"] for key in ("wins", "losses", "draws")
                ]
                for spec, score in result["evaluations"].items()
            }
            scores = result["evaluations"].values()
            games = min(score["games"] for score in scores)
            fingerprints = dict(result.get("fingerprints", {}))
            fingerprints |= {s["opponent"]: s["fingerprint"] for s in scores if "fingerprint" in s}
        except (KeyError, TypeError, AttributeError, ZeroDivisionError, ValueError) as error:
            raise InputError(
                f"cannot read the results in {folder} ({error}); delete it to run it again"
            ) from None
        return cls(rates, games, fingerprints, *_read_curve(folder / METRICS_FILE))


def _read_curve(path: Path) -> np.ndarray:
    """Steps and win rates. They serve only the picture, so a run counts without them."""
    try:
        rows = csv.DictReader(io.StringIO(read_text(path, is_limited=False)))
        points = [(row["step"], row[WIN_RATE]) for row in rows if row[WIN_RATE]]
        return np.array(points, float).reshape(-1, 2).T
    except (KeyError, ValueError, csv.Error):
        warn(f"cannot read {path}, so that run is left out of the learning curves")
        return np.empty((2, 0))


@dataclass(frozen=True, kw_only=True)
class SweepRow:
    """One setting against one opponent. `ci95` is Student's interval, and needs two seeds.

    `difference` is the win rate less that of the first setting against the same opponent, which
    itself has none. Its interval is Welch's, over the seeds of both. `fingerprints` are those of
    the opponent, and of any network, reward and start of the user's.
    """

    values: dict[str, Any]
    opponent: str
    seeds: int
    win_rate: float
    ci95: tuple[float, float] | None
    loss_rate: float
    draw_rate: float
    win_rates: list[float]
    games: int  # Behind each of those.
    fingerprints: dict[str, str]
    difference: float | None = None
    difference_ci95: tuple[float, float] | None = None


@dataclass(frozen=True, kw_only=True)
class SweepResult:
    """`failures` tells what went wrong, by run folder. Those runs are left out of the `rows`."""

    folder: Path
    rows: list[SweepRow]
    failures: dict[str, str]

    def to_dict(self) -> dict[str, Any]:
        return {"version": FORMAT_VERSION, **asdict(self), "folder": str(self.folder)}


def mean_and_margin(samples: np.ndarray, games: int) -> tuple[np.ndarray, np.ndarray]:
    """Over the first axis. With one sample, the margin is NaN."""
    from scipy.special import stdtrit

    count, mean = len(samples), samples.mean(axis=0)
    if count < 2:
        return mean, mean * np.nan
    return mean, stdtrit(count - 1, 0.975) * np.sqrt(_variance(samples, games) / count)


def _variance(shares: np.ndarray, games: int) -> np.ndarray:
    """Seeds that all tie do so by chance, and are given the spread that their games would have."""
    share = (shares.mean(axis=0) * games + 2) / (games + 4)
    is_tied = np.ptp(shares, axis=0) == 0
    return np.where(is_tied, share * (1 - share) / (games + 4), shares.var(axis=0, ddof=1))


def rows_of(setting: Setting, runs: list[FinishedRun]) -> list[SweepRow]:
    rows = []
    # Seeds that were added under a later release may have met a later version.
    for opponent in dict.fromkeys(name for run in runs for name in run.rates):
        met = [run for run in runs if opponent in run.rates]
        rates, games = np.array([run.rates[opponent] for run in met]), met[0].games
        known = {key: each for run in met for key, each in run.fingerprints.items()}
        roles = {NETWORK: NETWORK, REWARD: REWARD, START: START, OPPONENT: opponent}
        (wins, losses, draws), (margin, _, _) = (x.tolist() for x in mean_and_margin(rates, games))
        interval = max(0.0, wins - margin), min(1.0, wins + margin)
        rows.append(
            SweepRow(
                values=setting.values,
                opponent=opponent,
                seeds=len(rates),
                win_rate=wins,
                ci95=interval if len(rates) > 1 else None,
                loss_rate=losses,
                draw_rate=draws,
                win_rates=rates[:, 0].tolist(),
                games=games,
                fingerprints={role: known[key] for role, key in roles.items() if key in known},
            )
        )
    return rows


def with_differences(rows: list[SweepRow]) -> list[SweepRow]:
    firsts = {row.opponent: row for row in reversed(rows)}
    return [
        row if row is firsts[row.opponent] else _beside(row, firsts[row.opponent]) for row in rows
    ]


def _beside(row: SweepRow, first: SweepRow) -> SweepRow:
    from scipy.special import stdtrit

    difference, interval = row.win_rate - first.win_rate, None
    seeds = np.array([row.seeds, first.seeds])
    if seeds.min() > 1:
        variances = (
            np.array([_variance(np.array(x.win_rates), x.games) for x in (row, first)]) / seeds
        )
        freedom = variances.sum() ** 2 / (variances**2 / (seeds - 1)).sum()
        margin = float(stdtrit(freedom, 0.975) * np.sqrt(variances.sum()))
        interval = max(-1.0, difference - margin), min(1.0, difference + margin)
    return replace(row, difference=difference, difference_ci95=interval)


def write_summary(result: SweepResult) -> None:
    write_atomically(result.folder / SUMMARY_FILE, json.dumps(result.to_dict(), indent=2) + "\n")


def write_table(result: SweepResult) -> None:
    rates = "win_rate", "ci95_low", "ci95_high", "loss_rate", "draw_rate"
    gains = "difference", "difference_ci95_low", "difference_ci95_high"
    lines: list[list[Any]] = [[*_keys(result), "opponent", "seeds", *rates, *gains]]
    for row in result.rows:
        figures = [row.win_rate, *(row.ci95 or (None, None)), row.loss_rate, row.draw_rate]
        figures += [row.difference, *(row.difference_ci95 or (None, None))]
        values = (
            each if type(each) in (int, float) else as_text(each) for each in row.values.values()
        )
        lines.append([*values, row.opponent, row.seeds, *(x and round(x, 6) for x in figures)])
    write_atomically(result.folder / TABLE_FILE, to_csv(lines))


def sheet_of(result: SweepResult) -> Sheet:
    names = [*_keys(result), "opponent"]
    rows = [
        [
            *map(as_text, row.values.values()),
            row.opponent,
            str(row.seeds),
            percent(row.win_rate),
            percent_range(row.ci95) if row.ci95 else "-",
            percent(row.loss_rate),
            percent(row.draw_rate),
        ]
        for row in result.rows
    ]
    header = [*names, "seeds", "wins", "95% interval", "losses", "draws"]
    if any(row.difference is not None for row in result.rows):
        header += ["over the first", "95% interval"]
        for cells, row in zip(rows, result.rows, strict=True):
            cells.append("-" if row.difference is None else _points(row.difference))
            cells.append(" to ".join(map(_points, row.difference_ci95 or ())) or "-")
    return Sheet("Means over seeds", header, rows, len(names))


def _points(difference: float) -> str:
    return f"{100 * difference:+.1f}"


def _keys(result: SweepResult) -> list[str]:
    return list(result.rows[0].values) if result.rows else []
