"""A user's reward function, and the batches that it is given."""

from dataclasses import dataclass

import numpy as np

from spite_agents.user_code.code import Code, describe_own_error
from spite_env.encodings.state import STATE
from spite_env.engine.state import PLAYERS
from spite_env.errors import InputError, brief
from spite_env.play.adapters import takes
from spite_env.play.encoder_kernels import state_rows
from spite_train.run.kept.needs import REWARD, CodeFailure

_FEATURES = STATE.features()


@dataclass(frozen=True, kw_only=True)
class Steps:
    """One step of many games, a row for each seat that learns, as that seat sees it.

    `before` and `after` hold the full state's features by name. `after` follows the opponent's
    reply. `actions` are among the 142, or -1 where the learner's other seat has moved.
    """

    before: dict[str, np.ndarray]
    after: dict[str, np.ndarray]
    actions: np.ndarray
    rewards: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray


class RewardFunction:
    def __init__(self, code: Code) -> None:
        self._name, self._function = f"the reward function {code.spec}", code.load()
        if not callable(self._function) or not takes(self._function, 1):
            raise InputError(f"{self._name} must take one argument, a batch of steps")

    def replace(
        self,
        before: np.ndarray,
        after: np.ndarray,
        learners: np.ndarray,
        actions: np.ndarray,
        rewards: np.ndarray,
        terminated: np.ndarray,
        truncated: np.ndarray,
    ) -> None:
        """Overwrite the `learners`' `rewards`, both [games, seat], given the games' records."""
        seats, rows = learners.T.nonzero()
        steps = Steps(
            before=_features(before, learners),
            after=_features(after, learners),
            actions=np.where(before["seat"][rows] == seats, actions[rows], -1),
            rewards=rewards[rows, seats],
            terminated=terminated[rows],
            truncated=truncated[rows],
        )
        try:
            answer = self._function(steps)
        except Exception as error:
            raise CodeFailure(
                f"{self._name} failed: {describe_own_error(error)}", REWARD
            ) from error
        rewards[rows, seats] = self._checked(answer, len(rows))

    def _checked(self, answer: object, count: int) -> np.ndarray:
        try:
            rewards = np.asarray(answer, np.float32)
        except (TypeError, ValueError):
            rewards = np.empty((), np.float32)
        if rewards.shape != (count,):
            found = f"shape {list(rewards.shape)}" if rewards.ndim else brief(answer)
            raise CodeFailure(
                f"{self._name} must give {count} numbers, one a row, not {found}", REWARD
            )
        if not np.isfinite(rewards).all():
            raise CodeFailure(f"{self._name} gave NaN or infinity", REWARD)
        return rewards


def _features(records: np.ndarray, learners: np.ndarray) -> dict[str, np.ndarray]:
    """The first seat's rows, then the second's."""
    states, first = np.empty((learners.sum(), STATE.size), STATE.dtype), 0
    for seat in range(PLAYERS):
        rows = np.flatnonzero(learners[:, seat])
        state_rows(records, rows, seat, states[first:])
        first = len(rows)
    return {name: states[:, each.at].reshape(-1, *each.shape) for name, each in _FEATURES.items()}
