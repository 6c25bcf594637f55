"""Between the project's model format and a live MaskablePPO."""

from typing import Any

import torch
from sb3_contrib import MaskablePPO

from spite_agents.models.action_features.features import net_arch_of
from spite_agents.models.format import Model
from spite_agents.models.sb3.learned import refuse_normalised, rules_met, why_rules_are_unknown
from spite_agents.models.sb3.policy import ActionFeaturePolicy, model_of
from spite_agents.models.torch.contract import unwrapped
from spite_env import ENCODINGS, InputError
from spite_env.inputs import PathLike
from spite_env.play import RulesLike


def to_sb3(model: Model | PathLike, env: Any, **options: Any) -> MaskablePPO:
    """A MaskablePPO on `env` with the weights of a run folder. `options` are MaskablePPO's own."""
    model = model if isinstance(model, Model) else Model.load(model)
    policy_kwargs = {**(options.pop("policy_kwargs", None) or {}), "net_arch": net_arch_of(model)}
    ppo = MaskablePPO(ActionFeaturePolicy, env, policy_kwargs=policy_kwargs, **options)
    weights = {name: torch.tensor(array) for name, array in model.weights.items()}
    ppo.policy.get_submodule("network").load_state_dict(weights)
    return ppo


def from_sb3(ppo: MaskablePPO, *, rules: RulesLike | None = None) -> Model:
    """A copy whose `save(folder)` holds no pickle. `rules=None` means those that it learned."""
    policy = unwrapped(getattr(ppo, "policy", None))
    if not isinstance(policy, ActionFeaturePolicy):
        raise InputError("only a MaskablePPO with ActionFeaturePolicy fits the model format")
    refuse_normalised(ppo, ENCODINGS["tensor"])
    if rules is None:
        met = rules_met(ppo)
        if len(met) != 1:
            raise InputError(f"this model {why_rules_are_unknown(met)}; give from_sb3 rules=")
        (rules,) = met
    return model_of(policy, rules)
