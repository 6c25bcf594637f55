"""Many games at once, with every player in the caller's hands."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, Never, Self, cast

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike

from spite_env.encodings.observations import Observation
from spite_env.errors import InputError, brief
from spite_env.inputs.checks import check_integer, check_keywords
from spite_env.inputs.limits import MAX_ACTIONS
from spite_env.notation.actions import check_actions
from spite_env.play import array_kernels as kernels
from spite_env.play.adapters import GamesAdapter, Opponent, adapt
from spite_env.play.agent import Agent
from spite_env.play.array import DEFAULT_MAX_ACTIONS, GameArray, check_log_size
from spite_env.play.copies import fill, keys_of, resampled
from spite_env.play.encoder_kernels import LEARNER, MOVER
from spite_env.play.encoders import Encoded, find_encoding, full_states, state_space
from spite_env.play.encoding import Encoding, EncodingLike
from spite_env.play.game import Episode, Game, copy_of_row, episode_of, game_from_row
from spite_env.play.guard import cut_short, exclusive
from spite_env.play.lineup import as_one_opponent, is_lineup
from spite_env.play.playouts import play_on
from spite_env.play.rows import rows_to_take, seats_for, select_rows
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
        games = GameArray(
            size,
            rules=rules,
            max_actions=max_actions,
            draw_reward=draw_reward,
            progress_reward=progress_reward,
            illegal_action=illegal_action,
            record=record,
            threads=threads,
        )
        self._show(games, encoding)
        games.start(games.drawn_seeds(seed))

    def _show(self, games: GameArray, encoding: EncodingLike) -> Self:
        self._games, self._guard = games, games.guard
        self._encoder = find_encoding(encoding).for_rules(games.rules)
        return self

    @classmethod
    def _over(cls, games: GameArray, encoding: EncodingLike) -> Self:
        return object.__new__(cls)._show(games, encoding)

    @classmethod
    def from_games(cls, games: "Iterable[Game] | GameBatch", **options: object) -> Self:
        """Make a batch of exact copies of some games, hidden cards and future shuffles included.

        Args:
            games: `Game`s with the same rules, or another batch.
            **options: The keywords of `GameBatch`, other than `seed` and `rules`, with its defaults
                whatever another batch had. Rewards are paid from here on, and `max_actions` counts
                from the start of each game.

        Returns:
            A batch with a row for each game.

        Raises:
            InputError: If there is no game, the rules differ, or for a bad option.

        Examples:
            >>> from spite_env import Game, GameBatch
            >>> games = [Game(seed=0), Game(seed=1)]
            >>> GameBatch.from_games(games, encoding="relative").observe().shape
            (2, 118)
        """
        if given := options.keys() & {"size", "seed", "rules"}:
            raise InputError(f"from_games takes no {min(given)}: the games have their own")
        sources = _copies_of(games)
        batch = cls(sum(map(len, sources)), seed=0, rules=sources[0].rules, **cast(Any, options))
        fill(batch._games, sources)
        return batch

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

    @property
    def is_over(self) -> np.ndarray:
        """For each game, whether it is terminated or truncated."""
        kernels.write_ended(self._games.records, ended := np.empty(len(self), np.bool_))
        return ended

    def observe(
        self, player: ArrayLike | None = None, *, out: Observation | None = None
    ) -> Observation:
        """Show what a player sees in each game.

        Args:
            player: One seat, or a seat for each game. By default the player to move.
            out: Your own array to write into, or for `moves` a dict of them.

        Returns:
            The observations, with a row for each game, in fresh arrays or in `out`.

        Raises:
            InputError: If there is no such player, or if `out` has another shape or type, or is not
                writable and contiguous.
        """
        games = self._games
        if player is None:
            return self._encoder.observe(games, games.all_rows, out)
        seats, games = self._seats(player), games.take(games.all_rows)
        games.records["seat"] = seats
        return self._encoder.observe(games, games.all_rows, out, LEARNER)

    def keys(self, player: ArrayLike | None = None) -> np.ndarray:
        """Name what a player sees in each game, for a search tree or a cache.

        Args:
            player: One seat, or a seat for each game. By default the player to move.

        Returns:
            A uint64 hash for each game. Two are equal where `Game.view` is, and otherwise hardly
            ever. They may change from one release to the next.

        Raises:
            InputError: If there is no such player.
        """
        return keys_of(self._games, self._seats(player))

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

    def slot_actions(self) -> np.ndarray:
        """Tell what each slot means in each game.

        Returns:
            For each game and slot, its action among the 142, or −1 if it holds no legal one.
        """
        games, encoder = self._games, self._encoder
        with self._guard.lock:
            slots = encoder.list_slots(games, games.all_rows)
            return Encoded({}, self.action_mask(), slots).legal_actions()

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

    @exclusive
    def play_out(
        self,
        agent: Opponent,
        opponent: Opponent | Sequence[Opponent] | None = None,
        turns: int | None = None,
    ) -> np.ndarray:
        """Let agents play the games on, in place.

        A built-in agent takes its randomness from each row, and copies of a row roll differently.
        An agent with memory starts each call from its `initial_state()`.

        Args:
            agent: Has the seat that is now to move in each game. It is `"greedy"`, `"random"`, what
                `spite_agents.load_agent` gives, or a function or object of yours.
            opponent: Has the other seats, or is a list with one for each. By default `agent`.
            turns: Stop after this many, of any player's, the present one included. By default the
                games are played to the end.

        Returns:
            `rewards[game, player]`, summed over all that was played.

        Raises:
            InputError: For a bad agent or `turns`, and if an agent fails. After a failure, or while
                another thread is stepping, it is as for `step`.

        Examples:
            >>> from spite_env import GameBatch
            >>> GameBatch(64, seed=0).play_out("greedy").shape
            (64, 2)
        """
        if self._guard.needs_reset:
            raise cut_short()
        turns = None if turns is None else check_integer("turns", turns, 0, MAX_ACTIONS)
        player = others = _as_agent(agent, "agent")
        if is_lineup(opponent):
            others = as_one_opponent(list(map(_as_agent, cast(Sequence, opponent))), self.rules)
        elif opponent is not None and opponent is not agent:
            others = _as_agent(cast(Opponent, opponent))
        player.check_table(self.rules)
        others.check_table(self.rules)
        return play_on(self._games, player, others, turns)

    def take(self, rows: ArrayLike) -> Self:
        """Copy some games, hidden cards and future shuffles included.

        Args:
            rows: Row numbers, which may repeat, or a bool for each row. They may choose none.

        Returns:
            A new batch with those games in that order, and with this one's options.

        Raises:
            InputError: If there is no such row, or for more games than a batch can hold.

        Examples:
            >>> from spite_env import GameBatch
            >>> len(GameBatch(2, seed=0).take([0, 0, 1]))
            3
        """
        chosen = rows_to_take(rows, len(self))
        check_log_size(len(chosen), self._games.log.shape[1])
        return self._over(self._games.take(chosen), self._encoder)

    def resample(self, player: ArrayLike | None, seed: int | ArrayLike | None = None) -> Self:
        """Guess the cards that a player cannot see, in each game.

        Args:
            player: One seat, a seat for each game, or None for the player to move.
            seed: Decides the guesses, which differ from row to row. With a seed for each row, they
                are those of `Game.resample`. By default it is a fresh one.

        Returns:
            A new batch that looks the same to the player, with the hidden cards dealt anew,
            uniformly. Its episodes have the true actions, but cannot be played again or saved.

        Raises:
            InputError: For a bad player or seed.

        Examples:
            >>> from spite_env import GameBatch
            >>> batch = GameBatch(64, seed=0)
            >>> bool((batch.resample(0).keys(0) == batch.keys(0)).all())
            True
        """
        games = resampled(self._games, self._seats(player), self._games.drawn_seeds(seed))
        return self._over(games, self._encoder)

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

    def _seats(self, player: ArrayLike | None) -> np.ndarray:
        return self.to_move if player is None else seats_for(player, len(self), self.rules.players)


GamesAdapter.make_batch = GameBatch._over


def live_states(batch: GameBatch) -> tuple[np.ndarray, np.ndarray, int]:
    """The way to the engine, for our agents: the live games, which they are, and the threads."""
    with batch._guard.lock:
        is_live = ~batch.is_over
        return batch._games.states(is_live.nonzero()[0]), is_live, batch._games.threads


def _as_agent(agent: Opponent, role: str = "opponent") -> Agent:
    """An `Agent` is not seeded here, so it needs no generator of its own."""
    return agent if isinstance(agent, Agent) else adapt(agent, role=role)


def _copies_of(games: Any) -> list[GameArray]:
    if isinstance(games, GameBatch):
        return [games._games.take(games._games.all_rows)]
    if not np.iterable(games) or not (copies := list(map(copy_of_row, games))):
        raise InputError(f"expected a list of at least one Game, not {brief(games)}")
    for index, each in enumerate(copies):
        if each.rules != copies[0].rules:
            raise InputError(
                f"a batch has one set of rules, but game 0 has {copies[0].rules} and game {index} "
                f"has {each.rules}"
            )
    return copies
