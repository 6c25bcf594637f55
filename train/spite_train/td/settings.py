"""The `td:` section of a config. A step is one afterstate that the learner reached."""

from pydantic import Field

from spite_train.section import Section


class TDSettings(Section):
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
