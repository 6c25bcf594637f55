"""The Gymnasium environment for libraries that look for the mask in the observation."""

from typing import Any

import gymnasium
import numpy as np

from spite_env.encodings import Observation
from spite_env.gym_env import SpiteMaliceEnv
from spite_env.play import mask_space


class MaskInObservation(gymnasium.ObservationWrapper):
    def __init__(self, env: SpiteMaliceEnv, observation_key: str, mask_key: str) -> None:
        super().__init__(env)
        self._keys = observation_key, mask_key
        self.observation_space = gymnasium.spaces.Dict(
            {observation_key: env.observation_space, mask_key: mask_space(env.encoding)}
        )

    def observation(self, observation: Observation) -> dict[str, Any]:
        mask = self.env.action_masks().view(np.int8)  # type: ignore[attr-defined]
        return dict(zip(self._keys, (observation, mask), strict=True))
