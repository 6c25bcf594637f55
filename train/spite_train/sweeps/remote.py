"""A run on a machine that shares no disk with the driver: what goes out, and what comes back."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from spite_agents.model import DESCRIPTION_FILE, WEIGHTS_FILE
from spite_agents.user_code.trust import trusting_code
from spite_env.inputs.files import write_atomically
from spite_train.config.loading import CONFIG_FILE
from spite_train.config.schema import Config
from spite_train.run.advice import RunFailure
from spite_train.run.folder import (
    CHECKPOINT_FILE,
    EARLIER_FOLDER,
    EVENT_FILES,
    METRICS_FILE,
    RESULT_FILE,
)
from spite_train.run.kept.keeper import Keeper
from spite_train.run.kept.needs import Kept, Need
from spite_train.run.kept.record import RECORD_FILE
from spite_train.run.lock import locked
from spite_train.run.train import run_config

Files = dict[str, bytes]


class Luggage(NamedTuple):
    """What the driver has read for a run, as its worker may have none of the files."""

    kept: dict[Need, Kept]
    trust_code: bool


def train_here(config: Config, luggage: Luggage, folder: Path) -> str | None:
    """Gives what went wrong, as text, since not every error survives a pickle."""
    try:
        with trusting_code(luggage.trust_code):
            run_config(config, folder, folder, Keeper(luggage.kept), resume=True, progress=False)
    except RunFailure as error:
        return (
            f"{error.problem}. Mend that and run the sweep again, with another --out if any run "
            "has got on with the code as it was"
        )
    except Exception as error:
        is_explained = isinstance(error, ValueError | OSError)
        return str(error) if is_explained else f"{type(error).__name__}: {error}"
    return None


def train_elsewhere(
    config: Config, luggage: Luggage, files: Files, driver_folder: str
) -> tuple[Files, str | None]:
    """Goes on from `files`, and sends back what it has saved even if it fails."""
    with tempfile.TemporaryDirectory(prefix="spite-run-") as scratch:
        folder = Path(scratch)
        _unpack(files, folder)
        problem = train_here(config, luggage, folder)
        return pack(folder), problem and problem.replace(scratch, driver_folder)


def pack(folder: Path) -> Files:
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def store_returned(files: Files, folder: Path) -> None:
    with locked(folder):
        for log in folder.glob(EVENT_FILES):  # A resumed run has written its rows anew.
            if log.relative_to(folder).as_posix() not in files:
                log.unlink()
        # The result of a run that was extended goes only once its copy is here.
        _unpack({k: v for k, v in files.items() if k.startswith(f"{EARLIER_FOLDER}/")}, folder)
        (folder / RESULT_FILE).unlink(missing_ok=True)
        _unpack(files, folder)


def _unpack(files: Files, folder: Path) -> None:
    """In the order of a run itself, so that a folder cut short can still be resumed."""
    later = CHECKPOINT_FILE, WEIGHTS_FILE, DESCRIPTION_FILE, METRICS_FILE, RESULT_FILE
    rank = {CONFIG_FILE: -1} | {name: n for n, name in enumerate([RECORD_FILE, *later], 1)}
    for name in sorted(files, key=lambda name: rank.get(name, 0)):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / name, files[name])
