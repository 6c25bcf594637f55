"""Tells the versions of an agent apart: by its weights, its source, and the options of its play."""

import contextlib
import json
from collections.abc import Iterable, Iterator
from typing import Any

from spite_agents.built_in import is_built_in
from spite_agents.model import Model
from spite_agents.scoring import ScoringAgent
from spite_agents.user_code.agent import UserAgent
from spite_agents.user_code.contents import Contents, array_bytes, digest_of_parts
from spite_agents.user_code.played import Reading, forget_the_dead
from spite_env.play.adapters import Adapter, Observer
from spite_env.play.agent import CompiledAgent

DECLARING = "An agent of yours may name its own version, with an attribute: fingerprint = 'v1'"


def fingerprint(agent: Any) -> str:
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

    def fingerprint(self, agent: Any) -> str:
        return self._ours(agent) or self._contents(agent, reads_bytecode=True)

    def _contents(self, thing: Any, *, reads_bytecode: bool = False) -> str:
        if isinstance(declared := getattr(thing, "fingerprint", None), str):
            return _digest(declared)
        contents = Contents(self._ours, reads_bytecode=reads_bytecode)
        digest = contents.digest(thing)
        self.readings += contents.readings.values()
        return digest

    def _ours(self, thing: Any) -> str | None:
        if isinstance(thing, Model):
            return _of_model(thing)
        if isinstance(thing, CompiledAgent):
            model = getattr(thing, "model", None)
            if model is None:
                return thing.name
            is_shipped = is_built_in(thing.name)
            return f"{thing.name} for {model.rules}" if is_shipped else _of_model(model)
        if isinstance(thing, ScoringAgent):
            return self._of_scoring_agent(thing)
        if isinstance(thing, UserAgent) and thing.code is not None:
            return _digest(thing.code.fingerprint, _encoding_of(thing), self._contents(thing.agent))
        if isinstance(thing, UserAgent | Adapter):
            if isinstance(thing.agent, ScoringAgent | CompiledAgent):
                return self._ours(thing.agent)
            return _digest(self.fingerprint(thing.agent), _encoding_of(thing))
        return None

    def _of_scoring_agent(self, agent: ScoringAgent) -> str:
        fields = vars(agent)  # An SB3 agent would work its `model` out, and may have none.
        if "model" in fields:
            network = self.fingerprint(fields["model"])
        elif "content" in fields:
            network = digest_of_parts([fields["content"]])
        else:
            network = _digest(agent.encoding.name, self._contents(fields.get("module")))
        return _digest(network, "sample") if agent.sample else network


def _of_model(model: Model) -> str:
    weights = (name.encode() + array_bytes(each) for name, each in sorted(model.weights.items()))
    terms = model.kind, model.architecture, model.encoding.name
    return digest_of_parts([_text(*terms, model.code and model.code.fingerprint), *weights])


def _encoding_of(agent: UserAgent | Adapter) -> str | None:
    if isinstance(agent, UserAgent):
        return agent.encoding.name if agent.encoding else None
    return agent.encoder.encoding.name if isinstance(agent, Observer) else None


def _digest(*values: Any) -> str:
    return digest_of_parts([_text(*values)])


def _text(*values: Any) -> bytes:
    return json.dumps(values, sort_keys=True).encode()
