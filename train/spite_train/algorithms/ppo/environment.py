"""The learner's games, with rewards by seat, since in some of them it plays them all."""

from dataclasses import dataclass

import numpy as np

from spite_agents.user_code.code import Code, describe_own_error
from spite_env import InputError
from spite_env.encodings import state_layout
from spite_env.engine import seat_count
from spite_env.inputs import MAX_ACTIONS, brief
from spite_env.jit import jit
from spite_env.play import (
    SingleAgentGames,
    cards_shed,
    is_terminated,
    is_truncated,
    mark_paid,
    outcome,
    reward_due,
    state_rows,
    takes,
)
from spite_train.algorithms.interface import REWARD, CodeFailure, Mirror


@dataclass(frozen=True, kw_only=True)
class Steps:
    """What a reward function is given: one step of many games.

    There is a row for each seat that learns, as that seat sees it. The function should keep no
    state, as it also sees steps that are not learned from: a trial at the start, and look-aheads
    at the end of a rollout.

    Attributes:
        before: The full state's features by name, scaled as they are there.
        after: The same, after the opponents' replies.
        actions: Among the 142, or −1 where another seat of the learner's has moved.
        rewards: What would be paid without the function.
        terminated: Whether the game has ended by the rules.
        truncated: Whether it has been cut short.

    Example:
        ```python
        def hurry(steps):
            shed = steps.before["payoff_sizes"][:, 0] > steps.after["payoff_sizes"][:, 0]
            return steps.rewards + 0.05 * shed - 0.002 * (steps.actions >= 0)
        ```
    """

    before: dict[str, np.ndarray]
    after: dict[str, np.ndarray]
    actions: np.ndarray
    rewards: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray


class RewardFunction:
    """A user's, with its answers checked."""

    def __init__(self, code: Code) -> None:
        self._name, self._function = f"the reward function {code.spec}", code.load()
        if not callable(self._function) or not takes(self._function, 1):
            raise InputError(f"{self._name} must take one argument, a batch of steps")

    def __call__(self, steps: Steps) -> np.ndarray:
        try:
            answer = self._function(steps)
        except Exception as error:
            raise self._failure(f"failed: {describe_own_error(error)}") from error
        try:
            rewards = np.asarray(answer, np.float32)
        except (TypeError, ValueError):
            rewards = np.empty((), np.float32)
        if rewards.shape != steps.actions.shape:
            found = f"shape {list(rewards.shape)}" if rewards.ndim else brief(answer)
            raise self._failure(f"must give {len(steps.actions)} numbers, one a row, not {found}")
        if not np.isfinite(rewards).all():
            raise self._failure("gave NaN or infinity")
        return rewards

    def _failure(self, problem: str) -> CodeFailure:
        return CodeFailure(f"{self._name} {problem}", REWARD)


class Environment:
    """`ppo.lead_reward` is paid beyond the usual rewards, and `function` then replaces the sum."""

    def __init__(
        self, batch: SingleAgentGames, lead_reward: float, function: RewardFunction | None
    ) -> None:
        self.batch, self.games = batch, batch.games
        self._lead_reward, self._function = lead_reward, function
        shape = len(batch.games), batch.games.rules.players
        self.has_moved = np.zeros(shape, np.bool_)  # The learner's seats, in each game.
        self._has_won = np.zeros(shape, np.bool_)
        self._returns, self._lengths = np.zeros((2, *shape))
        self.totals = np.zeros(4)  # Of the ended episodes: their number, reward, length and wins.

    @property
    def seats(self) -> np.ndarray:
        """The seat from which the learner sees each game now."""
        return self.games.records["seat"].astype(np.int64)

    def reset(self, seed: int) -> None:
        self.batch.reset(self.games.all_rows, self.games.row_seeds(seed), None)

    def step(self, chosen: np.ndarray, rows: np.ndarray | None = None) -> tuple[np.ndarray, ...]:
        """Play a slot in each game, or in those `rows`, and the opponent's reply.

        Gives the rewards, as [games, seat], and which games were terminated and truncated.
        """
        records, size, movers = self.games.records, len(chosen), (self.games.all_rows, self.seats)
        self.has_moved[movers] = True
        before = records.copy() if self._function else records
        self.batch.step(self.games.all_rows if rows is None else rows, chosen)
        rewards = np.empty(self.has_moved.shape, np.float32)
        terminated, truncated = np.empty((2, size), np.bool_)
        _pay_seats(records, self._lead_reward, rewards, self._has_won, terminated, truncated)
        if self._function:
            seats, games = self.has_moved.T.nonzero()
            steps = Steps(
                before=self._state_features(before),
                after=self._state_features(records),
                actions=np.where(movers[1][games] == seats, self.batch.actions(chosen)[games], -1),
                rewards=rewards[games, seats],
                terminated=terminated[games],
                truncated=truncated[games],
            )
            rewards[games, seats] = self._function(steps)
        self._returns += rewards
        self._lengths[movers] += 1
        return rewards, terminated, truncated

    def redeal(self, rows: np.ndarray) -> None:
        """Count these ended games, each seat of the learner's as an episode, and replace them."""
        seats = self.has_moved[rows]
        columns = seats, self._returns[rows], self._lengths[rows], self._has_won[rows]
        self.totals += [column[seats].sum() for column in columns]
        self.has_moved[rows], self._returns[rows], self._lengths[rows] = False, 0, 0
        self.batch.redeal(rows)

    def fork(self, rows: np.ndarray) -> "Environment":
        """A copy of some games, with no limit on their length and no opponent but the mirror."""
        fork = Environment(self.batch.fork(rows, Mirror()), self._lead_reward, self._function)
        records, fork.has_moved = fork.games.records, self.has_moved[rows]
        records["max_actions"] = records["length"] + MAX_ACTIONS
        is_mirrored = fork.has_moved.sum(1) > 1  # A game that was cut short has not changed hands.
        records["seat"][is_mirrored] = records["game"]["to_move"][is_mirrored]
        return fork

    def _state_features(self, records: np.ndarray) -> dict[str, np.ndarray]:
        """For the seats that learn: the first seat's rows, then the second's, and so on."""
        layout = state_layout(players := self.games.rules.players)
        states, first = np.empty((self.has_moved.sum(), layout.size), layout.dtype), 0
        for seat in range(players):
            rows = np.flatnonzero(self.has_moved[:, seat])
            state_rows(records, rows, seat, states[first:])
            first += len(rows)
        features = layout.features().items()
        return {name: states[:, own.at].reshape(-1, *own.shape) for name, own in features}


def take_episode_means(environments: list[Environment]) -> dict[str, float]:
    """Of the episodes that have ended since the last call."""
    episodes, *totals = np.sum([each.totals for each in environments], 0).tolist()
    for each in environments:
        each.totals[:] = 0
    names = "episode_reward", "episode_length", "training_win_rate"
    return {name: x / episodes for name, x in zip(names, totals, strict=True) if episodes}


@jit
def _pay_seats(
    records: np.ndarray,
    lead_reward: float,
    rewards: np.ndarray,
    has_won: np.ndarray,
    terminated: np.ndarray,
    truncated: np.ndarray,
) -> None:
    for row in range(len(records)):
        record, seats, shed = records[row], seat_count(records[row].game), 0
        for seat in range(seats):
            shed += cards_shed(record, seat)
        for seat in range(seats):
            own = cards_shed(record, seat)
            lead = own - (shed - own) / (seats - 1)  # So that the seats' leads add up to nothing.
            rewards[row, seat] = reward_due(record, seat) + lead * lead_reward
            has_won[row, seat] = outcome(record, seat) > 0
        mark_paid(record)
        terminated[row], truncated[row] = is_terminated(record), is_truncated(record)
