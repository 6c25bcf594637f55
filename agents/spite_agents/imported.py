"""Users' own agents, and the `module:name` specs that find them."""

import functools
import importlib
import inspect
import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from spite_env.adapters import as_opponent
from spite_env.errors import InputError, suggestion
from spite_env.files import as_path
from spite_env.game import Game
from spite_env.games import Games
from spite_env.opponent import Opponent, live_copy


class Origin(NamedTuple):
    """A name in a module, which is looked for in `folder` first."""

    folder: Path
    module: str
    name: str

    @classmethod
    def parse(cls, spec: str) -> "Origin | None":
        """None unless the spec has the form `module:name` or `file.py:name`."""
        place, _, name = spec.rpartition(":")
        if not _is_dotted(name):
            return None
        if place.endswith(".py"):
            file = as_path(place).absolute()
            if not file.is_file():
                raise InputError(f"cannot load the agent {spec}: there is no file {place}")
            return cls(file.parent, file.stem, name)
        return cls(Path.cwd(), place, name) if _is_dotted(place) else None

    def find(self) -> Any:
        """Import the module, which runs its code, and look the name up."""
        top = self.module.partition(".")[0]
        is_local = (self.folder / f"{top}.py").is_file() or (self.folder / top).is_dir()
        if is_local and str(self.folder) not in sys.path:
            sys.path.insert(0, str(self.folder))
        importlib.invalidate_caches()
        try:
            module = importlib.import_module(self.module)
        except ModuleNotFoundError as error:
            if f"{self.module}.".startswith(f"{error.name}."):
                raise InputError(
                    f"there is no module {self.module}, installed or in {self.folder}"
                ) from None
            raise
        except SystemExit:
            raise InputError(
                "it exits as it is imported; put its script under `if __name__ == '__main__':`"
            ) from None
        own_file, found_file = self.folder / f"{self.module}.py", getattr(module, "__file__", None)
        if own_file.is_file() and not (found_file and own_file.samefile(found_file)):
            raise InputError(f"another module is already called {self.module}; rename {own_file}")
        try:
            return functools.reduce(getattr, self.name.split("."), module)
        except AttributeError:
            names = [name for name in vars(module) if not name.startswith("_")]
            close = suggestion(self.name, names)
            advice = f": {close}" if close.endswith("?") else ""
            raise InputError(f"{self.module} has no {self.name!r}{advice}") from None

    def make(self) -> Any:
        """What the name stands for. A class, or a function without arguments, is called for it."""
        found = self.find()
        is_factory = inspect.isfunction(found) and not inspect.signature(found).parameters
        return found() if is_factory or inspect.isclass(found) else found


class UserAgent(Opponent):
    """Gives a function, or an object with `act` or `act_batch`, all that a loaded agent has."""

    def __init__(self, agent: Any, *, name: str | None = None, origin: Origin | None = None):
        self._agent, self._origin, self._player = agent, origin, as_opponent(agent)
        self.name = self._player.name = name or self._player.name
        self.chunk, self.is_stateless = self._player.chunk, self._player.is_stateless
        for optional in "rules", "explain":
            if hasattr(agent, optional):
                setattr(self, optional, getattr(agent, optional))

    def play_turns(self, games: Games, rows: np.ndarray) -> None:
        self._player.play_turns(games, rows)

    def seed(self, seed: int) -> None:
        self._player.seed(seed)

    def act(self, game: Game) -> int:
        """An action for the player to move."""
        if isinstance(self._agent, Opponent):
            return self._agent.act(game)  # type: ignore[attr-defined]
        games = live_copy(game)
        played = games.log.shape[1]
        games.log = np.pad(games.log, [(0, 0), (0, games.records["length"][0] + 1 - played)])
        games.records["max_actions"] = games.log.shape[1]
        self.play_turns(games, games.all_rows)
        return int(games.log[0, -1])

    def __reduce__(self) -> tuple[Any, ...]:
        origin = self._origin
        if origin is not None and inspect.isfunction(self._agent):
            return _remake, (origin, self.name)  # Pickle cannot find a lambda or a closure.
        return _restore, (origin and _Import(origin), self._agent, self.name, origin)


class _Import:
    """Imports the agent's module as a pickle is read, before the agent's class is looked up."""

    def __init__(self, origin: Origin) -> None:
        self._origin = origin

    def __reduce__(self) -> tuple[Any, ...]:
        return Origin.find, (self._origin,)


def _remake(origin: Origin, name: str) -> UserAgent:
    return UserAgent(origin.make(), name=name, origin=origin)


def _restore(_imported: Any, agent: Any, name: str, origin: Origin | None) -> UserAgent:
    return UserAgent(agent, name=name, origin=origin)


def _is_dotted(text: str) -> bool:
    return all(part.isidentifier() for part in text.split("."))
