"""The latest samples, in a ring."""

import numpy as np


class SampleBuffer:
    def __init__(self, capacity: int, dtype: np.dtype) -> None:
        self._dtype, self._added = dtype, 0
        self._bytes = np.empty(capacity, (np.void, dtype.itemsize))  # Records copy field by field.

    def __len__(self) -> int:
        return min(self._added, len(self._bytes))

    def add(self, samples: np.ndarray) -> None:
        samples = samples[-len(self._bytes) :]
        places = (self._added + np.arange(len(samples))) % len(self._bytes)
        self._bytes[places] = samples.view(self._bytes.dtype)
        self._added += len(samples)

    def take(self, places: np.ndarray) -> np.ndarray:
        return self._bytes[places].view(self._dtype)
