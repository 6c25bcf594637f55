"""What a rollout records, and the advantages that follow from it."""

from typing import Any

import numpy as np

from spite_env.encodings.encoding import Observation, each_part
from spite_env.encodings.state import STATE
from spite_env.engine.state import PLAYERS
from spite_env.play.encoders import Encoder


class Rollout:
    """Arrays of [steps, games, ...], which each rollout fills anew."""

    def __init__(self, steps: int, games: int, encoder: Encoder, *, has_full_states: bool) -> None:
        def empty(*shape: int, dtype: Any = np.float32) -> np.ndarray:
            return np.empty((steps, games, *shape), dtype)

        self.observations: Observation = each_part(
            lambda part: empty(*part.shape[1:], dtype=part.dtype), encoder.empty_observations(0)
        )
        self.masks = empty(encoder.slots, dtype=np.bool_)
        self.full_states = empty(STATE.size * has_full_states)
        self.seats, self.actions = empty(dtype=np.int64), empty(dtype=np.int64)
        self.log_probs, self.values = empty(), empty()
        self.rewards, self.ended = empty(PLAYERS), empty(dtype=np.bool_)

    def advantages(self, gamma: float, gae_lambda: float) -> np.ndarray:
        """GAE along each seat's own decisions. A seat earns what it is paid until its next one.

        Where a game or the rollout was cut short, `rewards` must include what was still to come.
        """
        advantages, games = np.empty_like(self.values), np.arange(self.values.shape[1])
        ahead = np.zeros_like(self.rewards[0])  # The λ-return that each seat's next move will get.
        for step in reversed(range(len(advantages))):
            ahead[self.ended[step]] = 0
            ahead += self.rewards[step]
            movers, values = (games, self.seats[step]), self.values[step]
            advantages[step] = ahead[movers] - values
            ahead[movers] = gamma * (values + gae_lambda * advantages[step])
        return advantages
