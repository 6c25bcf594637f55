"""Many games at once, with both players in the caller's hands."""

from collections.abc import Sequence
from typing import Any, Literal, Never

import numpy as np
from gymnasium.spaces import Box

from spite_env.encodings.observations import Observation
from spite_env.encodings.state import STATE
from spite_env.engine.state import PLAYERS
from spite_env.errors import InputError
from spite_env.inputs.checks import check_keywords
from spite_env.notation.actions import check_actions
from spite_env.play import array_kernels as kernels
from spite_env.play.array import DEFAULT_MAX_ACTIONS, GameArray
from spite_env.play.encoder_kernels import MOVER
from spite_env.play.encoders import find_encoding, full_states
from spite_env.play.encoding import Encoding, EncodingLike
from spite_env.play.game import Episode, Game, episode_of, game_from_row
from spite_env.play.guard import cut_short, exclusive
from spite_env.play.seeds import resolve_seed
from spite_env.switches import Rules, RulesLike


class GameBatch:
    """A batch for self-play, in which each row shows the side of its player `to_move`.

    Observation: `observe()` is float32 [size, 601], and `action_mask()` is bool [size, 142].
        Another `encoding` has other shapes, and `state()` has the hidden cards too.
    Actions: for each row, an index into its mask. An illegal one forfeits that game.
    Rewards: [size, 2], by seat: +1 and -1 for a win, and `draw_reward` and `progress_reward`.
    Ending: as in `spite_env.env`. An ended game stays as it is, and pays no more, until `reset`.
    Keywords: `seed` is one or a list. `record` keeps the actions, for `episode`.

    >>> batch = GameBatch(64, seed=0)
    >>> rewards, terminated, truncated = batch.step(batch.action_mask().argmax(axis=1))
    >>> batch.reset(terminated | truncated)
    """

    def __init__(
        self,
        size: int,
        *,
        seed: int | Sequence[int] | None = None,
        rules: RulesLike = "standard",
        max_actions: int = DEFAULT_MAX_ACTIONS,
        draw_reward: float = 0.0,
        progress_reward: float = 0.0,
        illegal_action: Literal["forfeit", "raise"] = "forfeit",
        record: bool = False,
        threads: int = 1,
        encoding: EncodingLike = "tensor",
        **unknown: Never,
    ) -> None:
        check_keywords(GameBatch, unknown)
        self._encoder = find_encoding(encoding)
        self._games = games = GameArray(
            size,
            rules=rules,
            max_actions=max_actions,
            draw_reward=draw_reward,
            progress_reward=progress_reward,
            illegal_action=illegal_action,
            record=record,
            threads=threads,
        )
        self._guard = games.guard
        games.start([resolve_seed(each) for each in games.row_seeds(seed)])

    def __len__(self) -> int:
        return len(self._games)

    @property
    def rules(self) -> Rules:
        return self._games.rules

    @property
    def encoding(self) -> Encoding:
        return self._encoder

    @property
    def state_space(self) -> Box:
        """That of one row of `state()`."""
        return STATE.space()

    @property
    def to_move(self) -> np.ndarray:
        return self._games.records["game"]["to_move"].astype(np.int64)

    def observe(self, *, out: Observation | None = None) -> Observation:
        """What the player to move sees in each game, in fresh arrays or in `out`."""
        return self._encoder.observe(self._games, self._games.all_rows, out)

    def state(self) -> np.ndarray:
        """Each game with its hidden cards, from the side of the player to move."""
        return full_states(self._games, MOVER)

    def action_mask(self, *, out: np.ndarray | None = None) -> np.ndarray:
        """The legal actions of each game. An ended game has none."""
        return self._encoder.masks(self._games, self._games.all_rows, out)

    @exclusive
    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Play an action in each live game. Gives rewards[game, player], terminated, truncated."""
        games, encoder = self._games, self._encoder
        if self._guard.needs_reset:
            raise cut_short()
        chosen, rows = check_actions(actions, len(games)), games.all_rows
        actions = encoder.checked_actions(games, rows, encoder.list_slots(games, rows), chosen)
        games.make_room()
        rewards = np.empty((len(games), PLAYERS), np.float32)
        terminated, truncated = np.empty(len(games), np.bool_), np.empty(len(games), np.bool_)
        row = kernels.step_rows(games.records, games.log, actions, rewards, terminated, truncated)
        if row != kernels.NO_ROW:
            encoder.warn_of_forfeit(games, row, chosen[row], "Choose among batch.action_mask().")
        return rewards, terminated, truncated

    @exclusive
    def reset(self, where: Any = None) -> None:
        """Deal the next game in some rows: a bool for each row, or row numbers, or None for all."""
        rows = select_rows(where, len(self))
        self._games.begin_reset(rows)
        self._games.deal(rows)

    def game(self, index: int) -> Game:
        """A copy of one game."""
        return game_from_row(self._games.extract(self._games.check_row(index)))

    def episode(self, index: int) -> Episode:
        """One game so far. It needs `record=True`."""
        return episode_of(self._games, self._games.check_row(index))


def select_rows(where: Any, size: int) -> np.ndarray:
    if where is None:
        return np.arange(size)
    try:
        chosen = np.asarray(where)
    except (ValueError, TypeError, RuntimeError):
        chosen = np.asarray(None)
    if chosen.dtype == np.bool_ and chosen.shape == (size,):
        return chosen.nonzero()[0]
    are_numbers = chosen.ndim <= 1 and (chosen.dtype.kind in "iu" or chosen.size == 0)
    if are_numbers and all(0 <= row < size for row in chosen.flat):
        rows = np.unique(chosen.astype(np.int64))
        if len(rows) == chosen.size:  # Repeats suggest flags of 0 and 1, which would be misread.
            return rows
    raise InputError(f"choose rows with {size} bools, or with distinct numbers below {size}")
