"""Tianshou 2: one learner against an opponent, with the mask in `obs.mask`."""

from typing import Any, Unpack

import gymnasium
import torch
from tianshou.data import Batch

from spite_env.duel import DuelOptions
from spite_env.gym_env import SpiteMaliceEnv
from spite_train.integrations._masked_env import MaskInObservation
from spite_train.integrations.torch import Scorer, mask_logits

__all__ = ["Actor", "Critic", "as_agent", "make_env"]


def make_env(**keywords: Unpack[DuelOptions]) -> gymnasium.Env:
    """The Gymnasium environment, with `{"obs": tensor, "mask": mask}` as its observation."""
    return MaskInObservation(SpiteMaliceEnv(**keywords), "obs", "mask")


class _Head(torch.nn.Module):
    def __init__(self, network: torch.nn.Module) -> None:
        super().__init__()
        self.network = network

    def _outputs(self, obs: Batch) -> tuple[torch.Tensor, torch.Tensor]:
        return self.network(torch.as_tensor(obs.obs, device=next(self.parameters()).device))


class Actor(_Head):
    """The network's logits, masked: Tianshou's policy-gradient algorithms ignore `obs.mask`."""

    def forward(self, obs: Batch, state: Any = None, info: Any = None) -> tuple[torch.Tensor, Any]:
        return mask_logits(self._outputs(obs)[0], obs.mask), state


class Critic(_Head):
    """The network's values."""

    def forward(self, obs: Batch) -> torch.Tensor:
        return self._outputs(obs)[1]


def as_agent(policy: torch.nn.Module) -> Scorer:
    """An agent from an algorithm's `policy`, whose logits or Q-values it follows."""

    def score(observations: torch.Tensor, masks: torch.Tensor) -> torch.Tensor:
        obs = Batch(obs=observations.cpu().numpy(), mask=masks.cpu().numpy())
        return policy(Batch(obs=obs, info=Batch())).logits

    return Scorer(policy, score)
