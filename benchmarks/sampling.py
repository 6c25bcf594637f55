"""Cheap, uniform choices among legal actions. Their cost counts in every rate."""

import random
from collections.abc import Sequence

import numba
import numpy as np

from spite_env import NUM_ACTIONS

GUESSES = 1 << 16


def choose(legal: Sequence[int] | np.ndarray) -> int:
    return legal[int(random.random() * len(legal))]


class BatchSampler:
    """Goes round a long list of random actions, giving each row the next one that is legal."""

    def __init__(self, size: int, slots: int = NUM_ACTIONS) -> None:
        self._guesses = np.random.default_rng(0).integers(slots, size=GUESSES, dtype=np.uint8)
        self._place = 0
        self._actions = np.empty(size, np.int64)

    def __call__(self, masks: np.ndarray) -> np.ndarray:
        """No mask may be empty."""
        self._place = _guess(masks.view(np.int8), self._guesses, self._place, self._actions)
        return self._actions


@numba.njit
def _guess(masks: np.ndarray, guesses: np.ndarray, place: int, actions: np.ndarray) -> int:
    for row in range(len(masks)):
        while not masks[row, guesses[place % GUESSES]]:
            place += 1
        actions[row] = guesses[place % GUESSES]
        place += 1
    return place
