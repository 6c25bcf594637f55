"""From YAML configs to trained agents."""

from typing import TYPE_CHECKING, Literal, Unpack

from spite_agents.extras import needs_extra
from spite_env.play.duel import DuelOptions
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
    **options: Unpack[DuelOptions],
) -> "VecEnv":
    """The native batch as a Stable-Baselines3 `VecEnv`, with the keywords of `gym.make`.

    Its observation, actions, rewards and ending are those of `gym.make`, a row for each game, and
    an ended game is redealt at once. `MaskablePPO("MlpPolicy", make_sb3_vec_env(256))` uses it.
    """
    with needs_extra("make_sb3_vec_env"):
        from spite_train.integrations.sb3 import SpiteMaliceVecEnv

    envs = SpiteMaliceVecEnv(num_envs, options, threads, render_mode)
    envs.seed(seed)
    return envs
