"""Plays with any torch module. The libraries' glue says how to get scores out of each."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import nn

from spite_agents.scoring import ScoringAgent
from spite_env.encodings.encoding import (
    Encoding,
    EncodingLike,
    Observation,
    each_part,
    find_encoding,
)
from spite_env.errors import InputError, brief
from spite_env.play.adapters import encoding_of, takes

# From the module, observations and masks to scores, and values or else None. It must be a plain
# function of those, so that a copy of the agent reads its own copy of the module.
Scores = Callable[[Any, Observation, torch.Tensor], tuple[torch.Tensor, torch.Tensor | None]]


class ModuleAgent(ScoringAgent):
    """It follows the module's weights as they change. A deep copy keeps them as they are."""

    def __init__(
        self,
        module: nn.Module,
        scores: Scores,
        *,
        encoding: EncodingLike | None = None,
        **options: Any,
    ) -> None:
        if not isinstance(module, nn.Module):
            raise InputError(f"expected a torch module, not {brief(module)}")
        # A library's policy holds the network within it, where `encoding` may also mean a layer's.
        named = (getattr(part, "encoding", None) for part in module.modules())
        own = next((each for each in named if isinstance(each, Encoding)), None)
        if encoding is None:
            encoding = own or encoding_of(unwrapped(module)) or "tensor"
        elif own not in (None, find_encoding(encoding)):
            raise InputError(f"the module names {own}, but was given {find_encoding(encoding)}")
        if callable(getattr(unwrapped(module), "initial_state", None)):
            raise InputError(
                "this module has initial_state(), but would be given no state; for memory, wrap it "
                "in an object with initial_state() and act_batch(observations, masks, states)"
            )
        options = {"name": type(unwrapped(module)).__name__, **options}
        super().__init__(encoding=encoding, **options)
        self.module, self.scores_of = module, scores

    @torch.no_grad()
    def score(self, observations: Observation, masks: np.ndarray) -> tuple[np.ndarray, Any]:
        device = next((weights.device for weights in self.module.parameters()), None)
        question = (
            each_part(partial(torch.tensor, device=device), each) for each in (observations, masks)
        )
        modes = [(part, part.training) for part in self.module.modules()]
        self.module.eval()
        try:
            scores, values = self.scores_of(self.module, *question)
        finally:
            for part, was_training in modes:  # One by one, as some may be frozen.
                part.train(was_training)
        return _as_array(scores), None if values is None else _as_array(values)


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


def mask_logits(logits: torch.Tensor, masks: Any) -> torch.Tensor:
    """The logits, with no probability left on illegal actions."""
    # Finite, so that entropies stay numbers, and so do the logits of an ended game's empty mask.
    illegal = max(-1e9, torch.finfo(logits.dtype).min / 2)
    return logits.where(torch.as_tensor(masks, device=logits.device).bool(), illegal)


def unwrapped(module: Any) -> Any:
    """The module inside `torch.compile`, `DataParallel` and `DistributedDataParallel`."""
    if isinstance(module, nn.DataParallel | nn.parallel.DistributedDataParallel):
        return unwrapped(module.module)
    return unwrapped(module._orig_mod) if hasattr(module, "_orig_mod") else module


def plain_names(weights: dict[str, Any]) -> dict[str, Any]:
    """A state dict, without the marks that `torch.compile` leaves in its names."""
    return {name.replace("_orig_mod.", ""): tensor for name, tensor in weights.items()}


def _as_array(tensor: torch.Tensor) -> np.ndarray:
    """NumPy has no bfloat16."""
    return tensor.cpu().to(torch.promote_types(tensor.dtype, torch.float32)).numpy()
