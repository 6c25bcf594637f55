"""Users' own agents, and the `module:name` specs that find them."""

import contextlib
import copy
import functools
import importlib.util
import inspect
import sys
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from spite_agents.explanation import ask_to_explain
from spite_agents.scoring import ScoringAgent
from spite_agents.user_code.code import Code
from spite_agents.user_code.folders import find_name, reached_modules, user_folder
from spite_agents.user_code.sources import Source
from spite_env.encodings.encoding import Encoding
from spite_env.errors import InputError
from spite_env.inputs.files import as_path
from spite_env.play.adapters import Adapter, Observer, adapt
from spite_env.play.agent import Agent
from spite_env.play.game import Game
from spite_env.play.names import with_notes
from spite_env.play.remembering import codes_in
from spite_env.play.rows import GameRows

_NO_STATE = object()  # None may be a state.
_FUNCTIONS = FunctionType | staticmethod | classmethod
_AS_IMPORTED: dict[str, bytes] = {}  # By path.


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

    def import_module(self) -> ModuleType:
        """This runs its code, and does so anew if any of its files has been edited since."""
        module, code = self._import(), self.code()
        with user_folder(self.folder).running():
            if any(_is_stale(name, source) for name, source in code.sources.items()):
                for name, source in code.sources.items():
                    sys.modules.pop(name, None)
                    with contextlib.suppress(OSError):  # It goes by whole seconds.
                        Path(importlib.util.cache_from_source(source.path)).unlink()
                module = self._import()
        _AS_IMPORTED.update({source.path: source.text for source in code.sources.values()})
        return module

    def code(self) -> Code:
        """Its files as they are now, once it has been imported."""
        is_file = (file := self.folder / f"{self.module}.py").is_file()
        with user_folder(self.folder).running():
            module = sys.modules[self.module]
            code = Code(f"{file if is_file else self.module}:{self.name}", {})
            if (found := Path(getattr(module, "__file__", None) or "")).is_file():
                code.sources[self.module] = Source.read(found)
            code.add([self.module, *reached_modules(module)])
        return code

    def _import(self) -> ModuleType:
        top = self.module.partition(".")[0]
        is_local = (self.folder / f"{top}.py").is_file() or (self.folder / top).is_dir()
        if is_local:
            user_folder(self.folder).make_importable()
        try:
            with user_folder(self.folder).running():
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
        return module

    def make(self) -> Any:
        """The agent that the name stands for."""
        found = find_name(self.import_module(), self.name, self.module)
        with user_folder(self.folder).running():
            return agent_made_from(found)


class UserAgent(Agent):
    """Gives a function, or an object with `act` or `act_batch`, all that a loaded agent has."""

    def __init__(
        self,
        agent: Any,
        *,
        name: str | None = None,
        origin: Origin | None = None,
        encoding: Encoding | None = None,
        code: Code | None = None,
    ) -> None:
        self.origin, self.code, self._player = origin, code, adapt(agent, encoding)
        # An agent that is handed the game itself has none.
        self.encoding = (
            self._player.encoder.encoding if isinstance(self._player, Observer) else None
        )
        self.agent: Any = self._player.agent if isinstance(self._player, Adapter) else self._player
        self.sees_hidden_cards = sees = self._player.sees_hidden_cards
        self.name = self._player.name = with_notes(
            name or self._player.name, sees_hidden_cards=sees
        )
        self.is_sequential = self._player.is_sequential
        self.chunk, self.is_stateless = self._player.chunk, self._player.is_stateless
        self.seeded_object = self._player.seeded_object
        self.needs_history, self.has_memory = self._player.needs_history, self._player.has_memory
        self._folder = origin and user_folder(origin.folder)
        if hasattr(agent, "rules"):
            self.rules = agent.rules
        if hasattr(agent, "explain"):
            self.explain = self._explain
        if self.has_memory:
            self.initial_state = self._initial_state

    def with_own_generator(self) -> "UserAgent":
        if isinstance(self.agent, ScoringAgent):
            return UserAgent(self.agent, **self._options)
        return self

    def play_turns(self, games: GameRows, rows: np.ndarray) -> None:
        with self._running():
            self._player.play_turns(games, rows)

    def seed(self, seed: int) -> None:
        with self._running():
            self._player.seed(seed)

    def act(self, game: Game, state: Any = _NO_STATE) -> Any:
        """An action among the 142. With memory it takes a state, and gives the new one too."""
        if state is _NO_STATE:
            with self._running():
                return self._player.act(game)
        if not self.has_memory:
            raise InputError(f"{self.name} has no initial_state(), so call act(game) without one")
        return self.act_with_state(game, state)

    def __deepcopy__(self, memo: dict[int, Any]) -> "UserAgent":
        if self.origin and inspect.isfunction(self.agent):  # It may be a closure with a state.
            return _restore(self._options, None, [])
        with self._running():
            agent = copy.deepcopy(self.agent, memo)
        return UserAgent(agent, **self._options)

    def __reduce__(self) -> tuple[Any, ...]:
        if self.origin is None:
            return functools.partial(UserAgent, **self._options), (self.agent,)
        # In a pickle of its own, since its module must be imported before that is read.
        with self._running():
            pickled = None if inspect.isfunction(self.agent) else cloudpickle.dumps(self.agent)
        clashes = user_folder(self.origin.folder).modules_kept_apart
        return _restore, (self._options, pickled, clashes)

    @property
    def _options(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "origin": self.origin,
            "encoding": self.encoding,
            "code": self.code,
        }

    def _explain(self, game: Game, *state: Any) -> Any:
        with self._running():
            return ask_to_explain(self.agent, game, *state)

    def _initial_state(self) -> Any:
        with self._running():
            return self._player.initial_state()

    def _running(self) -> contextlib.AbstractContextManager[None]:
        return self._folder.running() if self._folder else contextlib.nullcontext()


def _is_stale(name: str, source: Source) -> bool:
    """Of a module that the user imported, only its functions tell which text it came from."""
    if source.path in _AS_IMPORTED or name not in sys.modules or name == "__main__":
        return _AS_IMPORTED.get(source.path, source.text) != source.text
    things = list(vars(sys.modules[name]).values())
    things += [each for kind in things if inspect.isclass(kind) for each in vars(kind).values()]
    inner: list[Any] = [each for each in things if isinstance(each, _FUNCTIONS)]
    running = {getattr(inspect.unwrap(each), "__code__", None) for each in inner}
    own = {each for each in running if each and each.co_filename == source.path}
    return not own <= set(codes_in(compile(source.text, source.path, "exec", dont_inherit=True)))


def _restore(options: dict[str, Any], pickled: bytes | None, clashes: list[str]) -> UserAgent:
    origin, name = options["origin"], options["name"]
    if clashes and not origin.folder.is_dir():
        raise InputError(
            f"{name} shares the name of its module {clashes[0]} with another of your folders, and "
            "other machines get only one module of a name; rename it"
        )
    if pickled is None:
        return UserAgent(origin.make(), **options)
    origin.import_module()
    with user_folder(origin.folder).running():
        return UserAgent(cloudpickle.loads(pickled), **options)


def agent_made_from(found: Any) -> Any:
    """A class, or a function without arguments, is called for it."""
    return found() if _is_factory(found) else found


def _is_factory(found: Any) -> bool:
    """A class, or anything that is called without arguments, however it is wrapped."""
    if inspect.isclass(found):
        return True
    if not callable(found) or hasattr(found, "act") or hasattr(found, "act_batch"):
        return False
    with contextlib.suppress(ValueError):  # It has no signature to go by.
        return not inspect.signature(found).parameters
    return False


def _is_dotted(text: str) -> bool:
    return all(part.isidentifier() for part in text.split("."))
