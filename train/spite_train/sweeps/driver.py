"""`sweep`: hands the unfinished runs to an executor, and gathers what they found."""

import contextlib
import os
from collections.abc import Generator, Iterable
from concurrent.futures import Future, as_completed
from pathlib import Path
from typing import Any

from spite_agents.evaluation.executor import MAX_WORKERS, make_executor
from spite_agents.extras import needs_extra
from spite_agents.user_code.agent import UserAgent
from spite_agents.user_code.trust import is_code_trusted, trusting_code
from spite_env.errors import InputError, warn
from spite_env.inputs.checks import check_integer
from spite_env.inputs.files import PathLike, as_path, read_json, write_atomically
from spite_env.inputs.versions import check_version
from spite_train.config.loading import ConfigLike, Overrides, find_config, load_config
from spite_train.config.schema import Config
from spite_train.run.best_effort import locked, try_to_write
from spite_train.run.display import Display
from spite_train.run.folder import RunFolder, has_trained
from spite_train.run.kept_agents import KeptAgents
from spite_train.run.kept_code import kept_code, using_code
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
    base = load_config(config, overrides)
    settings = plan(base, grid, seeds)
    workers = check_integer("workers", workers, 1, MAX_WORKERS)
    folder = _default_folder(config, base) if out is None else as_path(out)
    _check_folder(folder)
    runs = {folder / name: each for setting in settings for name, each in setting.runs.items()}
    to_do = {path: each for path, each in runs.items() if not _is_finished(path, each)}
    for sentence in sorted({line for each in to_do.values() for line in each.idle_settings()}):
        warn(sentence)
    with trusting_code(trust_code):
        specs = {spec for each in to_do.values() for spec in remote.specs_of(each)}
        met = {s for path, each in runs.items() if has_trained(path) for s in remote.specs_of(each)}
        kept, trust_code = KeptAgents(folder, sorted(specs), met), is_code_trusted()
        loaded = dict(kept.copies)
        agents = {path: remote.named_agents(each, loaded) for path, each in to_do.items()}
    code = kept_code(runs) if to_do else {}
    with using_code(code):
        _check_own_options(to_do.values())
    if address is None:  # Local workers import users' code for themselves, so it need not pickle.
        for each in agents.values():
            for spec in [spec for spec in each if isinstance(each[spec], UserAgent)]:
                del each[spec]
    else:
        for each_file in code.values():
            each_file.load()  # So that what it imports is known, and goes to the cluster.
    luggage = {path: remote.Luggage(each, code, trust_code) for path, each in agents.items()}
    say = Display(len(runs), enabled=progress).say
    failures = {}
    with locked(folder):
        if not (folder / SUMMARY_FILE).exists():
            write_summary(SweepResult(folder=folder, rows=[], failures={}))  # It marks the folder.
        kept.save(folder)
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


def _check_own_options(configs: Iterable[Config]) -> None:
    """A misspelt one would fail every run, and only the network itself can tell."""
    named = (each for each in configs if each.ppo.network_options)
    for config in {(c.network, c.env.encoding, *c.ppo.network_options): c for c in named}.values():
        with needs_extra("algorithm: ppo"):
            from spite_train.algorithms.ppo.recipe import Recipe
        Recipe(config).check_options()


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
    try_to_write(folder / SUMMARY_FILE, lambda _: write_summary(result))
    try_to_write(folder / TABLE_FILE, lambda _: write_table(result))
    if finished:
        try_to_write(folder / PLOT_FILE, lambda path: write_atomically(path, draw_sweep(finished)))
    else:
        try_to_write(folder / PLOT_FILE, lambda path: path.unlink(missing_ok=True))
    return result
