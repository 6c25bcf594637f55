"""Tianshou 2: one learner against an opponent, with the mask in `obs.mask`."""

from typing import Any, Unpack

import gymnasium
import torch
from tianshou.data import Batch

from spite_agents.networks.agent import ModuleAgent, mask_logits, run_network
from spite_env.encodings.encoding import EncodingLike, Observation, each_part
from spite_env.gym_env import SpiteMaliceEnv
from spite_env.play.duel import DuelOptions
from spite_train.integrations._masked_env import MaskInObservation

__all__ = ["Actor", "Critic", "as_agent", "make_env"]


def make_env(**keywords: Unpack[DuelOptions]) -> gymnasium.Env:
    """The Gymnasium environment, with `{"obs": observation, "mask": mask}` as its observation."""
    return MaskInObservation(SpiteMaliceEnv(**keywords), "obs", "mask")


class _Head(torch.nn.Module):
    def __init__(self, network: torch.nn.Module) -> None:
        super().__init__()
        self.network = network

    def _output(self, obs: Batch, index: int) -> torch.Tensor:
        """A network may also give only the one output that is wanted of it."""
        output = run_network(self.network, obs.obs, obs.mask)
        return output if isinstance(output, torch.Tensor) else output[index]


class Actor(_Head):
    """The network's logits, masked: Tianshou's policy-gradient algorithms ignore `obs.mask`."""

    def forward(self, obs: Batch, state: Any = None, info: Any = None) -> tuple[torch.Tensor, Any]:
        return mask_logits(self._output(obs, 0), obs.mask), state


class Critic(_Head):
    """The network's values."""

    def forward(self, obs: Batch) -> torch.Tensor:
        return self._output(obs, 1)


def as_agent(
    policy: torch.nn.Module,
    *,
    sample: bool = False,
    seed: int | None = None,
    encoding: EncodingLike | None = None,
) -> ModuleAgent:
    """An agent from an algorithm's `policy`, whose logits or Q-values it follows."""
    has_logits = hasattr(policy, "dist_fn")
    return ModuleAgent(
        policy, _scores, scores_are_logits=has_logits, sample=sample, seed=seed, encoding=encoding
    )


def _scores(policy: torch.nn.Module, observations: Observation, masks: torch.Tensor) -> Any:
    obs = Batch(
        obs=each_part(lambda part: part.cpu().numpy(), observations), mask=masks.cpu().numpy()
    )
    output = policy(Batch(obs=obs, info=Batch()))
    # Tianshou's own actors put probabilities under the name of logits.
    are_probabilities = "dist" in output and torch.allclose(output.dist.probs, output.logits)
    return output.logits.log() if are_probabilities else output.logits, None
