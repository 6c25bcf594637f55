"""One learner against an opponent, in each of many games: seats, replies and redeals.

The Gymnasium, vector and SB3 environments are adapters over this.
"""

from typing import Any, Literal, NamedTuple, TypedDict
from weakref import WeakValueDictionary

import numpy as np

from spite_env.adapters import as_opponent
from spite_env.engine import duel as engine
from spite_env.engine.actions import NUM_ACTIONS
from spite_env.engine.episode import NO_ROW, NOBODY, write_outcomes
from spite_env.engine.generator import AGENT
from spite_env.engine.observation import OBSERVATION_SIZE
from spite_env.episode import Episode, episode_of
from spite_env.errors import InputError, PlayError, check_choice, check_keys, warn
from spite_env.game import require_unfinished
from spite_env.games import FLOAT32, INT8, Games
from spite_env.guard import cut_short
from spite_env.opponent import Opponent
from spite_env.position import Position
from spite_env.rules import RulesLike
from spite_env.seeds import derive_seed, resolve_seed

FORFEIT_ADVICE = (
    "Choose among info['action_mask'] or env.unwrapped.action_masks(). With MaskablePPO, use "
    "MaskableEvalCallback in place of EvalCallback, and give predict() its action_masks. For a "
    "learner that knows no masks, wrap the environment in spite_env.ReplaceIllegalActions."
)
# By the id of a user's agent with a generator of its own: the duel that seeded it last.
_seeded_by: "WeakValueDictionary[int, Duel]" = WeakValueDictionary()


class DuelOptions(TypedDict, total=False):
    """The keywords of every environment that has an opponent."""

    rules: RulesLike
    opponent: Any
    seat: Literal[0, 1, "random"]
    max_actions: int
    draw_reward: float
    progress_reward: float
    illegal_action: Literal["forfeit", "raise"]


def refuse_setting(name: str, *others: str) -> None:
    """For a batch's `set_attr`, which would take a new setting and not heed it."""
    if name in (*DuelOptions.__annotations__, *others):
        raise InputError(f"{name} cannot be set: call set_opponent, or make a new batch")


class Report(NamedTuple):
    observations: np.ndarray
    masks: np.ndarray
    rewards: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray

    @classmethod
    def empty(cls, size: int) -> "Report":
        return cls(
            np.empty((size, OBSERVATION_SIZE), np.float32),
            np.empty((size, NUM_ACTIONS), np.int8),
            np.empty(size, np.float64),
            np.empty(size, np.bool_),
            np.empty(size, np.bool_),
        )


class Duel:
    def __init__(
        self, size: int, options: DuelOptions, *, record: bool = False, threads: int = 1
    ) -> None:
        check_keys("the environment's keywords", options, DuelOptions.__annotations__)
        # With a draw worth 0, learners find out how to force one, and never learn to win.
        settings: dict[str, Any] = {"draw_reward": -1.0, **options}
        seat = check_choice("seat", settings.pop("seat", "random"), [0, 1, "random"])
        self._seat = engine.RANDOM_SEAT if seat == "random" else seat
        self._opponent = as_opponent(settings.pop("opponent", "greedy"))
        self.games = Games(size, record=record, threads=threads, **settings)
        self._retiring: list[tuple[Opponent, np.ndarray]] = []  # With the rows still theirs.
        self._scratch = np.empty(size, np.int64)
        self._is_seeded = self._has_warned_of_sharing = False

    def __setstate__(self, state: dict[str, Any]) -> None:
        # The arrays may come back read-only.
        retiring = [(old, rows.copy()) for old, rows in state["_retiring"]]
        self.__dict__.update(state, _scratch=state["_scratch"].copy(), _retiring=retiring)

    def set_opponent(self, agent: Any) -> None:
        """Each row meets the new opponent from its next deal on."""
        opponent = as_opponent(agent)
        with self.games.guard.lock:
            rows = np.ones(len(self.games), np.bool_)
            for _, taken in self._retiring:
                rows &= ~taken
            self._retiring.append((self._opponent, rows))
            self._opponent = opponent
            self._seed_opponent()

    def reset(self, rows: np.ndarray, seeds: list[int | None], position: Position | None) -> None:
        """Start new games. `seeds` has an entry for every row; None continues the row's stream."""
        games = self.games
        if len(rows) < len(games):
            self.require_started()
        require_unfinished(position, games.rules)
        games.begin_reset(rows)
        seeded = [row for row in rows.tolist() if seeds[row] is not None or not self._is_seeded]
        if seeded:
            games.seed(np.array(seeded), [resolve_seed(seeds[row]) for row in seeded])
            self._seed_opponent()
        self._is_seeded = True
        if position is None:
            self.redeal(rows)
        else:
            self._start_from(rows, position)

    def redeal(self, rows: np.ndarray) -> None:
        """Deal until each row has a live game: the opponent can win before the learner moves."""
        while len(rows):
            self.games.deal(rows)
            rows = self._open(rows, self._seat)

    def step(self, rows: np.ndarray, actions: np.ndarray) -> bool:
        """Play those rows that are live, and the replies. Tells whether any row forfeited."""
        games = self.games
        if not self._is_seeded:
            self.require_started()
        if games.guard.needs_reset:
            raise cut_short()
        if games.raises or len(actions) > 1 or not 0 <= actions.item() < NUM_ACTIONS:
            games.refuse_bad_actions(rows, actions)
        if games.log_may_grow:
            games.make_room()
        replies, forfeited = engine.move_learners(
            games.records, games.log, rows, actions, self._scratch
        )
        if replies:
            self._reply(self._scratch[:replies])
        if forfeited != NO_ROW:
            games.warn_of_forfeit(forfeited, actions[forfeited], FORFEIT_ADVICE)
        return forfeited != NO_ROW

    def report(self, out: Report) -> Report:
        """Every row as its learner sees it, with the reward earned since the last report."""
        records, rows = self.games.records, self.games.all_rows
        if self.games.threads == 1:
            engine.report_rows(records, rows, *out)
        else:
            self.games.spread(lambda part: engine.report_rows(records, rows[part], *out), rows)
        return out

    def report_one(self) -> tuple[np.ndarray, np.ndarray, float, bool, bool]:
        """`report` for a lone game, in half the time."""
        observation, mask = np.empty(OBSERVATION_SIZE, FLOAT32), np.empty(NUM_ACTIONS, INT8)
        reward, terminated, truncated = engine.report_one(self.games.records, observation, mask)
        return observation, mask, reward, terminated, truncated

    def restart(self, rows: np.ndarray, report: Report) -> None:
        """Redeal ended rows, and show the new games in the report. Its rewards and flags stay."""
        self.redeal(rows)
        unwanted = [np.empty_like(column) for column in report[2:]]
        engine.report_rows(self.games.records, rows, report.observations, report.masks, *unwanted)

    def masks(self) -> np.ndarray:
        self.require_started()
        masks, guard = np.empty((len(self.games), NUM_ACTIONS), np.bool_), self.games.guard
        with guard.lock:
            if guard.needs_reset or guard.is_changing:
                raise cut_short()
            engine.mask_learners(self.games.records, masks.view(np.int8))
        return masks

    def outcomes(self) -> np.ndarray:
        """+1 where the learner has won, -1 where it has lost, else 0."""
        outcomes = np.empty(len(self.games), np.int64)
        write_outcomes(self.games.records, outcomes)
        return outcomes

    def forfeits(self) -> np.ndarray:
        return self.games.records["forfeiter"] != NOBODY

    def seat(self, row: int) -> int:
        return int(self.games.records["seat"][row])

    def episode(self, row: int) -> Episode:
        self.require_started()
        opponent = next((old for old, rows in self._retiring if rows[row]), self._opponent)
        players = ("learner", opponent.name) if self.seat(row) == 0 else (opponent.name, "learner")
        return episode_of(self.games, row, players)

    def require_started(self) -> None:
        if not self._is_seeded:
            raise InputError("no game has started: call reset() first")

    def _seed_opponent(self) -> None:
        self._opponent.seed(derive_seed(int(self.games.records["row_seed"][0]), AGENT))
        if self._opponent.seeded_object is not None:
            _seeded_by[id(self._opponent.seeded_object)] = self

    def _warn_if_shared(self) -> None:
        is_shared = _seeded_by.get(id(self._opponent.seeded_object), self) is not self
        if is_shared and not self._has_warned_of_sharing:
            self._has_warned_of_sharing = True
            warn(
                f"another environment has seeded the opponent {self._opponent.name} since this one "
                "did, so each changes the other's games; give each its own copy.deepcopy(agent)"
            )

    def _start_from(self, rows: np.ndarray, position: Position) -> None:
        for row in rows.tolist():
            self.games.lay_out(row, position)
        seat = position["to_move"] if self._seat == engine.RANDOM_SEAT else self._seat
        if len(self._open(rows, seat)):
            raise PlayError("bad position: the game is over before the learner's first move")

    def _open(self, rows: np.ndarray, seat: Any) -> np.ndarray:
        """Seat the learners and play up to their first move. Gives the rows that end before it."""
        if self._retiring:
            for _, taken in self._retiring:
                taken[rows] = False
            self._retiring = [(old, taken) for old, taken in self._retiring if taken.any()]
        engine.seat_learners(self.games.records, rows, seat)
        self._reply(self.games.rows_to_move(rows, learner=False))
        ended = np.empty_like(rows)
        return ended[: engine.open_accounts(self.games.records, rows, ended)]

    def _reply(self, rows: np.ndarray) -> None:
        if self._opponent.seeded_object is not None:
            self._warn_if_shared()
        for old, taken in self._retiring:
            old.play_turns(self.games, rows[taken[rows]])
            rows = rows[~taken[rows]]
        self._opponent.play_turns(self.games, rows)
