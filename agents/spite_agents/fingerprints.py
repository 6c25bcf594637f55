"""Tells the versions of an agent apart: by its weights, its source, and the options of its play."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

from spite_agents.built_in import is_built_in
from spite_agents.model import Model
from spite_agents.scoring import ScoringAgent
from spite_agents.user_code.agent import UserAgent
from spite_agents.user_code.contents import Contents, array_bytes
from spite_env.play.adapters import Adapter, Observer
from spite_env.play.agent import CompiledAgent


def fingerprint(agent: Any) -> str:
    """Of an agent or a model. A built-in agent's is its name, as it never changes."""
    return _ours(agent) or _digest(Contents(_ours, reads_bytecode=True).read(agent))


def _ours(thing: Any) -> str | None:
    if isinstance(thing, Model):
        weights = (
            name.encode() + array_bytes(each) for name, each in sorted(thing.weights.items())
        )
        terms = thing.kind, thing.architecture, thing.encoding.name
        return _digest([_text(*terms, thing.code and thing.code.fingerprint), *weights])
    if isinstance(thing, CompiledAgent):
        model = getattr(thing, "model", None)
        if model is None:
            return thing.name
        return f"{thing.name} for {model.rules}" if is_built_in(thing.name) else _ours(model)
    if isinstance(thing, ScoringAgent):
        return _of_scoring_agent(thing)
    if isinstance(thing, UserAgent) and thing.code is not None:
        contents = Contents(_ours, reads_bytecode=False).read(thing.agent)
        return _digest([_text(thing.code.fingerprint, _encoding_of(thing)), *contents])
    if isinstance(thing, UserAgent | Adapter):
        if isinstance(thing.agent, ScoringAgent | CompiledAgent):
            return _ours(thing.agent)
        return _digest([_text(fingerprint(thing.agent), _encoding_of(thing))])
    return None


def _of_scoring_agent(agent: ScoringAgent) -> str:
    fields = vars(agent)  # An SB3 agent would work its `model` out, and may have none.
    if "model" in fields:
        network = fingerprint(fields["model"])
    elif "content" in fields:
        network = _digest([fields["content"]])
    else:
        contents = Contents(_ours, reads_bytecode=False).read(fields.get("module"))
        network = _digest([agent.encoding.name.encode(), *contents])
    return _digest([_text(network, "sample")]) if agent.sample else network


def _encoding_of(agent: UserAgent | Adapter) -> str | None:
    if isinstance(agent, UserAgent):
        return agent.encoding.name if agent.encoding else None
    return agent.encoder.encoding.name if isinstance(agent, Observer) else None


def _text(*values: Any) -> bytes:
    return json.dumps(values, sort_keys=True).encode()


def _digest(parts: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(b"%d:" % len(part))
        digest.update(part)
    return digest.hexdigest()
