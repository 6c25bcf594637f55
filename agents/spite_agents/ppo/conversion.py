"""Between the project's model format and a live MaskablePPO."""

from typing import Any

import torch
from sb3_contrib import MaskablePPO

from spite_agents.model import Model
from spite_agents.ppo.features import net_arch_of
from spite_agents.ppo.policy import ActionFeaturePolicy
from spite_env.errors import InputError
from spite_env.files import PathLike
from spite_env.rules import Rules, RulesLike


def to_sb3(model: Model | PathLike, env: Any, **options: Any) -> MaskablePPO:
    """A MaskablePPO on `env` with the weights of a run folder. `options` are MaskablePPO's own."""
    model = model if isinstance(model, Model) else Model.load(model)
    policy_kwargs = {**(options.pop("policy_kwargs", None) or {}), "net_arch": net_arch_of(model)}
    ppo = MaskablePPO(ActionFeaturePolicy, env, policy_kwargs=policy_kwargs, **options)
    weights = {name: torch.tensor(array) for name, array in model.weights.items()}
    ppo.policy.get_submodule("network").load_state_dict(weights)
    return ppo


def from_sb3(ppo: MaskablePPO, *, rules: RulesLike | None = None) -> Model:
    """A copy whose `save(folder)` holds no pickle. `rules=None` means those of its environment."""
    if not isinstance(getattr(ppo, "policy", None), ActionFeaturePolicy):
        raise InputError("only a MaskablePPO with ActionFeaturePolicy fits the model format")
    return ppo.policy.network.to_model(rules=rules or rules_of(ppo) or "standard")  # type: ignore[operator, union-attr]


def rules_of(sb3_model: Any) -> Rules | None:
    """The rules of a live model's environment, if it has one that tells."""
    env = getattr(sb3_model, "env", None)
    try:
        found = env.get_attr("rules", 0)[0] if env is not None and env.has_attr("rules") else None
    except (OSError, EOFError):  # Its worker processes have been closed.
        return None
    return found if isinstance(found, Rules) else None
