"""Plain torch: masking, and a network as an agent."""

from typing import Any

import torch

from spite_agents.networks.agent import ModuleAgent, mask_logits, run_network
from spite_env.encodings.encoding import EncodingLike, Observation

__all__ = ["as_agent", "mask_logits"]


def as_agent(
    network: torch.nn.Module,
    *,
    sample: bool = False,
    seed: int | None = None,
    encoding: EncodingLike | None = None,
) -> ModuleAgent:
    """An agent that follows the live network, which gives logits, or logits and values.

    It takes the likeliest legal action unless it is to `sample`. `copy.deepcopy` freezes it.
    The network gets observations in `encoding`, and the masks too if its `forward` needs them.
    """
    return ModuleAgent(network, _scores, sample=sample, seed=seed, encoding=encoding)


def _scores(network: torch.nn.Module, observations: Observation, masks: torch.Tensor) -> Any:
    output = run_network(network, observations, masks)
    logits, *others = output if isinstance(output, tuple | list) else [output]
    has_values = others and torch.is_tensor(others[0]) and others[0].numel() == len(masks)
    return logits, others[0].reshape(-1) if has_values else None
