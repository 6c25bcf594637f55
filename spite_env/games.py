"""An array of episodes. Every game, batch and environment is an adapter over one."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np

from spite_env.actions import check_action
from spite_env.engine import episode as engine
from spite_env.engine.actions import NUM_ACTIONS
from spite_env.engine.generator import ROW
from spite_env.engine.observation import OBSERVATION_SIZE
from spite_env.errors import (
    InputError,
    brief,
    check_choice,
    check_flag,
    check_integer,
    check_number,
    warn,
)
from spite_env.layout import read_position, switches, write_position
from spite_env.limits import MAX_ACTIONS, MAX_BATCH, MAX_LOG_BYTES, MAX_REWARD, MAX_THREADS
from spite_env.position import Position
from spite_env.rules import Rules, RulesLike
from spite_env.seeds import derive_seeds, resolve_seed
from spite_env.sentences import explain_illegal
from spite_env.threads import LIGHT_CHUNK, for_chunks

DEFAULT_MAX_ACTIONS = 2000


class Games:
    """The records, and what lies outside them: action logs and start positions.

    Rows are given as contiguous int64 arrays, and are not checked here.
    """

    def __init__(
        self,
        size: int,
        *,
        rules: RulesLike = "standard",
        max_actions: int = DEFAULT_MAX_ACTIONS,
        draw_reward: float = 0.0,
        progress_reward: float = 0.0,
        illegal_action: str = "forfeit",
        record: bool = False,
        threads: int = 1,
    ) -> None:
        size = check_integer("the number of games", size, 1, MAX_BATCH)
        max_actions = check_integer("max_actions", max_actions, 1, MAX_ACTIONS)
        draw_reward = check_number("draw_reward", draw_reward, MAX_REWARD)
        progress_reward = check_number("progress_reward", progress_reward, MAX_REWARD)
        if check_flag("record", record) and size * max_actions > MAX_LOG_BYTES:
            raise InputError(
                f"recording {size:,} games of {max_actions:,} actions is over the limit of "
                f"{MAX_LOG_BYTES >> 30} GiB; lower one of them"
            )
        self.rules = Rules.parse(rules)
        self.threads = check_integer("threads", threads, 1, MAX_THREADS)
        self.raises = (
            check_choice("illegal_action", illegal_action, ["forfeit", "raise"]) == "raise"
        )
        self.all_rows = np.arange(size, dtype=np.int64)
        self.log = np.zeros((size, max_actions if record else 0), np.uint8)
        self.starts: dict[int, Position] = {}
        self.records = np.zeros(size, engine.RECORD)
        self.records["game"]["rules"] = switches(self.rules)
        self.records["max_actions"] = max_actions
        self.records["draw_reward"] = draw_reward
        self.records["progress_reward"] = progress_reward
        self._has_warned = False

    def __len__(self) -> int:
        return len(self.records)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        # Ray and joblib hand back read-only arrays, and Numba is slow to match a copied dtype.
        self.records = self.records.copy().view(engine.RECORD)
        self.log, self.all_rows = self.log.copy(), self.all_rows.copy()

    def row_seeds(self, seed: Any) -> list[int | None]:
        """A seed for each row, from a list of them or from one for the whole batch."""
        if isinstance(seed, Sequence) or (isinstance(seed, np.ndarray) and seed.ndim == 1):
            if len(seed) != len(self):
                raise InputError(f"expected one seed or a list of {len(self)}, not {brief(seed)}")
            return [None if each is None else resolve_seed(each) for each in seed]
        return derive_seeds(resolve_seed(seed), ROW, self.all_rows).tolist()

    def seed(self, rows: np.ndarray, seeds: Sequence[int] | np.ndarray) -> None:
        """Make each seed that of its row's next game, and the source of the later ones."""
        self.records["row_seed"][rows] = np.array(seeds, np.uint64)
        self.records["deals"][rows] = 0

    def deal(self, rows: np.ndarray) -> None:
        if self.starts:
            for row in rows.tolist():
                self.starts.pop(row, None)
        engine.deal_rows(self.records, rows)

    def lay_out(self, row: int, position: Position) -> None:
        """Start a row's next game from a position that `parse_position` has passed."""
        write_position(self.records[row]["game"], position)
        engine.begin_from_position(self.records, row)
        self.starts[row] = position

    def position(self, row: int) -> Position:
        return read_position(self.records[row]["game"])

    def actions(self, row: int) -> list[int] | None:
        """The row's actions so far, or None if they were not kept."""
        length = self.records["length"][row]
        return self.log[row, :length].tolist() if length <= self.log.shape[1] else None

    def on_one_thread(self) -> "Games":
        """The very same games, for work that already has a thread of its own."""
        same = object.__new__(Games)
        same.__dict__.update(self.__dict__, threads=1)
        return same

    def extract(self, row: int) -> "Games":
        """A copy of one row, free of the episode's limit and forfeit."""
        lone = self.on_one_thread()
        lone.records = self.records[row : row + 1].copy()
        lone.records["max_actions"], lone.records["forfeiter"] = MAX_ACTIONS, engine.NOBODY
        lone.log = self.log[row : row + 1, : lone.records["length"][0]].copy()
        lone.all_rows = self.all_rows[:1]
        lone.starts = {0: copy.deepcopy(self.starts[row])} if row in self.starts else {}
        return lone

    def observe(self, rows: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """What the player to move sees in each row."""
        seen = _buffer(out, (len(rows), OBSERVATION_SIZE), np.float32)
        self.spread(lambda part: engine.observe_rows(self.records, rows[part], seen[part]), rows)
        return seen

    def masks(self, rows: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        masks = _buffer(out, (len(rows), NUM_ACTIONS), np.bool_)
        engine.mask_rows(self.records, rows, masks.view(np.int8))
        return masks

    def spread(self, work: Any, rows: np.ndarray) -> None:
        for_chunks(work, len(rows), LIGHT_CHUNK, self.threads)

    def rows_to_move(self, rows: np.ndarray, *, learner: bool) -> np.ndarray:
        """Those of the rows where the learner's seat, or else the other, is to move."""
        kept = np.empty_like(rows)
        return kept[: engine.keep_rows_to_move(self.records, rows, learner, kept)]

    def refuse_bad_actions(self, actions: np.ndarray) -> None:
        """Raise before any row is stepped, so that an error changes nothing."""
        row = engine.first_refused(self.records, actions, self.raises)
        if row == engine.NO_ROW:
            return
        try:
            raise InputError(self.why_illegal(row, check_action(actions[row])))
        except InputError as error:
            raise InputError(f"game {row}: {error}" if len(self) > 1 else str(error)) from None

    def why_illegal(self, row: int, action: int) -> str:
        reason = explain_illegal(self.position(row), self.rules, action)
        return f"action {action} is illegal: {reason}"

    def warn_of_forfeit(self, row: int, action: int, advice: str) -> None:
        if not self._has_warned:
            self._has_warned = True
            message = f"{self.why_illegal(row, action)}. It forfeits the game. {advice}"
            warn(f"{message} This warning is given once.")


def _buffer(out: Any, shape: tuple[int, ...], dtype: type) -> np.ndarray:
    if out is None:
        return np.empty(shape, dtype)
    is_array = isinstance(out, np.ndarray)
    if not is_array or out.shape != shape or out.dtype != dtype or not out.flags.carray:
        raise InputError(
            f"out must be a writable, contiguous {np.dtype(dtype)} array of shape {shape}"
        )
    return np.asarray(out)
