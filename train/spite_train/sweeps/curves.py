"""A sweep's learning curves: read back from its runs, and written as one tidy table."""

import csv
import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from spite_agents.built_in import is_built_in
from spite_agents.evaluation.sheets import to_csv
from spite_env.inputs import read_text, warn
from spite_train.config.loading import CONFIG_FILE, load_config
from spite_train.run.curve_table import COLUMNS, Curve, run_name
from spite_train.run.dependencies import OPPONENT, Dependency
from spite_train.run.folder import CURVE_TABLE_FILE, METRICS_FILE, SPARE_METRICS_FILE
from spite_train.run.manifest import Manifest
from spite_train.run.metrics import read_evaluations
from spite_train.sweeps.plan import as_cell, label
from spite_train.sweeps.summary import SweepRow


class Setting(NamedTuple):
    """A point of the grid, with what its finished runs found."""

    values: dict[str, Any]
    rows: list[SweepRow]
    curves: list[Curve]


def read_curve(folder: Path, final_names: Mapping[str, str]) -> Curve | None:
    """From the metrics, which the runs of every release have. A run counts without its curve."""
    path, spare = folder / METRICS_FILE, folder / SPARE_METRICS_FILE
    try:
        if spare.exists() and spare.stat().st_size > path.stat().st_size:  # Else it was extended.
            path = spare
        config = load_config(folder / CONFIG_FILE).resolved()
        specs = config.evaluation.opponents
        evaluations = read_evaluations(read_text(path, is_limited=False), specs)
        names = {x: final_names.get(x) or _name(folder, x, n) for n, x in enumerate(specs)}
    except (KeyError, ValueError, OSError, csv.Error):
        warn(f"cannot read {path}, so that run is left out of the learning curves")
        return None
    return Curve(run_name(folder), config, names, evaluations) if evaluations else None


def _name(folder: Path, spec: str, place: int) -> str:
    """Of an opponent that was met only in validation, and so is not in `result.json`."""
    if is_built_in(spec):
        return Manifest(folder).version(Dependency(OPPONENT, spec)) or spec
    try:  # The run's own table has any note, such as that it sees hidden cards.
        text = read_text(folder / CURVE_TABLE_FILE, is_limited=False)
        return list(csv.DictReader(io.StringIO(text)))[place]["opponent"]
    except (LookupError, ValueError):
        return spec


def as_csv(settings: list[Setting]) -> str:
    keys = [key for key in settings[0].values if key not in COLUMNS]  # `algorithm` is there.
    lines: list[list[object]] = [["setting", *keys, *COLUMNS]]
    for values, _, curves in settings:
        about = [label(values), *(as_cell(values[key]) for key in keys)]
        lines += ([*about, *row] for curve in curves for row in curve.rows())
    return to_csv(lines)
