"""How a network is called, by the trainer and by its agent, and what it draws from."""

import contextlib
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from spite_env.encodings import each_part
from spite_env.play import takes, uncompiled

Tensors = Tensor | Mapping[str, Tensor]  # Observations, as a network reads them.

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


@contextlib.contextmanager
def in_play(network: nn.Module) -> Iterator[None]:
    modes = [(part, part.training) for part in network.modules()]
    if not any(was_training for _, was_training in modes):
        yield  # Switching takes longer than a small network does.
        return
    network.eval()
    try:
        yield
    finally:
        for part, was_training in modes:  # One by one, as some may be frozen.
            part.train(was_training)


@torch.no_grad()
def run_in_play(network: nn.Module, method: Callable[..., Any], inputs: np.ndarray) -> Any:
    """Call the network, or a method of its, on an array that nobody else holds."""
    device = next((weights.device for weights in network.parameters()), None)
    with in_play(network):
        return method(torch.from_numpy(inputs).to(device))


def is_recurrent(network: nn.Module) -> bool:
    return callable(getattr(network, "initial_state", None))


def initial_state(network: Any) -> Tensor:
    return torch.as_tensor(network.initial_state(), dtype=torch.float32)


def state_critic(network: nn.Module) -> Any:
    """Its `critic(observation, full_state)`, or None. Many networks call a mere layer `critic`."""
    critic = getattr(network, "critic", None)
    return critic if callable(critic) and takes(getattr(critic, "forward", critic), 2) else None


def inputs_for(network: nn.Module, observations: Tensors) -> Any:
    """Tensors as the network is promised them."""
    if getattr(network, "reads_int8", False):
        return observations
    return each_part(lambda part: part.float(), observations)


def run_network(network: nn.Module, observations: Any, masks: Any) -> Any:
    """Call it on float tensors on its device, with the masks if it can use them."""
    device = next((weights.device for weights in network.parameters()), None)

    def convert(part: Any) -> torch.Tensor:
        tensor = torch.as_tensor(part, device=device)
        return tensor if tensor.is_floating_point() else tensor.float()

    has_parts = hasattr(observations, "items")  # Some libraries' dicts are no `Mapping`.
    inputs = each_part(convert, dict(observations.items()) if has_parts else observations)
    if needs_masks(network) or (has_parts and _takes_mask(network)):
        return network(inputs, torch.as_tensor(masks, device=device).bool())
    return network(inputs)


def needs_masks(network: nn.Module) -> bool:
    return not takes(unwrapped(network).forward, 1)


def _takes_mask(network: nn.Module) -> bool:
    code = getattr(unwrapped(network).forward, "__code__", None)  # TorchScript has none.
    return code is not None and code.co_argcount > 2 and "mask" in code.co_varnames[2]


def mask_logits(logits: Tensor, masks: Tensor | np.ndarray) -> Tensor:
    """Leave no probability on illegal actions.

    Args:
        logits: `[..., slots]`.
        masks: Of the same shape, and nonzero where an action is legal.

    Returns:
        The logits, with a very low but finite number for each illegal action.
    """
    # Finite, so that entropies stay numbers, and so do the logits of an ended game's empty mask.
    illegal = max(-1e9, torch.finfo(logits.dtype).min / 2)
    return logits.where(torch.as_tensor(masks, device=logits.device).bool(), illegal)


def unwrapped(module: Any) -> Any:
    """The module inside `torch.compile`, `DataParallel` and `DistributedDataParallel`."""
    if isinstance(module, nn.DataParallel | nn.parallel.DistributedDataParallel):
        return unwrapped(module.module)
    return module if (inner := uncompiled(module)) is module else unwrapped(inner)


def plain_names(weights: dict[str, Any], known: Iterable[str] = ()) -> dict[str, Any]:
    """A state dict, without the private steps that `torch.compile` puts in the `known` names."""
    own = {step for name in known for step in name.split(".")}
    return {
        ".".join(step for step in name.split(".") if step in own or step[0] != "_"): tensor
        for name, tensor in weights.items()
    }
