"""What the learner has played, and what it asks of a policy."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

import numpy as np

from spite_agents.models.format import Model
from spite_env.encodings import each_part
from spite_env.play import SingleAgentGames
from spite_train.algorithms.interface import Arrays
from spite_train.algorithms.ppo.loss import Minibatch


class Rollout(NamedTuple):
    """Arrays of [steps, games, ...] in play, and with a row for each sample in the update."""

    seen: Any  # A named tuple of arrays, which is the policy's own affair.
    seats: np.ndarray
    actions: np.ndarray
    log_probs: np.ndarray
    values: np.ndarray
    rewards: np.ndarray  # For each seat.
    ended: np.ndarray

    @classmethod
    def empty(cls, steps: int, games: int, policy: "Policy") -> "Rollout":
        def column(dtype: Any, *shape: int) -> np.ndarray:
            return np.empty((steps, games, *shape), dtype)

        return cls(
            seen=policy.empty_seen(column),
            rewards=column(np.float32, policy.players),
            ended=column(np.bool_),
            **{name: column(np.int64) for name in ("seats", "actions")},
            **{name: column(np.float32) for name in ("log_probs", "values")},
        )

    def map(self, function: Callable[[np.ndarray], np.ndarray]) -> "Rollout":
        seen = self.seen._make(each_part(function, column) for column in self.seen)
        return Rollout(seen, *map(function, self[1:]))


class Policy(Protocol):
    """A network with its optimiser: any torch module, or the compiled `MoveScorer`."""

    players: int
    is_thread_safe: bool  # Whether several threads may be in `act` at once.

    @property
    def no_memory(self) -> np.ndarray:
        """A seat's state as a game begins. It is empty unless the network is recurrent."""

    def empty_seen(self, column: Callable[..., np.ndarray]) -> Any:
        """Room for what it is shown. `column(dtype, *shape)` makes an array of a rollout."""

    def running(self, steps: int) -> AbstractContextManager[None]:
        """Wraps the iteration that starts at this step."""

    def act(
        self, games: SingleAgentGames, now: Rollout, draws: np.ndarray, memories: np.ndarray
    ) -> None:
        """Fill in a step's `seen`, actions, log-probabilities and values. Update the memories."""

    def backward(
        self, samples: Rollout, batches: Iterable[Minibatch], first_memories: np.ndarray
    ) -> Iterable[np.ndarray]:
        """Take the gradients of each minibatch in turn, and give its `TERMS`."""

    def step(self, rate: float, max_grad_norm: float) -> None:
        """Apply the gradients that were taken last."""

    def model(self) -> Model: ...

    def state(self) -> Arrays:
        """The weights and the optimiser, in one form for both kinds."""

    def restore(self, state: Arrays) -> None: ...
