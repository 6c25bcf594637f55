"""The `module:name` specs that find users' own agents, and the way back to their files."""

import contextlib
import copy
import importlib.util
import inspect
import sys
from dataclasses import dataclass
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple, cast

import cloudpickle

from spite_agents.user_code.code import Code
from spite_agents.user_code.folders import find_name, reached_modules, user_folder
from spite_agents.user_code.sources import Source
from spite_env import InputError
from spite_env.inputs import as_path
from spite_env.play import METHODS, Agent, Encoding, Origin, adapt, codes_in

_FUNCTIONS = FunctionType | staticmethod | classmethod
_AS_IMPORTED: dict[str, bytes] = {}  # By path.


class Spec(NamedTuple):
    """A name in a module, which is looked for in `folder` first."""

    folder: Path
    module: str
    name: str

    @classmethod
    def parse(cls, spec: str) -> "Spec | None":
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


class CodeOrigin(NamedTuple):
    """An `Agent.origin`. Without a `spec`, it was made from a run's copy of the files."""

    code: Code
    spec: Spec | None = None
    inner: Origin | None = None  # Where the files load the agent from others.

    @property
    def fingerprint(self) -> str:
        return self.code.fingerprint + (self.inner.fingerprint if self.inner else "")

    def running(self) -> contextlib.AbstractContextManager[None]:
        if self.inner:
            return self.inner.running()
        return user_folder(self.spec.folder).running() if self.spec else contextlib.nullcontext()

    def copy_of(self, agent: Agent, memo: dict[int, Any]) -> Agent:
        if self._makes_again(agent):
            return self._make_again(agent.name, agent.encoding)
        with self.running():
            return copy.deepcopy(agent.replace(origin=self.inner), memo).replace(origin=self)

    def reduce(self, agent: Agent) -> tuple[Any, ...]:
        return _unpack, (_Packed(self, agent),)

    def pickle_of(self, agent: Agent) -> tuple[Any, ...]:
        clashes = user_folder(self.spec.folder).modules_kept_apart if self.spec else []
        # In a pickle of its own, since its module must be imported before that is read.
        with self.running():
            bare = agent.replace(origin=self.inner)
            pickled = None if self._makes_again(agent) else cloudpickle.dumps(bare)
        return self._restore, (agent.name, agent.encoding, pickled, clashes)

    def _restore(
        self, name: str, encoding: Encoding | None, pickled: bytes | None, clashes: list[str]
    ) -> Agent:
        if self.spec and clashes and not self.spec.folder.is_dir():
            raise InputError(
                f"{name} shares the name of its module {clashes[0]} with another of your folders, "
                "and other machines get only one module of a name; rename it"
            )
        if pickled is None:
            return self._make_again(name, encoding)
        if self.spec:
            self.spec.import_module()
        with self.running():
            return cloudpickle.loads(pickled).replace(origin=self)

    def _makes_again(self, agent: Agent) -> bool:
        """A function may be a closure with a state."""
        return bool(self.spec and not self.inner and inspect.isfunction(agent.identity()))

    def _make_again(self, name: str, encoding: Encoding | None) -> Agent:
        return adapt(cast(Spec, self.spec).make(), encoding).replace(name=name, origin=self)


@dataclass
class _Packed:
    """A deep copy of it, or its pickle once read, is the new agent itself."""

    origin: CodeOrigin
    agent: Agent

    def __deepcopy__(self, memo: dict[int, Any]) -> Agent:
        return self.origin.copy_of(self.agent, memo)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.origin.pickle_of(self.agent)


def _unpack(packed: Agent | _Packed) -> Agent:
    return packed if isinstance(packed, Agent) else packed.agent.replace()  # A shallow copy.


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


def agent_made_from(found: Any) -> Any:
    """A class, or a function without arguments, is called for it."""
    return found() if _is_factory(found) else found


def _is_factory(found: Any) -> bool:
    """A class, or anything that is called without arguments, however it is wrapped."""
    if inspect.isclass(found):
        return True
    if not callable(found) or any(hasattr(found, name) for name in METHODS):
        return False
    with contextlib.suppress(ValueError):  # It has no signature to go by.
        return not inspect.signature(found).parameters
    return False


def _is_dotted(text: str) -> bool:
    return all(part.isidentifier() for part in text.split("."))
