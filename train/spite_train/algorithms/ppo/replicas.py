"""Spreads a shipped network's work over cores: each thread takes part of a batch, with a replica.

Torch's own threads split each operation, and these are too small for that to pay. They also spin
while they wait, and so crawl when a core is shared. A user's network gets no replicas, which
only plain layers that draw nothing can bear.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

import numpy as np
import torch
from torch import nn

T = TypeVar("T")
SMALLEST_PART = 256  # Samples. Fewer are not worth handing to another thread.


class Replicas:
    def __init__(self, networks: list[nn.Module]) -> None:
        """The first is the one that learns. The others come to share its weights."""
        self._networks = networks
        self._parameters = [list(each.parameters()) for each in self._networks]
        for own, *others in zip(*self._parameters, strict=True):
            for other in others:
                other.data = own.data
        self._pool = ThreadPoolExecutor(len(networks), "spite-ppo", torch.set_num_threads, (1,))
        # Freeing one large block tells glibc to keep such blocks. Else it maps each batch's
        # tensors afresh, and page faults take a third of the time.
        np.empty(31 << 20, np.uint8)

    def __len__(self) -> int:
        return len(self._networks)

    def set_training(self, is_training: bool) -> None:
        for each in self._networks:
            each.train(is_training)

    def map(self, work: Callable[[nn.Module, slice], T], size: int, samples: int) -> list[T]:
        """Call `work` on slices that cover `range(size)`, which holds that many samples."""
        count = max(1, min(len(self._networks), samples // SMALLEST_PART, size))
        parts = [slice(size * i // count, size * (i + 1) // count) for i in range(count)]
        others = [self._pool.submit(work, self._networks[i], parts[i]) for i in range(1, count)]
        try:
            return [work(self._networks[0], parts[0]), *(other.result() for other in others)]
        finally:
            wait(others)

    def gather_gradients(self) -> None:
        for own, *others in zip(*self._parameters, strict=True):
            for other in others:
                if other.grad is not None:
                    own.grad = other.grad if own.grad is None else own.grad.add_(other.grad)
                    other.grad = None
