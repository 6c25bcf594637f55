"""The learner's games, with rewards by seat, since in some of them it plays both."""

from typing import NamedTuple

import numpy as np

from spite_env.encodings.encoding import Observation
from spite_env.engine.state import PLAYERS
from spite_env.inputs.limits import MAX_ACTIONS
from spite_env.jit import jit
from spite_env.play.agent import Agent
from spite_env.play.duel import Duel, DuelOptions
from spite_env.play.encoder_kernels import LEARNER
from spite_env.play.encoders import Sight
from spite_env.play.row_kernels import (
    cards_shed,
    is_terminated,
    is_truncated,
    mark_paid,
    reward_due,
)
from spite_env.play.rows import GameRows
from spite_train.algorithms.ppo.rewards import RewardFunction


class Mirror(Agent):
    """An opponent that hands its turns to the learner."""

    name = "mirror"

    def play_turns(self, games: GameRows, rows: np.ndarray) -> None:
        games.records["seat"][rows] ^= 1

    def seed(self, seed: int) -> None:
        pass


class Reward(NamedTuple):
    """What the trainer pays beyond the environment's rewards, and what then replaces the sum."""

    for_lead: float = 0.0
    function: RewardFunction | None = None


class Payment(NamedTuple):
    rewards: np.ndarray  # [games, seat]
    terminated: np.ndarray
    truncated: np.ndarray


class Table(Duel):
    def __init__(
        self, size: int, options: DuelOptions, reward: Reward, *, threads: int = 1
    ) -> None:
        super().__init__(size, options, threads=threads)
        self._options, self._reward = options, reward
        self.has_moved = np.zeros((size, PLAYERS), np.bool_)  # The learner's seats, in each game.
        self._returns, self._lengths = np.zeros((2, size, PLAYERS))
        self._totals = np.zeros(4)  # Of the ended episodes: their number, reward, length and wins.

    @property
    def seats(self) -> np.ndarray:
        """The seat from which the learner sees each game now."""
        return self.games.records["seat"].astype(np.int64)

    def start(self, seed: int) -> None:
        self.reset(self.games.all_rows, self.games.row_seeds(seed), None)

    def show(self, observations: Observation, masks: np.ndarray) -> None:
        sight = Sight(observations, masks.view(np.int8), self._slots)
        self.encoder.show(self.games, self.games.all_rows, LEARNER, sight)

    def play(self, chosen: np.ndarray, rows: np.ndarray | None = None) -> Payment:
        """A slot of the last `show` in each game, or in those `rows`, and the opponent's reply."""
        games, size = self.games, len(self.games)
        movers = games.all_rows, self.seats
        self.has_moved[movers] = True
        before = games.records.copy() if self._reward.function else games.records
        self.step(games.all_rows if rows is None else rows, chosen)
        paid = Payment(np.empty((size, PLAYERS), np.float32), *np.empty((2, size), np.bool_))
        pay_seats(games.records, self._reward.for_lead, *paid)
        if self._reward.function:
            actions = self.encoder.actions(self._slots, chosen)
            self._reward.function.replace(before, games.records, self.has_moved, actions, *paid)
        self._returns += paid.rewards
        self._lengths[movers] += 1
        return paid

    def deal_again(self, rows: np.ndarray) -> None:
        """Count these ended games, each seat of the learner's as an episode, and replace them."""
        seats, outcomes = self.has_moved[rows], self.outcomes()[rows, None]
        wins = np.where(self.seats[rows, None] == range(PLAYERS), outcomes, -outcomes) > 0
        columns = seats, self._returns[rows], self._lengths[rows], wins
        self._totals += [column[seats].sum() for column in columns]
        self.has_moved[rows], self._returns[rows], self._lengths[rows] = False, 0, 0
        self.redeal(rows)

    def take_episode_means(self) -> dict[str, float]:
        (episodes, *totals), self._totals = self._totals.tolist(), np.zeros(4)
        names = "episode_reward", "episode_length", "training_win_rate"
        return {name: x / episodes for name, x in zip(names, totals, strict=True) if episodes}

    def fork(self, rows: np.ndarray) -> "Table":
        """A copy of some games, with no limit on their length and no opponent but the mirror."""
        fork = Table(len(rows), {**self._options, "opponent": Mirror()}, self._reward)
        records, fork.has_moved, fork._is_seeded = fork.games.records, self.has_moved[rows], True
        records[:] = self.games.records[rows]
        records["max_actions"] = records["length"] + MAX_ACTIONS
        is_mirrored = fork.has_moved.all(1)  # A game that was cut short has not changed hands.
        records["seat"][is_mirrored] = records["game"]["to_move"][is_mirrored]
        return fork


@jit
def pay_seats(
    records: np.ndarray,
    for_lead: float,
    rewards: np.ndarray,
    terminated: np.ndarray,
    truncated: np.ndarray,
) -> None:
    for row in range(len(records)):
        record = records[row]
        lead = cards_shed(record, 0) - cards_shed(record, 1)
        rewards[row, 0] = reward_due(record, 0) + lead * for_lead
        rewards[row, 1] = reward_due(record, 1) - lead * for_lead
        mark_paid(record)
        terminated[row], truncated[row] = is_terminated(record), is_truncated(record)
