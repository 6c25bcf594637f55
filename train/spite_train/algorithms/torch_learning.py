"""What the algorithms that use torch share: the device, threads, starts and checkpoints."""

import contextlib
import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from spite_agents.models.format import Model
from spite_agents.models.torch import checks
from spite_agents.models.torch.building import as_array, build, load_weights, weights_of
from spite_agents.models.torch.contract import seeded
from spite_agents.user_code.code import Code, describe_own_error
from spite_env import InputError
from spite_env.engine import AGENT, TRAINING
from spite_env.inputs import is_out_of_memory
from spite_env.play import AgentError, FeatureSet, derive_seed
from spite_train.algorithms import starts
from spite_train.algorithms.interface import (
    Arrays,
    CodeFailure,
    under_prefix,
    with_prefix,
)
from spite_train.settings.common import CommonSettings


def find_device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    kind, _, index = name.partition(":")
    is_missing = kind == "cuda" and int(index or 0) >= torch.cuda.device_count()
    if is_missing or (kind == "mps" and not torch.backends.mps.is_available()):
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
def leaving_no_trace(network: torch.nn.Module, device: torch.device) -> Iterator[None]:
    """The passes after it draw what those within it drew, and find the same buffers."""
    buffers = {name: each.clone() for name, each in network.named_buffers()}
    with torch.no_grad(), seeded(None, device):
        yield
        for name, each in network.named_buffers():
            if name in buffers and each.shape == buffers[name].shape:
                each.copy_(buffers[name])


@contextlib.contextmanager
def as_plain_torch(
    config: CommonSettings, network: str, steps: int, device: torch.device
) -> Iterator[None]:
    """A user's network has torch's own threads and generator, and answers for what fails."""
    seed = derive_seed(derive_seed(config.seed, AGENT), TRAINING, steps)
    try:
        with seeded(seed, device), torch_threads(config.threads):
            yield
    except Exception as error:
        is_explained = isinstance(error, FloatingPointError | AgentError | CodeFailure)
        if is_explained or is_out_of_memory(error):
            raise
        problem = f"failed after step {steps:,}: {describe_own_error(error)}"
        raise CodeFailure(f"the network {network} {problem}") from error


def checked_network(
    network: str | Code,
    encoding: FeatureSet,
    options: dict[str, Any],
    probe: checks.Probe,
    seed: int,
) -> torch.nn.Module:
    """A shipped network or a user's, once it has passed its checks."""
    name = network.spec if isinstance(network, Code) else network
    trial = build(network, encoding, options, derive_seed(seed, AGENT))
    with seeded(derive_seed(seed, AGENT, 1)):  # Lazy layers draw now.
        checks.check_network(trial, probe, name)

    def copy() -> torch.nn.Module:
        """As its agent will make it, so that what lies outside the weights is the same too."""
        load_weights(module := build(network, encoding, options), weights_of(trial))
        return module

    module = copy()
    if isinstance(network, Code):
        checks.check_twins(copy(), copy(), probe, name)
        checks.check_learning(trial, probe, name)
    return module


def load_start(network: torch.nn.Module, initial: Model, own: Model, section: str) -> None:
    """Give the network, whose model is `own`, the weights of `start_from`."""
    starts.load_start(functools.partial(load_weights, network), initial, own, section)


def state_of(steps: int, network: torch.nn.Module, optimiser: torch.optim.Optimizer) -> Arrays:
    """The optimiser's moments go by the order of the parameters."""
    arrays = {"steps": np.array([steps]), **with_prefix("weights", weights_of(network))}
    for index, moments in optimiser.state_dict()["state"].items():
        own = {name: as_array(tensor) for name, tensor in moments.items()}
        arrays |= with_prefix(f"adam/{index}", own)
    return arrays


def restore(arrays: Arrays, network: torch.nn.Module, optimiser: torch.optim.Optimizer) -> int:
    """Take up what `state_of` gave. Tells the steps."""
    load_weights(network, under_prefix("weights", arrays))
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
    return int(arrays["steps"][0])
