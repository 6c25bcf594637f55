"""The native batch as a Stable-Baselines3 `VecEnv`. It behaves as `DummyVecEnv` does."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from spite_env.encodings.encoding import Observation, pick
from spite_env.encodings.state import STATE
from spite_env.errors import InputError
from spite_env.gym_env import ActionSpace
from spite_env.inputs.checks import check_choice
from spite_env.play.duel import Duel, DuelOptions, Report, refuse_setting
from spite_env.play.game import game_from_row
from spite_env.play.guard import exclusive
from spite_env.render.viewer import RENDER_FPS, Viewer
from spite_env.sb3_callers import refuse_lossy_normaliser
from spite_env.table.actions import check_actions
from spite_env.table.positions import start_position


class SpiteMaliceVecEnv(VecEnv):
    """What `spite_train.make_sb3_vec_env` returns. Its other methods are those of `VecEnv`."""

    def __init__(
        self, num_envs: int, options: DuelOptions, threads: int, render_mode: str | None = None
    ) -> None:
        self._duel = Duel(num_envs, options, threads=threads)
        self.rules, self._guard = self._duel.games.rules, self._duel.games.guard
        self.render_mode = check_choice("render_mode", render_mode, [None, "ansi", "rgb_array"])
        self.num_envs = len(self._duel.games)
        self.encoding, self.state_space = self._duel.encoder.encoding, STATE.space()
        actions = ActionSpace(self._duel.encoder.slots, [self.rules])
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
        self._seeds = self._duel.games.row_seeds(seed)
        return self._seeds

    @exclusive
    def reset(self) -> Observation:
        refuse_lossy_normaliser(self.observation_space)
        positions = [start_position(options, self.rules) for options in self._options]
        seeds, rows = self._seeds, self._duel.games.all_rows
        self._duel.reset(rows, seeds, None)
        for row, position in enumerate(positions):
            if position is not None:
                self._duel.reset(rows[row : row + 1], seeds, position)
        self._reset_seeds()
        self._reset_options()
        self._returns[:], self._lengths[:] = 0, 0
        report = self._duel.report()
        self.reset_infos = [{"action_mask": mask} for mask in report.masks]
        return report.observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = check_actions(actions, self.num_envs)

    @exclusive
    def step_wait(self) -> VecEnvStepReturn:
        actions, self._actions = self._actions, None
        if actions is None:
            raise InputError("call step_async() before step_wait()")
        self._duel.step(self._duel.games.all_rows, actions)
        report = self._duel.report()
        self._returns += report.rewards
        self._lengths += 1
        dones = report.terminated | report.truncated
        infos: list[dict[str, Any]] = [
            {"action_mask": mask, "TimeLimit.truncated": False} for mask in report.masks
        ]
        if dones.any():
            self._finish(dones.nonzero()[0], report, infos)
        return report.observations, report.rewards.astype(np.float32), dones, infos

    def action_masks(self) -> np.ndarray:
        """The legal actions, as MaskablePPO asks for them.

        Returns:
            A bool array of [games, actions].
        """
        return self._duel.masks()

    def state(self) -> np.ndarray:
        """Each game with its hidden cards, from the learner's side.

        Returns:
            A row for each game, in `state_space`.
        """
        return self._duel.states()

    def set_opponent(self, opponent: Any) -> None:
        """Each row meets another opponent from its next deal on.

        Args:
            opponent: Anything that `gym.make` takes as one.
        """
        self._duel.set_opponent(opponent)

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
        self._duel.require_started()
        viewer, games = Viewer(self.render_mode), self._duel.games
        return [viewer.render(game_from_row(games.extract(row)), None) for row in range(len(games))]

    def close(self) -> None:
        pass

    def _require_all_rows(self, indices: VecEnvIndices) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise InputError("the games of a batch share their settings; leave out `indices`")

    def _finish(self, rows: np.ndarray, report: Report, infos: list[dict[str, Any]]) -> None:
        outcomes, forfeits = self._duel.outcomes(), self._duel.forfeits()
        seconds = round(time.time() - self._start_time, 6)
        for row in rows.tolist():
            self.reset_infos[row] = {"action_mask": report.masks[row]}  # `restart` fills it in.
            episode = {"r": float(self._returns[row]), "l": int(self._lengths[row]), "t": seconds}
            infos[row] = {
                "action_mask": report.masks[row].copy(),
                "TimeLimit.truncated": bool(report.truncated[row]),
                "terminal_observation": pick(report.observations, row),
                "outcome": int(outcomes[row]),
                "is_success": bool(outcomes[row] > 0),
                "episode": episode,
                **({"illegal_action": True} if forfeits[row] else {}),
            }
        self._returns[rows], self._lengths[rows] = 0, 0
        self._duel.restart(rows, report)
