"""Keeps a folder's opponents as they were when it first met them, so that its results agree."""

import contextlib
import hashlib
import json
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from spite_agents.built_in import as_recorded, is_bare, is_built_in, versioned
from spite_agents.loading import agent_from_model, load_agent
from spite_agents.model import Model
from spite_agents.scoring import ScoringAgent
from spite_agents.user_code.agent import UserAgent
from spite_agents.user_code.folders import source_files
from spite_env.errors import InputError, warn
from spite_env.inputs.files import read_json, write_atomically
from spite_env.inputs.versions import check_version

FORMAT_VERSION = 1
FOLDER, INDEX_FILE = "agents", "index.json"


class KeptAgents:
    """A saved model is copied. Code and pickles are not, so only a change in them is noticed.

    A built-in agent's version is noted. The first release noted none, so one that is missing here,
    and that the folder has `met`, is of that release.
    """

    def __init__(self, owner: Path | None, specs: Iterable[str], met: Collection[str] = ()) -> None:
        self.copies: dict[str, Any] = {}  # By spec, for `standing_in`.
        self._owner, self._index = owner, _read_index(owner) if owner else {}
        self._unsaved: dict[str, Model] = {}
        for spec in specs:
            if "copy" in self._index.get(spec, {}):
                self._take_copy(spec)
            elif is_bare(spec):
                self._take_version(spec, spec in met)
            elif not is_built_in(spec):
                self._take_original(spec)

    def save(self, owner: Path) -> None:
        if self._index:
            (owner / FOLDER).mkdir(exist_ok=True)
            for name, model in self._unsaved.items():
                model.save(owner / FOLDER / name)
            index = json.dumps({"version": FORMAT_VERSION, "agents": self._index}, indent=2)
            write_atomically(owner / FOLDER / INDEX_FILE, index + "\n")

    def _take_version(self, spec: str, was_met: bool) -> None:
        if spec not in self._index:
            name = as_recorded(spec) if was_met else load_agent(spec).name
            if was_met and name != versioned(spec):
                warn(f"{self._owner} notes no version of {spec}, so it goes on against {name}")
            self._index[spec] = {"name": name}
        self.copies[spec] = self._index[spec]["name"]

    def _take_copy(self, spec: str) -> None:
        entry = self._index[spec]
        folder = Path(self._owner or "", FOLDER, entry["copy"])
        self.copies[spec] = agent_from_model(Model.load(folder), name=spec)
        with contextlib.suppress(InputError):  # The original may have gone, or be elsewhere.
            if _fingerprint(load_agent(spec)) != entry["sha256"]:
                warn(f"{spec} has changed since it was first met; its copy in {folder} plays on")

    def _take_original(self, spec: str) -> None:
        agent = load_agent(spec)
        entry = {"sha256": _fingerprint(agent)}
        if self._index.get(spec, entry) != entry:
            change = f"{spec} has changed since {self._owner} first met it"
            if not isinstance(agent, UserAgent):
                raise InputError(f"{change}; put the earlier file back, or choose another --out")
            warn(f"{change}, so earlier results may not be comparable")  # It may have been mended.
        if not isinstance(agent, UserAgent) and _is_saved_model(agent):
            entry["copy"] = str(len(self._index))
            self.copies[spec], self._unsaved[entry["copy"]] = agent, agent.model
        self._index[spec] = entry


def _is_saved_model(agent: Any) -> bool:
    """An SB3 agent works its `model` out when it is asked, and may have none."""
    return "model" in vars(agent)


def _fingerprint(agent: Any) -> str:
    digest = hashlib.sha256()
    if isinstance(agent, UserAgent):
        for file in source_files(agent.origin.import_module()) if agent.origin else ():
            digest.update(file.read_bytes())
        agent = agent.agent
    digest.update(getattr(agent, "content", b"") if isinstance(agent, ScoringAgent) else b"")
    for _, weights in sorted(_weights_of(agent).items()):
        digest.update(weights.tobytes())
    return digest.hexdigest()


def _weights_of(agent: Any) -> dict[str, Any]:
    if isinstance(agent, ScoringAgent) and (module := getattr(agent, "module", None)) is not None:
        return {name: each.cpu().float().numpy() for name, each in module.state_dict().items()}
    model = getattr(agent, "model", None)
    return model.weights if isinstance(model, Model) else {}


def _read_index(owner: Path) -> dict[str, dict[str, str]]:
    path = owner / FOLDER / INDEX_FILE
    if not path.is_file():
        return {}
    content = read_json(path)
    try:
        check_version("list of agents", content["version"], FORMAT_VERSION)
        if all(_is_sound(spec, entry) for spec, entry in content["agents"].items()):
            return content["agents"]
    except (KeyError, TypeError, AttributeError):
        pass
    raise InputError(f"{path} is damaged; delete it to go on with the agents as they are now")


def _is_sound(spec: str, entry: dict[str, str]) -> bool:
    if is_bare(spec):
        return is_built_in(entry["name"])
    return bool(entry["sha256"]) and entry.get("copy", "0").isdecimal()
