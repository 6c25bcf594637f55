"""Between the project's model format and a live MaskablePPO."""

from typing import Any

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.type_aliases import GymEnv

from spite_agents.models.action_features.features import net_arch_of
from spite_agents.models.format import Model
from spite_agents.models.sb3.learned import refuse_normalised, rules_met, why_rules_are_unknown
from spite_agents.models.sb3.policy import ActionFeaturePolicy, model_of
from spite_agents.models.torch.contract import unwrapped
from spite_env import InputError
from spite_env.inputs import PathLike
from spite_env.play import RulesLike, encoding_with_spaces


def to_sb3(model: Model | PathLike, env: GymEnv, **options: Any) -> MaskablePPO:
    """Make a MaskablePPO with the weights of a saved `ActionFeatureNetwork`.

    Args:
        model: A model, or the folder of a model or a run.
        env: What it will learn in.
        **options: MaskablePPO's own. The model decides `net_arch`.

    Returns:
        A MaskablePPO with `ActionFeaturePolicy`.

    Raises:
        InputError: If the model cannot be read, or has another network.

    Examples:
        >>> import gymnasium
        >>> from spite_agents.ppo import ActionFeatureNetwork, from_sb3, to_sb3
        >>> env = gymnasium.make("SpiteMalice-v0", rules="malice")
        >>> ppo = to_sb3(ActionFeatureNetwork().to_model(), env, device="cpu")
        >>> print(from_sb3(ppo).rules)
        malice
    """
    model = model if isinstance(model, Model) else Model.load(model)
    policy_kwargs = {**(options.pop("policy_kwargs", None) or {}), "net_arch": net_arch_of(model)}
    ppo = MaskablePPO(ActionFeaturePolicy, env, policy_kwargs=policy_kwargs, **options)
    weights = {name: torch.tensor(array) for name, array in model.weights.items()}
    ppo.policy.get_submodule("network").load_state_dict(weights)
    return ppo


def from_sb3(ppo: MaskablePPO, *, rules: RulesLike | None = None) -> Model:
    """Copy a MaskablePPO's weights into the project's format.

    Args:
        ppo: One with `ActionFeaturePolicy`.
        rules: Those that it was trained on. By default, those that it records.

    Returns:
        A model that `load_agent` takes and plays without torch, and whose `save(folder)` writes no
        pickle.

    Raises:
        InputError: For another policy, one that learned from normalised observations, or one whose
            rules are unknown or mixed.
    """
    policy = unwrapped(getattr(ppo, "policy", None))
    if not isinstance(policy, ActionFeaturePolicy):
        raise InputError("only a MaskablePPO with ActionFeaturePolicy fits the model format")
    refuse_normalised(ppo, encoding_with_spaces(policy.observation_space, policy.action_space))
    if rules is None:
        met = rules_met(ppo)
        if len(met) != 1:
            raise InputError(f"this model {why_rules_are_unknown(met)}; give from_sb3 rules=")
        (rules,) = met
    return model_of(policy, rules)
