"""What is known of a run that has no `fingerprints.json`: its copies, and `agents/index.json`."""

import hashlib
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from spite_agents.built_in import as_recorded, is_bare, is_built_in, versioned
from spite_agents.models.format import DESCRIPTION_FILE, Model, has_trained
from spite_agents.planning.agent import features_of
from spite_agents.user_code.folders import reached_modules
from spite_agents.user_code.specs import CodeOrigin
from spite_env.inputs import warn
from spite_env.inputs.formats import Format
from spite_env.play import Agent
from spite_train.run.dependencies import OPPONENT, PLACES, START, Dependency
from spite_train.run.folder import read_stored


class _Noted(BaseModel):
    name: str | None = None  # Of a built-in agent, with its version.
    sha256: str | None = None
    number: str | None = Field(None, alias="copy", pattern=r"^[0-9]+$")


class _Index(Format):
    what = "list of agents"
    agents: dict[str, _Noted]


def entry(folder: Path, dependency: Dependency) -> dict[str, Any]:
    """The fields that its entry in `fingerprints.json` would have, as far as they are known."""
    role, spec = dependency
    if role != OPPONENT:
        path = folder / PLACES[role]
        if not (path / DESCRIPTION_FILE if role == START else path).is_file():
            return {}
        if role == START and is_built_in(spec):
            return {"fingerprint": f"champion-v{features_of(Model.load(path))}"}
        return {"copy": PLACES[role]}
    index = folder / "agents" / "index.json"
    advice = "delete it to go on with the agents as they are now"
    noted = read_stored(index, _Index, advice).agents.get(spec) if index.is_file() else None
    if noted and noted.number:
        return {"copy": f"agents/{noted.number}"}
    if noted or not (is_bare(spec) and has_trained(folder)):
        return {"fingerprint": noted.name, "sha256": noted.sha256} if noted else {}
    if (name := as_recorded(spec)) != versioned(spec):  # The first release noted none.
        warn(f"{folder} notes no version of {spec}, so it goes on against {name}")
    return {"fingerprint": name}


def sha256_of(agent: Agent) -> str:
    """As the index has it, for an opponent that it holds no copy of."""
    spec = agent.origin.spec if isinstance(agent.origin, CodeOrigin) else None
    files = reached_modules(spec.import_module()).values() if spec else ()
    parts = [*(file.read_bytes() for file in files), vars(agent).get("content", b"")]
    if (module := getattr(agent, "module", None)) is not None:
        weights = {name: each.cpu().float().numpy() for name, each in module.state_dict().items()}
    else:
        weights = agent.model.weights if isinstance(agent.model, Model) else {}
    parts += (weights[name].tobytes() for name in sorted(weights))
    return hashlib.sha256(b"".join(parts)).hexdigest()
