"""Pins each dependency, choosing between the original and a run's copy of it.

A config of the user's names their files, which must be as the run first met them. A run folder
that is given as the config names its own copies, whose code runs only with trust.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from spite_agents.built_in import is_built_in, unmistakable, versioned
from spite_agents.loading import load_agent, load_model, stored_agent, what_loading_does
from spite_agents.models.format import SAVING, Model, has_trained
from spite_agents.user_code.fingerprints import fingerprint
from spite_agents.user_code.scripts import find_code
from spite_agents.user_code.sources import is_library
from spite_agents.user_code.specs import CodeOrigin
from spite_agents.user_code.trust import is_code_trusted, require_trust
from spite_env import InputError, Rules
from spite_env.inputs import errors_in
from spite_env.play import Agent
from spite_train.algorithms.catalog import Config
from spite_train.config.loading import ConfigLike, load_config, plain_values
from spite_train.run.dependencies import (
    OPPONENT,
    START,
    AgentFile,
    Dependency,
    Pinned,
    Pins,
    dependencies_of,
    refuse_live_changes,
)
from spite_train.run.folder import run_folder_of
from spite_train.run.manifest import ORIGINAL, Changed, Manifest


class Resolver:
    """`pins` has what another process chose, as a sweep's driver does for its workers."""

    def __init__(self, trust_code: bool, pins: Pins | None = None) -> None:
        self.trust_code, self._pins = is_code_trusted(trust_code), dict(pins or {})
        self._sources: dict[Dependency, Manifest] = {}  # For what a run's config names.

    @classmethod
    def for_config(cls, source: ConfigLike, typed: Any, trust_code: bool) -> "Resolver":
        """What the user has `typed` beside a run's config is theirs, and not the run's."""
        resolver = cls(trust_code)
        if folder := run_folder_of(source):
            own, named = _texts_in(plain_values(typed)), dependencies_of(load_config(source))
            stored = (each for each in named if each.spec not in own)
            resolver._sources = dict.fromkeys(stored, Manifest(folder, trust_code))
        return resolver

    def resolve(self, runs: Mapping[Path, Config], to_do: Iterable[Config]) -> Pins:
        """All that the configs `to_do` need. Raises `Changed` if any of the runs had another."""
        wanted = dict.fromkeys(each for config in to_do for each in dependencies_of(config))
        holders: dict[Dependency, list[Manifest]] = {each: [] for each in wanted}
        for path in filter(has_trained, runs):
            manifest = Manifest(path, self.trust_code)
            for dependency in dependencies_of(runs[path]):
                holders.setdefault(dependency, []).append(manifest)
        pins = {}
        for dependency, manifests in holders.items():
            if dependency in wanted or self._can_differ(dependency, manifests):
                pins[dependency] = self._pin(dependency, manifests)
                for manifest in manifests:
                    manifest.check(pins[dependency])
            elif len(manifests) > 1:
                by_version = {each.version(dependency): each.folder for each in manifests}
                if len(known := [path for version, path in by_version.items() if version]) > 1:
                    both = f"{known[0]} and {known[1]}"
                    raise Changed(f"{both} had different versions of {dependency.spec}")
        refuse_live_changes(pins := {each: pins[each] for each in wanted})
        return pins

    def starting_model(self, spec: str, rules: Rules) -> Model:
        with errors_in("start_from"):
            model = load_model(spec, rules, trust_code=self.trust_code)
        if model is None:
            raise InputError(
                f"start_from: {spec} has no network of ours to start from; give a run folder, a "
                f"saved model, or an SB3 .zip that uses ActionFeaturePolicy. {SAVING}"
            )
        return model

    def _can_differ(self, dependency: Dependency, holders: Sequence[Manifest]) -> bool:
        """A finished run need not be checked against itself, or against what has gone."""
        if source := self._sources.get(dependency):
            return not all(source.folder.samefile(each.folder) for each in holders)
        return _is_there(dependency)

    def _pin(self, dependency: Dependency, holders: Sequence[Manifest]) -> Pinned:
        source = self._sources.get(dependency)
        if is_built_in(dependency.spec):
            names = (each.entry(dependency).fingerprint for each in (*holders, source) if each)
            if name := next(filter(None, names), None):
                return Pinned(dependency, name)
        if dependency not in self._pins:
            is_mended = source and source.entry(dependency).failed == ORIGINAL
            copy = source.copy(dependency) if source and not is_mended else None
            if not (copy or _is_there(dependency)):
                copies = (each.copy(dependency) for each in (source, *holders) if each)
                copy = next(filter(None, copies), None)
            self._pins[dependency] = copy or self._original(dependency, source)
        return self._pins[dependency]

    def _original(self, dependency: Dependency, source: Manifest | None) -> Pinned:
        role, spec = dependency
        if is_built_in(spec):
            return Pinned(dependency, versioned(unmistakable(spec)))
        if source and dependency.runs_code:
            named = f"the config of {source.folder} names {spec}, which {what_loading_does(spec)}"
            require_trust(self.trust_code, named)
        if role == START:
            return Pinned(dependency, self.starting_model(spec, Rules()))
        if role != OPPONENT:
            return Pinned(dependency, find_code(spec))
        agent = load_agent(spec, trust_code=self.trust_code)
        return Pinned(dependency, _content_of(agent, spec), fingerprint(agent))


def _content_of(agent: Agent, spec: str) -> Any:
    if isinstance(agent.origin, CodeOrigin):
        return None if is_library(agent.origin.code.module) else agent.origin.code
    if (path := stored_agent(spec)) and path.is_file() and path.suffix.lower() == ".zip":
        return AgentFile(".zip", path.read_bytes())
    return AgentFile(".onnx", agent.exported) if agent.exported else agent.model


def _is_there(dependency: Dependency) -> bool:
    """Whether the original can be found. It is not run."""
    if not dependency.runs_code:
        return is_built_in(dependency.spec) or stored_agent(dependency.spec) is not None
    try:
        return bool(find_code(dependency.spec))
    except InputError:
        return False


def _texts_in(value: Any) -> set[str]:
    if isinstance(value, dict | list):
        parts = [*value, *value.values()] if isinstance(value, dict) else value
        return set().union(*map(_texts_in, parts))
    return {os.fspath(value)} if isinstance(value, str | os.PathLike) else set()
