"""From a stored policy to the agent that plays it. Each is imported only when it is needed."""

from pathlib import Path
from typing import Any

from spite_agents.models.extras import needs_extra
from spite_agents.models.format import Model
from spite_agents.models.numpy_agents import ActionFeatureAgent, LayersAgent
from spite_agents.models.scoring import ScoringAgent
from spite_agents.user_code.trust import require_trust
from spite_env import InputError
from spite_env.inputs import brief


def policy_agent(model: Model, trust_code: bool, *, name: str, **options: Any) -> ScoringAgent:
    if model.kind != "ppo":
        raise InputError(
            f"{name} is a model of the unknown kind {brief(model.kind)}; upgrade spite-env"
        )
    network = model.architecture.get("network")
    if network in (None, "MLP", "MoveScorer"):
        return (LayersAgent if network else ActionFeatureAgent)(model, name=name, **options)
    if model.code is not None:
        own = f"{name} has a network of its own, and loading it runs {model.code.file}"
        require_trust(trust_code, own)
    elif network != "Recurrent":
        raise InputError(f"{name} has the unknown network {brief(network)}; upgrade spite-env")
    with needs_extra(f"the network {network}"):
        from spite_agents.models.torch.agent import SavedTorchAgent
    return SavedTorchAgent(model, name=name, **options)


def sb3_agent(source: object, seed: int | None, trust_code: bool) -> ScoringAgent:
    with needs_extra("an SB3 model"):
        from spite_agents.models.sb3.agent import SB3Agent
    return SB3Agent(source, seed=seed, trust_code=trust_code)


def onnx_agent(path: Path, name: str, seed: int | None) -> ScoringAgent:
    with needs_extra("an .onnx file", "onnx"):
        from spite_agents.models.onnx.agent import OnnxAgent
    return OnnxAgent.load(path, name=name, seed=seed)
