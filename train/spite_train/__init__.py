"""From YAML configs to trained agents."""

from typing import TYPE_CHECKING, Literal, Unpack

from spite_agents.models.extras import needs_extra
from spite_env.play import EnvOptions
from spite_train.algorithms.ppo.environment import Steps
from spite_train.run.callback import Progress
from spite_train.run.train import train
from spite_train.sweeps.driver import sweep

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv

__all__ = ["Progress", "Steps", "make_sb3_vec_env", "sweep", "train"]


def make_sb3_vec_env(
    num_envs: int,
    *,
    seed: int | None = None,
    render_mode: Literal["ansi", "rgb_array"] | None = None,
    threads: int = 1,
    **options: Unpack[EnvOptions],
) -> "VecEnv":
    """Make the native batch as a Stable-Baselines3 `VecEnv`.

    Its observation, actions, rewards and ending are those of `gym.make`, a row for each game, and
    an ended game is redealt at once. Every info has `action_mask`, and as in `DummyVecEnv` a new
    game's is in `reset_infos`. An ended game's info also has `outcome`, and `episode` and
    `is_success` for SB3's logs. Its `set_opponent(agent)` takes effect at each game's next deal.

    Args:
        num_envs: Games at once.
        seed: For the first `reset`. Unlike in SB3's own, seeds 1 and 2 share no deals.
        render_mode: What `get_images` gives.
        threads: For stepping the games.
        **options: The keywords of `gym.make("SpiteMalice-v0")`.

    Returns:
        The environments, ready for `MaskablePPO`.

    Raises:
        ValueError: If a keyword is refused, or the `train` extra is not installed.

    Example:
        ```python
        model = MaskablePPO("MlpPolicy", spite_train.make_sb3_vec_env(256, encoding="relative"))
        ```
    """
    with needs_extra("make_sb3_vec_env"):
        from spite_train.integrations.sb3 import SpiteMaliceVecEnv

    envs = SpiteMaliceVecEnv(num_envs, options, threads, render_mode)
    envs.seed(seed)
    return envs
