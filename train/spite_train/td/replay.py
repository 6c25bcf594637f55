"""The latest samples, in a ring."""

import numpy as np

from spite_train.td.kernels.samples import SAMPLE


class Replay:
    def __init__(self, capacity: int) -> None:
        self.samples = np.empty(capacity, SAMPLE)
        self._added = 0

    def __len__(self) -> int:
        return min(self._added, len(self.samples))

    def add(self, samples: np.ndarray) -> None:
        samples = samples[-len(self.samples) :]
        places = (self._added + np.arange(len(samples))) % len(self.samples)
        as_bytes = np.dtype((np.void, SAMPLE.itemsize))  # NumPy copies records field by field.
        self.samples.view(as_bytes)[places] = samples.view(as_bytes)
        self._added += len(samples)
