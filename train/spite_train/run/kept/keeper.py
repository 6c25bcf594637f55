"""Chooses between an original and a run's copy of it.

A config of the user's names their files, which must be as the run first met them. A run folder
that is given as the config names its own copies, whose code runs only with trust.
"""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from spite_agents.built_in import is_built_in, unmistakable, versioned
from spite_agents.fingerprints import fingerprint
from spite_agents.loading import load_agent, load_model, stored_agent
from spite_agents.model import DESCRIPTION_FILE, Model
from spite_agents.user_code.agent import UserAgent
from spite_agents.user_code.scripts import find_code
from spite_agents.user_code.sources import is_library
from spite_agents.user_code.trust import require_trust
from spite_env.errors import InputError
from spite_env.inputs.files import as_path
from spite_env.switches import Rules
from spite_train.config.loading import (
    CONFIG_FILE,
    ConfigLike,
    find_config,
    load_config,
    plain_values,
)
from spite_train.config.schema import Config
from spite_train.run.folder import has_trained
from spite_train.run.kept.needs import (
    OPPONENT,
    START,
    AgentFile,
    Kept,
    Need,
    needs_of,
    refuse_live_changes,
)
from spite_train.run.kept.record import ORIGINAL, Changed, Record
from spite_train.run.lock import LOCK_FILE


def run_folder_of(source: ConfigLike) -> Path | None:
    """The run whose config this is, if it is one's."""
    if (
        not isinstance(source, str | os.PathLike)
        or (file := find_config(source)).name != CONFIG_FILE
    ):
        return None
    is_marked = any(file.with_name(name).exists() for name in (LOCK_FILE, DESCRIPTION_FILE))
    is_run = is_marked or has_trained(file.parent) or file.parent == as_path(source)
    return file.parent if is_run else None


class Keeper:
    """`given` has what another process chose, as a sweep's driver does for its workers."""

    def __init__(self, given: Mapping[Need, Kept] | None = None) -> None:
        self._chosen = dict(given or {})
        self._source: Record | None = None
        self._stored: set[Need] = set()

    @classmethod
    def for_config(cls, source: ConfigLike, typed: Any) -> "Keeper":
        """What the user has `typed` beside a run's config is theirs, and not the run's."""
        keeper = cls()
        if folder := run_folder_of(source):
            own = set(_texts_in(plain_values(typed)))
            keeper._source = Record(folder)
            keeper._stored = {
                need for need in needs_of(load_config(source)) if need.spec not in own
            }
        return keeper

    def gather(self, runs: Mapping[Path, Config], to_do: Iterable[Config]) -> dict[Need, Kept]:
        """All that the configs `to_do` need. Raises `Changed` if any of the runs had another."""
        wanted = dict.fromkeys(need for config in to_do for need in needs_of(config))
        records: dict[Need, list[Record]] = {need: [] for need in wanted}
        for path, config in runs.items():
            if has_trained(path):
                record = Record(path)
                for need in needs_of(config):
                    records.setdefault(need, []).append(record)
        kept = {}
        for need, holders in records.items():
            is_own = self._source and all(_is_same(self._source, each) for each in holders)
            # A finished run need not be checked against itself, or against what has gone.
            if need in wanted or (not is_own if need in self._stored else _is_there(need)):
                kept[need] = self._choose(need, holders)
                for record in holders:
                    record.check(kept[need])
            elif len(holders) > 1:
                _check_one_version(need, holders)
        refuse_live_changes(kept := {need: kept[need] for need in wanted})
        return kept

    def code(self, need: Need) -> Any:
        return self._choose(need, []).content

    def _choose(self, need: Need, holders: Sequence[Record]) -> Kept:
        source = self._source if need in self._stored else None
        if is_built_in(need.spec):
            names = (each.entry(need).get("fingerprint") for each in (*holders, source) if each)
            if name := next(filter(None, names), None):
                return Kept(need, name)
        if need not in self._chosen:
            self._chosen[need] = self._copy(need, source, holders) or self._original(need)
        return self._chosen[need]

    def _copy(self, need: Need, source: Record | None, holders: Sequence[Record]) -> Kept | None:
        if source and source.entry(need).get("failed") != ORIGINAL and (kept := source.copy(need)):
            return kept
        if _is_there(need):
            return None
        return next(filter(None, (each.copy(need) for each in (source, *holders) if each)), None)

    def _original(self, need: Need) -> Kept:
        role, spec = need
        if is_built_in(spec):
            return Kept(need, versioned(unmistakable(spec)))
        if self._source and need in self._stored and need.runs_code:
            require_trust(f"the config of {self._source.folder} names {spec}, which runs code")
        if role == START:
            return Kept(need, starting_model(spec, Rules()))
        if role != OPPONENT:
            return Kept(need, find_code(spec))
        agent = load_agent(spec)
        return Kept(need, _content_of(agent, spec), fingerprint(agent))


def starting_model(spec: str, rules: Rules) -> Model:
    try:
        model = load_model(spec, rules)
    except InputError as error:
        raise InputError(f"start_from: {error}") from None
    if model is None:
        raise InputError(
            f"start_from: {spec} has no network of ours to start from; "
            "give a run folder, or an SB3 .zip that uses ActionFeaturePolicy"
        )
    return model


def _content_of(agent: Any, spec: str) -> Any:
    if isinstance(agent, UserAgent):
        return None if agent.code is None or is_library(agent.code.module) else agent.code
    if "model" in vars(agent):  # An SB3 agent works its own out when it is asked.
        return agent.model
    if "content" in vars(agent):
        return AgentFile(".onnx", agent.content)
    return AgentFile(".zip", (stored_agent(spec) or Path(spec)).read_bytes())


def _is_there(need: Need) -> bool:
    """Whether the original can be found. It is not run."""
    if not need.runs_code:
        return is_built_in(need.spec) or stored_agent(need.spec) is not None
    try:
        find_code(need.spec)
    except InputError:
        return False
    return True


def _check_one_version(need: Need, holders: Sequence[Record]) -> None:
    by_version = {each.version(need): each.folder for each in holders}
    if len(folders := [folder for version, folder in by_version.items() if version]) > 1:
        raise Changed(f"{folders[0]} and {folders[1]} had different versions of {need.spec}")


def _is_same(first: Record, second: Record) -> bool:
    return first.folder.samefile(second.folder)


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str | os.PathLike):
        yield os.fspath(value)
    for part in [*value, *value.values()] if isinstance(value, dict) else ():
        yield from _texts_in(part)
    for part in value if isinstance(value, list) else ():
        yield from _texts_in(part)
