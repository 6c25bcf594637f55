"""A run on a machine that shares no disk with the driver: what goes out, and what comes back."""

import tempfile
from pathlib import Path

from spite_env.play import AgentError
from spite_train.algorithms.catalog import Config
from spite_train.algorithms.interface import CodeFailure
from spite_train.run.curve_table import run_name
from spite_train.run.folder import EARLIER_FOLDER, EVENT_FILES, RESULT_FILE, read_files, write_files
from spite_train.run.lock import locked
from spite_train.run.resolver import Resolver
from spite_train.run.train import run_config

Files = dict[str, bytes]


def train_here(config: Config, resolver: Resolver, folder: Path) -> str | None:
    """Gives what went wrong, as text, since not every error survives a pickle."""
    try:
        run_config(config, folder, folder, resolver)
    except Exception as error:
        if isinstance(error.__cause__, AgentError | CodeFailure):  # With a lone run's advice.
            return (
                f"{error.__cause__}. Mend that and run the sweep again, with another --out if any "
                "run has got on with the code as it was"
            )
        is_explained = isinstance(error, ValueError | OSError)
        return str(error) if is_explained else f"{type(error).__name__}: {error}"
    return None


def train_elsewhere(
    config: Config, resolver: Resolver, files: Files, driver_folder: str
) -> tuple[Files, str | None]:
    """Goes on from `files`, and sends back what it has saved even if it fails."""
    with tempfile.TemporaryDirectory(prefix="spite-run-") as scratch:
        folder = Path(scratch, run_name(Path(driver_folder)))  # Its curve is named after it.
        write_files(files, folder)
        problem = train_here(config, resolver, folder)
        return read_files(folder), problem and problem.replace(str(folder), driver_folder)


def store_returned(files: Files, folder: Path) -> None:
    with locked(folder):
        for log in folder.glob(EVENT_FILES):  # A resumed run has written its rows anew.
            if log.relative_to(folder).as_posix() not in files:
                log.unlink()
        # The result of a run that was extended goes only once its copy is here.
        write_files({k: v for k, v in files.items() if k.startswith(f"{EARLIER_FOLDER}/")}, folder)
        (folder / RESULT_FILE).unlink(missing_ok=True)
        write_files(files, folder)
