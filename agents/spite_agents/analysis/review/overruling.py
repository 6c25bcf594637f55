"""Plays each game as the agent would, and once more for each kind with the judge overruling it.

The copies of a game are rows of one batch. A copy forks from the agent's own game at the first move
of its kind, so the two share all that came before, the agents' dice and memories included. An agent
that may keep a plan in itself cannot be forked, and is led through each copy from its first move.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from spite_agents.analysis.judge import SAME, Judge, kinds_of
from spite_agents.analysis.kinds import KINDS, NO_KIND, write_possible_kinds
from spite_agents.evaluation.habits import Chunk, Replies, tallied
from spite_agents.evaluation.match import AgentFailure, Match, seated_episode
from spite_env import Reply
from spite_env.play import FORFEIT, AgentError, Proposals, fork, members_of, try_actions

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
        self._agent, self._advice = Proposals(match.player, games), Proposals(judge.agent, games)
        # Each apart, so that a compiled opponent keeps to its line beside one that is not.
        members = members_of(match.opponent, match.rules)
        proposals = {each: Proposals(each, games) for each in dict.fromkeys(members)}
        self._opponents = [proposals[each] for each in members]
        self._overruled = games.all_rows // len(chunk) - 1  # The kind, or else NO_KIND.
        self._has_begun = self._overruled == NO_KIND
        self._disputes = [np.empty(0, DISPUTE)]
        self._waiting: dict[int, tuple[int, int]] = {}  # By copy: its step, and the judge's move.

    def play(self, advance: Callable[[int], None]) -> Overruled:
        games, size = self._games, len(self._chunk)
        if self._match.is_sequential:
            self._play_one_by_one(advance)
        else:
            self._play_together(advance)
        advance(len(games) - int(self._has_begun.sum()))
        unchanged = (~self._has_begun).nonzero()[0]
        fork(games, unchanged % size, unchanged)
        parts = zip(np.split(games.records, COPIES), np.split(games.log, COPIES), strict=True)
        own_games, *by_kind = (tallied(*part) for part in parts)
        own_games = own_games._replace(replies=self._own_replies())
        return Overruled(own_games, by_kind, np.concatenate(self._disputes))

    def _own_replies(self) -> Replies:
        """In the agent's own games, all that was proposed was played."""
        written: dict[int, list[Reply]] = defaultdict(list)
        for proposals in dict.fromkeys([self._agent, *self._opponents]):
            for row, replies in proposals.trials.replies.items():
                written[row] += replies
        own = (row for row in written if row < len(self._chunk))
        return {row: sorted(written[row], key=lambda reply: reply.step) for row in own}

    def _play_together(self, advance: Callable[[int], None]) -> None:
        finished, moved = 0, 1
        while moved:
            moved = self._move(begun := self._has_begun.nonzero()[0])
            advance(-finished + (finished := len(begun) - moved))

    def _play_one_by_one(self, advance: Callable[[int], None]) -> None:
        """The agent's own games come first, in the order of an evaluation."""
        size, games = len(self._chunk), self._games
        for row in games.all_rows[:size, None]:
            while self._move(row):
                pass
            advance(1)
        for copy, (step, better) in self._waiting.items():
            row = games.all_rows[copy : copy + 1]
            for action in [*games.log[copy % size, :step].tolist(), better]:
                self._ask([self._agent, *self._opponents][self._places(row)[0]], row)
                self._step(row, np.array([action]))
            while self._move(row):
                pass
            advance(1)

    def _move(self, rows: np.ndarray) -> int:
        """One action in each row that is live. Tells how many were."""
        own, others = (self._games.rows_to_move(rows, learner=side) for side in (True, False))
        self._games.make_room()
        places = self._places(others)
        for opponent in dict.fromkeys(self._opponents):
            held = [place for place, each in enumerate(self._opponents, 1) if each is opponent]
            if len(due := others[np.isin(places, held)]):
                self._step(due, self._ask(opponent, due))
        if len(own):
            self._play_agent(own)
        return len(own) + len(others)

    def _places(self, rows: np.ndarray) -> np.ndarray:
        """How many seats after the agent's the mover sits."""
        records = self._games.records
        return (
            records["game"]["to_move"][rows] - records["seat"][rows]
        ) % self._match.rules.players

    def _play_agent(self, rows: np.ndarray) -> None:
        actions = self._ask(self._agent, rows)
        rows, actions = self._without_forfeits(rows, actions)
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
        # In the agent's own games it is asked even at a forced move, and so plans as in a match.
        places = ((possible & wanted != 0) | (overruled == NO_KIND)).nonzero()[0]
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
        rows, copies, better = rows[is_first], copies[is_first], better[is_first]
        self._has_begun[copies] = True
        if self._match.is_sequential:
            steps = self._games.records["length"][rows]
            self._waiting |= zip(copies, zip(steps, better, strict=True), strict=True)
            return
        fork(self._games, rows, copies)
        for proposals in dict.fromkeys([self._agent, *self._opponents]):
            proposals.fork(rows, copies)
        self._step(copies, better)

    def _step(self, rows: np.ndarray, actions: np.ndarray) -> None:
        try_actions(self._games.records, self._games.log, *self._without_forfeits(rows, actions))

    def _without_forfeits(self, rows: np.ndarray, actions: np.ndarray) -> tuple[np.ndarray, ...]:
        """End the games that are given up, and give the other rows with their actions."""
        records, goes_on = self._games.records, actions != FORFEIT
        records["forfeiter"][rows[~goes_on]] = records["game"]["to_move"][rows[~goes_on]]
        return rows[goes_on], actions[goes_on]

    def _ask(self, proposals: Proposals, rows: np.ndarray) -> np.ndarray:
        try:
            return proposals.next_actions(rows)
        except AgentError as error:
            agent = self._judge.name if proposals is self._advice else self._match.player.name
            episode = seated_episode(proposals.trials, error.row, agent, self._match.opponent)
            number = self._chunk[error.row % len(self._chunk)]
            if error.row >= len(self._chunk) and proposals is self._agent:
                error.note = ". The judge had overruled it, so it must check any plan that it keeps"
            raise AgentFailure.of(error, number, episode) from error.__cause__
