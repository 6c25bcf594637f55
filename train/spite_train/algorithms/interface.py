"""What the runner asks of a learning algorithm."""

import contextlib
import importlib
from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np

from spite_agents.extras import needs_extra
from spite_agents.model import Model
from spite_env.errors import InputError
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
    with needs_extra(f"algorithm: {name}"):
        return getattr(
            importlib.import_module(f"spite_train.algorithms.{name}.algorithm"), name.upper()
        )


@contextlib.contextmanager
def check_start(initial: Model, own: Model, keys: str) -> Iterator[None]:
    """Wraps the loading of `start_from` into a policy. `keys` are those that give it its shape."""
    if initial.kind != own.kind:
        raise InputError(f"start_from: this is a {initial.kind} model, and a ppo model is needed")
    if initial.encoding is not own.encoding:
        name = initial.encoding.name
        raise InputError(f"start_from reads the encoding {name}; set env.encoding to the same")
    try:
        if initial.code is own.code is None and _form(initial) != _form(own):
            raise InputError("the networks differ")
        yield
    except InputError as error:
        raise InputError(
            f"start_from: {error}. It has {initial.architecture}; set {keys} to the same"
        ) from None


def _form(model: Model) -> tuple[Any, ...]:
    """What the shapes of a shipped network's weights do not tell."""
    architecture = model.architecture
    activation = architecture.get("options", {}).get("activation", "ReLU")
    return architecture.get("network"), architecture.get("features"), activation
