"""`train`: from a config to a finished run folder, with a way on from whatever stops it."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from spite_agents.built_in import as_recorded
from spite_agents.loading import load_model, standing_in
from spite_agents.model import DESCRIPTION_FILE, Model
from spite_agents.user_code.trust import trusting_code
from spite_env.errors import InputError, brief, warn
from spite_env.inputs.files import PathLike, as_path
from spite_env.play.adapters import AgentError, takes
from spite_train.algorithms.interface import algorithm_class
from spite_train.config.loading import (
    CONFIG_FILE,
    ConfigLike,
    Overrides,
    dump_config,
    find_config,
    load_config,
)
from spite_train.config.schema import Config
from spite_train.run.best_effort import LOCK_FILE, locked
from spite_train.run.callback import Callback
from spite_train.run.display import Display
from spite_train.run.folder import (
    CHECKPOINT_FILE,
    START_FOLDER,
    RunFolder,
    folder_to_resume,
    has_trained,
    new_folder,
)
from spite_train.run.interrupts import Interrupted
from spite_train.run.kept_agents import KeptAgents
from spite_train.run.kept_code import kept_code, original_code, save_code, using_code
from spite_train.run.loop import Run

RUNS = Path("runs")


def train(
    config: ConfigLike,
    *,
    out: PathLike | None = None,
    overrides: Overrides = None,
    resume: bool = False,
    progress: bool = True,
    callback: Callback | None = None,
    trust_code: bool = False,
) -> Path:
    """Train an agent, and give its run folder, which `load_agent` and `evaluate` take.

    `config` is a YAML file, a shipped name, a run folder or a mapping. `overrides` is a mapping
    such as `{"env.rules": "malice"}`, or a list of KEY=VALUE texts. With `resume`, a stopped run
    goes on from its checkpoint, a finished one is left as it is, and a missing one is started. A
    larger `total_steps` extends a run. `callback` is given a `Progress` after each evaluation.
    `trust_code` is for opponents that are runs with a network of their own.
    """
    if callback is not None and not (callable(callback) and takes(callback, 1)):
        raise InputError(f"callback must be a function of one argument, not {brief(callback)}")
    settings = load_config(config, overrides)
    for sentence in settings.idle_settings():
        warn(sentence)
    path = _chosen_path(config, settings, out, resume)
    default = _default_path(config, settings)
    with trusting_code(trust_code):
        return run_config(
            settings, path, default, resume=resume, progress=progress, callback=callback
        )


def run_config(
    config: Config,
    path: Path | None,
    default: Path,
    *,
    resume: bool,
    progress: bool,
    callback: Callback | None = None,
) -> Path:
    """Train in `path`, or else in a new folder that is named after `default`."""
    display = Display(config.total_steps, enabled=progress)
    folder = RunFolder(path or default, config)
    if path is not None:
        folder.check(resume=resume)
        if folder.is_finished:
            display.say(f"{path} has finished already")
            return path
    config = folder.config
    dump_config(config)  # It refuses one that could not be resumed.
    initial, specs = _initial_model(config, path), config.opponent_specs
    opponents = KeptAgents(path, specs, met=specs if path and has_trained(path) else ())
    code = kept_code({path: config}) if path else original_code(config)
    with standing_in(opponents.copies), using_code(code):
        run = Run(config, algorithm_class(config.algorithm)(config, initial), display, callback)
    with _writing():
        folder = RunFolder(path or new_folder(default), config)
    if resume and path is None and folder.path != default:
        display.say(f"No run beside {default} has this config, so a new one starts")
    with _advice(folder), locked(folder.path):
        folder.check(resume=resume)  # Another process may have been quicker.
        folder.begin()
        opponents.save(folder.path)
        save_code(folder.path, config, code)
        if initial is not None:
            initial.save(folder.path / START_FOLDER)
        run.complete(folder)
    return folder.path


def _chosen_path(
    source: ConfigLike, config: Config, out: PathLike | None, resume: bool
) -> Path | None:
    """None for a new run that has no folder yet."""
    if out is not None:
        return as_path(out)
    if not resume:
        return None
    if isinstance(source, str | os.PathLike):
        file = find_config(source)
        marks = (file.with_name(name).exists() for name in (LOCK_FILE, CHECKPOINT_FILE))
        if file.name == CONFIG_FILE and (any(marks) or file.parent == as_path(source)):
            return file.parent
    return folder_to_resume(_default_path(source, config), config)


def _default_path(source: ConfigLike, config: Config) -> Path:
    if not isinstance(source, str | os.PathLike):
        return RUNS / config.algorithm
    file = find_config(source).absolute()
    return RUNS / (file.parent.name if file.name == CONFIG_FILE else file.stem)


def _initial_model(config: Config, path: Path | None) -> Model | None:
    """A run keeps its own copy, so that it can be resumed after the original has gone."""
    if config.start_from is None:
        return None
    if path is not None and (path / START_FOLDER / DESCRIPTION_FILE).exists():
        return Model.load(path / START_FOLDER)
    spec = config.start_from
    if config.algorithm == "td" and config.td.features == 1:
        spec = as_recorded(spec)  # The first release's configs go on meaning what they did.
    try:
        model = load_model(spec, config.env.rules)
    except InputError as error:
        raise InputError(f"start_from: {error}") from None
    if model is None:
        raise InputError(
            f"start_from: {config.start_from} has no network of ours to start from; "
            "give a run folder, or an SB3 .zip that uses ActionFeaturePolicy"
        )
    if spec != config.start_from:
        warn(f"the keys under td are for features: 1, so this run starts from {spec}")
    return model


@contextlib.contextmanager
def _writing(advice: str = "Choose another --out.") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.filename is None:
            raise
        explained = type(error)(f"cannot write {error.filename}: {error.strerror}. {advice}")
        explained.errno = error.errno
        raise explained from None


@contextlib.contextmanager
def _advice(folder: RunFolder) -> Iterator[None]:
    """Add to whatever stops a run what is left of it, and how to go on."""
    command = folder.resume_command
    try:
        yield
    except OSError:
        mend = f"Nothing that was saved is damaged. Mend that, then run: {command}"
        with _writing(mend) if folder.is_started else _writing():
            raise
    except FloatingPointError as error:
        raise InputError(
            f"training diverged: {error}. The last good model is kept in {folder.path}. To go on "
            f"from it, start a run with --set start_from={folder.path} and a lower learning_rate"
        ) from None
    except AgentError as error:
        raise InputError(f"{error}. Mend that agent, then run: {command}") from error
    except Interrupted as stop:
        raise Interrupted(f"{stop} To go on, run: {command}", stop.number) from None
    except KeyboardInterrupt:
        raise Interrupted(f"Stopped. To go on from the last checkpoint, run: {command}") from None
