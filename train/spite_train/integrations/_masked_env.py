"""The Gymnasium environment for libraries that look for the mask in the observation."""

from typing import Any

import gymnasium
import numpy as np

from spite_env import spaces
from spite_env.gym_env import SpiteMaliceEnv


class MaskInObservation(gymnasium.ObservationWrapper):
    def __init__(self, env: SpiteMaliceEnv, tensor_key: str, mask_key: str) -> None:
        super().__init__(env)
        self._keys = tensor_key, mask_key
        self.observation_space = gymnasium.spaces.Dict(
            {tensor_key: spaces.tensor_space(), mask_key: spaces.mask_space()}
        )

    def observation(self, observation: np.ndarray) -> dict[str, Any]:
        mask = self.env.action_masks().view(np.int8)  # type: ignore[attr-defined]
        return dict(zip(self._keys, (observation, mask), strict=True))
