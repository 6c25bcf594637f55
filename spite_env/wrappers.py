"""Wrappers for learners that cannot use the environment as it is."""

from typing import Any, SupportsFloat, SupportsIndex

import gymnasium

from spite_env.encodings.observations import Observation
from spite_env.errors import InputError, brief
from spite_env.gym_env import SpiteMaliceEnv
from spite_env.inputs.checks import check_number
from spite_env.inputs.limits import MAX_REWARD
from spite_env.notation.actions import check_action


class ReplaceIllegalActions(gymnasium.Wrapper, gymnasium.utils.RecordConstructorArgs):
    """Plays a random legal action in place of an illegal one, for learners that know no masks.

    The choice follows the seed of `reset`.

    Args:
        env: One environment from `gym.make("SpiteMalice-v0")`.
        penalty: Taken off the reward of each replaced step. From 0 to 1,000,000.

    Raises:
        InputError: For any other environment, or a bad penalty.

    Examples:
        >>> import gymnasium, spite_env
        >>> env = spite_env.ReplaceIllegalActions(gymnasium.make("SpiteMalice-v0"))
        >>> observation, info = env.reset(seed=0)
        >>> *_, info = env.step(141)
        >>> info["action_replaced"]
        True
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

    def step(
        self, action: SupportsIndex
    ) -> tuple[Observation, SupportsFloat, bool, bool, dict[str, Any]]:
        """Play the action, or a legal one in its place.

        Args:
            action: Any action of the action space.

        Returns:
            What the environment's `step` does. `info["action_replaced"]` tells whether the action
            was replaced, and `info["action_played"]` what was played.

        Raises:
            InputError: For a value outside the action space, and as the environment's `step` does.
        """
        mask = self.get_wrapper_attr("action_masks")()
        action = check_action(action, len(mask))
        # An ended game has no legal action, and the environment says so itself.
        is_replaced = bool(not mask[action] and mask.any())
        if is_replaced:
            action = int(self.np_random.choice(mask.nonzero()[0]))
        observation, reward, terminated, truncated, info = self.env.step(action)
        info = {**info, "action_replaced": is_replaced, "action_played": action}
        return observation, float(reward) - self._penalty * is_replaced, terminated, truncated, info
