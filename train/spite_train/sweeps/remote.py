"""A run on a machine that shares no disk with the driver: what goes out, and what comes back."""

import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from spite_agents.built_in import is_bare, is_built_in
from spite_agents.loading import load_agent, standing_in
from spite_agents.user_code.code import Code
from spite_agents.user_code.trust import trusting_code
from spite_env.inputs.files import write_atomically
from spite_train.config.loading import CONFIG_FILE
from spite_train.config.schema import Config
from spite_train.run.best_effort import locked
from spite_train.run.folder import CHECKPOINT_FILE, EVENT_FILES, RESULT_FILE
from spite_train.run.kept_agents import FOLDER, INDEX_FILE
from spite_train.run.kept_code import using_code
from spite_train.run.train import run_config

Files = dict[str, bytes]


class Luggage(NamedTuple):
    """What the driver has read for a run, by spec, as its worker may have none of the files."""

    agents: dict[str, Any]
    code: dict[str, Code]
    trust_code: bool


def specs_of(config: Config) -> list[str]:
    return [*config.opponent_specs, *filter(None, [config.start_from])]


def named_agents(config: Config, loaded: dict[str, Any]) -> dict[str, Any]:
    """The config's agents from files, and the versions of its built-in ones, for `standing_in`.

    `loaded` has those that the sweep keeps, and spares loading any other twice.
    """
    for spec in specs_of(config):
        if spec not in loaded:
            loaded[spec] = load_agent(spec, rules=config.env.rules)
    return {s: loaded[s] for s in specs_of(config) if is_bare(s) or not is_built_in(s)}


def train_here(config: Config, luggage: Luggage, folder: Path) -> str | None:
    """Gives what went wrong, as text, since not every error survives a pickle."""
    try:
        with (
            standing_in(luggage.agents),
            using_code(luggage.code),
            trusting_code(luggage.trust_code),
        ):
            run_config(config, folder, folder, resume=True, progress=False)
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
        (folder / RESULT_FILE).unlink(missing_ok=True)  # That of a run before it was extended.
        _unpack(files, folder)


def _unpack(files: Files, folder: Path) -> None:
    """In the order of a run itself, so that a folder cut short can still be resumed."""
    rank = {CONFIG_FILE: -3, f"{FOLDER}/{INDEX_FILE}": -2, CHECKPOINT_FILE: -1, RESULT_FILE: 1}
    for name in sorted(files, key=lambda name: rank.get(name, 0)):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / name, files[name])
