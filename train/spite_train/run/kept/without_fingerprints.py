"""What is known of a run that has no `fingerprints.json`: its copies, and `agents/index.json`."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from spite_agents.built_in import as_recorded, is_bare, is_built_in, versioned
from spite_agents.model import DESCRIPTION_FILE, Model
from spite_agents.planning.values import features_of
from spite_agents.scoring import ScoringAgent
from spite_agents.user_code.agent import UserAgent
from spite_agents.user_code.code import Code
from spite_agents.user_code.folders import reached_modules
from spite_env.errors import InputError, warn
from spite_env.inputs.files import read_json
from spite_env.inputs.versions import check_version
from spite_train.run.folder import has_trained
from spite_train.run.kept.needs import OPPONENT, START, Kept, Need

INDEX_VERSION = 1


def entry(folder: Path, need: Need, places: Mapping[str, str]) -> dict[str, Any]:
    if need.role != OPPONENT:
        path = folder / places[need.role]
        if not (path / DESCRIPTION_FILE if need.role == START else path).is_file():
            return {}
        if need.role == START and is_built_in(need.spec):
            return {"fingerprint": f"champion-v{features_of(Model.load(path))}"}
        return {"copy": places[need.role]}
    noted = _read_index(folder).get(need.spec, {})
    if is_bare(need.spec) and not noted and has_trained(folder):  # The first release noted none.
        noted = {"name": as_recorded(need.spec)}
        if noted["name"] != versioned(need.spec):
            warn(f"{folder} notes no version of {need.spec}, so it goes on against {noted['name']}")
    if "name" in noted:
        return {"fingerprint": noted["name"]}
    if "copy" in noted:
        return {"copy": f"agents/{noted['copy']}"}
    return {"sha256": noted["sha256"]} if noted else {}


def unchecked(kept: Kept, entry: Mapping[str, Any]) -> str | None:
    """What such an entry says nothing of."""
    if not entry:
        return kept.need.spec
    has_imports = isinstance(kept.content, Code) and len(kept.content.sources) > 1
    return f"the files that {kept.need.spec} imports" if has_imports and "copy" in entry else None


def digest(kept: Kept) -> str:
    """The `sha256` of the index, for an opponent that it holds no copy of."""
    agent, found = kept.agent(), hashlib.sha256()
    if isinstance(agent, UserAgent):
        for file in reached_modules(agent.origin.import_module()).values() if agent.origin else ():
            found.update(file.read_bytes())
        agent = agent.agent
    found.update(getattr(agent, "content", b"") if isinstance(agent, ScoringAgent) else b"")
    for _, weights in sorted(_weights_of(agent).items()):
        found.update(weights.tobytes())
    return found.hexdigest()


def _weights_of(agent: Any) -> dict[str, Any]:
    if isinstance(agent, ScoringAgent) and (module := getattr(agent, "module", None)) is not None:
        return {name: each.cpu().float().numpy() for name, each in module.state_dict().items()}
    model = getattr(agent, "model", None)
    return model.weights if isinstance(model, Model) else {}


def _read_index(folder: Path) -> dict[str, dict[str, str]]:
    path = folder / "agents" / "index.json"
    if not path.is_file():
        return {}
    content = read_json(path)
    try:
        check_version("list of agents", content["version"], INDEX_VERSION)
        if all(_is_sound(spec, noted) for spec, noted in content["agents"].items()):
            return content["agents"]
    except (KeyError, TypeError, AttributeError):
        pass
    raise InputError(f"{path} is damaged; delete it to go on with the agents as they are now")


def _is_sound(spec: str, noted: dict[str, str]) -> bool:
    if is_bare(spec):
        return is_built_in(noted["name"])
    return bool(noted["sha256"]) and noted.get("copy", "0").isdecimal()
