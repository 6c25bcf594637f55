"""The files of a run. The checkpoint is the truth, and the others are rewritten from it."""

import contextlib
import glob
import json
import os
from collections.abc import Callable, Iterator, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from spite_agents.model import DESCRIPTION_FILE, WEIGHTS_FILE
from spite_agents.user_code.trust import is_code_trusted
from spite_env.errors import InputError, warn
from spite_env.inputs.files import numbered, write_atomically
from spite_env.play.names import looks_built_in
from spite_env.render.text import shell_line
from spite_train.config.loading import CONFIG_FILE, dump_config, load_config, override_text
from spite_train.config.schema import Config
from spite_train.run.best_effort import try_to_write
from spite_train.run.checkpoint import Checkpoint
from spite_train.run.curve import draw_curve
from spite_train.run.kept.needs import needs_of
from spite_train.run.tensorboard_log import event_file

RESULT_VERSION = 1
CHECKPOINT_FILE, METRICS_FILE, RESULT_FILE = "checkpoint.safetensors", "metrics.csv", "result.json"
CURVE_FILE, SPARE_METRICS_FILE = "learning_curve.png", "metrics-final.csv"
EARLIER_FOLDER, TENSORBOARD_FOLDER = "earlier", "tensorboard"
EVENT_FILES = f"{TENSORBOARD_FOLDER}/events.out.tfevents.{'[0-9]' * 10}"  # Ours, and no others.
# These say how to run, not what to learn, so a resumed run may change them.
FREE_KEYS = ("device", "threads", "checkpoint_seconds")


class RunFolder:
    def __init__(self, path: Path, config: Config) -> None:
        self.path, self._given, self.config = path, config, config.resolved()
        self._is_extended = False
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
        needs_trust = is_code_trusted() or any(need.runs_code for need in needs_of(self.config))
        return shell_line(["spite", "train", path, "--resume", *["--trust-code"] * needs_trust])

    @property
    def spec(self) -> str:
        """As an agent."""
        return f".{os.sep}{self.path}" if looks_built_in(str(self.path)) else str(self.path)

    @property
    def start_option(self) -> str:
        return shell_line(["--set", override_text("start_from", self.spec)])

    def ways_round_a_change(self, *, has_copy: bool) -> str:
        ways = f"Put the earlier version back, or {self._start_anew}"
        if self.is_finished or not has_copy:
            return f"{ways}. To train the new one from the start, choose another --out"
        return f"{ways}. To go on with the run's own copies: {self.resume_command}"

    def check(self, *, resume: bool) -> None:
        """Refuse a folder in which this run would overwrite something.

        A run that is resumed also fills in what `config` leaves open.
        """
        if resume and self.is_started:
            begun = load_config(self.path / CONFIG_FILE)
            self.config = self._given.resolved(begun)
            self._is_extended = self.config.total_steps > begun.total_steps
        if not self.is_started:
            if self.path.is_file() or any(self.path.glob("[!.]*")):
                raise InputError(
                    f"{self.path} exists and is not a run folder; choose another --out"
                )
        elif not self.is_finished and self._has_lost_its_checkpoint:
            raise InputError(
                f"{self.path / CHECKPOINT_FILE} is missing, so training there would replace what "
                f"the folder holds; {self._start_anew}"
            )
        elif resume:
            self._refuse_changes(begun)
        elif self.is_finished:
            raise InputError(f"{self.path} holds a finished run; choose another --out")
        else:
            raise InputError(
                f"{self.path} holds a run already; choose another --out, or go on with it: "
                f"{self.resume_command}"
            )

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
            write_atomically(self.path / CONFIG_FILE, header + dump_config(self.config))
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
        self._has_model = try_to_write(
            self.path / WEIGHTS_FILE, lambda _: checkpoint.best.save(self.path)
        )
        self._has_metrics = self._write_metrics(checkpoint, METRICS_FILE)
        try_to_write(
            self.path / TENSORBOARD_FOLDER, lambda _: self._extend_tensorboard_log(checkpoint)
        )

    def draw(self, checkpoint: Checkpoint, names: Mapping[str, str]) -> None:
        curve = self.config, names, checkpoint.metrics.evaluations, checkpoint.best_step
        try_to_write(
            self.path / CURVE_FILE, lambda path: write_atomically(path, draw_curve(*curve))
        )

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
        (earlier := self.path / EARLIER_FOLDER).mkdir(exist_ok=True)
        places = (earlier / name for name in numbered(f"step-{steps}"))
        place = next(each for each in places if not (each / RESULT_FILE).exists())
        files = (path.relative_to(self.path) for path in self.path.rglob("[!.]*") if path.is_file())
        for name in sorted(files, key=lambda name: str(name) == RESULT_FILE):
            if name.parts[0] not in (EARLIER_FOLDER, TENSORBOARD_FOLDER, CHECKPOINT_FILE):
                (place / name).parent.mkdir(parents=True, exist_ok=True)
                write_atomically(place / name, (self.path / name).read_bytes())

    def _write_metrics(self, checkpoint: Checkpoint, name: str) -> bool:
        text = checkpoint.metrics.to_csv()
        return try_to_write(self.path / name, lambda path: write_atomically(path, text))

    def _extend_tensorboard_log(self, checkpoint: Checkpoint) -> None:
        """TensorBoard follows a folder's files in order, so new rows go in a new file."""
        folder, rows = self.path / TENSORBOARD_FOLDER, checkpoint.metrics.rows
        if len(rows) == self._logged_rows:
            return
        folder.mkdir(exist_ok=True)
        if not self._logged_rows:
            for earlier in self.path.glob(EVENT_FILES):
                earlier.unlink()
        events = event_file(rows[self._logged_rows :], checkpoint.start_time)
        write_atomically(folder / f"events.out.tfevents.{len(rows):010}", events)
        self._logged_rows = len(rows)

    @property
    def _has_lost_its_checkpoint(self) -> bool:
        """A run writes that first, so these never stand without it."""
        later = (self.path / name for name in (WEIGHTS_FILE, DESCRIPTION_FILE, METRICS_FILE))
        return any(map(Path.exists, later)) and not (self.path / CHECKPOINT_FILE).exists()

    @property
    def _start_anew(self) -> str:
        return f"to train on from its model, use a new --out with {self.start_option}"

    def _refuse_changes(self, before: Config) -> None:
        if changes := _changes(before, self.config):
            raise InputError(
                f"cannot resume {self.path} with a changed config: {'; '.join(changes)}. "
                f"Undo that, or {self._start_anew}"
            )


def has_trained(path: Path) -> bool:
    return any((path / name).exists() for name in (CHECKPOINT_FILE, RESULT_FILE))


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
        try:
            begun = load_config(path / CONFIG_FILE)
        except InputError:
            continue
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
        yield from (
            _flatten(value, f"{above}{key}.") if isinstance(value, dict) else [(above + key, value)]
        )
