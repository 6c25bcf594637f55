"""`sweep`: hands the unfinished runs to an executor, and gathers what they found."""

import contextlib
import json
import os
from collections.abc import Generator
from concurrent.futures import Future, as_completed
from pathlib import Path
from typing import Any

from spite_agents.evaluation.executor import check_workers, make_executor
from spite_agents.user_code.trust import is_code_trusted, trusting_code
from spite_env.errors import InputError
from spite_env.inputs.files import PathLike, as_path, read_json, write_atomically
from spite_env.inputs.versions import check_version
from spite_train.config.loading import (
    ConfigLike,
    Overrides,
    find_config,
    load_config,
    override_pairs,
)
from spite_train.config.schema import Config
from spite_train.run.best_effort import try_to_write
from spite_train.run.display import Display
from spite_train.run.folder import EARLIER_FOLDER, RunFolder, has_trained, new_folder
from spite_train.run.kept.keeper import Keeper
from spite_train.run.kept.needs import needs_of
from spite_train.run.kept.record import Changed
from spite_train.run.lock import locked
from spite_train.run.new_runs import check_network_options, refuse_idle_keys
from spite_train.sweeps import remote
from spite_train.sweeps.plan import Grid, Setting, plan
from spite_train.sweeps.plot import draw_sweep
from spite_train.sweeps.summary import (
    FORMAT_VERSION,
    PLOT_FILE,
    SUMMARY_FILE,
    TABLE_FILE,
    FinishedRun,
    SweepResult,
    rows_of,
    with_differences,
    write_summary,
    write_table,
)

SWEEPS = Path("sweeps")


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
    """Train at each point of the grid, with `seeds` seeds counted from the config's own.

    `grid` maps dotted keys to lists of values. The runs go to `workers` local processes, or to the
    Ray cluster at `address`. Called again, it skips finished runs and goes on with the others. A
    run that fails is listed in the result's `failures`, and stops no other.
    """
    pairs = override_pairs(overrides)
    base = load_config(config, pairs)
    settings = plan(base, grid, seeds)
    workers = check_workers(workers, address)
    folder = _default_folder(config, base) if out is None else as_path(out)
    _check_folder(folder)
    runs = {folder / name: each for setting in settings for name, each in setting.runs.items()}
    to_do = {path: each for path, each in runs.items() if not _is_finished(path, each)}
    with trusting_code(trust_code):
        keeper = Keeper.for_config(config, [pairs, [setting.values for setting in settings]])
        try:
            kept = keeper.gather(runs, to_do.values())
        except Changed as change:
            advice = "Put the earlier version back, or choose another --out"
            raise InputError(f"{change}. {advice}") from None
        new = [each for path, each in runs.items() if not has_trained(path)]
        if len(new) == len(runs):
            refuse_idle_keys(new)
        check_network_options(new, keeper)
        trust_code = is_code_trusted()
    luggage = {
        path: remote.Luggage({need: kept[need] for need in needs_of(each)}, trust_code)
        for path, each in to_do.items()
    }
    say = Display(len(runs), enabled=progress).say
    failures = {}
    with locked(folder):
        if not (folder / SUMMARY_FILE).exists():
            write_summary(SweepResult(folder=folder, rows=[], failures={}))  # It marks the folder.
        skipped = len(runs) - len(to_do)
        say(f"{len(runs):,} runs in {folder}, of which {skipped:,} have finished already")
        with contextlib.closing(_train(to_do, luggage, workers, address)) as ended:
            for count, (path, problem) in enumerate(ended, skipped + 1):
                say(f"[{count}/{len(runs)}] {path} {'failed' if problem else 'finished'}")
                if problem:
                    failures[str(path)] = problem
        return _gather(folder, settings, failures)


def _default_folder(source: ConfigLike, config: Config) -> Path:
    if isinstance(source, str | os.PathLike):
        return SWEEPS / find_config(source).stem
    return SWEEPS / config.algorithm


def _check_folder(folder: Path) -> None:
    if (folder / SUMMARY_FILE).is_file():
        summary = read_json(folder / SUMMARY_FILE, is_limited=False)
        version = summary.get("version") if isinstance(summary, dict) else None
        check_version("sweep", version, FORMAT_VERSION)
    elif folder.is_file() or any(folder.glob("[!.]*")):
        raise InputError(f"{folder} exists and is not a sweep's folder; choose another --out")


def _is_finished(path: Path, config: Config) -> bool:
    folder = RunFolder(path, config)
    folder.check(resume=True)
    return folder.is_finished


def _train(
    runs: dict[Path, Config], luggage: dict[Path, remote.Luggage], workers: int, address: str | None
) -> Generator[tuple[Path, str | None], None, None]:
    """Each run as it ends, with what went wrong.

    Local runs write straight to their folders, so that a stopped sweep keeps their checkpoints.
    """
    if not runs:
        return
    cpus = max(config.threads for config in runs.values())
    with make_executor(workers=workers, address=address, cpus=cpus) as executor:
        futures: dict[Future[Any], Path] = {}
        for path, config in runs.items():
            if address is None:
                futures[executor.submit(remote.train_here, config, luggage[path], path)] = path
            else:
                arguments = config, luggage[path], remote.pack(path), str(path)
                futures[executor.submit(remote.train_elsewhere, *arguments)] = path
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


def _gather(folder: Path, settings: list[Setting], failures: dict[str, str]) -> SweepResult:
    finished = []
    for setting in settings:
        runs = []
        for path in (folder / name for name in setting.runs):
            try:
                if str(path) not in failures:
                    runs.append(FinishedRun.read(path))
            except InputError as error:
                failures[str(path)] = str(error)
        if runs:
            finished.append((setting, runs))
    rows = with_differences([row for setting, runs in finished for row in rows_of(setting, runs)])
    result = SweepResult(folder=folder, rows=rows, failures=dict(sorted(failures.items())))
    _keep_earlier_table(result)
    try_to_write(folder / SUMMARY_FILE, lambda _: write_summary(result))
    try_to_write(folder / TABLE_FILE, lambda _: write_table(result))
    if finished:
        try_to_write(folder / PLOT_FILE, lambda path: write_atomically(path, draw_sweep(finished)))
    else:
        try_to_write(folder / PLOT_FILE, lambda path: path.unlink(missing_ok=True))
    return result


def _keep_earlier_table(result: SweepResult) -> None:
    """Unless the new one has all its rows, as it has when only settings were added."""
    folder, rows = result.folder, json.loads(json.dumps(result.to_dict()["rows"]))
    if all(
        row in rows for row in read_json(folder / SUMMARY_FILE, is_limited=False).get("rows", [])
    ):
        return
    place = new_folder(folder / EARLIER_FOLDER / "table")
    for name in SUMMARY_FILE, TABLE_FILE, PLOT_FILE:
        if (folder / name).is_file():
            write_atomically(place / name, (folder / name).read_bytes())
