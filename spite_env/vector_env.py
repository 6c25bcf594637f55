"""The native Gymnasium vector environment. It behaves as `SyncVectorEnv` does."""

import sys
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Unpack

import numpy as np
from gymnasium import Space
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from spite_env.encodings.observations import Observation, pick
from spite_env.errors import InputError, brief
from spite_env.inputs.checks import check_choice, check_flag, check_integer, is_integer
from spite_env.notation.actions import check_actions
from spite_env.notation.positions import start_position
from spite_env.play.encoders import state_space
from spite_env.play.encoding import Encoding
from spite_env.play.game import Episode, Game, game_from_row
from spite_env.play.guard import cut_short, exclusive
from spite_env.play.rows import select_rows
from spite_env.play.seeds import resolve_seed
from spite_env.play.single_agent import (
    EnvOptions,
    Opponents,
    SingleAgentGames,
    TimeStep,
    refuse_setting,
)
from spite_env.render.viewer import RENDER_FPS, Viewer

_Step = tuple[Observation, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]
_RENDER_MODES = ["ansi", "rgb_array"]
_AUTORESET_MODES = {
    spelling: mode for mode in AutoresetMode for spelling in (mode, mode.value, mode.name.lower())
}


class _NoSuchAttribute(InputError, AttributeError):
    """Wrappers probe for attributes, and expect the second kind."""


class SpiteMaliceVectorEnv(VectorEnv):
    """Many games against an opponent, in one batch: what `gym.make_vec("SpiteMalice-v0")` makes.

    It returns what Gymnasium's `SyncVectorEnv` over `SpiteMaliceEnv` would, with
    `infos["action_mask"]` and `infos["outcome"]`.

    Args:
        num_envs: The number of games, at most 262,144.
        autoreset_mode: When an ended game is dealt anew: `"next_step"`, `"same_step"`,
            `"disabled"`, or an `AutoresetMode`.
        render_mode: `"ansi"` or `"rgb_array"`.
        copy: If false, every call returns the same arrays, overwritten.
        record: Keep the actions, for `episode`. Games × `max_actions` may then be at most 2³².
        threads: Up to 256. They change the speed, and never the result.
        max_episode_steps: Gymnasium's limit, which counts only the learner's steps.
        **options: The keywords of `SpiteMaliceEnv`, but `render_player`.

    Attributes:
        rules (Rules): The rules in force.
        single_state_space (Box): That of one row of `state()`.

    Raises:
        InputError: For a bad value or an unknown keyword.

    Examples:
        >>> import gymnasium, spite_env
        >>> envs = gymnasium.make_vec("SpiteMalice-v0", num_envs=64)
        >>> observations, infos = envs.reset(seed=0)
        >>> observations, rewards, *_, infos = envs.step(infos["action_mask"].argmax(axis=1))
    """

    metadata = {  # noqa: RUF012
        "render_modes": _RENDER_MODES,
        "render_fps": RENDER_FPS,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }
    """Gymnasium's description: the render modes, and the autoreset mode."""

    def __init__(
        self,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        copy: bool = True,
        record: bool = False,
        threads: int = 1,
        max_episode_steps: int | None = None,
        **options: Unpack[EnvOptions],
    ) -> None:
        self._mode = _AUTORESET_MODES[
            check_choice("autoreset_mode", autoreset_mode, _AUTORESET_MODES)
        ]
        self.render_mode = check_choice("render_mode", render_mode, [None, *_RENDER_MODES])
        self._batch = SingleAgentGames(num_envs, options, record=record, threads=threads)
        self._guard = self._batch.games.guard
        self.num_envs, self.rules = len(self._batch.games), self._batch.games.rules
        self._step_limit = _check_step_limit(max_episode_steps)
        self._steps = np.zeros(self.num_envs, np.int64)  # Counted only under a limit.
        self._attributes: dict[str, list[Any]] = {}
        self._reused = None if check_flag("copy", copy) else self._batch.empty_time_step()
        self._ended = np.empty(0, np.int64)
        self._finished: dict[int, Episode] | None = {} if record else None
        self.metadata = {**self.metadata, "autoreset_mode": self._mode}
        self.single_observation_space = self.encoding.observation_space
        self.single_action_space = self.encoding.action_space
        self.single_state_space = state_space(self.rules)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # The arrays may come back read-only.
        reused = state["_reused"] and state["_batch"].empty_time_step()
        arrays = {name: state[name].copy() for name in ("_ended", "_steps")}
        self.__dict__.update(state, **arrays, _reused=reused)

    @cached_property
    def observation_space(self) -> Space:  # type: ignore[override]
        """That of the whole batch. It is made when first asked for, as it takes 6 kB a game."""
        return batch_space(self.single_observation_space, self.num_envs)

    @cached_property
    def state_space(self) -> Space:
        """That of `state()`, for the whole batch."""
        return batch_space(self.single_state_space, self.num_envs)

    @property
    def encoding(self) -> Encoding:
        """What the learners are shown, and whose slots `step` takes."""
        return self._batch.encoder

    @property
    def autoreset_mode(self) -> AutoresetMode:
        """When an ended game is dealt anew."""
        return self._mode

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Call a method, or read an attribute, as if each row were a single environment.

        Args:
            name: That of the method or attribute, or one given to `set_attr`.
            *args: For the method.
            **kwargs: For the method.

        Returns:
            What each row gives.

        Raises:
            InputError: If there is no such name. It is an `AttributeError` too.
        """
        rows = range(self.num_envs)
        if _check_name(name) in self._attributes:
            values = self._attributes[name]
            return tuple(each(*args, **kwargs) if callable(each) else each for each in values)
        match name:
            case "action_masks" | "render" | "state":
                return tuple(getattr(self, name)(*args, **kwargs))
            case "game" | "episode":
                return tuple(getattr(self, name)(row, *args, **kwargs) for row in rows)
            case "seat":
                self._batch.require_started()
                return tuple(map(self._batch.seat, rows))
            case "set_opponent":
                self.set_opponent(*args, **kwargs)
                return (None,) * self.num_envs
            case "observation_space" | "action_space" | "state_space":
                return (getattr(self, f"single_{name}"),) * self.num_envs
            case "rules" | "encoding" | "render_mode" | "metadata" | "spec":
                return (getattr(self, name),) * self.num_envs
        raise _NoSuchAttribute(f"the games have no attribute {brief(name)}")

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """Read an attribute, as if each row were a single environment.

        Args:
            name: As for `call`.

        Returns:
            Its value for each row.

        Raises:
            InputError: If there is no such name. It is an `AttributeError` too.
        """
        return self.call(name)

    def set_attr(self, name: str, values: object) -> None:
        """Keep a value of your own for each row.

        Args:
            name: What `get_attr` will know it by.
            values: A list or tuple with one for each row, or else one value for all.

        Raises:
            InputError: For a setting such as `rules`, which cannot be changed, or a list of another
                length.
        """
        refuse_setting(
            _check_name(name), "render_mode", "game", "autoreset_mode", "max_episode_steps"
        )
        values = values if isinstance(values, list | tuple) else [values] * self.num_envs
        if len(values) != self.num_envs:
            raise InputError(f"expected one value or a list of {self.num_envs}, not {len(values)}")
        self._attributes[name] = list(values)

    def action_masks(self) -> np.ndarray:
        """Mark the legal actions of each game.

        Returns:
            `infos["action_mask"]`, as bool.

        Raises:
            InputError: Before the first `reset`, and after an interrupted step until the next.
        """
        return self._batch.masks()

    def state(self) -> np.ndarray:
        """Show each game with its hidden cards, for a critic.

        It is of the games as they stand, so after a same-step reset it shows the new game.

        Returns:
            For each game, what a single environment's `state()` gives.

        Raises:
            InputError: Before the first `reset`.
        """
        return self._batch.states()

    def game(self, index: int) -> Game:
        """Copy one game.

        Args:
            index: Its row.

        Returns:
            A game that is apart from the batch.

        Raises:
            InputError: If there is no such row, or before the first `reset`.
        """
        self._batch.require_started()
        return game_from_row(self._batch.games.extract(self._batch.games.check_row(index)))

    def episode(self, index: int, *, finished: bool = False) -> Episode:
        """Give one row's game so far.

        Args:
            index: The row.
            finished: Give the last game that the row completed, in place of its current one.

        Returns:
            What can be saved and replayed.

        Raises:
            InputError: If there is no such row or game, or without `record=True`.
        """
        row, finished = self._batch.games.check_row(index), check_flag("finished", finished)
        if self._finished is None:
            raise InputError("this batch does not keep its actions; make it with record=True")
        if finished and row not in self._finished:
            raise InputError(f"row {row} has not finished a game yet")
        return self._finished[row] if finished else self._batch.episode(row)

    def set_opponent(self, opponent: Opponents) -> None:
        """Let each row meet another opponent, from its next deal on.

        Args:
            opponent: Whatever the keyword `opponent` takes.

        Raises:
            InputError: If it is no agent.
        """
        self._batch.set_opponent(opponent)

    @exclusive
    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Observation, dict[str, Any]]:
        """Start new games.

        Args:
            seed: With one seed, a row's games depend on it, the row and their number, not on the
                size of the batch. With a list, each row plays as a single environment with its seed
                would. None continues the sequence.
            options: `"reset_mask"` has a bool for each row, and resets only those. `"position"` is
                as for a single environment.

        Returns:
            The observations, and the infos with their `"action_mask"`.

        Raises:
            InputError: For a bad seed, mask or position, or if the opponent fails.
        """
        games = self._batch.games
        position = start_position(options, games.rules)
        rows = select_rows(options.get("reset_mask") if options else None, self.num_envs)
        seeds: list[Any] = [None] * self.num_envs if seed is None else games.row_seeds(seed)
        self._batch.reset(rows, seeds, position)
        if is_integer(seed):
            super().reset(seed=resolve_seed(seed))
        self._ended, self._steps[rows] = np.setdiff1d(self._ended, rows), 0
        now = self._batch.time_step(self._reused)
        was_reset = np.isin(games.all_rows, rows)
        return now.observations, {"action_mask": now.masks, "_action_mask": was_reset}

    def step(self, actions: ArrayLike) -> _Step:
        """Play an action in each game, and the opponent's replies.

        Args:
            actions: An integer for each game: an index into its mask.

        Returns:
            The observations, the rewards, terminated, truncated and the infos.

        Raises:
            InputError: As a single environment does, for actions of another shape, and without
                autoreset for a game that has ended. After an opponent's error or Ctrl-C in
                mid-step, it refuses until all the games have been reset.
        """
        return self._step_rows(self._batch.games.all_rows, actions)

    @exclusive
    def _step_rows(self, rows: np.ndarray, actions: ArrayLike) -> _Step:
        """TorchRL steps only some rows, and does so without autoreset."""
        if self._guard.needs_reset:
            raise cut_short()
        if self._mode is AutoresetMode.DISABLED and len(self._ended):
            for row in np.intersect1d(self._ended, rows)[:1]:
                raise InputError(f"game {row} has ended: reset it with a reset_mask first")
        if self._step_limit:  # A game that it has truncated is still live, and must not be stepped.
            rows = np.setdiff1d(rows, self._ended, assume_unique=True)
        has_forfeits = self._batch.step(rows, check_actions(actions, self.num_envs))
        if self._mode is AutoresetMode.NEXT_STEP:
            self._batch.redeal(self._ended)
        now = self._batch.time_step(self._reused)
        infos = {"action_mask": now.masks, "_action_mask": np.ones(self.num_envs, np.bool_)}
        if self._step_limit:
            self._count_steps(rows, now.truncated)
        ended = now.terminated | now.truncated
        self._ended = ended.nonzero()[0]
        if len(self._ended):
            infos |= self._finish(ended, has_forfeits, now)
        return now.observations, now.rewards, now.terminated, now.truncated, infos

    def render(self) -> tuple[str | np.ndarray | None, ...]:  # type: ignore[override]
        """Show each table, as `render_mode` says.

        Returns:
            For each game, its text or its picture.

        Raises:
            InputError: Before the first `reset`.
        """
        viewer = Viewer(self.render_mode)
        return tuple(viewer.render(self.game(row), None) for row in range(self.num_envs))

    def _count_steps(self, rows: np.ndarray, truncated: np.ndarray) -> None:
        if self._mode is AutoresetMode.NEXT_STEP:
            self._steps[self._ended] = 0
        self._steps[rows] += 1
        truncated |= self._steps >= self._step_limit

    def _finish(self, ended: np.ndarray, has_forfeits: bool, now: TimeStep) -> dict[str, Any]:
        """The infos of the rows that have just ended. In same-step mode it also redeals them."""
        rows = self._ended
        infos = {"outcome": self._batch.outcomes(), "_outcome": ended}
        if has_forfeits:
            forfeits = self._batch.forfeits()
            infos |= {"illegal_action": forfeits, "_illegal_action": forfeits.copy()}
        if self._finished is not None:
            self._finished |= {row: self._batch.episode(row) for row in rows.tolist()}
        if self._mode is not AutoresetMode.SAME_STEP:
            return infos
        final_masks = np.zeros_like(now.masks)
        final_masks[rows] = now.masks[rows]
        final_observations = np.empty(self.num_envs, object)
        for row in rows.tolist():
            final_observations[row] = pick(now.observations, row)
        self._batch.restart(rows, now)
        self._ended, self._steps[rows] = rows[:0], 0
        return {
            "final_obs": final_observations,
            "_final_obs": ended.copy(),
            "final_info": infos | {"action_mask": final_masks, "_action_mask": ended.copy()},
            "_final_info": ended.copy(),
        }


def _check_step_limit(limit: Any) -> int:
    """0 for none, which `gym.make` also lets -1 say."""
    if limit is None or (is_integer(limit) and limit == -1):
        return 0
    return check_integer("max_episode_steps", limit, 1, sys.maxsize)


def _check_name(name: Any) -> str:
    if not isinstance(name, str):
        raise InputError(f"expected an attribute's name, not {brief(name)}")
    return name
