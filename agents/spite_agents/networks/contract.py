"""How a network is called, by the trainer and by its agent."""

from typing import Any

import torch
from torch import Tensor, nn

from spite_env.encodings.encoding import Observation, each_part
from spite_env.play.adapters import takes


def is_recurrent(network: nn.Module) -> bool:
    return callable(getattr(network, "initial_state", None))


def initial_state(network: Any) -> Tensor:
    return torch.as_tensor(network.initial_state(), dtype=torch.float32)


def state_critic(network: nn.Module) -> Any:
    """Its `critic(observation, full_state)`, or None. Many networks call a mere layer `critic`."""
    critic = getattr(network, "critic", None)
    return critic if callable(critic) and takes(getattr(critic, "forward", critic), 2) else None


def inputs_for(network: nn.Module, observations: Observation) -> Observation:
    """Tensors as the network is promised them."""
    if getattr(network, "reads_int8", False):
        return observations
    return each_part(lambda part: part.float(), observations)
