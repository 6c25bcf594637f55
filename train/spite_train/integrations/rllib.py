"""RLlib: both environments, and one masked module that serves them."""

from collections.abc import Mapping
from typing import Any

import gymnasium
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from torch import Tensor

import spite_env
from spite_agents.models.torch.action_features import ActionFeatureNetwork
from spite_agents.models.torch.agent import TorchAgent
from spite_agents.models.torch.contract import mask_logits, run_network
from spite_agents.models.torch.modules import MLP, MoveScorer
from spite_env.encodings import Observation
from spite_env.gym_env import SpiteMaliceEnv
from spite_env.play import Agent, Encoding, EncodingLike, encoding_with_spaces
from spite_train.integrations._masked_env import MaskInObservation

__all__ = ["MaskedModule", "as_agent", "make_env", "make_two_player_env"]


def make_env(keywords: Mapping[str, Any]) -> gymnasium.Env:
    """Make a learner's environment against an opponent, for `register_env`.

    Args:
        keywords: RLlib's `env_config`, with the keywords of `gym.make("SpiteMalice-v0")`.

    Returns:
        An environment that observes `{"observation": ..., "action_mask": ...}`.

    Raises:
        ValueError: If a keyword is unknown, or its value is refused.
    """
    return MaskInObservation(SpiteMaliceEnv(**keywords), "observation", "action_mask")


def make_two_player_env(keywords: Mapping[str, Any]) -> PettingZooEnv:
    """Make the environment of every player, two or more, for `register_env`.

    Args:
        keywords: RLlib's `env_config`, with the keywords of `spite_env.env`.

    Returns:
        A multi-agent environment with the agents `player_0`, `player_1` and so on.

    Raises:
        ValueError: If a keyword is unknown, or its value is refused.
    """
    return PettingZooEnv(spite_env.env(**keywords))


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    """An actor and critic that never picks an illegal action, for both environments.

    Its network is our one for the encoding, or `make()` with `model_config={"network": make}`.
    """

    def setup(self) -> None:
        """Make the network. RLlib calls this."""
        if "network" in self.model_config:
            self.network = self.model_config["network"]()
        elif (encoding := _encoding_of(self)) is None or encoding.name == "tensor":
            self.network = ActionFeatureNetwork()
        else:
            self.network = (MoveScorer if encoding.name == "moves" else MLP)(encoding, (64, 64))

    def _forward(self, batch: dict[str, Any], **_: Any) -> dict[str, Any]:
        logits, values = self._outputs(batch)
        logits = mask_logits(logits, batch[Columns.OBS]["action_mask"])
        # RLlib hands the embeddings back to `compute_values`, which saves a second pass.
        return {Columns.ACTION_DIST_INPUTS: logits, Columns.EMBEDDINGS: values}

    def compute_values(self, batch: dict[str, Any], embeddings: Tensor | None = None) -> Tensor:
        """Value a batch. RLlib calls this.

        Args:
            batch: RLlib's columns.
            embeddings: The values, if a forward pass has given them already.

        Returns:
            A value for each row.
        """
        return self._outputs(batch)[1] if embeddings is None else embeddings

    def _outputs(self, batch: dict[str, Any]) -> tuple[Tensor, Tensor]:
        seen = batch[Columns.OBS]
        return run_network(self.network, seen["observation"], seen["action_mask"])


def as_agent(
    module: TorchRLModule,
    *,
    sample: bool = False,
    seed: int | None = None,
    encoding: EncodingLike | None = None,
) -> Agent:
    """Make an agent of an RLlib module.

    Args:
        module: From `algorithm.get_module(...)`.
        sample: Draw each action by its probability. Else it takes the best legal one.
        seed: For those draws.
        encoding: What it reads. By default its spaces tell.

    Returns:
        An agent that follows the live weights. For a frozen one, take `copy.deepcopy(agent)`.

    Raises:
        ValueError: If this is no torch module, if it has memory, or if it names another encoding.
    """
    encoding = _encoding_of(module) if encoding is None else encoding
    return TorchAgent(module, _scores, sample=sample, seed=seed, encoding=encoding)


def _encoding_of(module: TorchRLModule) -> Encoding | None:
    parts = getattr(getattr(module, "observation_space", None), "spaces", {})
    if "observation" not in parts:
        return None
    return encoding_with_spaces(parts["observation"], module.action_space)


def _scores(module: TorchRLModule, observations: Observation, masks: Tensor) -> Any:
    batch = {Columns.OBS: {"observation": observations, "action_mask": masks}}
    return module.forward_inference(batch)[Columns.ACTION_DIST_INPUTS], None
