"""What the runner asks of a learning algorithm."""

import importlib
from typing import Protocol

import numpy as np

from spite_agents.extras import needs_train_extra
from spite_agents.model import Model
from spite_env.play.agent import Agent
from spite_train.config.schema import Config


class Algorithm(Protocol):
    """A class in `spite_train.algorithms.<name>.algorithm`, called as its name in capitals.

    The runner makes it, calls `restore` if it resumes, then `set_opponent`, and only then `learn`.
    """

    steps: int

    def __init__(self, config: Config, initial: Model | None) -> None:
        """`initial` is the model of `start_from`. One that does not fit raises `InputError`."""

    def learn(self) -> dict[str, float]:
        """One short iteration, which advances `steps`. Schedules follow steps / total_steps.

        It gives its metrics by name. A NaN or an infinity among them stops the run, as does
        raising `FloatingPointError`.
        """

    def set_opponent(self, opponent: Agent) -> None:
        """Meet this opponent, in each game from its next deal on."""

    def model(self) -> Model:
        """The agent as it stands, in arrays that later learning leaves alone."""

    def state(self) -> dict[str, np.ndarray]:
        """All that a checkpoint needs, `steps` included. Games in progress may be left out."""

    def restore(self, state: dict[str, np.ndarray]) -> None: ...


def algorithm_class(name: str) -> type[Algorithm]:
    with needs_train_extra(f"algorithm: {name}"):
        return getattr(
            importlib.import_module(f"spite_train.algorithms.{name}.algorithm"), name.upper()
        )
