"""The spaces that the environments share."""

import numpy as np
from gymnasium.spaces import Box, Discrete

from spite_env.encodings.tensor import OBSERVATION_SIZE
from spite_env.engine.actions import NUM_ACTIONS


def action_space() -> Discrete:
    return Discrete(NUM_ACTIONS)


def tensor_space() -> Box:
    return Box(0.0, 1.0, (OBSERVATION_SIZE,), np.float32)


def mask_space() -> Box:
    return Box(0, 1, (NUM_ACTIONS,), np.int8)
