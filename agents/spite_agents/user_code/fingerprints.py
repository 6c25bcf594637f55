"""Tells the versions of an agent apart: by its weights, its source, and the options of its play."""

import contextlib
import json
from collections.abc import Iterable, Iterator
from typing import Any

from spite_agents.user_code.contents import Contents, digest_of_parts
from spite_agents.user_code.played import Reading, forget_the_dead
from spite_env.play import Agent, Lineup, SavedModel

DECLARING = "An agent of yours may name its own version, with an attribute: fingerprint = 'v1'"


def fingerprint(agent: object) -> str:
    """Of an agent or a model. A built-in agent's is its name, as it never changes."""
    return _Reader().fingerprint(agent)


@contextlib.contextmanager
def playing(agents: Iterable[Any]) -> Iterator[None]:
    """What changes in them meanwhile is their memory, and leaves their fingerprints as they are."""
    reader = _Reader()
    for agent in {id(each): each for each in agents}.values():
        reader.fingerprint(agent)
    try:
        yield
    finally:
        forget_the_dead()
        for reading in reader.readings:
            reading.note_play()


class _Reader:
    def __init__(self) -> None:
        self.readings: list[Reading] = []

    def fingerprint(self, thing: object) -> str:
        return self._of_agent(thing) or self._contents(thing, reads_bytecode=True)

    def _of_agent(self, agent: object) -> str | None:
        if not isinstance(agent, Agent):
            return None
        if isinstance(agent, Lineup):
            return _digest(*map(self.fingerprint, agent.members))
        found, origin = agent.identity(), agent.origin
        if origin or not isinstance(found, str):
            # Bytecode differs between Pythons, so it is read only where the source is unknown.
            contents = self._contents(found, reads_bytecode=not origin)
            encoding = agent.encoding and agent.encoding.name
            found = _digest(origin and origin.fingerprint, encoding, contents)
        return _digest(found, "sample") if agent.samples else found

    def _contents(self, thing: object, reads_bytecode: bool) -> str:
        if isinstance(declared := getattr(thing, "fingerprint", None), str):
            return declared
        contents = Contents(self._of_ours, reads_bytecode=reads_bytecode)
        digest = contents.digest(thing)
        self.readings += contents.readings.values()
        return digest

    def _of_ours(self, thing: Any) -> str | None:
        return thing.fingerprint if isinstance(thing, SavedModel) else self._of_agent(thing)


def _digest(*values: object) -> str:
    return digest_of_parts([json.dumps(values).encode()])
