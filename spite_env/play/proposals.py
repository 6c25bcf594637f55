"""Asks an agent what it would play, so that the caller may play something else."""

import copy

import numpy as np

from spite_env.engine.state import NOBODY
from spite_env.jit import jit
from spite_env.play.agent import Agent
from spite_env.play.array import GameArray

FORFEIT = -1  # In place of an action, from a language model.


@jit.small
def _copy_row(
    records: np.ndarray, log: np.ndarray, row: int, into: np.ndarray, its_log: np.ndarray, to: int
) -> None:
    into[to] = records[row]
    for index in range(records[row].length):
        its_log[to, index] = log[row, index]


@jit
def _copy_rows(records: np.ndarray, log: np.ndarray, rows: np.ndarray, onto: np.ndarray) -> None:
    for index in range(len(rows)):
        _copy_row(records, log, rows[index], records, log, onto[index])


def fork(games: GameArray, rows: np.ndarray, onto: np.ndarray) -> None:
    """Make other rows of a recorded batch the same games as these, from here on apart."""
    _copy_rows(games.records, games.log, rows, onto)


@jit
def _catch_up(
    records: np.ndarray,
    log: np.ndarray,
    trials: np.ndarray,
    trial_log: np.ndarray,
    rows: np.ndarray,
    is_one_action: bool,
    behind: np.ndarray,
) -> int:
    """Copy, list and count the rows whose trial no longer runs ahead of the game."""
    found = 0
    for row in rows:
        length = records[row].length
        is_ahead = trials[row].length + (trials[row].forfeiter != NOBODY) > length
        for index in range(length * is_ahead):
            is_ahead &= trial_log[row, index] == log[row, index]
        if not is_ahead:
            _copy_row(records, log, row, trials, trial_log, row)
            if is_one_action:
                trials[row].max_actions = length + 1
            behind[found] = row
            found += 1
    return found


class Proposals:
    """The agent plays ahead on a copy of a recorded batch, in `trials`.

    A compiled or planning agent plays its whole turn there, as it would in a match, and is asked
    again only when the game leaves that line. Any other gets one action at a time, so that it never
    sees a future that is then undone.
    """

    def __init__(self, agent: Agent, games: GameArray) -> None:
        self._agent, self._games, self.trials = agent, games, copy.deepcopy(games)

    def next_actions(self, rows: np.ndarray) -> np.ndarray:
        games, trials, behind = self._games, self.trials, np.empty_like(rows)
        if growth := games.log.shape[1] - trials.log.shape[1]:
            trials.log = np.pad(trials.log, [(0, 0), (0, growth)])
        both = games.records, games.log, trials.records, trials.log
        is_one_action = not (self._agent.is_stateless or self._agent.plays_lines)
        if count := _catch_up(*both, rows, is_one_action, behind):
            self._agent.play_turns(trials, behind[:count])
        lengths = games.records["length"][rows]
        actions = trials.log[rows, lengths].astype(np.int64)
        return np.where(trials.records["length"][rows] > lengths, actions, FORFEIT)

    def fork(self, rows: np.ndarray, onto: np.ndarray) -> None:
        """What the agent remembers of each game goes with its copy."""
        memories = self.trials.memories
        for row, to in zip(rows.tolist(), onto.tolist(), strict=True):
            if row in memories:
                memories[to] = copy.deepcopy(memories[row])
