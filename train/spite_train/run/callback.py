"""What `train` hands its callback after each evaluation."""

import contextlib
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from spite_env import InputError
from spite_env.inputs import brief
from spite_env.play import Agent


@dataclass(kw_only=True)
class Progress:
    """What the callback of `train` is given after each evaluation.

    Attributes:
        step: The learner's steps so far.
        agent: The model that was just evaluated, as an agent.
        metrics: The row of `metrics.csv`. Numbers that you add to it are logged.

    Example:
        ```python
        def stop_when_good(progress):
            if progress.metrics["win_rate"] > 0.8:
                progress.stop()


        spite_train.train("td", callback=stop_when_good)
        ```
    """

    step: int
    agent: Agent
    metrics: dict[str, float]
    _is_stopped: bool = field(default=False, init=False, repr=False)

    def stop(self) -> None:
        """Finish the run here, final evaluation and all, even if it must be resumed for that."""
        self._is_stopped = True


Callback: TypeAlias = Callable[[Progress], object]


def call_back(callback: Callback, agent: Agent, row: dict[str, float]) -> bool:
    """Adds the callback's metrics to the row, and tells whether it stopped the run."""
    progress = Progress(step=int(row["step"]), agent=agent, metrics=dict(row))
    callback(progress)
    added = {}
    for name, value in progress.metrics.items():
        if name not in row:
            added[name] = _as_number(name, value)
        elif value is not row[name]:
            raise InputError(f"the callback changed the run's own metric {name}; use another name")
    row.update({name: value for name, value in added.items() if not math.isnan(value)})
    return progress._is_stopped


def _as_number(name: Any, value: Any) -> float:
    if not isinstance(name, str) or not name.strip():
        raise InputError(f"the callback added a metric called {brief(name)}; name it with text")
    with contextlib.suppress(TypeError, ValueError, RuntimeError):
        if not isinstance(value, str | bytes):
            return float(value)
    raise InputError(f"the callback's metric {name} must be one number, not {brief(value)}")
