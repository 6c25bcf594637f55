"""Many games at once, with every player in the caller's hands."""

from collections.abc import Sequence
from typing import Literal, Never

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike

from spite_env.encodings.observations import Observation
from spite_env.errors import InputError
from spite_env.inputs.checks import check_keywords
from spite_env.notation.actions import check_actions
from spite_env.play import array_kernels as kernels
from spite_env.play.array import DEFAULT_MAX_ACTIONS, GameArray
from spite_env.play.encoder_kernels import MOVER
from spite_env.play.encoders import find_encoding, full_states, state_space
from spite_env.play.encoding import Encoding, EncodingLike
from spite_env.play.game import Episode, Game, episode_of, game_from_row
from spite_env.play.guard import cut_short, exclusive
from spite_env.play.seeds import resolve_seed
from spite_env.switches import Rules, RulesLike


class GameBatch:
    """Many games, with every seat played by the caller.

    Each row shows the side of its player `to_move`. A game is terminated by an empty payoff pile, a
    player with no action or a forfeit, and truncated at `max_actions`. It then has an empty mask,
    ignores its action and pays nothing more, until `reset` is given its row.

    Args:
        size: The number of games, at most 262,144.
        seed: One for the batch, or a list with one for each row. By default a fresh one.
        rules: A preset, with any switches, such as `"malice,payoff_size=10"`.
        max_actions: Truncate a game after this many actions, at most 1,000,000.
        draw_reward: Paid to every player for a draw. A win pays +1, and the others share −1.
        progress_reward: Paid for each card by which a player's payoff pile shrinks, and charged for
            each by which it grows.
        illegal_action: `"forfeit"` loses that game, and warns once. `"raise"` raises and changes
            nothing.
        record: Keep the actions, for `episode`. Games × `max_actions` may then be at most 2³².
        threads: Up to 256. They change the speed, and never the result.
        encoding: `"tensor"`, `"relative"` or `"moves"`.

    Raises:
        InputError: For a bad value or an unknown keyword.

    Examples:
        >>> from spite_env import GameBatch
        >>> batch = GameBatch(64, seed=0)
        >>> rewards, terminated, truncated = batch.step(batch.action_mask().argmax(axis=1))
        >>> batch.reset(terminated | truncated)
        >>> batch.observe().shape
        (64, 601)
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
        self._guard, self._encoder = games.guard, find_encoding(encoding).for_rules(games.rules)
        games.start([resolve_seed(each) for each in games.row_seeds(seed)])

    def __len__(self) -> int:
        return len(self._games)

    @property
    def rules(self) -> Rules:
        """The rules in force."""
        return self._games.rules

    @property
    def encoding(self) -> Encoding:
        """What `observe` shows, and whose slots `step` takes."""
        return self._encoder

    @property
    def state_space(self) -> Box:
        """That of one row of `state()`."""
        return state_space(self.rules)

    @property
    def to_move(self) -> np.ndarray:
        """The seat to move in each game."""
        return self._games.records["game"]["to_move"].astype(np.int64)

    def observe(self, *, out: Observation | None = None) -> Observation:
        """Show what the player to move sees in each game.

        Args:
            out: Your own array to write into, or for `moves` a dict of them.

        Returns:
            The observations, with a row for each game, in fresh arrays or in `out`.

        Raises:
            InputError: If `out` has another shape or type, or is not writable and contiguous.
        """
        return self._encoder.observe(self._games, self._games.all_rows, out)

    def state(self) -> np.ndarray:
        """Show each game with its hidden cards, for a critic.

        Returns:
            For each game a row of `state_space`, from the side of the player to move. It starts
            with the tensor. With two players those are 888 and 601 float32 values.
        """
        return full_states(self._games, MOVER)

    def action_mask(self, *, out: np.ndarray | None = None) -> np.ndarray:
        """Mark the legal actions of each game. An ended game has none.

        Args:
            out: Your own array to write into.

        Returns:
            A bool for each game and slot, in a fresh array or in `out`.

        Raises:
            InputError: If `out` has another shape or type, or is not writable and contiguous.
        """
        return self._encoder.masks(self._games, self._games.all_rows, out)

    @exclusive
    def step(self, actions: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Play an action in each game that has not ended.

        Args:
            actions: An integer for each game: an index into its mask.

        Returns:
            `rewards[game, player]`, and for each game whether it is terminated, and truncated.

        Raises:
            InputError: For actions of another shape or outside the action space, and with
                `illegal_action="raise"` for an illegal one. Also while another thread is stepping,
                and after an interrupted step until all the games have been reset.
        """
        games, encoder = self._games, self._encoder
        if self._guard.needs_reset:
            raise cut_short()
        chosen, rows = check_actions(actions, len(games)), games.all_rows
        actions = encoder.checked_actions(games, rows, encoder.list_slots(games, rows), chosen)
        games.make_room()
        rewards = np.empty((len(games), games.rules.players), np.float32)
        terminated, truncated = np.empty(len(games), np.bool_), np.empty(len(games), np.bool_)
        row = kernels.step_rows(games.records, games.log, actions, rewards, terminated, truncated)
        if row != kernels.NO_ROW:
            encoder.warn_of_forfeit(games, row, chosen[row], "Choose among batch.action_mask().")
        return rewards, terminated, truncated

    @exclusive
    def reset(self, where: ArrayLike | None = None) -> None:
        """Deal the next game in some rows.

        Args:
            where: A bool for each row, or distinct row numbers. By default all.

        Raises:
            InputError: If it is neither.
        """
        rows = select_rows(where, len(self))
        self._games.begin_reset(rows)
        self._games.deal(rows)

    def game(self, index: int) -> Game:
        """Copy one game.

        Args:
            index: Its row.

        Returns:
            A game that is apart from the batch.

        Raises:
            InputError: If there is no such row.
        """
        return game_from_row(self._games.extract(self._games.check_row(index)))

    def episode(self, index: int) -> Episode:
        """Give one game so far.

        Args:
            index: Its row.

        Returns:
            What can be saved and replayed.

        Raises:
            InputError: If there is no such row, or without `record=True`.
        """
        return episode_of(self._games, self._games.check_row(index))


def select_rows(where: object, size: int) -> np.ndarray:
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
