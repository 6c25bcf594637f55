"""The moves that a planning agent would make itself, which it must never hold to be worse.

There can be two in a position. `act` plans from where it stands, while in a match the agent keeps
to a line that it planned earlier in the turn. Under the cap, each plan sees what the other cannot.
"""

import numpy as np

from spite_env import Game, decode_action
from spite_env.play import Agent, GameArray, live_copy


def fresh_choices(agent: Agent, games: GameArray, rows: np.ndarray) -> np.ndarray:
    """What `act` plays in each of these live rows."""
    if not len(rows):
        return np.empty(0, np.int64)
    trial = GameArray(len(rows), rules=games.rules, threads=games.threads)
    trial.records[:], trial.log = games.records[rows], np.zeros((len(rows), 1), np.uint8)
    trial.records["length"], trial.records["max_actions"] = 0, 1
    agent.play_turns(trial, trial.all_rows)
    return trial.log[:, 0].astype(np.int64)


def is_own_line(agent: Agent, game: Game, move: int) -> bool:
    """Whether in a match it would have played the turn so far, and would go on with this move."""
    episode = game.episode()
    start = len(episode.actions)
    while start > 0 and decode_action(episode.actions[start - 1]).kind != "discard":
        start -= 1
    line = [*episode.actions[start:], move]
    return agent.ask(live_copy(episode.game(start)), len(line)) == line
