"""`train`: from a config to a finished run folder."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path

from spite_agents.built_in import BuiltIn
from spite_agents.models.format import DESCRIPTION_FILE, Model, has_trained
from spite_env import InputError
from spite_env.inputs import PathLike, as_path, brief
from spite_env.play import takes
from spite_train.algorithms.catalog import Config, algorithm_class
from spite_train.config import loading
from spite_train.config.loading import ConfigLike, Overrides
from spite_train.run.advice import advising, blaming, writing
from spite_train.run.callback import Callback
from spite_train.run.dependencies import PLACES, START, Dependency, Pins, code_in
from spite_train.run.display import Display
from spite_train.run.folder import RunFolder, folders_with, new_folder, run_folder_of
from spite_train.run.lock import locked
from spite_train.run.loop import Run
from spite_train.run.manifest import Changed, Manifest
from spite_train.run.resolver import Resolver
from spite_train.settings.section import Section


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
    """Train an agent from a config, into a run folder.

    | file | holds |
    |---|---|
    | `config.yaml` | every key, resolved, but those that `start_from` decides |
    | `model.json`, `model.safetensors` | the model that is kept, with its rules and encoding |
    | `metrics.csv`, `tensorboard/` | the metrics, and each evaluation's win rates |
    | `result.json` | the final evaluation. It is written last, and marks the run as finished |
    | `learning_curve.png`, `.svg`, `.csv` | validation wins with their interval, and draws |
    | `checkpoint.safetensors` | the weights, optimiser, snapshots, best model and metrics |
    | `fingerprints.json` | what the network, the reward, the start and each opponent were |
    | `network.py`, `reward.py` | copies of your files |
    | `network-imports/`, `reward-imports/` | copies of those of yours that they import |
    | `start/` | a copy of `start_from` |
    | `agents/` | a copy of each opponent that is not built in or installed |
    | `earlier/` | the run as it stood each time that it was extended |

    `metrics.csv` has `step`, `seconds`, and the algorithm's metrics as means since the row before.
    The row of an evaluation also has `win_rate`, and `win_rate/`, `ci95_low/`, `ci95_high/` and
    `draw_rate/` with each opponent. If the file is still held open at the end, the whole of it is
    in `metrics-final.csv`. If a log or a picture cannot be written, or nobody reads the progress,
    the run goes on with a warning.

    `result.json` has `best_step`, the fingerprints, and under `evaluations` the final wins, losses,
    draws and interval for each `opponent`, by its versioned name.

    `learning_curve.csv` has a row for each evaluation against each opponent, so the files of
    several runs can be joined end to end. It follows the `version` in `result.json`.

    | column | holds |
    |---|---|
    | `run` | the folder's name, which in a sweep is `<setting>/seed-N` |
    | `algorithm`, `rules`, `seed` | as in `result.json` |
    | `opponent` | its versioned name |
    | `step`, `seconds` | the learner's steps and the run's time so far |
    | `due_step` | the step at which the evaluation fell due. Seeds share it, so average by it |
    | `games` | how many validation games were played |
    | `win_rate`, `ci95_low`, `ci95_high` | the share that was won, and its 95% interval |
    | `draw_rate` | the share that was drawn |

    The pictures name the opponents in training, and the keys that are not at their defaults. Under
    a preset and against `greedy`, `planner` or a champion, lines mark what `planner` and `champion`
    win. The SVG's text can be edited, and the same data give the same bytes.

    Each entry of `fingerprints.json` has a `spec`, a `fingerprint`, the place of its `copy`, and
    digests of the `values` that a network or a reward reads. A fingerprint from before code was
    mended is under `mended`. A run without the file goes on, and warns of what it cannot check.

    A second process on the folder is refused. On a file system without locks a file stands in, and
    the second process may watch it for 25 seconds to see whether the first is alive.

    Args:
        config: A YAML file, a shipped name, a run folder or a mapping.
        out: The run folder. By default `runs/<config name>`, or `-2`, `-3` and so on if that is
            taken.
        overrides: Keys to change, as a mapping such as `{"ppo.gamma": 0.99}` or a list of
            KEY=VALUE texts. A network or a reward may be the class or the function itself. One that
            a factory or a loop made has a digest of its values after its name, so a sweep's grid
            can hold several.
        resume: Go on from the last checkpoint. A finished run is left as it is, and a missing one
            is started. A larger `total_steps` extends a run that is named. A model without its
            checkpoint is refused; use `start_from`.
        progress: Show progress on standard error.
        callback: Called with a `Progress` after each evaluation, the one at step 0 included. If it
            raises, a checkpoint is written first.
        trust_code: Let code run that is stored in a run folder or a `.zip`.

    Returns:
        The run folder, which `load_agent` and `evaluate` take as an agent.

    Raises:
        ValueError: If the config, the folder or anything that the config names is refused, if your
            code fails, or if training diverges. The message says how to go on.
        OSError: If the checkpoint, the model or the result cannot be written.
        KeyboardInterrupt: After Ctrl-C, SIGTERM or a closed terminal, with the command to resume.

    Example:
        ```python
        folder = spite_train.train("td", overrides={"total_steps": 100_000})
        print(spite_agents.evaluate(folder).win_rate)
        ```
    """
    if callback is not None and not (callable(callback) and takes(callback, 1)):
        raise InputError(f"callback must be a function of one argument, not {brief(callback)}")
    pairs = loading.override_pairs(overrides)
    settings = loading.load_config(config, pairs)
    default = Path("runs", settings.algorithm)
    if isinstance(config, str | os.PathLike):
        file = loading.find_config(config).absolute()
        default = Path("runs", file.parent.name if file.name == loading.CONFIG_FILE else file.stem)
    resolver = Resolver.for_config(config, pairs, trust_code)
    path = None if out is None else as_path(out)
    if resume and path is None:
        path = run_folder_of(config) or _folder_to_resume(default, settings, resolver)
    if not (path and has_trained(path)):
        refuse_idle_keys([settings])
    return run_config(settings, path, default, resolver, resume, progress, callback)


def refuse_idle_keys(configs: Sequence[Config]) -> None:
    """For new runs only. In a sweep, a key need be heeded by only some of them."""
    idle = [config.idle_settings() for config in configs]
    for key, why in idle[0].items():
        if all(key in each for each in idle):
            default = Config.default_of(key, algorithm=configs[0].algorithm)
            value = "null" if default is None or isinstance(default, Section) else default
            raise InputError(
                f"{key} would have no effect, since {why}. Remove it, or add --set {key}={value}"
            )


def run_config(
    config: Config,
    path: Path | None,
    default: Path,
    resolver: Resolver,
    resume: bool = True,
    progress: bool = False,
    callback: Callback | None = None,
) -> Path:
    """Train in `path`, or else in a new folder that is named after `default`."""
    display = Display(config.total_steps, enabled=progress)
    folder = RunFolder(path or default, config, resolver.trust_code)
    if path is not None:
        folder.check(resume=resume)
    config, is_finished = folder.config, path is not None and folder.is_finished
    is_new = not (path and has_trained(path))  # One that has begun goes on as it began.
    if not is_finished:
        config.section.check_trainable("RUN" if is_new else folder.spec)
    try:
        pins = resolver.resolve({path: config} if path else {}, [] if is_finished else [config])
    except Changed as change:
        raise InputError(f"{change}. {folder.ways_round(has_copy=change.has_copy)}") from None
    if is_finished:
        display.say(f"{path} has finished already")
        return folder.path
    loading.dump_config(config)  # It refuses one that could not be resumed.
    initial, code = _initial_model(config, path, pins, resolver), code_in(pins)
    if is_new:
        config.section.check_options(config, code)
    algorithm = algorithm_class(config.algorithm)(config, initial, code)
    if is_new:
        config.section.check_model(algorithm.model())
    run = Run(folder, algorithm, pins, display, callback)
    with writing():
        folder.path = path or new_folder(default)
    if resume and path is None and folder.path != default:
        display.say(f"No run beside {default} has this config and code, so a new one starts")
    with advising(folder), locked(folder.path) as folder.check_lock:
        folder.check(resume=resume)  # Another process may have been quicker.
        if not folder.is_finished:
            steps = run.restore(folder.load_checkpoint())
            folder.begin(steps)
            Manifest(folder.path).save(pins, steps)
            if initial is not None:
                initial.save(folder.path / PLACES[START])
            with blaming(folder, pins):
                run.complete()
    return folder.path


def _folder_to_resume(default: Path, config: Config, resolver: Resolver) -> Path | None:
    for path in folders_with(default, config):
        with contextlib.suppress(Changed):
            resolver.resolve({path: config.resolved()}, [])
            return path
    return None


def _initial_model(
    config: Config, path: Path | None, pins: Pins, resolver: Resolver
) -> Model | None:
    start = pins[Dependency(START, config.start_from)].content if config.start_from else None
    if start is None or isinstance(start, Model):
        return start
    if path is not None and (path / PLACES[START] / DESCRIPTION_FILE).exists():
        return Model.load(path / PLACES[START])
    return resolver.starting_model(BuiltIn(start), config.env.rules)
