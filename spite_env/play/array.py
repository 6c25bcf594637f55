"""An array of games, a row each. Every game, batch and environment is an adapter over one."""

import copy
from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np

from spite_env.encodings.tensor import FURTHER_SEAT, SIDES, TENSOR
from spite_env.engine.generator import ROW
from spite_env.errors import InputError, brief
from spite_env.inputs.checks import (
    check_choice,
    check_flag,
    check_integer,
    check_number,
    is_sequence,
)
from spite_env.inputs.limits import MAX_ACTIONS, MAX_BATCH, MAX_LOG_BYTES, MAX_REWARD, MAX_THREADS
from spite_env.jit.records import as_bytes
from spite_env.notation.positions import Position
from spite_env.notation.records import game_type, read_position, switches, write_position
from spite_env.notation.refusals import explain_illegal
from spite_env.notation.transcripts import Reply
from spite_env.play import array_kernels as kernels
from spite_env.play.guard import Guard, cut_short
from spite_env.play.seeds import derive_seeds, resolve_seed
from spite_env.switches import Rules, RulesLike

DEFAULT_MAX_ACTIONS = 2000
FLOAT32, INT8 = np.dtype(np.float32), np.dtype(np.int8)  # Quicker than a look-up at each step.
# A longer turn would have to play out hundreds of fresh hands in a row.
LONGEST_TURN = 2048


def check_log_size(games: int, actions: int) -> None:
    if games * actions > MAX_LOG_BYTES:
        raise InputError(
            f"recording {games:,} games of {actions:,} actions is over the limit of "
            f"{MAX_LOG_BYTES >> 30} GiB; lower one of them"
        )


class GameArray:
    """The records, and what lies outside them: action logs, start positions, memories and replies.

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
        check_log_size(size, max_actions * check_flag("record", record))
        self.rules = Rules.parse(rules)
        self.tensor_size = TENSOR.size + (self.rules.players - SIDES) * FURTHER_SEAT.size
        self.threads = check_integer("threads", threads, 1, MAX_THREADS)
        self.raises = (
            check_choice("illegal_action", illegal_action, ["forfeit", "raise"]) == "raise"
        )
        self.all_rows = np.arange(size, dtype=np.int64)
        self.log, self.log_may_grow = np.zeros((size, 0), np.uint8), False
        self.guard = Guard()
        self.starts: dict[int, Position] = {}
        self.memories: dict[int, dict[int, Any]] = {}  # Agents' states, by row and then by seat.
        self.replies: dict[int, list[Reply]] = {}  # What language models wrote, by row.
        self.past: tuple[np.ndarray, bytes] | None = None  # See `history.keep_moves`.
        self.game_type = game_type(self.rules)
        self.records = np.zeros(size, kernels.RECORD[self.game_type])
        self.records["game"]["rules"] = switches(self.rules)
        self.records["max_actions"] = max_actions
        self.records["draw_reward"] = draw_reward
        self.records["progress_reward"] = progress_reward
        self.has_warned_of_forfeit = False
        if record:
            self.keep_log()

    def __len__(self) -> int:
        return len(self.records)

    def __getstate__(self) -> dict[str, Any]:
        with self.guard.lock:
            return self.__dict__ | {"records": self.records.copy()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        # Ray and joblib hand back read-only arrays, and Numba is slow to match a copied dtype.
        self.game_type = game_type(self.rules)
        self.records = self.records.copy().view(kernels.RECORD[self.game_type])
        self.log, self.all_rows = self.log.copy(), self.all_rows.copy()

    def check_row(self, index: Any) -> int:
        return check_integer("index", index, 0, len(self) - 1)

    def row_seeds(self, seed: Any) -> list[int | None]:
        """A seed for each row, from a list of them or from one for the whole batch."""
        if not is_sequence(seed):
            return self.drawn_seeds(seed).tolist()
        if len(seed) != len(self):
            raise InputError(f"expected one seed or a list of {len(self)}, not {brief(seed)}")
        return [None if each is None else resolve_seed(each) for each in seed]

    def drawn_seeds(self, seed: Any) -> np.ndarray:
        """The same as an array, with a fresh one for each None."""
        is_whole = isinstance(seed, np.ndarray) and seed.dtype.kind in "iu"
        if is_whole and seed.shape == (len(self),) and (seed >= 0).all():
            return seed.astype(np.uint64)
        if not is_sequence(seed):
            return derive_seeds(resolve_seed(seed), ROW, self.all_rows)
        return np.array([resolve_seed(each) for each in self.row_seeds(seed)], np.uint64)

    def seed(self, rows: np.ndarray, seeds: Sequence[int] | np.ndarray) -> None:
        """Make each seed that of its row's next game, and the source of the later ones."""
        self.records["row_seed"][rows] = np.array(seeds, np.uint64)
        self.records["deals"][rows] = 0

    def start(
        self,
        seeds: Sequence[int] | np.ndarray,
        *,
        seats: int | np.ndarray | Literal["random"] = 0,
        agent_seeds: np.ndarray | None = None,
    ) -> Self:
        """Deal each row the game of its seed, and seat its learner."""
        self.seed(self.all_rows, seeds)
        self.deal(self.all_rows)
        if isinstance(seats, str):
            kernels.seat_learners(self.records, self.all_rows, kernels.RANDOM_SEAT)
        else:
            self.records["seat"] = seats
        if agent_seeds is not None:
            self.records["agent_seed"] = agent_seeds
        return self

    def allow(self, actions: int, *, agent_seed: int | None = None) -> int:
        """Let a lone row log that many more actions, and no more. Tells where they will start.

        With `agent_seed`, a compiled agent's noise depends on that alone, and not on the history.
        """
        if agent_seed is not None:
            self.records["length"], self.records["agent_seed"] = 0, agent_seed
        played, logged = self.records["length"].item(), self.log
        self.records["log_has_gap"] |= played > logged.shape[1]
        self.log = np.zeros((1, played + actions), np.uint8)
        self.log[:, : min(played, logged.shape[1])] = logged[:, :played]
        self.records["max_actions"] = played + actions
        return played

    def begin_reset(self, rows: np.ndarray) -> None:
        """After an interruption nobody knows which games it struck, so all must start anew."""
        if self.guard.needs_reset and len(rows) < len(self):
            raise cut_short()
        self.guard.needs_reset = False

    def deal(self, rows: np.ndarray) -> None:
        if self.starts or self.memories or self.replies:
            for row in rows.tolist():
                self.starts.pop(row, None)
                self.memories.pop(row, None)
                self.replies.pop(row, None)
        kernels.deal_rows(self.records, rows)

    def lay_out(self, row: int, position: Position) -> None:
        """Start a row's next game from a position that `parse_position` has passed."""
        laid = self.records[row : row + 1].copy()  # So that Ctrl-C cannot leave half a table.
        write_position(laid[0]["game"], position, self.rules)
        kernels.begin_from_position(laid, 0)
        self.records[row] = laid[0]
        self.starts[row] = position
        self.memories.pop(row, None)
        self.replies.pop(row, None)

    def position(self, row: int) -> Position:
        with self.guard.lock:
            return read_position(self.records[row]["game"], self.rules)

    def keep_log(self) -> None:
        """Keep the actions from now on. Games that have begun lack theirs."""
        if self.log.shape[1] == 0:
            limit = int(self.records["max_actions"][0])
            # A batch's log grows with its games, which seldom come near a high limit.
            width = limit if len(self) == 1 else min(limit, 2 * LONGEST_TURN)
            self.records["log_has_gap"] = self.records["length"] > 0
            self.log, self.log_may_grow = np.zeros((len(self), width), np.uint8), width < limit

    def make_room(self) -> None:
        """Widen the log, if need be, to hold another turn of every game."""
        if (
            self.log_may_grow
            and self.records["length"].max(initial=0) + LONGEST_TURN > self.log.shape[1]
        ):
            self.log = np.pad(self.log, [(0, 0), (0, self.log.shape[1])])

    def actions(self, row: int) -> list[int] | None:
        """The row's actions so far, or None if they were not kept."""
        length = self.records["length"][row]
        is_whole = length <= self.log.shape[1] and not self.records["log_has_gap"][row]
        return self.log[row, :length].tolist() if is_whole else None

    def on_one_thread(self) -> "GameArray":
        """The very same games, for work that already has a thread of its own."""
        same = object.__new__(GameArray)
        same.__dict__.update(self.__dict__, threads=1)
        return same

    def extract(self, row: int) -> "GameArray":
        """A copy of one row, free of its limit on actions, of any forfeit, and of replies."""
        lone = self.on_one_thread()
        lone.records = np.empty(1, self.records.dtype)
        with self.guard.lock:
            length = kernels.extract_row(self.records, row, lone.records)
            lone.log = self.log[row : row + 1, :length].copy()
            lone.starts = {0: copy.deepcopy(self.starts[row])} if row in self.starts else {}
        lone.memories, lone.replies = {}, {}
        lone.all_rows, lone.guard, lone.log_may_grow = self.all_rows[:1], Guard(), False
        return lone

    def take(self, rows: np.ndarray) -> "GameArray":
        """Copies of these rows, with their limits and rewards, but not what agents remember."""
        copies = self.on_one_thread()
        copies.records, copies.threads = np.empty(len(rows), self.records.dtype), self.threads
        with self.guard.lock:
            kernels.take_rows(self.records, rows, copies.records)
            copies.log, copies.guard = self.log.take(rows, axis=0), copy.copy(self.guard)
            listed = enumerate(rows.tolist() if self.starts else [])
            copies.starts = {to: self.starts[row] for to, row in listed if row in self.starts}
        copies.all_rows, copies.memories = np.arange(len(rows), dtype=np.int64), {}
        copies.replies, copies.past = {}, None
        return copies

    def states(self, rows: np.ndarray) -> np.ndarray:
        """Copies of the rows' games, without their seeds, limits and rewards."""
        return as_bytes(self.records["game"])[rows].view(self.game_type)

    def rows_to_move(self, rows: np.ndarray, *, learner: bool) -> np.ndarray:
        """Those of the rows where the learner's seat, or else another, is to move."""
        kept = np.empty_like(rows)
        return kept[: kernels.keep_rows_to_move(self.records, rows, learner, kept)]

    def why_illegal(self, row: int, action: int) -> str:
        reason = explain_illegal(self.position(row), self.rules, action)
        return f"action {action} is illegal: {reason}"
