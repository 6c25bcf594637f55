"""A run's `fingerprints.json`, and the copies that it lists."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from spite_agents.built_in import is_built_in
from spite_agents.fingerprints import fingerprint
from spite_agents.model import CODE_FILE, Model
from spite_agents.user_code.code import Code, short_path
from spite_agents.user_code.trust import require_trust
from spite_env.errors import InputError, warn
from spite_env.inputs.files import read_json, write_atomically
from spite_env.inputs.versions import check_version
from spite_train.run.kept import without_fingerprints
from spite_train.run.kept.needs import NETWORK, OPPONENT, REWARD, START, AgentFile, Kept, Need

FORMAT_VERSION = 1
RECORD_FILE = "fingerprints.json"
OWN_PLACES = {NETWORK: CODE_FILE, REWARD: "reward.py", START: "start"}
ORIGINAL, COPY = "original", "copy"  # Which of them failed, and so may be mended.
_OPPONENTS_PLACE = re.compile(r"agents/\d+(/[^/\\]+\.(py|zip|onnx))?")

Entry = dict[str, Any]


class Changed(InputError):
    """Something is not what a run was made with."""

    has_copy = False  # Whether the run could go on with its own.


class Record:
    def __init__(self, folder: Path) -> None:
        self.folder, self._is_present = folder, (folder / RECORD_FILE).is_file()
        self._entries = _read(folder / RECORD_FILE) if self._is_present else {}

    def entry(self, need: Need) -> Entry:
        """Empty if the run has no such thing."""
        if not self._is_present and need not in self._entries:
            self._entries[need] = without_fingerprints.entry(self.folder, need, OWN_PLACES)
        return self._entries.get(need, {})

    def copy(self, need: Need) -> Kept | None:
        """Ready to use, and so only with trust if it is code."""
        if (content := self._content(need)) is None:
            return None
        if isinstance(content, Code):
            place = short_path(content.file)
            require_trust(f"{self.folder} keeps a copy of {need.spec}, and using it runs {place}")
        kept = Kept(need, content, is_original=False)
        if need.role == OPPONENT and not isinstance(content, Model):
            return replace(kept, agent_fingerprint=fingerprint(kept.agent()))
        return kept

    def check(self, kept: Kept) -> None:
        """That the run was made with this very thing, unless it stopped because that failed."""
        need, entry = kept.need, self.entry(kept.need)
        if entry.get("failed") or is_built_in(need.spec):
            return
        if what := self._change_in(kept, entry):
            change = Changed(f"{what} has changed since {self.folder} began with it")
            copy = self._content(need)
            change.has_copy = kept.is_original and copy is not None
            if isinstance(copy, Code) and isinstance(kept.content, Code):
                # Else it is a data file, which the copy would read too.
                change.has_copy &= bool(kept.content.changed_since(copy))
            raise change
        if "fingerprint" not in entry and (unknown := without_fingerprints.unchecked(kept, entry)):
            warn(f"{self.folder} has no fingerprint of {unknown}, so a change cannot be noticed")

    def version(self, need: Need) -> str | None:
        """Its fingerprint, or that of its copy if the run has none. Nothing is run."""
        if recorded := self.entry(need).get("fingerprint"):
            return recorded
        copy = self._content(need)
        return Kept(need, copy).fingerprint if isinstance(copy, Model | Code) else None

    def save(self, kept: Mapping[Need, Kept], steps: int) -> None:
        """The copies first, so that the file lists none that is missing."""
        entries = {need: dict(self.entry(need)) for need in kept}
        for need, entry in entries.items():
            each = kept[need]
            if entry.pop("failed", None) and entry["fingerprint"] != each.fingerprint:
                before = {"fingerprint": entry["fingerprint"], "until_step": steps}
                entry["mended"] = [*entry.get("mended", []), before]
            if isinstance(each.content, Model | Code | AgentFile):
                entry["copy"] = entry.get("copy") or _new_place(each, entries)
                _save_copy(each.content, self.folder / entry["copy"])
            entry.pop("sha256", None)
            entry["fingerprint"] = each.fingerprint
            if each.is_trained_code:
                entry["values"] = each.loaded().values
        self._entries, self._is_present = entries, True
        self._write()

    def note_failure(self, kept: Kept) -> None:
        self._entries[kept.need]["failed"] = ORIGINAL if kept.is_original else COPY
        self._write()

    def _change_in(self, kept: Kept, entry: Entry) -> str | None:
        need, recorded = kept.need, entry.get("fingerprint")
        if "sha256" in entry:
            return need.spec if without_fingerprints.digest(kept) != entry["sha256"] else None
        if isinstance(kept.content, Code) and need.role != OPPONENT:
            # File by file, as the copy may hold some that only training showed it to need.
            if isinstance(copy := self._content(need), Code):
                if recorded not in (None, copy.fingerprint):
                    return f"the run's own copy of {need.spec}"
                if files := kept.content.changed_since(copy):
                    return ", ".join(str(short_path(file)) for file in files)
                key = entry.get("values") and kept.loaded().value_unlike(entry["values"])
                return key and f"the value of {key}, which {need.spec} reads,"
        elif recorded is None and isinstance(model := self._content(need), Model):
            recorded = fingerprint(model)
        return need.spec if recorded not in (None, kept.fingerprint) else None

    def _content(self, need: Need) -> Model | Code | AgentFile | None:
        place = self.entry(need).get("copy")
        if place is None or not (path := self.folder / place).exists():
            return None
        if path.suffix == ".py":
            return Code.read(need.spec, path)
        return AgentFile(path.suffix, path.read_bytes()) if path.suffix else Model.load(path)

    def _write(self) -> None:
        entries = [need._asdict() | entry for need, entry in self._entries.items()]
        content = json.dumps({"version": FORMAT_VERSION, "kept": entries}, indent=2)
        write_atomically(self.folder / RECORD_FILE, content + "\n")


def _new_place(kept: Kept, entries: Mapping[Need, Entry]) -> str:
    if kept.need.role != OPPONENT:
        return OWN_PLACES[kept.need.role]
    taken = {"/".join(entry.get("copy", "").split("/")[:2]) for entry in entries.values()}
    folder = next(name for n in range(len(taken) + 1) if (name := f"agents/{n}") not in taken)
    if isinstance(kept.content, Code):
        return f"{folder}/{kept.content.module}.py"
    return f"{folder}/agent{kept.content.suffix}" if isinstance(kept.content, AgentFile) else folder


def _save_copy(content: Model | Code | AgentFile, path: Path) -> None:
    if isinstance(content, AgentFile):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content.content)
    else:
        content.save(path)


def _read(path: Path) -> dict[Need, Entry]:
    content = read_json(path)
    try:
        check_version("list of fingerprints", content["version"], FORMAT_VERSION)
        entries = {Need(each.pop("role"), each.pop("spec")): each for each in content["kept"]}
        if all(_is_sound(need, entry) for need, entry in entries.items()):
            return entries
    except (KeyError, TypeError, AttributeError):
        pass
    raise InputError(f"{path} is damaged; put it back, or start a new run from the model")


def _is_sound(need: Need, entry: Entry) -> bool:
    """A copy lies within the run, whatever the file says."""
    place, recorded = entry.get("copy"), entry["fingerprint"]
    if is_built_in(need.spec):
        return is_built_in(recorded) and place is None
    is_within = place in (None, OWN_PLACES.get(need.role)) or _OPPONENTS_PLACE.fullmatch(place)
    fields = recorded, entry.get("mended", []), entry.get("values", {})
    return bool(is_within) and all(map(isinstance, fields, [str, list, dict]))
