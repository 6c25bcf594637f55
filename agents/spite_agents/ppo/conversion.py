"""Between the project's model format and a live MaskablePPO."""

from typing import Any

import torch
from sb3_contrib import MaskablePPO

from spite_agents.model import Model
from spite_agents.networks.agent import unwrapped
from spite_agents.ppo.features import net_arch_of
from spite_agents.ppo.network import refuse_overrides
from spite_agents.ppo.policy import ActionFeaturePolicy
from spite_env.encodings.encoding import ENCODINGS, Encoding, Observation
from spite_env.errors import InputError, warn
from spite_env.inputs.files import PathLike
from spite_env.switches import Rules, RulesLike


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
    policy = unwrapped(getattr(ppo, "policy", None))
    if not isinstance(policy, ActionFeaturePolicy):
        raise InputError("only a MaskablePPO with ActionFeaturePolicy fits the model format")
    refuse_normalised(ppo, ENCODINGS["tensor"])
    return model_of(policy, rules or rules_of(ppo))


def model_of(policy: ActionFeaturePolicy, rules: RulesLike | None) -> Model:
    refuse_overrides(
        policy, ActionFeaturePolicy, "forward", "get_distribution", "masked_distribution"
    )
    return unwrapped(policy.network).to_model(rules=rules or "standard")


def refuse_normalised(sb3_model: Any, encoding: Encoding) -> None:
    """A saved model has lost its normaliser, but not the last observation that came through it."""
    normaliser = getattr(sb3_model, "get_vec_normalize_env", lambda: None)()
    last = getattr(sb3_model, "_last_obs", None)
    is_out_of_range = last is not None and not _is_within(last, encoding.observation_space)
    if is_out_of_range or getattr(normaliser, "norm_obs", False):
        raise InputError(
            "this model learned from observations that VecNormalize or a like wrapper had "
            "changed; pass a function f(observation, action_mask) that normalises them and calls it"
        )
    # An algorithm with a replay buffer keeps that even without a normaliser.
    was_normalised = getattr(sb3_model, "_last_original_obs", None) is not None
    if normaliser is last is None and was_normalised and not hasattr(sb3_model, "buffer_size"):
        warn(
            "this model learned behind VecNormalize; unless norm_obs was off, it now plays wrongly"
        )


def _is_within(observations: Observation, space: Any) -> bool:
    if isinstance(observations, dict):
        return all(_is_within(part, space[name]) for name, part in observations.items())
    return bool(((space.low <= observations) & (observations <= space.high)).all())


def rules_of(sb3_model: Any) -> Rules | None:
    """The rules of a live model's environment, if it has one that tells."""
    env = getattr(sb3_model, "env", None)
    try:
        found = env.get_attr("rules", 0)[0] if env is not None and env.has_attr("rules") else None
    except (OSError, EOFError):  # Its worker processes have been closed.
        return None
    return found if isinstance(found, Rules) else None
