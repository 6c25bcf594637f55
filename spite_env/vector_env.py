"""The native Gymnasium vector environment. It behaves as `SyncVectorEnv` does."""

import sys
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Unpack

import numpy as np
from gymnasium import Space
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from spite_env.encodings.observations import Observation, pick
from spite_env.encodings.state import STATE
from spite_env.errors import InputError, brief
from spite_env.inputs.checks import check_choice, check_flag, check_integer, is_integer
from spite_env.notation.actions import check_actions
from spite_env.notation.positions import start_position
from spite_env.play.adapters import Opponent
from spite_env.play.batch import select_rows
from spite_env.play.encoding import Encoding
from spite_env.play.game import Episode, Game, game_from_row
from spite_env.play.guard import cut_short, exclusive
from spite_env.play.seeds import resolve_seed
from spite_env.play.single_agent import EnvOptions, SingleAgentGames, TimeStep, refuse_setting
from spite_env.render.viewer import RENDER_FPS, Viewer

_Step = tuple[Observation, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]
_RENDER_MODES = ["ansi", "rgb_array"]
_AUTORESET_MODES = {
    spelling: mode for mode in AutoresetMode for spelling in (mode, mode.value, mode.name.lower())
}


class _NoSuchAttribute(InputError, AttributeError):
    """Wrappers probe for attributes, and expect the second kind."""


class SpiteMaliceVectorEnv(VectorEnv):
    """Many learners in one compiled batch: what `gym.make_vec("SpiteMalice-v0")` makes.

    Observation: float32 [num_envs, 601]. `infos["action_mask"]` is int8 [num_envs, 142].
        Another `encoding` has other shapes, and `state()` has the hidden cards too.
    Actions: for each row, an index into its mask. An illegal one forfeits that game.
    Rewards: for each row, +1 for a win, -1 for a loss, and `draw_reward` and `progress_reward`.
    Ending: as in `SpiteMaliceEnv`, with `infos["outcome"]`. `autoreset_mode` says when it redeals.
    Keywords: those of `SpiteMaliceEnv` but `render_player`. With `copy=False`, each call returns
        the same arrays. `record` keeps the actions, for `episode`. `threads` changes only speed.
        `max_episode_steps` truncates after that many of the learner's steps, as `TimeLimit` does.

    >>> import gymnasium
    >>> envs = gymnasium.make_vec("SpiteMalice-v0", num_envs=64)
    >>> observations, infos = envs.reset(seed=0)
    >>> observations, rewards, *_, infos = envs.step(infos["action_mask"].argmax(axis=1))
    """

    metadata = {  # noqa: RUF012
        "render_modes": _RENDER_MODES,
        "render_fps": RENDER_FPS,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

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
        self.single_state_space = STATE.space()
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # The arrays may come back read-only.
        reused = state["_reused"] and state["_batch"].empty_time_step()
        arrays = {name: state[name].copy() for name in ("_ended", "_steps")}
        self.__dict__.update(state, **arrays, _reused=reused)

    @cached_property
    def observation_space(self) -> Space:  # type: ignore[override]
        """Made when first asked for, since its bounds take 6 kB a game."""
        return batch_space(self.single_observation_space, self.num_envs)

    @cached_property
    def state_space(self) -> Space:
        return batch_space(self.single_state_space, self.num_envs)

    @property
    def encoding(self) -> Encoding:
        return self._batch.encoder

    @property
    def autoreset_mode(self) -> AutoresetMode:
        return self._mode

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """For each row, what this method or attribute of a single environment would give."""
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
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Keep a value of your own for each row. The games' settings cannot be changed."""
        refuse_setting(
            _check_name(name), "render_mode", "game", "autoreset_mode", "max_episode_steps"
        )
        values = values if isinstance(values, list | tuple) else [values] * self.num_envs
        if len(values) != self.num_envs:
            raise InputError(f"expected one value or a list of {self.num_envs}, not {len(values)}")
        self._attributes[name] = list(values)

    def action_masks(self) -> np.ndarray:
        return self._batch.masks()

    def state(self) -> np.ndarray:
        """Each game with its hidden cards, from the learner's side."""
        return self._batch.states()

    def game(self, index: int) -> Game:
        """A copy of one row's game."""
        self._batch.require_started()
        return game_from_row(self._batch.games.extract(self._batch.games.check_row(index)))

    def episode(self, index: int, *, finished: bool = False) -> Episode:
        """A row's game so far, or else the last one that it finished. It needs `record=True`."""
        row, finished = self._batch.games.check_row(index), check_flag("finished", finished)
        if self._finished is None:
            raise InputError("this batch does not keep its actions; make it with record=True")
        if finished and row not in self._finished:
            raise InputError(f"row {row} has not finished a game yet")
        return self._finished[row] if finished else self._batch.episode(row)

    def set_opponent(self, opponent: Opponent) -> None:
        """Each row meets another opponent from its next deal on."""
        self._batch.set_opponent(opponent)

    @exclusive
    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Observation, dict[str, Any]]:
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

    def step(self, actions: Any) -> _Step:
        return self._step_rows(self._batch.games.all_rows, actions)

    @exclusive
    def _step_rows(self, rows: np.ndarray, actions: Any) -> _Step:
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

    def render(self) -> Any:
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
