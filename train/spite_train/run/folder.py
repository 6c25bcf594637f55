"""The files of a run. The checkpoint is the truth, and the others are rewritten from it."""

import contextlib
import glob
import json
import os
from collections.abc import Callable, Iterator, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

from spite_agents.models.format import (
    CHECKPOINT_FILE,
    DESCRIPTION_FILE,
    RESULT_FILE,
    WEIGHTS_FILE,
    has_trained,
)
from spite_env import InputError
from spite_env.inputs import as_path, numbered, read_json, warn, write_atomically
from spite_env.inputs.formats import Format
from spite_env.play import looks_built_in
from spite_env.render import shell_line
from spite_train.algorithms.catalog import Config
from spite_train.config import loading
from spite_train.config.loading import CONFIG_FILE, load_config
from spite_train.run.checkpoint import Checkpoint
from spite_train.run.curve import draw_curve
from spite_train.run.curve_table import Curve, run_name
from spite_train.run.dependencies import dependencies_of
from spite_train.run.lock import LOCK_FILE

RESULT_VERSION = 1
METRICS_FILE, SPARE_METRICS_FILE = "metrics.csv", "metrics-final.csv"
CURVE_FILE, CURVE_TABLE_FILE = "learning_curve.png", "learning_curve.csv"
MANIFEST_FILE, EARLIER_FOLDER, TENSORBOARD_FOLDER = "fingerprints.json", "earlier", "tensorboard"
EVENT_FILES = f"{TENSORBOARD_FOLDER}/events.out.tfevents.{'[0-9]' * 10}"  # Ours, and no others.
# A run writes its checkpoint first, so these never stand without it.
_AFTER_CHECKPOINT = WEIGHTS_FILE, DESCRIPTION_FILE, METRICS_FILE
# These say how to run, not what to learn, so a resumed run may change them.
FREE_KEYS = ("version", "device", "threads", "checkpoint_seconds")
Stored = TypeVar("Stored", bound=Format)


class RunFolder:
    def __init__(self, path: Path, config: Config, trust_code: bool) -> None:
        self.path, self._given, self.config = path, config, config.resolved()
        self.trust_code, self._is_extended = trust_code, False
        self.check_lock: Callable[[], None] = lambda: None
        self._logged_rows = 0
        self._has_model = self._has_metrics = False  # As they stand in the last checkpoint.

    @property
    def is_started(self) -> bool:
        return (self.path / CONFIG_FILE).is_file()

    @property
    def is_finished(self) -> bool:
        return (self.path / RESULT_FILE).is_file() and not self._is_extended

    @property
    def resume_command(self) -> str:
        path = str(self.path)
        # A bare name could mean a shipped config, and a dash an option.
        if not os.path.dirname(path) or path.startswith("-"):  # noqa: PTH120
            path = f".{os.sep}{path}"
        needs_trust = self.trust_code or any(x.runs_code for x in dependencies_of(self.config))
        return shell_line(["spite", "train", path, "--resume", *["--trust-code"] * needs_trust])

    @property
    def spec(self) -> str:
        """As an agent."""
        return f".{os.sep}{self.path}" if looks_built_in(str(self.path)) else str(self.path)

    @property
    def start_option(self) -> str:
        return shell_line(["--set", loading.override_text("start_from", self.spec)])

    def ways_round(self, *, has_copy: bool) -> str:
        """What to do about a dependency that has changed."""
        ways = f"Put the earlier version back, or {self._start_anew}"
        if self.is_finished or not has_copy:
            return f"{ways}. To train the new one from the start, choose another --out"
        return f"{ways}. To go on with the run's own copies: {self.resume_command}"

    def check(self, *, resume: bool) -> None:
        """Refuse a folder in which this run would overwrite something.

        A run that is resumed also fills in what `config` leaves open.
        """
        if not self.is_started:
            return refuse_other_things(self.path, "a run folder")
        if resume:
            begun = load_config(self.path / CONFIG_FILE)
            self.config = self._given.resolved(begun)
            self._is_extended = self.config.total_steps > begun.total_steps
        has_files = any((self.path / name).exists() for name in _AFTER_CHECKPOINT)
        if has_files and not (self.is_finished or (self.path / CHECKPOINT_FILE).exists()):
            raise InputError(
                f"{self.path / CHECKPOINT_FILE} is missing, so training there would replace what "
                f"the folder holds; {self._start_anew}"
            )
        if resume:
            return self._refuse_changes(begun)
        if self.is_finished:
            raise InputError(f"{self.path} holds a finished run; choose another --out")
        ways = f"choose another --out, or go on with it: {self.resume_command}"
        raise InputError(f"{self.path} holds a run already; {ways}")

    def begin(self, steps: int) -> None:
        """Once its checkpoint has been read: a damaged one must not cost a run its result."""
        if self._is_extended and (self.path / RESULT_FILE).is_file():
            self._keep_finished_run(steps)
            (self.path / RESULT_FILE).unlink()
        for torn in self.path.rglob(".*.partial"):
            with contextlib.suppress(OSError):
                torn.unlink()
        if not self.is_started or self._is_extended:
            header = f"# Written by spite-env {version('spite-env')}\n"
            write_atomically(self.path / CONFIG_FILE, header + loading.dump_config(self.config))
        self._is_extended = False

    def load_checkpoint(self) -> Checkpoint | None:
        path = self.path / CHECKPOINT_FILE
        if not path.exists():
            return None
        try:
            checkpoint = Checkpoint.load(path)
        except InputError as error:
            raise InputError(f"cannot resume {self.path}: {error}; {self._start_anew}") from None
        self._refuse_changes(load_config(checkpoint.config))  # config.yaml may have been edited.
        return checkpoint

    def save(self, checkpoint: Checkpoint) -> None:
        """Only the checkpoint must be written now: the next save makes up for the others."""
        self.check_lock()
        checkpoint.save(self.path / CHECKPOINT_FILE)
        self._has_model = try_to(checkpoint.best.save, self.path, name=self.path / WEIGHTS_FILE)
        self._has_metrics = self._write_metrics(checkpoint, METRICS_FILE)
        try_to(self._extend_log, checkpoint, name=self.path / TENSORBOARD_FOLDER)

    def draw(self, checkpoint: Checkpoint, names: Mapping[str, str]) -> None:
        self.check_lock()
        curve = Curve(run_name(self.path), self.config, names, checkpoint.metrics.evaluations)
        try_to_write(self.path / CURVE_TABLE_FILE, curve.to_csv)
        try_to_draw(self.path / CURVE_FILE, lambda: draw_curve(curve, checkpoint.best_step))

    def finish(self, checkpoint: Checkpoint, result: Mapping[str, Any]) -> None:
        self.check_lock()
        if not self._has_model:
            checkpoint.best.save(self.path)
        has_metrics = self._has_metrics or self._write_metrics(checkpoint, METRICS_FILE)
        if not has_metrics and self._write_metrics(checkpoint, SPARE_METRICS_FILE):
            warn(f"the run's whole metrics are in {self.path / SPARE_METRICS_FILE}")
        header = {"version": RESULT_VERSION, "spite_env_version": version("spite-env")}
        write_atomically(self.path / RESULT_FILE, json.dumps({**header, **result}, indent=2) + "\n")

    def _keep_finished_run(self, steps: int) -> None:
        """A copy that plays and reads as the run did, without the means to resume it."""
        places = (self.path / EARLIER_FOLDER / name for name in numbered(f"step-{steps}"))
        place = next(each for each in places if not (each / RESULT_FILE).exists())
        left_out = EARLIER_FOLDER, TENSORBOARD_FOLDER, CHECKPOINT_FILE
        write_files(read_files(self.path, but=left_out), place)

    def _write_metrics(self, checkpoint: Checkpoint, name: str) -> bool:
        return try_to_write(self.path / name, checkpoint.metrics.to_csv)

    def _extend_log(self, checkpoint: Checkpoint) -> None:
        """TensorBoard follows a folder's files in order, so new rows go in a new file."""
        folder, rows = self.path / TENSORBOARD_FOLDER, checkpoint.metrics.rows
        if len(rows) == self._logged_rows:
            return
        folder.mkdir(exist_ok=True)
        if not self._logged_rows:
            for earlier in self.path.glob(EVENT_FILES):
                earlier.unlink()
        events = checkpoint.metrics.to_events(self._logged_rows, checkpoint.start_time)
        write_atomically(folder / f"events.out.tfevents.{len(rows):010}", events)
        self._logged_rows = len(rows)

    @property
    def _start_anew(self) -> str:
        return f"to train on from its model, use a new --out with {self.start_option}"

    def _refuse_changes(self, before: Config) -> None:
        if changes := _changes(before, self.config):
            raise InputError(
                f"cannot resume {self.path} with a changed config: {'; '.join(changes)}. "
                f"Undo that, or {self._start_anew}. To go on as it began: {self.resume_command}"
            )


def run_folder_of(source: loading.ConfigLike) -> Path | None:
    """The run whose config this is, if it is one's."""
    if not isinstance(source, str | os.PathLike):
        return None
    file = loading.find_config(source)
    is_marked = any(file.with_name(name).exists() for name in (LOCK_FILE, DESCRIPTION_FILE))
    is_run = is_marked or has_trained(file.parent) or file.parent == as_path(source)
    return file.parent if is_run and file.name == CONFIG_FILE else None


def refuse_other_things(path: Path, what: str) -> None:
    if path.is_file() or any(path.glob("[!.]*")):
        raise InputError(f"{path} exists and is not {what}; choose another --out")


def read_stored(path: Path, kind: type[Stored], advice: str) -> Stored:
    content = read_json(path)
    try:
        return kind.parse(content)
    except InputError as error:
        raise InputError(f"{path} is damaged or too new ({error}); {advice}") from None


def read_files(folder: Path, but: tuple[str, ...] = ()) -> dict[str, bytes]:
    names = (path.relative_to(folder) for path in folder.rglob("[!.]*") if path.is_file())
    return {x.as_posix(): (folder / x).read_bytes() for x in names if x.parts[0] not in but}


def write_files(files: Mapping[str, bytes], folder: Path) -> None:
    """In the order of a run itself, so that a folder cut short can still be resumed."""
    last = MANIFEST_FILE, CHECKPOINT_FILE, *_AFTER_CHECKPOINT, RESULT_FILE
    rank = {CONFIG_FILE: -1} | {name: place for place, name in enumerate(last, 1)}
    for name in sorted(files, key=lambda name: rank.get(name, 0)):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / name, files[name])


def try_to(write: Callable[..., object], *arguments: object, name: Path) -> bool:
    """Logs and pictures serve a run. Where one fails, the run says so and goes on."""
    try:
        write(*arguments)
    except Exception as error:
        warn(f"could not write {name}, and went on without: {getattr(error, 'strerror', error)}")
        return False
    return True


def try_to_write(path: Path, content: Callable[[], str | bytes]) -> bool:
    return try_to(lambda: write_atomically(path, content()), name=path)


def try_to_draw(path: Path, draw: Callable[[], Mapping[str, bytes]]) -> None:
    """`draw` gives a picture's files by suffix. One that is held open costs no other."""
    files: dict[str, bytes] = {}
    try_to(lambda: files.update(draw()), name=path)
    for suffix, content in files.items():
        try_to(write_atomically, file := path.with_suffix(suffix), content, name=file)


def new_folder(base: Path) -> Path:
    """Make the first of runs/ppo, runs/ppo-2 and so on that is free."""
    base.parent.mkdir(parents=True, exist_ok=True)
    for path in map(base.with_name, numbered(base.name)):
        with contextlib.suppress(FileExistsError):
            path.mkdir()
            break
    return path


def folders_with(base: Path, config: Config) -> Iterator[Path]:
    """Those that `new_folder` made for this very config, the latest first."""
    numbers = {base: 1}
    for path in base.parent.glob(f"{glob.escape(base.name)}-*"):
        if (number := path.name.removeprefix(f"{base.name}-")).isdecimal():
            numbers[path] = int(number)
    for path in sorted(numbers, key=numbers.__getitem__, reverse=True):
        with contextlib.suppress(InputError):
            begun = load_config(path / CONFIG_FILE)
            if begun.total_steps == config.total_steps and not _changes(begun, config):
                yield path


def _changes(before: Config, after: Config) -> list[str]:
    if before.algorithm != after.algorithm:
        return [f"algorithm was {before.algorithm} and is now {after.algorithm}"]
    old, new = (dict(_flatten(each.resolved(before).to_dict())) for each in (before, after))
    free = (*FREE_KEYS, "total_steps") if after.total_steps > before.total_steps else FREE_KEYS
    return [
        f"{key} was {old.get(key, 'absent')} and is now {new.get(key, 'absent')}"
        for key in old | new
        if key not in free and old.get(key) != new.get(key)
    ]


def _flatten(values: dict[str, Any], above: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        name = above + key
        yield from _flatten(value, f"{name}.") if isinstance(value, dict) else [(name, value)]
