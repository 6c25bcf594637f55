"""The files of the games that are played in a browser. Each is written after every move."""

import contextlib
import time
from pathlib import Path
from typing import Any

import platformdirs

from spite_cli.interactive.seated_game import PERSON
from spite_cli.terminal.saving import unused_file
from spite_env import Episode, InputError
from spite_env.inputs import brief, is_plain_file
from spite_env.play import winner_of

LATEST, SEARCHED = 8, 50  # Beyond the latest, only games that are under way are listed.


def games_folder() -> Path:
    return platformdirs.user_data_path("spite-env", appauthor=False) / "games"


def is_kept_by_us(path: Path) -> bool:
    return path.resolve().parent == games_folder().resolve()


class SavedGames:
    def __init__(self, first: Path | None) -> None:
        """`first` is the file of the first game, if the user has named one."""
        if first is not None and first.exists() and not is_plain_file(first):
            raise InputError(f"{first} is no plain file, and this game is saved after every move")
        self._first = first

    def file_for(self, resumed: Path | None = None) -> Path:
        """Of the files that a game may be resumed from, only our own are written to."""
        first, self._first = self._first, None
        if first is None and resumed and is_kept_by_us(resumed):
            return resumed
        return first or unused_file(games_folder(), time.strftime("%Y-%m-%d-%H%M%S"))

    def find(self, name: str) -> Path:
        found = next((path for path in self._newest_first() if path.name == name), None)
        if found is None:
            raise InputError(f"there is no saved game {brief(name)}")
        return found

    def listing(self) -> list[dict[str, Any]]:
        """Nothing in it tells of a card."""
        games = []
        for age, path in enumerate(self._newest_first()[:SEARCHED]):
            with contextlib.suppress(InputError):  # Someone may keep other files there.
                episode = Episode.load(path)
                result = result_of(episode)
                if age >= LATEST and (result or not episode.actions):
                    continue
                games.append(
                    {
                        "name": path.name,
                        "time": path.stat().st_mtime,
                        "players": episode.players,
                        "rules": str(episode.rules),
                        "moves": len(episode.actions),
                        "result": result,
                    }
                )
        return games

    def _newest_first(self) -> list[Path]:
        files = filter(Path.is_file, games_folder().glob("*.json"))
        return sorted(files, key=lambda path: -path.stat().st_mtime)


def result_of(episode: Episode) -> str | None:
    """For the person. None if the game goes on."""
    if episode.resigned is not None:
        return "You gave up"
    if episode.forfeiter is None and not episode.game().is_over:
        return None
    if (winner := winner_of(episode)) is None:
        return "A draw" if episode.forfeiter is None else "Ended by a forfeit"
    if PERSON not in episode.players:
        return f"Player {winner} won"
    return "You won" if episode.players[winner] == PERSON else "You lost"
