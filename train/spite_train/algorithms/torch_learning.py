"""What the algorithms that use torch share: the device, threads, and an optimiser as arrays."""

import contextlib
from collections.abc import Iterator

import numpy as np
import torch

from spite_agents.networks.building import as_array
from spite_agents.networks.generator import seeded
from spite_env.errors import InputError
from spite_train.run.checkpoint import under_prefix, with_prefix

# The metrics of an update, named as in Stable-Baselines3.
TERMS = "loss", "policy_gradient_loss", "value_loss", "entropy_loss", "approx_kl", "clip_fraction"


def find_device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    kind, _, index = name.partition(":")
    if (kind == "cuda" and int(index or 0) >= torch.cuda.device_count()) or (
        kind == "mps" and not torch.backends.mps.is_available()
    ):
        raise InputError(f"device: torch finds no {name} here; use cpu, or auto for a GPU if any")
    return torch.device(name)


@contextlib.contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """Torch's default is a thread for each core, and they crawl when any core is shared."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextlib.contextmanager
def rehearsing(network: torch.nn.Module, device: torch.device) -> Iterator[None]:
    """Passes within it leave no trace: the next ones draw the same, and find the same buffers."""
    buffers = {name: each.clone() for name, each in network.named_buffers()}
    with torch.no_grad(), seeded(None, device):
        yield
        for name, each in network.named_buffers():
            if name in buffers and each.shape == buffers[name].shape:
                each.copy_(buffers[name])


def optimiser_arrays(optimiser: torch.optim.Optimizer) -> dict[str, np.ndarray]:
    """By the order of the parameters."""
    arrays: dict[str, np.ndarray] = {}
    for index, moments in optimiser.state_dict()["state"].items():
        own = {name: as_array(tensor) for name, tensor in moments.items()}
        arrays |= with_prefix(f"adam/{index}", own)
    return arrays


def restore_optimiser(optimiser: torch.optim.Optimizer, arrays: dict[str, np.ndarray]) -> None:
    saved = optimiser.state_dict()
    saved["state"] = {
        index: {name: torch.tensor(each) for name, each in moments.items()}
        for index in saved["param_groups"][0]["params"]
        if (moments := under_prefix(f"adam/{index}", arrays))
    }
    optimiser.load_state_dict(saved)
    for weights, moments in optimiser.state.items():
        for name in moments.keys() - {"step"}:  # Fused Adam takes the layout for granted.
            moments[name] = torch.empty_like(weights).copy_(moments[name])
