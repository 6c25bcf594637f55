"""Spite & Malice as a reinforcement-learning environment.

Importing this registers `SpiteMalice-v0` with Gymnasium, and with PettingZoo if it has a registry.
"""

import gymnasium
import pettingzoo

from spite_env import text
from spite_env.aec import SpiteMaliceAEC
from spite_env.encodings.tensor import OBSERVATION_SECTIONS
from spite_env.engine.actions import NUM_ACTIONS
from spite_env.errors import InputError
from spite_env.inputs.files import ENVIRONMENT
from spite_env.notation.actions import decode_action, encode_action
from spite_env.notation.transcripts import Reply
from spite_env.play.batch import GameBatch
from spite_env.play.encoders import ENCODINGS
from spite_env.play.game import Episode, Game
from spite_env.switches import Rules
from spite_env.wrappers import ReplaceIllegalActions

__all__ = [
    "ENCODINGS",
    "NUM_ACTIONS",
    "OBSERVATION_SECTIONS",
    "Episode",
    "Game",
    "GameBatch",
    "InputError",
    "ReplaceIllegalActions",
    "Reply",
    "Rules",
    "decode_action",
    "encode_action",
    "env",
    "raw_env",
    "text",
]

env = raw_env = SpiteMaliceAEC
"""Every player, through PettingZoo. There are no wrappers, so `raw_env` is the same class."""

gymnasium.register(
    ENVIRONMENT,
    entry_point="spite_env.gym_env:SpiteMaliceEnv",
    vector_entry_point="spite_env.vector_env:SpiteMaliceVectorEnv",
)
if hasattr(pettingzoo, "register"):
    pettingzoo.register("aec", ENVIRONMENT, entry_point="spite_env:env")
