"""From a stored network to what plays it. Each is imported only when it is needed."""

from collections.abc import Callable
from typing import Any

from spite_agents.models.compiled.agent import ScorerAgent
from spite_agents.models.extras import needs_extra
from spite_agents.models.format import Model
from spite_agents.models.numpy_agents import ActionFeatureAgent, LayersAgent
from spite_agents.models.scoring import ScoringAgent
from spite_agents.user_code.trust import require_trust
from spite_env import InputError
from spite_env.inputs import brief
from spite_env.play import FeatureSet


def policy_agent(model: Model, trust_code: bool, *, name: str, **options: Any) -> ScoringAgent:
    if model.kind != "ppo":
        raise InputError(
            f"{name} is a model of the unknown kind {brief(model.kind)}; upgrade spite-env"
        )
    network = model.architecture.get("network")
    if network == "MoveScorer":
        return ScorerAgent(model, name=name, **options)
    if network in (None, "MLP"):
        return (LayersAgent if network else ActionFeatureAgent)(model, name=name, **options)
    if network != "Recurrent":
        _require_own_network(model, trust_code, name)
    with needs_extra(f"the network {network}"):
        from spite_agents.models.torch.agent import SavedTorchAgent
    return SavedTorchAgent(model, name=name, **options)


def saved_values(
    model: Model, features: FeatureSet, trust_code: bool, *, name: str, seed: int | None
) -> Callable[[Any], Any]:
    _require_own_network(model, trust_code, name)
    with needs_extra(f"the network {model.architecture['network']}"):
        from spite_agents.models.torch.values import SavedValues
    return SavedValues(model, features, seed)


def _require_own_network(model: Model, trust_code: bool, name: str) -> None:
    if model.code is None:
        network = brief(model.architecture.get("network"))
        raise InputError(f"{name} has the unknown network {network}; upgrade spite-env")
    require_trust(
        trust_code, f"{name} has a network of its own, and loading it runs {model.code.file}"
    )


def sb3_agent(source: object, seed: int | None, trust_code: bool) -> ScoringAgent:
    with needs_extra("an SB3 model"):
        from spite_agents.models.sb3.agent import SB3Agent
    return SB3Agent(source, seed=seed, trust_code=trust_code)
