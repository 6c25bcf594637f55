"""The episode files that commands leave behind."""

import contextlib
import os
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from spite_agents import Evaluation
from spite_agents.evaluation.match import AgentFailure
from spite_agents.evaluation.progress import progress_bar
from spite_agents.evaluation.results import LOSS
from spite_cli.terminal.messages import tell
from spite_cli.terminal.screen import command_line, opinion_flags
from spite_env import Episode, InputError
from spite_env.inputs import PathLike, as_path, is_plain_file, numbered, write_atomically
from spite_env.play import beginning_of, episode_content

RUN_FILES = (
    "model",
    "network",
    "reward",
    "checkpoint",
    "config",
    "metrics",
    "result",
    "fingerprints",
)


def output_file(name: str) -> Path:
    """Called before the work starts, so that a bad path does not waste it. Nothing is made."""
    path = as_path(name)
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file to write")
    check_folder(path.parent)
    return path


def check_outputs(outputs: Sequence[str | None], inputs: Sequence[str | None] = ()) -> None:
    """`output_file` for each that was named. None may replace an input, or another output."""
    taken = {as_path(name).resolve() for name in inputs if name is not None}
    kept = (path for folder in taken for stem in RUN_FILES for path in folder.glob(f"{stem}.*"))
    taken |= {path for path in kept if path.suffix != ".html"}
    for name in outputs:
        if name is not None:
            if (path := output_file(name).resolve()) in taken:
                raise InputError(f"{name} is also read or written here; name another file to write")
            taken.add(path)


def check_folder(name: PathLike) -> Path:
    """That it is there, or can be made."""
    folder = as_path(name)
    nearest = next(each for each in (folder, *folder.absolute().parents) if each.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, where a folder is needed")
    if nearest != folder and not os.access(nearest, os.W_OK):
        raise InputError(f"cannot make {folder}, as {nearest} cannot be written")
    return folder


def output_folder(name: PathLike) -> Path:
    folder = check_folder(name)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def unused_file(folder: Path, stem: str, suffix: str = ".json") -> Path:
    paths = (folder / f"{each}{suffix}" for each in numbered(stem))
    return next(path for path in paths if not os.path.lexists(path))


def replacing(name: PathLike) -> contextlib.AbstractContextManager[Path]:
    """For writing a file that a user has named."""
    output_folder(as_path(name).parent)
    return keeping_earlier(name)


@contextlib.contextmanager
def keeping_earlier(name: PathLike) -> Iterator[Path]:
    """If the file is replaced by another, what it held is kept beside it."""
    path, backup = as_path(name), None
    if is_plain_file(path) and path.stat().st_size:
        backup = _back_up(path)
    try:
        yield path
    finally:
        if backup and backup.read_bytes() == path.read_bytes():
            backup.unlink()
        elif backup:
            _tell_of(backup, path)


def _tell_of(backup: Path, path: Path) -> None:
    tell(f"What {path} held before is now in {backup}")


def _back_up(path: Path) -> Path:
    backup = unused_file(path.parent, f"{path.stem}-earlier", path.suffix)
    write_atomically(backup, path.read_bytes())
    return backup


def would_lose(episode: Episode, path: Path) -> bool:
    """Whether the file holds anything but the beginning of this very game."""
    if not is_plain_file(path) or path.stat().st_size == 0:
        return False
    try:
        earlier = Episode.load(path)
    except InputError:
        return True
    return earlier != beginning_of(episode, len(earlier.actions)) and earlier != episode


def save_with_backup(episode: Episode, path: Path, replacing: Episode | None = None) -> Path | None:
    """Gives the file that now holds what this one held, if there was anything to lose.

    The episode that it is `replacing`, as after an undo, is no loss.
    """
    output_folder(path.parent)
    backup = _back_up(path) if would_lose(replacing or episode, path) else None
    episode.save(path)
    return backup


def save_game(episode: Episode, path: Path, replacing: Episode | None = None) -> None:
    """`save_with_backup` for a person, who is told of any backup."""
    if backup := save_with_backup(episode, path, replacing):
        _tell_of(backup, path)


@contextlib.contextmanager
def saving_failures(folder: Path = Path()) -> Iterator[None]:
    """If an agent raises or plays illegally, keep that game and say how to look at it."""
    try:
        yield
    except AgentFailure as failure:
        try:
            path = unused_file(output_folder(folder), f"failed-game-{failure.row}")
            failure.episode.save(path)
        except OSError as error:
            advice = f"That game could not be saved in {folder.absolute()}: {error.strerror}"
        else:
            advice = f"That game is saved: {command_line('replay', path, '--step', failure.step)}"
        raise InputError(f"{failure}\n{advice}") from None


def save_example(episode: Episode, folder: Path, stem: str) -> Path:
    """Under a name that no other game takes, so that a command printed earlier still holds."""
    path = folder / f"{stem}-{zlib.crc32(repr(episode_content(episode)).encode()):08x}.json"
    save_with_backup(episode, path)
    return path


def save_losses(result: Evaluation, folder: Path) -> list[str]:
    """Gives the notes that say what was saved."""
    lost, backups = (result.records["outcome"] == LOSS).nonzero()[0].tolist(), []
    with progress_bar("saving", len(lost), is_shown=True) as advance:
        for game in lost:
            if backup := save_with_backup(result.episode(game), folder / f"game-{game}.json"):
                backups.append(backup)
            advance(1)
    notes = [f"\nSaved {len(lost):,} lost games in {folder}."]
    if older := sum(1 for _ in folder.glob("game-*.json")) - len(lost):
        notes.append(f"It also holds {older:,} from an earlier evaluation.")
    if backups:
        notes.append(
            f"To make room, {len(backups):,} of those have new names, such as {backups[0]}"
        )
    if lost:
        first = folder / f"game-{lost[0]}.json"
        notes.append(f"See one with: {command_line('replay', first, *opinion_flags(result))}")
    return notes
