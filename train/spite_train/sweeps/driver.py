"""`sweep`: hands the unfinished runs to an executor, and gathers what they found."""

import contextlib
import functools
import json
import os
from collections.abc import Generator
from concurrent.futures import Future, as_completed
from pathlib import Path
from typing import Any

from spite_agents.evaluation.executor import check_workers, make_executor
from spite_env import InputError
from spite_env.inputs import PathLike, as_path, write_atomically
from spite_train.algorithms.catalog import Config
from spite_train.config import loading
from spite_train.config.loading import ConfigLike, Overrides
from spite_train.run import folder as folders
from spite_train.run.dependencies import code_in, dependencies_of
from spite_train.run.display import Display
from spite_train.run.figures import SUFFIXES
from spite_train.run.lock import locked
from spite_train.run.manifest import Changed
from spite_train.run.resolver import Resolver
from spite_train.run.train import refuse_idle_keys
from spite_train.sweeps import curves, remote, summary
from spite_train.sweeps.plan import Grid, GridPoint, plan
from spite_train.sweeps.plot import draw_sweep
from spite_train.sweeps.summary import CURVES_FILE, PLOT_FILE, SUMMARY_FILE, TABLE_FILE, SweepResult


def sweep(
    config: ConfigLike,
    *,
    grid: Grid = None,
    seeds: int = 3,
    out: PathLike | None = None,
    overrides: Overrides = None,
    workers: int = 1,
    address: str | None = None,
    progress: bool = True,
    trust_code: bool = False,
) -> SweepResult:
    """Train a config over seeds and a grid of values, in at most 10,000 runs.

    Every config is checked, and every agent that it names is loaded, before the first run starts.
    Called again, it skips finished runs and goes on with the others. If a network, reward, start or
    opponent has gone, new runs use the copy in an earlier one.

    The folder holds a run folder for each setting and seed, and the table as `sweep.csv`.
    `sweep.json` also has each seed's win rate, the fingerprints and the failures. `sweep.png` and
    `sweep.svg` show the 20 best settings, the best first: their curves, as means over the seeds and
    the validation opponents, and their final win rates. Long values are shortened there, and
    settings that would then look alike are numbered in the table's order. `earlier/` keeps each
    table that a later one did not hold in full, with its curves.

    `learning_curves.csv` has the curves of all finished runs. Its columns are `setting`, which
    names the grid's values in one text, then each key of the grid, then those of a run's
    `learning_curve.csv`, which `train` lists. A key `algorithm` is that file's column, and is not
    repeated. Both CSV files follow the `version` in `sweep.json`. For means over the seeds:

    ```python
    curves = pandas.read_csv("sweeps/td/learning_curves.csv")
    curves.pivot_table("win_rate", "due_step", ["setting", "opponent"]).plot()
    ```

    Args:
        config: A YAML file, a shipped name, a run folder or a mapping.
        grid: The values to try, by dotted key, or as texts such as `"td.reuse=1,3"`. Every
            combination is run.
        seeds: Runs for each setting. Seeds count up from the config's `seed`.
        out: The sweep's folder. By default `sweeps/<config name>`.
        overrides: Keys to change in every run, as for `train`.
        workers: Local processes. Each uses the config's `threads`, and imports your script, which
            therefore needs `if __name__ == "__main__":`.
        address: A Ray cluster to use in their place: `HOST:PORT`, or `auto`.
        progress: Say on standard error when each run ends.
        trust_code: Let code run that is stored in a run folder or a `.zip`.

    Returns:
        The table. A run that fails is listed in its `failures`, and stops no other.

    Raises:
        ValueError: If the grid, any config or anything that it names is refused, or if the folder
            holds runs that were made otherwise.

    Example:
        ```python
        result = spite_train.sweep("td", grid={"td.learning_rate": [3e-4, 3e-3]}, workers=2)
        for row in result.rows:
            print(row.values, row.win_rate, row.ci95)
        ```
    """
    pairs = loading.override_pairs(overrides)
    base = loading.load_config(config, pairs)
    is_file = isinstance(config, str | os.PathLike)
    name = loading.find_config(config).stem if is_file else base.algorithm  # type: ignore[arg-type]
    folder = Path("sweeps", name) if out is None else as_path(out)
    for begun in sorted(folder.glob(f"*/seed-*/{loading.CONFIG_FILE}")):
        with contextlib.suppress(InputError):  # If it is among the runs, it is reported with them.
            base = base.in_version(loading.load_config(begun).version)  # New seeds train as it did.
            break
    points, workers = plan(base, grid, seeds), check_workers(workers, address)
    if summary.stored_rows(folder) is None:
        folders.refuse_other_things(folder, "a sweep's folder")
    runs = {folder / name: each for point in points for name, each in point.runs.items()}
    typed = [pairs, [point.values for point in points]]
    jobs = _jobs(runs, Resolver.for_config(config, typed, trust_code))
    say, skipped, failures = Display(len(runs), enabled=progress).say, len(runs) - len(jobs), {}
    with locked(folder):
        if not (folder / SUMMARY_FILE).exists():  # It marks the folder.
            empty = SweepResult(folder=folder, rows=[], failures={})
            write_atomically(folder / SUMMARY_FILE, summary.as_json(empty))
        say(f"{len(runs):,} runs in {folder}, of which {skipped:,} have finished already")
        with contextlib.closing(_train(jobs, workers, address)) as ended:
            for count, (path, problem) in enumerate(ended, skipped + 1):
                say(f"[{count}/{len(runs)}] {path} {'failed' if problem else 'finished'}")
                if problem:
                    failures[str(path)] = problem
        return _sum_up(folder, points, failures)


def _jobs(runs: dict[Path, Config], resolver: Resolver) -> dict[Path, tuple[Config, Resolver]]:
    """The unfinished runs, checked, each with all that it names: a worker may have no files."""
    to_do, jobs = {}, {}
    for path, config in runs.items():
        (folder := folders.RunFolder(path, config, resolver.trust_code)).check(resume=True)
        if not folder.is_finished:
            folder.config.section.check_trainable(folder.spec if folder.is_started else "RUN")
            to_do[path] = config
    try:
        pins = resolver.resolve(runs, to_do.values())
    except Changed as change:
        raise InputError(
            f"{change}. Put the earlier version back, or choose another --out"
        ) from None
    if not any(map(folders.has_trained, runs)):
        refuse_idle_keys(list(runs.values()))
    for path, config in to_do.items():
        own = {each: pins[each] for each in dependencies_of(config)}
        if not folders.has_trained(path):
            config.section.check_options(config, code_in(own))
        jobs[path] = config, Resolver(resolver.trust_code, own)
    return jobs


def _train(
    jobs: dict[Path, tuple[Config, Resolver]], workers: int, address: str | None
) -> Generator[tuple[Path, str | None], None, None]:
    """Each run as it ends, with what went wrong.

    Local runs write straight to their folders, so that a stopped sweep keeps their checkpoints.
    """
    if not jobs:
        return
    cpus = max(config.threads for config, _ in jobs.values())
    with make_executor(workers=workers, address=address, cpus=cpus) as executor:
        futures: dict[Future[Any], Path] = {}
        for path, job in jobs.items():
            if address is None:
                futures[executor.submit(remote.train_here, *job, path)] = path
            else:
                files = folders.read_files(path)
                futures[executor.submit(remote.train_elsewhere, *job, files, str(path))] = path
        for future in as_completed(futures):
            path = futures.pop(future)
            try:
                problem = future.result()
                if address is not None:
                    files, problem = problem
                    remote.store_returned(files, path)
            except Exception as error:
                problem = str(error) or type(error).__name__
            yield path, problem


def _sum_up(folder: Path, points: list[GridPoint], failures: dict[str, str]) -> SweepResult:
    settings = []
    for point in points:
        runs = {}
        for path in (folder / name for name in point.runs if str(folder / name) not in failures):
            try:
                runs[path] = summary.FinishedRun.read(path)
            except InputError as error:
                failures[str(path)] = str(error)
        if runs:
            read = (curves.read_curve(path, run.names) for path, run in runs.items())
            own_rows = summary.rows_of(point, list(runs.values()))
            settings.append(curves.Setting(point.values, own_rows, list(filter(None, read))))
    rows = summary.with_differences([row for each in settings for row in each.rows])
    result = SweepResult(folder=folder, rows=rows, failures=dict(sorted(failures.items())))
    plot = folder / PLOT_FILE
    curve_files = folder / CURVES_FILE, *map(plot.with_suffix, SUFFIXES)
    # The earlier table is kept unless this one has all its rows, as when only values were added.
    new_rows = json.loads(summary.as_json(result))["rows"]
    if any(row not in new_rows for row in summary.stored_rows(folder) or ()):
        old = folder / SUMMARY_FILE, folder / TABLE_FILE, *curve_files
        files = {path.name: path.read_bytes() for path in old if path.is_file()}
        folders.write_files(files, folders.new_folder(folder / folders.EARLIER_FOLDER / "table"))
    folders.try_to_write(folder / SUMMARY_FILE, lambda: summary.as_json(result))
    folders.try_to_write(folder / TABLE_FILE, lambda: summary.as_csv(result))
    if settings:
        folders.try_to_write(folder / CURVES_FILE, lambda: curves.as_csv(settings))
        folders.try_to_draw(plot, lambda: draw_sweep(settings))
    else:
        for path in curve_files:
            folders.try_to(functools.partial(path.unlink, missing_ok=True), name=path)
    return result
