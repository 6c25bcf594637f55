"""`train`: from a config to a finished run folder."""

import contextlib
import os
from pathlib import Path

from spite_agents.built_in import BuiltIn, is_bare
from spite_agents.model import DESCRIPTION_FILE, Model
from spite_agents.user_code.trust import trusting_code
from spite_env.errors import InputError, brief
from spite_env.inputs.files import PathLike, as_path
from spite_env.play.adapters import takes
from spite_train.algorithms.interface import algorithm_class
from spite_train.config.loading import (
    CONFIG_FILE,
    ConfigLike,
    Overrides,
    dump_config,
    find_config,
    load_config,
    override_pairs,
)
from spite_train.config.schema import Config
from spite_train.run.advice import advising, blaming, writing
from spite_train.run.callback import Callback
from spite_train.run.display import Display
from spite_train.run.folder import RunFolder, folders_with, has_trained, new_folder
from spite_train.run.kept.keeper import Keeper, run_folder_of, starting_model
from spite_train.run.kept.needs import START, Kept, Need, using_code
from spite_train.run.kept.record import OWN_PLACES, Changed, Record
from spite_train.run.lock import locked
from spite_train.run.loop import Run
from spite_train.run.new_runs import check_network_options, check_new_network, refuse_idle_keys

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
    larger `total_steps` extends a run that is named. `callback` is given a `Progress` after each
    evaluation. `trust_code` lets code run that is stored in a run folder or a `.zip`.
    """
    if callback is not None and not (callable(callback) and takes(callback, 1)):
        raise InputError(f"callback must be a function of one argument, not {brief(callback)}")
    pairs = override_pairs(overrides)
    settings, default = load_config(config, pairs), _default_path(config)
    default = default or RUNS / settings.algorithm
    with trusting_code(trust_code):
        keeper, path = Keeper.for_config(config, pairs), None if out is None else as_path(out)
        if resume and path is None:
            path = run_folder_of(config) or _folder_to_resume(default, settings, keeper)
        if not (path and has_trained(path)):
            refuse_idle_keys([settings])
            check_network_options([settings], keeper)
        return run_config(
            settings, path, default, keeper, resume=resume, progress=progress, callback=callback
        )


def run_config(
    config: Config,
    path: Path | None,
    default: Path,
    keeper: Keeper,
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
    config, is_finished = folder.config, path is not None and folder.is_finished
    try:
        kept = keeper.gather({path: config} if path else {}, [] if is_finished else [config])
    except Changed as change:
        ways = folder.ways_round_a_change(has_copy=change.has_copy)
        raise InputError(f"{change}. {ways}") from None
    if is_finished:
        display.say(f"{path} has finished already")
        return folder.path
    dump_config(config)  # It refuses one that could not be resumed.
    initial = _initial_model(config, path, kept)
    with using_code(kept):
        algorithm = algorithm_class(config.algorithm)(config, initial)
    if not (path and has_trained(path)):
        check_new_network(algorithm.model())
    run = Run(config, algorithm, kept, display, callback)
    with writing():
        folder = RunFolder(path or new_folder(default), config)
    if resume and path is None and folder.path != default:
        display.say(f"No run beside {default} has this config and code, so a new one starts")
    with advising(folder), locked(folder.path) as folder.check_lock:
        folder.check(resume=resume)  # Another process may have been quicker.
        if folder.is_finished:
            return folder.path
        steps = run.restore(folder.load_checkpoint())
        folder.begin(steps)
        Record(folder.path).save(kept, steps)
        if initial is not None:
            initial.save(folder.path / OWN_PLACES[START])
        with blaming(folder, kept):
            run.complete(folder)
    return folder.path


def _folder_to_resume(default: Path, config: Config, keeper: Keeper) -> Path | None:
    for path in folders_with(default, config):
        with contextlib.suppress(Changed):
            keeper.gather({path: config.resolved()}, [])
            return path
    return None


def _default_path(source: ConfigLike) -> Path | None:
    if not isinstance(source, str | os.PathLike):
        return None
    file = find_config(source).absolute()
    return RUNS / (file.parent.name if file.name == CONFIG_FILE else file.stem)


def _initial_model(config: Config, path: Path | None, kept: dict[Need, Kept]) -> Model | None:
    if config.start_from is None:
        return None
    start = kept[Need(START, config.start_from)].content
    if isinstance(start, Model):
        return start
    if path is not None and (path / OWN_PLACES[START] / DESCRIPTION_FILE).exists():
        return Model.load(path / OWN_PLACES[START])
    model = starting_model(BuiltIn(start), config.env.rules)
    if is_bare(config.start_from) and config.td.features == 1 and "features" in model.architecture:
        raise InputError(
            f"start_from: {config.start_from} is {start}, but the keys under td are for "
            "features: 1. Remove those, or write start_from: champion-v1"
        )
    return model
