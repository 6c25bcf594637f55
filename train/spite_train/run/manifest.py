"""A run's `fingerprints.json`, and the copies that it lists."""

import json
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from spite_agents.built_in import is_built_in
from spite_agents.models.format import Model
from spite_agents.user_code.code import Code, short_path
from spite_agents.user_code.fingerprints import fingerprint
from spite_agents.user_code.trust import require_trust
from spite_env import InputError
from spite_env.inputs import warn, write_atomically
from spite_env.inputs.formats import Format
from spite_train.run import old_manifest
from spite_train.run.dependencies import OPPONENT, PLACES, AgentFile, Dependency, Pinned, Pins
from spite_train.run.folder import MANIFEST_FILE, read_stored

ORIGINAL, COPY = "original", "copy"  # Which of them failed, and so may be mended.
_OPPONENTS_PLACE = re.compile(r"agents/\d+(/[^/\\]+\.(py|zip|onnx))?")


@dataclass
class Entry:
    role: str
    spec: str
    fingerprint: str | None  # An old run may have none.
    copy: str | None = None  # Its place in the folder.
    values: dict[str, Any] | None = None  # Digests of those that a network or a reward reads.
    failed: str | None = None
    mended: list[Any] | None = None
    sha256: str | None = None  # In place of a fingerprint, from an old run's index.

    def __post_init__(self) -> None:
        """A copy lies within the run, whatever the file says."""
        is_own = self.copy in (None, PLACES.get(self.role))
        if not (is_own or _OPPONENTS_PLACE.fullmatch(self.copy or "")):
            raise InputError(f"{self.copy} is no place for a copy")
        if self.fingerprint and is_built_in(self.spec) and not is_built_in(self.fingerprint):
            raise InputError(f"{self.fingerprint} is no version of {self.spec}")


class _File(Format):
    what = "list of fingerprints"
    kept: list[Entry]


class Changed(InputError):
    """Something is not what a run was made with."""

    has_copy = False  # Whether the run could go on with its own.


class Manifest:
    def __init__(self, folder: Path, trust_code: bool = False) -> None:
        self.folder, self._trust_code, self._path = folder, trust_code, folder / MANIFEST_FILE
        self._is_old = not self._path.is_file()
        advice = "put it back, or start a new run from the model"
        entries = [] if self._is_old else read_stored(self._path, _File, advice).kept
        self._entries = {Dependency(each.role, each.spec): each for each in entries}

    def entry(self, dependency: Dependency) -> Entry:
        """Blank if the run has no such thing."""
        if dependency not in self._entries:
            known = old_manifest.entry(self.folder, dependency) if self._is_old else {}
            self._entries[dependency] = Entry(*dependency, known.pop("fingerprint", None), **known)
        return self._entries[dependency]

    def copy(self, dependency: Dependency) -> Pinned | None:
        """Ready to use, and so only with trust if it is code."""
        if (content := self._content(dependency)) is None:
            return None
        if isinstance(content, Code):
            runs = f"using it runs {short_path(content.file)}"
            what = f"{self.folder} keeps a copy of {dependency.spec}, and {runs}"
            require_trust(self._trust_code, what)
        pinned = Pinned(dependency, content, is_original=False)
        if dependency.role == OPPONENT and not isinstance(content, Model):
            return replace(pinned, agent_fingerprint=fingerprint(pinned.agent(self._trust_code)))
        return pinned

    def check(self, pinned: Pinned) -> None:
        """That the run was made with this very thing, unless it stopped because that failed."""
        entry, content = self.entry(pinned.dependency), pinned.content
        if entry.failed or is_built_in(entry.spec):
            return
        copy = self._content(pinned.dependency)
        if what := self._change_in(pinned, entry, copy):
            change = Changed(f"{what} has changed since {self.folder} began with it")
            change.has_copy = pinned.is_original and copy is not None
            if isinstance(copy, Code) and isinstance(content, Code):
                # Else it is a data file, which the copy would read too.
                change.has_copy &= bool(content.changed_since(copy))
            raise change
        has_imports = isinstance(content, Code) and len(content.sources) > 1
        if not (entry.fingerprint or entry.sha256) and (has_imports or not entry.copy):
            what = f"the files that {entry.spec} imports" if entry.copy else entry.spec
            warn(f"{self.folder} has no fingerprint of {what}, so a change cannot be noticed")

    def version(self, dependency: Dependency) -> str | None:
        """Its fingerprint, or that of its copy if the run has none. Nothing is run."""
        if recorded := self.entry(dependency).fingerprint:
            return recorded
        copy = self._content(dependency)
        return Pinned(dependency, copy).fingerprint if isinstance(copy, Model | Code) else None

    def save(self, pins: Pins, steps: int) -> None:
        """The copies first, so that the file lists none that is missing."""
        self._entries = {dependency: self.entry(dependency) for dependency in pins}
        for pinned, entry in zip(pins.values(), self._entries.values(), strict=True):
            if entry.failed and entry.fingerprint != pinned.fingerprint:
                before = {"fingerprint": entry.fingerprint, "until_step": steps}
                entry.mended = [*(entry.mended or ()), before]
            if isinstance(pinned.content, Model | Code | AgentFile):
                entry.copy = entry.copy or PLACES.get(entry.role) or self._new_place(pinned.content)
                pinned.content.save(self.folder / entry.copy)
            entry.fingerprint, entry.failed, entry.sha256 = pinned.fingerprint, None, None
            if pinned.code:
                entry.values = pinned.loaded(pinned.code).values
        self._write()

    def note_failure(self, pinned: Pinned) -> None:
        self.entry(pinned.dependency).failed = ORIGINAL if pinned.is_original else COPY
        self._write()

    def _change_in(self, pinned: Pinned, entry: Entry, copy: object) -> str | None:
        if entry.sha256:
            is_same = old_manifest.sha256_of(pinned.agent(self._trust_code)) == entry.sha256
            return None if is_same else entry.spec
        if not (pinned.code and isinstance(copy, Code)):
            recorded = entry.fingerprint or (fingerprint(copy) if isinstance(copy, Model) else None)
            return entry.spec if recorded not in (None, pinned.fingerprint) else None
        if entry.fingerprint not in (None, copy.fingerprint):
            return f"the run's own copy of {entry.spec}"
        # File by file, as the copy may hold some that only training showed it to need.
        if files := pinned.code.changed_since(copy):
            return ", ".join(str(short_path(file)) for file in files)
        key = entry.values and pinned.loaded(pinned.code).value_unlike(entry.values)
        return f"the value of {key}, which {entry.spec} reads," if key else None

    def _content(self, dependency: Dependency) -> Model | Code | AgentFile | None:
        place = self.entry(dependency).copy
        if place is None or not (path := self.folder / place).exists():
            return None
        if path.suffix == ".py":
            return Code.read(dependency.spec, path)
        return AgentFile(path.suffix, path.read_bytes()) if path.suffix else Model.load(path)

    def _new_place(self, content: Model | Code | AgentFile) -> str:
        """For an opponent's copy."""
        taken = {"/".join((each.copy or "").split("/")[:2]) for each in self._entries.values()}
        folder = next(name for n in range(len(taken) + 1) if (name := f"agents/{n}") not in taken)
        if isinstance(content, Code):
            return f"{folder}/{content.module}.py"
        return f"{folder}/agent{content.suffix}" if isinstance(content, AgentFile) else folder

    def _write(self) -> None:
        content = _File(kept=list(self._entries.values())).model_dump(exclude_none=True)
        write_atomically(self._path, json.dumps(content, indent=2) + "\n")
