"""Wrappers for learners that cannot use the environment as it is."""

from typing import Any, SupportsFloat

import gymnasium

from spite_env.errors import InputError, brief
from spite_env.gym_env import SpiteMaliceEnv
from spite_env.inputs.checks import check_number
from spite_env.inputs.limits import MAX_REWARD
from spite_env.notation.actions import check_action


class ReplaceIllegalActions(gymnasium.Wrapper, gymnasium.utils.RecordConstructorArgs):
    """For learners that know no masks: a random legal action is played in place of an illegal one.

    Every step's `info["action_replaced"]` tells whether that happened, and `info["action_played"]`
    what was played. A replacement also costs `penalty`.
    """

    def __init__(self, env: gymnasium.Env, *, penalty: float = 0.0) -> None:
        if not isinstance(getattr(env, "unwrapped", None), SpiteMaliceEnv):
            raise InputError(
                f"ReplaceIllegalActions wraps one gym.make('SpiteMalice-v0'), not {brief(env)}; "
                "for many games, pass it as wrapper_class= to SB3's make_vec_env, or in wrappers= "
                "to gym.make_vec with vectorization_mode='sync'"
            )
        self._penalty = check_number("penalty", penalty, MAX_REWARD)
        if self._penalty < 0:
            raise InputError(f"penalty is taken off the reward, so give {-self._penalty}")
        gymnasium.utils.RecordConstructorArgs.__init__(self, penalty=penalty)
        gymnasium.Wrapper.__init__(self, env)

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        mask = self.get_wrapper_attr("action_masks")()
        action = check_action(action, len(mask))
        # An ended game has no legal action, and the environment says so itself.
        is_replaced = bool(not mask[action] and mask.any())
        if is_replaced:
            action = int(self.np_random.choice(mask.nonzero()[0]))
        observation, reward, terminated, truncated, info = self.env.step(action)
        info = {**info, "action_replaced": is_replaced, "action_played": action}
        return observation, float(reward) - self._penalty * is_replaced, terminated, truncated, info
