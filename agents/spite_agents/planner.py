"""`planner`: rules of thumb over the ways to play a turn. It has no weights."""

import numpy as np

from spite_agents.planning.thumb import planner_turns
from spite_agents.planning.tree import TREE
from spite_env.games import Games
from spite_env.opponent import CompiledAgent


class Planner(CompiledAgent):
    name, chunk = "planner", 1024

    def play_rows(self, games: Games, rows: np.ndarray, line: np.ndarray) -> None:
        planner_turns(games.records, games.log, rows, np.empty(1, TREE), line)
