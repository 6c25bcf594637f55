"""The `ppo:` section of a config. Keys are named as in Stable-Baselines3."""

from typing import Annotated, Literal

from pydantic import Field, model_validator

from spite_env.limits import MAX_BATCH
from spite_train.section import KeyProblem, Section

MAX_ROLLOUT = 1 << 20
Fraction = Annotated[float, Field(ge=0, le=1)]
Width = Annotated[int, Field(ge=1, le=4096)]


class PPOSettings(Section):
    n_envs: int = Field(256, ge=1, le=MAX_BATCH)
    n_steps: int = Field(32, ge=1)
    batch_size: int = Field(1024, ge=2)
    n_epochs: int = Field(1, ge=1, le=1000)
    learning_rate: float = Field(4e-3, gt=0)
    schedule: Literal["linear", "constant"] = "linear"
    gamma: Fraction = 0.997
    gae_lambda: Fraction = 0.8
    clip_range: float = Field(0.2, gt=0)
    ent_coef: float = Field(0.005, ge=0)
    vf_coef: float = Field(0.5, ge=0)
    max_grad_norm: float = Field(0.5, gt=0)
    net_arch: tuple[Width, ...] = Field((64, 64), min_length=1, max_length=8)

    @model_validator(mode="after")
    def _check_rollout(self) -> "PPOSettings":
        rollout = self.n_envs * self.n_steps
        if not 2 <= rollout <= MAX_ROLLOUT:
            raise KeyProblem(f"n_envs × n_steps must be from 2 to {MAX_ROLLOUT:,}, not {rollout:,}")
        if rollout % self.batch_size == 1:
            raise KeyProblem("this leaves a last batch of one sample; change it", "batch_size")
        return self
