"""Plain torch: masking, and a network as an agent."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

__all__ = ["as_agent", "mask_logits"]

# Finite, so that entropies stay numbers, and so do the logits of an ended game's empty mask.
_ILLEGAL = -1e9


def mask_logits(logits: torch.Tensor, masks: Any) -> torch.Tensor:
    """The logits, with no probability left on illegal actions."""
    return logits.where(torch.as_tensor(masks, device=logits.device).bool(), _ILLEGAL)


def as_agent(network: torch.nn.Module) -> "Scorer":
    """An agent that takes the likeliest legal action. The network gives logits, or those first."""

    def score(observations: torch.Tensor, masks: torch.Tensor) -> torch.Tensor:
        output = network(observations)
        return output[0] if isinstance(output, tuple) else output

    return Scorer(network, score)


class Scorer:
    """Takes the legal action with the best score, from the module's weights as they then are."""

    def __init__(
        self, module: torch.nn.Module, score: Callable[[torch.Tensor, torch.Tensor], torch.Tensor]
    ) -> None:
        self.name = type(module).__name__
        self._module, self._score = module, score

    @torch.no_grad()
    def act_batch(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        device = next((weights.device for weights in self._module.parameters()), None)
        legal = torch.as_tensor(masks, device=device)
        was_training = self._module.training
        self._module.eval()
        try:
            scores = self._score(torch.as_tensor(observations, device=device), legal)
        finally:
            self._module.train(was_training)
        return scores.where(legal, -torch.inf).argmax(-1).cpu().numpy()
