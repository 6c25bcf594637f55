"""The luck of a game: at each event of chance, what came less what might have come.

What came is one more draw of the same kind as the others, and both are valued alike. So each
difference averages zero, however wrong the values are, and whatever the agent plays.
"""

from typing import cast

import numpy as np

from spite_agents.analysis.adjusting.prospects import PROSPECT, SKILLS, appraise_rows, chances_of
from spite_agents.analysis.replay.luck import Trajectory, trajectory_of
from spite_agents.built_in import CHAMPION, GREEDY, BuiltIn, is_built_in
from spite_agents.evaluation.results import Evaluation
from spite_agents.loading import load_players, load_sides
from spite_agents.planning.agent import ValueAgent
from spite_agents.planning.endings import TurnPlanner, best_line
from spite_agents.planning.tree import play_line
from spite_agents.user_code.fingerprints import fingerprint
from spite_env.engine import LUCK, NOBODY, PLAYING, deal, derive, redeal_face_down, step
from spite_env.jit import jit
from spite_env.play import MAX_LINE, SEES_HIDDEN_CARDS, Agent, GameArray, derive_seed, is_live

SAMPLES = 64  # Of what came, and as many of what might have.
EVENTS_AT_ONCE = 64
THE_DEAL = -1  # In place of the step that leads to an event.


class LuckMeter:
    """For the games of one evaluation. Any thread may use it."""

    def __init__(self, result: Evaluation) -> None:
        self._result = result
        (judge,), _ = load_players([CHAMPION], result.rules)
        self._judge, self._opponent = cast(ValueAgent, judge), _known_opponent(result)
        self.counts_only_the_deal = _may_know_the_cards(result)

    def compile(self) -> None:
        """Ctrl-C can stop the compiler only in the main thread."""
        trajectory = trajectory_of(self._result.episode(0))
        self._chances(trajectory, 0, *(each[:1] for each in self._events(trajectory, 0)))

    def luck_of(self, game: int) -> np.ndarray:
        """For an agent of each of the `SKILLS`."""
        trajectory = trajectory_of(self._result.episode(game))
        seat, luck = int(self._result.records["seat"][game]), np.zeros(len(SKILLS))
        starts, ends = self._events(trajectory, seat)
        for first in range(0, len(starts), EVENTS_AT_ONCE):
            part = slice(first, first + EVENTS_AT_ONCE)
            chances = self._chances(trajectory, seat, starts[part], ends[part])
            luck += (chances[:, 0] - chances[:, 1]).sum(axis=0)
        return luck

    def _events(self, trajectory: Trajectory, seat: int) -> tuple[np.ndarray, np.ndarray]:
        """The steps before and after each. A known opponent's whole reply is part of one."""
        is_own = trajectory.states["to_move"] == seat
        is_stop = is_own if self._opponent else np.ones_like(is_own)
        is_stop[-1] = True
        leads_to_one = is_stop[:-1] & (trajectory.reveals | ~is_stop[1:])
        starts = np.append(THE_DEAL, [] if self.counts_only_the_deal else leads_to_one.nonzero()[0])
        stops = is_stop.nonzero()[0]
        return starts.astype(np.int64), stops[stops.searchsorted(starts + 1)]

    def _chances(
        self, trajectory: Trajectory, seat: int, starts: np.ndarray, ends: np.ndarray
    ) -> np.ndarray:
        """By event, then for what came and what might have, and then by skill."""
        result, planner = self._result, self._judge.planner(self._result.rules)
        games = GameArray(
            2 * SAMPLES * len(starts), rules=result.rules, max_actions=result.max_actions
        )
        games.records["seat"], games.records["forfeiter"] = seat, NOBODY
        seed = np.uint64(derive_seed(trajectory.seed, LUCK, seat))
        _lay_out(games.records, *trajectory[1:4], starts, ends, seed)
        if self._opponent:
            _reply(games, self._opponent)
        # One more line of the judge's smooths its errors, which would add up over a game.
        _play_a_line(games.records, planner, np.empty(MAX_LINE, np.int64))
        _reply(games, self._opponent or self._judge)
        appraise_rows(games.records, planner, prospects := np.zeros(len(games), PROSPECT))
        return chances_of(prospects).reshape(-1, 2, SAMPLES, len(SKILLS)).mean(axis=2, dtype=float)


def _reply(games: GameArray, opponent: Agent) -> None:
    opponent.reply(games, games.rows_to_move(games.all_rows, learner=False))


@jit
def _lay_out(
    records: np.ndarray,
    actions: np.ndarray,
    states: np.ndarray,
    recycled: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    seed: np.uint64,
) -> None:
    """For each event, copies of its end, and copies of its start that go on with other cards."""
    copies = len(records) // len(starts)
    for row in range(len(records)):
        record, event, sample = records[row], row // copies, row % copies
        start, has_come = starts[event], 2 * sample < copies
        at = ends[event] if has_come else max(start, 0)
        record.agent_seed = derive(derive(seed, LUCK, start + 1), LUCK, sample)
        record.game, record.length = states[at], at
        if not has_come and start == THE_DEAL:
            deal(record.game, record.agent_seed)
        elif record.game.status == PLAYING:
            redeal_face_down(record.game, recycled[at], record.agent_seed)
            if not has_come:
                step(record.game, actions[start])
                record.length += 1


@jit
def _play_a_line(records: np.ndarray, planner: TurnPlanner, line: np.ndarray) -> None:
    for row in range(len(records)):
        game = records[row].game
        if is_live(records[row]) and game.to_move == records[row].seat:
            play_line(game, line, best_line(game, planner, np.uint64(0), line))


def _known_opponent(result: Evaluation) -> Agent | None:
    """The very one that played, if it is built in and quick."""
    names = result.opponents
    if not all(is_built_in(name) and not name.startswith("search") for name in names):
        return None
    specs = list(map(BuiltIn, names))
    is_one = result.opponent == names[0]
    _, opponent, _ = load_sides([GREEDY], specs[0] if is_one else specs, result.rules)
    return opponent if fingerprint(opponent) == result.fingerprints[1] else None


def _may_know_the_cards(result: Evaluation) -> bool:
    """To such a player no card is chance. Before fingerprints, any agent of a user's saw them."""
    names = result.agent, *result.opponents
    is_old = None in result.fingerprints and not all(map(is_built_in, names))
    return is_old or any(SEES_HIDDEN_CARDS in name for name in names)
