"""The moves that a planning agent would make itself, which it must never hold to be worse.

There can be two in a position. `act` plans from where it stands, while in a match the agent keeps
to a line that it planned earlier in the turn. Under the cap, each plan sees what the other cannot.
"""

import numpy as np

from spite_env.engine.actions import is_discard
from spite_env.jit import jit
from spite_env.play.agent import Agent
from spite_env.play.row_kernels import advance
from spite_env.play.rows import GameRows


def fresh_choices(agent: Agent, games: GameRows, rows: np.ndarray) -> np.ndarray:
    """What `act` plays in each of these live rows."""
    if not len(rows):
        return np.empty(0, np.int64)
    trial = GameRows(len(rows), rules=games.rules, threads=games.threads)
    trial.records[:], trial.log = games.records[rows], np.zeros((len(rows), 1), np.uint8)
    trial.records["length"], trial.records["max_actions"] = 0, 1
    agent.play_turns(trial, trial.all_rows)
    return trial.log[:, 0].astype(np.int64)


def is_own_line(agent: Agent, games: GameRows, rows: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """For each recorded row: whether a match would have it play the turn so far, and the move."""
    if not len(rows):
        return np.empty(0, np.bool_)
    lengths = games.records["length"][rows]
    trial = _at_the_deal(games, rows)
    trial.log, trial.records["max_actions"] = _empty_log(lengths), lengths + 1
    _go_to_the_turn(trial.records, trial.log, games.log, rows)
    agent.play_turns(trial, trial.all_rows)
    wanted, kept = _empty_log(lengths), lengths.max()
    wanted[:, :kept] = games.log[rows, :kept] * (np.arange(kept) < lengths[:, None])
    wanted[trial.all_rows, lengths] = moves
    return (trial.records["length"] > lengths) & (trial.log == wanted).all(axis=1)


def _empty_log(lengths: np.ndarray) -> np.ndarray:
    return np.zeros((len(lengths), lengths.max() + 1), np.uint8)


def _at_the_deal(games: GameRows, rows: np.ndarray) -> GameRows:
    seeds = games.records["seed"][rows]
    trial = GameRows(len(rows), rules=games.rules, threads=games.threads).start(seeds)
    for place in np.isin(rows, list(games.starts)).nonzero()[0].tolist():
        trial.seed(trial.all_rows[[place]], seeds[[place]])
        trial.lay_out(place, games.starts[rows[place]])
    return trial


@jit
def _go_to_the_turn(
    trials: np.ndarray, trial_log: np.ndarray, log: np.ndarray, rows: np.ndarray
) -> None:
    """Play each row's earlier turns, up to the one that holds the trial's last allowed action."""
    for place in range(len(rows)):
        actions, start = log[rows[place]], trials[place].max_actions - 1
        while start > 0 and not is_discard(int(actions[start - 1])):
            start -= 1
        for index in range(start):
            advance(trials, trial_log, place, int(actions[index]))
