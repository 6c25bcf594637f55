"""Tianshou 2: one learner against an opponent, with the mask in `obs.mask`."""

from typing import Any, Unpack

import gymnasium
import torch
from tianshou.data import Batch

from spite_agents.models.torch.agent import TorchAgent
from spite_agents.models.torch.contract import mask_logits, run_network
from spite_env.encodings import Observation, each_part
from spite_env.gym_env import SpiteMaliceEnv
from spite_env.play import Agent, EncodingLike, EnvOptions
from spite_train.integrations._masked_env import MaskInObservation

__all__ = ["Actor", "Critic", "as_agent", "make_env"]


def make_env(**keywords: Unpack[EnvOptions]) -> gymnasium.Env:
    """Make the Gymnasium environment for Tianshou.

    Args:
        **keywords: Those of `gym.make("SpiteMalice-v0")`.

    Returns:
        An environment that observes `{"obs": ..., "mask": ...}`, which the DQN family masks by.

    Raises:
        ValueError: If a keyword is unknown, or its value is refused.
    """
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
    """The network's logits, masked: Tianshou's policy-gradient algorithms ignore `obs.mask`.

    Args:
        network: It gives logits and values, or logits alone.
    """

    def forward(self, obs: Batch, state: Any = None, info: Any = None) -> tuple[torch.Tensor, Any]:
        """Score the actions.

        Args:
            obs: Observations of `make_env`.
            state: Anything; it is handed back.
            info: Anything; it is not read.

        Returns:
            The masked logits, and `state`.
        """
        return mask_logits(self._output(obs, 0), obs.mask), state


class Critic(_Head):
    """The network's values.

    Args:
        network: It gives logits and values, or values alone.
    """

    def forward(self, obs: Batch) -> torch.Tensor:
        """Value the positions.

        Args:
            obs: Observations of `make_env`.

        Returns:
            A value for each.
        """
        return self._output(obs, 1)


def as_agent(
    policy: torch.nn.Module,
    *,
    sample: bool = False,
    seed: int | None = None,
    encoding: EncodingLike | None = None,
) -> Agent:
    """Make an agent of a Tianshou policy.

    Args:
        policy: An algorithm's `policy`, with logits or Q-values. Only the first can `sample`.
        sample: Draw each action by its probability. Else it takes the best legal one.
        seed: For those draws.
        encoding: What the network reads. By default its own `encoding`, or else the tensor.

    Returns:
        An agent that follows the live weights. For a frozen one, take `copy.deepcopy(agent)`.

    Raises:
        ValueError: If this is no torch module, if it has memory, or if it names another encoding.
    """
    has_logits = hasattr(policy, "dist_fn")
    return TorchAgent(
        policy, _scores, scores_are_logits=has_logits, sample=sample, seed=seed, encoding=encoding
    )


def _scores(policy: torch.nn.Module, observations: Observation, masks: torch.Tensor) -> Any:
    obs, mask = (each_part(lambda part: part.cpu().numpy(), x) for x in (observations, masks))
    output = policy(Batch(obs=Batch(obs=obs, mask=mask), info=Batch()))
    # Tianshou's own actors put probabilities under the name of logits.
    are_probabilities = "dist" in output and torch.allclose(output.dist.probs, output.logits)
    return output.logits.log() if are_probabilities else output.logits, None
