"""Plays each game as the agent would, and once more for each kind with the judge overruling it.

The copies of a game are rows of one batch. A copy forks from the agent's own game at the first move
of its kind, so the two share all that came before, the agents' dice and memories included.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from spite_agents.evaluation.habits import Chunk, tallied
from spite_agents.evaluation.judge import SAME, Judge, kinds_of
from spite_agents.evaluation.kinds import KINDS, NO_KIND, write_possible_kinds
from spite_agents.evaluation.match import AgentFailure, Match, seated_episode
from spite_env.play.adapters import AgentError
from spite_env.play.proposals import Proposals, fork
from spite_env.play.row_kernels import try_actions

COPIES = 1 + len(KINDS)
DISPUTE = np.dtype([("game", int), ("step", int), ("kind", int), ("regret", float)])


class Overruled(NamedTuple):
    own: Chunk
    by_kind: list[Chunk]
    disputes: np.ndarray  # The moves of the agent's own games that the judge would not have made.


class Overruling:
    """One chunk of a match. Its first rows are the agent's own games."""

    def __init__(self, match: Match, judge: Judge, chunk: range, threads: int) -> None:
        self._match, self._judge, self._chunk = match, judge, chunk
        self._games = games = match.deal(chunk, COPIES)
        games.threads = threads
        self._agent, self._opponent, self._advice = (
            Proposals(agent, games)
            for agent in (match.player.agent, match.opponent.agent, judge.agent)
        )
        self._overruled = games.all_rows // len(chunk) - 1  # The kind, or else NO_KIND.
        self._has_begun = self._overruled == NO_KIND
        self._disputes = [np.empty(0, DISPUTE)]

    def play(self, advance: Callable[[int], None]) -> Overruled:
        games, size, finished = self._games, len(self._chunk), 0
        while True:
            begun = self._has_begun.nonzero()[0]
            own, others = (games.rows_to_move(begun, learner=side) for side in (True, False))
            if not len(own) + len(others):
                break
            games.make_room()
            self._step(others, self._ask(self._opponent, others))
            self._play_agent(own)
            advance(-finished + (finished := len(begun) - len(own) - len(others)))
        advance(len(games) - finished)
        unchanged = (~self._has_begun).nonzero()[0]
        fork(games, unchanged % size, unchanged)
        parts = zip(np.split(games.records, COPIES), np.split(games.log, COPIES), strict=True)
        own_games, *by_kind = (tallied(*part) for part in parts)
        return Overruled(own_games, by_kind, np.concatenate(self._disputes))

    def _play_agent(self, rows: np.ndarray) -> None:
        actions = self._ask(self._agent, rows)
        disputed, better, kinds, regrets = self._dispute(rows, actions)
        is_own = self._overruled[rows[disputed]] == NO_KIND
        own = rows[disputed[is_own]]
        self._note(own, kinds[is_own], regrets[is_own])
        self._branch(own, kinds[is_own], better[is_own])
        actions[disputed[~is_own]] = better[~is_own]
        self._step(rows, actions)

    def _dispute(self, rows: np.ndarray, actions: np.ndarray) -> tuple[np.ndarray, ...]:
        """The places in `rows` where the judge objects, and its move, the kind and the regret.

        Each test is dearer than the one before, and a copy cares only for its own kind.
        """
        games, possible = self._games, np.empty_like(rows)
        write_possible_kinds(games.records, rows, actions, possible)
        overruled = self._overruled[rows]
        wanted = np.where(overruled == NO_KIND, -1, 1 << overruled.clip(0))
        places = (possible & wanted).nonzero()[0]
        better = self._ask(self._advice, rows[places])
        kinds = kinds_of(games, rows[places], actions[places], better)
        counts = (kinds != NO_KIND) & (wanted[places] >> kinds.clip(0) & 1 == 1)
        places, better, kinds = places[counts], better[counts], kinds[counts]
        regrets = self._judge.regrets(games, rows[places], actions[places], better)
        return tuple(each[regrets > SAME] for each in (places, better, kinds, regrets))

    def _note(self, rows: np.ndarray, kinds: np.ndarray, regrets: np.ndarray) -> None:
        steps = self._games.records["length"][rows]
        columns = self._chunk.start + rows, steps, kinds, regrets
        self._disputes.append(np.rec.fromarrays(columns, DISPUTE))

    def _branch(self, rows: np.ndarray, kinds: np.ndarray, better: np.ndarray) -> None:
        copies = rows + (1 + kinds) * len(self._chunk)
        is_first = ~self._has_begun[copies]
        rows, copies = rows[is_first], copies[is_first]
        fork(self._games, rows, copies)
        self._agent.fork(rows, copies)
        self._opponent.fork(rows, copies)
        self._has_begun[copies] = True
        self._step(copies, better[is_first])

    def _step(self, rows: np.ndarray, actions: np.ndarray) -> None:
        try_actions(self._games.records, self._games.log, rows, actions)

    def _ask(self, proposals: Proposals, rows: np.ndarray) -> np.ndarray:
        try:
            return proposals.next_actions(rows)
        except AgentError as error:
            agent = self._judge.name if proposals is self._advice else self._match.player.name
            episode = seated_episode(proposals.trials, error.row, agent, self._match.opponent.name)
            number = self._chunk[error.row % len(self._chunk)]
            raise AgentFailure.of(error, number, episode) from error.__cause__
