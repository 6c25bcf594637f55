"""Between the project's model format and a live MaskablePPO."""

from typing import Any

import torch
from sb3_contrib import MaskablePPO

from spite_agents.model import Model
from spite_agents.networks.agent import unwrapped
from spite_agents.ppo.features import net_arch_of
from spite_agents.ppo.learned import refuse_normalised, rules_met, why_rules_are_unknown
from spite_agents.ppo.network import refuse_overrides
from spite_agents.ppo.policy import ActionFeaturePolicy
from spite_env.encodings.encoding import ENCODINGS
from spite_env.errors import InputError
from spite_env.inputs.files import PathLike
from spite_env.switches import RulesLike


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


def model_of(policy: ActionFeaturePolicy, rules: RulesLike | None) -> Model:
    refuse_overrides(
        policy, ActionFeaturePolicy, "forward", "get_distribution", "masked_distribution"
    )
    return unwrapped(policy.network).to_model(rules=rules or "standard")
