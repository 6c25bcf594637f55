"""Lends torch's own generator to a network, and gives it back as it was."""

import contextlib
import threading
from collections.abc import Iterator

import torch

_CPU = torch.device("cpu")
_LOCK = threading.RLock()  # There is one generator, so runs that share a process take turns.


@contextlib.contextmanager
def seeded(seed: int | None, device: torch.device = _CPU) -> Iterator[None]:
    """Within it torch draws from this seed, or with None from where it stands."""
    gpus = range(torch.cuda.device_count()) if device.type == "cuda" else []
    with _LOCK, torch.random.fork_rng(gpus):
        if seed is not None:
            (torch.default_generator if device.type == "cpu" else torch).manual_seed(seed)
        yield
