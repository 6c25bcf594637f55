"""Plain torch: masking, and a network as an agent."""

from typing import Any

import torch

from spite_agents.models.torch.agent import TorchAgent
from spite_agents.models.torch.contract import mask_logits, run_network
from spite_env.encodings import Observation
from spite_env.play import Agent, EncodingLike

__all__ = ["as_agent", "mask_logits"]


def as_agent(
    network: torch.nn.Module,
    *,
    sample: bool = False,
    seed: int | None = None,
    encoding: EncodingLike | None = None,
) -> Agent:
    """Make an agent of a torch module.

    Like a loaded one, it samples, explains, pickles, and refuses NaN. The network gets float
    tensors, and the masks too if its `forward` needs a second argument or, on `moves`, has a
    `mask`. It may be compiled, or wrapped in `DataParallel`.

    Args:
        network: It gives logits, or logits and values.
        sample: Draw each action by its probability. Else it takes the best legal one.
        seed: For those draws.
        encoding: What the network reads. By default its own `encoding`, or else the tensor.

    Returns:
        An agent that follows the live weights. For a frozen one, take `copy.deepcopy(agent)`.

    Raises:
        ValueError: If this is no torch module, if it has memory, or if it names another encoding.

    Example:
        ```python
        agent = as_agent(torch.nn.Linear(601, spite_env.NUM_ACTIONS))
        print(spite_agents.evaluate(agent, games=100).win_rate)
        ```
    """
    return TorchAgent(network, _scores, sample=sample, seed=seed, encoding=encoding)


def _scores(network: torch.nn.Module, observations: Observation, masks: torch.Tensor) -> Any:
    output = run_network(network, observations, masks)
    logits, *others = output if isinstance(output, tuple | list) else [output]
    has_values = others and torch.is_tensor(others[0]) and others[0].numel() == len(masks)
    return logits, others[0].reshape(-1) if has_values else None
