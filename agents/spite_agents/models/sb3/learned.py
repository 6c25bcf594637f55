"""What an SB3 model learned from: under which rules, and whether from our own observations."""

from typing import Any

from spite_env import InputError, Rules
from spite_env.encodings import Observation
from spite_env.gym_env import ActionSpace
from spite_env.inputs import warn
from spite_env.play import Encoding, rules_of


def rules_met(sb3_model: Any) -> list[Rules]:
    """Those of a live model's environments, or else those that its action space has noted."""
    found = rules_of(getattr(sb3_model, "env", None))
    space = getattr(sb3_model, "action_space", None)
    if not found and isinstance(space, ActionSpace):
        found = [Rules.parse(each) for each in space.rules_met]
    return found


def why_rules_are_unknown(met: list[Rules]) -> str:
    if met:
        return f"has been in environments with the rules {' and '.join(map(str, met))}"
    return "does not record the rules that it learned"


def refuse_normalised(sb3_model: Any, encoding: Encoding) -> None:
    """A saved model has lost its normaliser, but not the last observation that came through it."""
    normaliser = getattr(sb3_model, "get_vec_normalize_env", lambda: None)()
    last = getattr(sb3_model, "_last_obs", None)
    is_out_of_range = last is not None and not _is_within(last, encoding.observation_space)
    space = getattr(sb3_model, "action_space", None)
    noted = getattr(space, "is_normalised", None) if last is None else None
    if is_out_of_range or noted or getattr(normaliser, "norm_obs", False):
        raise InputError(
            "this model learned from observations that VecNormalize or a like wrapper had "
            "changed; pass a function f(observation, action_mask) that normalises them and calls it"
        )
    # SB3 keeps this behind a normaliser, and with a replay buffer it always does.
    has_original = getattr(sb3_model, "_last_original_obs", None) is not None
    if not has_original or not (normaliser is last is noted is None):
        return
    doubt = "SB3 dropped the evidence when it gave this model a new environment"
    is_q_learner = any("DQN" in kind.__name__ for kind in sb3_model.policy_class.__mro__)
    if is_q_learner and not isinstance(space, ActionSpace):
        warn(f"{doubt}, so it cannot be checked that it learned without VecNormalize")
        return
    raise InputError(
        f"it may have learned behind VecNormalize, and {doubt}; pass a .zip from before that. "
        "If its observations were never normalised, you can also pass model.policy"
    )


def _is_within(observations: Observation, space: Any) -> bool:
    if isinstance(observations, dict):
        return all(_is_within(part, space[name]) for name, part in observations.items())
    return bool(((space.low <= observations) & (observations <= space.high)).all())
