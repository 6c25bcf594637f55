"""The base of the compiled agents, and the two that an environment knows by name."""

from abc import abstractmethod

import numpy as np

from spite_env.engine.generator import AGENT
from spite_env.jit.threads import for_chunks
from spite_env.play.agent import Agent
from spite_env.play.array import GameArray
from spite_env.play.seeds import derive_seed, resolve_seed
from spite_env.play.turns import MAX_LINE, play_at_random, play_greedily


class CompiledAgent(Agent):
    """An agent that runs inside the engine's loop; see `turns`.

    In an environment its randomness comes from each row's seed, and in `act` from its own.
    """

    is_stateless = True

    def __init__(self, seed: int | None = None) -> None:
        self.seed(seed)

    @abstractmethod
    def play_rows(
        self, games: GameArray, rows: np.ndarray, line: np.ndarray, is_reply: bool
    ) -> None:
        """Call the compiled loop. Several threads may be in here at once."""

    def play_turns(self, games: GameArray, rows: np.ndarray, is_reply: bool = False) -> None:
        if len(rows) == 1:
            return self.play_rows(games, rows, np.empty(MAX_LINE, np.int64), is_reply)
        return for_chunks(
            lambda part: self.play_rows(games, rows[part], np.empty(MAX_LINE, np.int64), is_reply),
            len(rows),
            self.chunk,
            games.threads,
        )

    def reply(self, games: GameArray, rows: np.ndarray) -> None:
        self.play_turns(games, rows, True)

    def seed(self, seed: int | None) -> None:
        self._seed, self._decisions = resolve_seed(seed), 0

    def _next_seed(self) -> int:
        self._decisions += 1
        return derive_seed(self._seed, AGENT, self._decisions - 1)


class Greedy(CompiledAgent):
    name = built_in_name = "greedy"
    chunk = 4096

    def play_rows(
        self, games: GameArray, rows: np.ndarray, line: np.ndarray, is_reply: bool
    ) -> None:
        play_greedily(games.records, games.log, rows, 0, line, is_reply)


class Random(CompiledAgent):
    name = built_in_name = "random"
    chunk = 4096

    def play_rows(
        self, games: GameArray, rows: np.ndarray, line: np.ndarray, is_reply: bool
    ) -> None:
        play_at_random(games.records, games.log, rows, 0, line, is_reply)


BOTS: dict[str, type[CompiledAgent]] = {"greedy": Greedy, "random": Random}
