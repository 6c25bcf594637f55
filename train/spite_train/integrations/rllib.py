"""RLlib: both environments, and one masked module that serves them."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import torch
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv

from spite_agents.networks.agent import ModuleAgent, as_inputs, mask_logits
from spite_agents.ppo.network import ActionFeatureNetwork
from spite_env.aec import SpiteMaliceAEC
from spite_env.encodings.encoding import (
    EncodingLike,
    Observation,
    encoding_with_spaces,
)
from spite_env.gym_env import SpiteMaliceEnv
from spite_train.integrations._masked_env import MaskInObservation

__all__ = ["MaskedModule", "as_agent", "make_env", "make_two_player_env"]


def make_env(keywords: Mapping[str, Any]) -> gymnasium.Env:
    """For `register_env`: a learner against an opponent. `env_config` holds the keywords."""
    return MaskInObservation(SpiteMaliceEnv(**keywords), "observation", "action_mask")


def make_two_player_env(keywords: Mapping[str, Any]) -> PettingZooEnv:
    """For `register_env`: the agents `player_0` and `player_1`."""
    return PettingZooEnv(SpiteMaliceAEC(**keywords))


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    """An actor and critic that never picks an illegal action.

    `model_config={"network": make}` puts `make()` in the place of `ActionFeatureNetwork()`.
    """

    def setup(self) -> None:
        self.network = self.model_config.get("network", ActionFeatureNetwork)()

    def _forward(self, batch: dict[str, Any], **_: Any) -> dict[str, Any]:
        logits, values = self._outputs(batch)
        logits = mask_logits(logits, batch[Columns.OBS]["action_mask"])
        # RLlib hands the embeddings back to `compute_values`, which saves a second pass.
        return {Columns.ACTION_DIST_INPUTS: logits, Columns.EMBEDDINGS: values}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> torch.Tensor:
        if embeddings is not None:
            return embeddings
        return self._outputs(batch)[1]

    def _outputs(self, batch: dict[str, Any]) -> tuple[torch.Tensor, torch.Tensor]:
        return self.network(as_inputs(batch[Columns.OBS]["observation"], self.network))


def as_agent(
    module: TorchRLModule,
    *,
    sample: bool = False,
    seed: int | None = None,
    encoding: EncodingLike | None = None,
) -> ModuleAgent:
    """An agent from `algorithm.get_module(...)`. Its spaces tell its encoding."""
    spaces = getattr(module, "observation_space", None)
    if (
        encoding is None
        and isinstance(spaces, gymnasium.spaces.Dict)
        and "observation" in spaces.spaces
    ):
        encoding = encoding_with_spaces(spaces["observation"], module.action_space)
    return ModuleAgent(module, _scores, sample=sample, seed=seed, encoding=encoding)


def _scores(module: TorchRLModule, observations: Observation, masks: torch.Tensor) -> Any:
    batch = {Columns.OBS: {"observation": observations, "action_mask": masks}}
    return module.forward_inference(batch)[Columns.ACTION_DIST_INPUTS], None
