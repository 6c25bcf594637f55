"""The native batch as a Stable-Baselines3 `VecEnv`. It behaves as `DummyVecEnv` does."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from spite_env import InputError
from spite_env.encodings import Observation, pick
from spite_env.gym_env import ActionSpace
from spite_env.inputs import check_choice
from spite_env.play import (
    EnvOptions,
    Opponents,
    SingleAgentGames,
    TimeStep,
    check_actions,
    exclusive,
    game_from_row,
    refuse_lossy_normaliser,
    refuse_setting,
    start_position,
    state_space,
)
from spite_env.render import RENDER_FPS, Viewer


class SpiteMaliceVecEnv(VecEnv):
    """What `spite_train.make_sb3_vec_env` returns. Its other methods are those of `VecEnv`."""

    def __init__(
        self, num_envs: int, options: EnvOptions, threads: int, render_mode: str | None = None
    ) -> None:
        self._batch = SingleAgentGames(num_envs, options, threads=threads)
        self.rules, self._guard = self._batch.games.rules, self._batch.games.guard
        self.render_mode = check_choice("render_mode", render_mode, [None, "ansi", "rgb_array"])
        self.num_envs = len(self._batch.games)
        self.encoding, self.state_space = self._batch.encoder, state_space(self.rules)
        actions = ActionSpace(self._batch.encoder.slots, [self.rules])
        super().__init__(self.num_envs, self.encoding.observation_space, actions)
        self.metadata["render_fps"] = RENDER_FPS  # type: ignore[assignment]
        self._actions: np.ndarray | None = None
        self._returns, self._lengths = np.zeros(self.num_envs), np.zeros(self.num_envs, np.int64)
        self._start_time = time.time()

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Seed the next `reset`. SB3's own gives row i `seed + i`, so runs would share deals.

        Args:
            seed: From 0 to 2⁶⁴ − 1, or None for a fresh one.

        Returns:
            The seed of each game.
        """
        self._seeds = self._batch.games.row_seeds(seed)
        return self._seeds

    @exclusive
    def reset(self) -> Observation:
        refuse_lossy_normaliser(self.observation_space)
        positions = [start_position(options, self.rules) for options in self._options]
        seeds, rows = self._seeds, self._batch.games.all_rows
        self._batch.reset(rows, seeds, None)
        for row, position in enumerate(positions):
            if position is not None:
                self._batch.reset(rows[row : row + 1], seeds, position)
        self._reset_seeds()
        self._reset_options()
        self._returns[:], self._lengths[:] = 0, 0
        time_step = self._batch.time_step()
        self.reset_infos = [{"action_mask": mask} for mask in time_step.masks]
        return time_step.observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = check_actions(actions, self.num_envs)

    @exclusive
    def step_wait(self) -> VecEnvStepReturn:
        actions, self._actions = self._actions, None
        if actions is None:
            raise InputError("call step_async() before step_wait()")
        self._batch.step(self._batch.games.all_rows, actions)
        time_step = self._batch.time_step()
        self._returns += time_step.rewards
        self._lengths += 1
        dones = time_step.terminated | time_step.truncated
        infos: list[dict[str, Any]] = [
            {"action_mask": mask, "TimeLimit.truncated": False} for mask in time_step.masks
        ]
        if dones.any():
            self._finish(dones.nonzero()[0], time_step, infos)
        return time_step.observations, time_step.rewards.astype(np.float32), dones, infos

    def action_masks(self) -> np.ndarray:
        """The legal actions, as MaskablePPO asks for them.

        Returns:
            A bool array of [games, actions].
        """
        return self._batch.masks()

    def state(self) -> np.ndarray:
        """Each game with its hidden cards, from the learner's side.

        Returns:
            A row for each game, in `state_space`.
        """
        return self._batch.states()

    def set_opponent(self, opponent: Opponents) -> None:
        """Each row meets another opponent from its next deal on.

        Args:
            opponent: Anything that `gym.make` takes as one.
        """
        self._batch.set_opponent(opponent)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        rows = list(self._get_indices(indices))
        if method_name in ("action_masks", "state"):
            return list(getattr(self, method_name)()[rows])
        if method_name == "render":
            frames = self.get_images()
            return [frames[row] for row in rows]
        if method_name != "set_opponent":
            raise AttributeError(f"the games have no method {method_name!r}")
        self._require_all_rows(indices)
        self.set_opponent(*args, **kwargs)
        return [None] * len(rows)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name)] * len(list(self._get_indices(indices)))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        refuse_setting(attr_name)
        self._require_all_rows(indices)
        setattr(self, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[Any]:
        self._batch.require_started()
        viewer, games = Viewer(self.render_mode), self._batch.games
        return [viewer.render(game_from_row(games.extract(row)), None) for row in range(len(games))]

    def close(self) -> None:
        pass

    def _require_all_rows(self, indices: VecEnvIndices) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise InputError("the games of a batch share their settings; leave out `indices`")

    def _finish(self, rows: np.ndarray, time_step: TimeStep, infos: list[dict[str, Any]]) -> None:
        outcomes, forfeits = self._batch.outcomes(), self._batch.forfeits()
        seconds = round(time.time() - self._start_time, 6)
        for row in rows.tolist():
            self.reset_infos[row] = {"action_mask": time_step.masks[row]}  # `restart` fills it in.
            episode = {"r": float(self._returns[row]), "l": int(self._lengths[row]), "t": seconds}
            infos[row] = {
                "action_mask": time_step.masks[row].copy(),
                "TimeLimit.truncated": bool(time_step.truncated[row]),
                "terminal_observation": pick(time_step.observations, row),
                "outcome": int(outcomes[row]),
                "is_success": bool(outcomes[row] > 0),
                "episode": episode,
                **({"illegal_action": True} if forfeits[row] else {}),
            }
        self._returns[rows], self._lengths[rows] = 0, 0
        self._batch.restart(rows, time_step)
