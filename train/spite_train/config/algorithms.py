"""Each algorithm's section of a config."""

from typing import Annotated, Literal

from pydantic import Field, model_validator

from spite_env.inputs.limits import MAX_BATCH
from spite_train.config.section import KeyProblem, Section

MAX_ROLLOUT = 1 << 20
Fraction = Annotated[float, Field(ge=0, le=1)]
Width = Annotated[int, Field(ge=1, le=4096)]


class PPOSettings(Section):
    """Keys are named as in Stable-Baselines3."""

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


class TDSettings(Section):
    """A step is one afterstate that the learner reached."""

    first_layer: int = Field(128, ge=8, le=1024)
    second_layer: int = Field(32, ge=4, le=256, multiple_of=4)
    learning_rate: float = Field(3e-4, gt=0, le=1)
    trace_decay: float = Field(0.1, ge=0, le=1)
    planner_steps: int = Field(300_000, ge=0)
    mirror_share: float = Field(0.0, ge=0, le=1)
    games_per_round: int = Field(128, ge=1, le=4096)
    replay_size: int = Field(300_000, ge=1, le=20_000_000)
    reuse: float = Field(3.0, gt=0, le=100)
    batch_size: int = Field(256, ge=1, le=100_000)
