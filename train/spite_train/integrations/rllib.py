"""RLlib: both environments, and one masked module that serves them."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import torch
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv

from spite_agents.networks.agent import ModuleAgent, mask_logits, run_network
from spite_agents.networks.modules import MLP, MoveScorer
from spite_agents.ppo.network import ActionFeatureNetwork
from spite_env.aec import SpiteMaliceAEC
from spite_env.encodings.encoding import (
    ENCODINGS,
    Encoding,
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

    Its network is our one for the encoding, or `make()` with `model_config={"network": make}`.
    """

    def setup(self) -> None:
        if "network" in self.model_config:
            self.network = self.model_config["network"]()
        else:
            encoding = _encoding_of(self) or ENCODINGS["tensor"]
            is_tensor, make = (
                encoding.name == "tensor",
                MoveScorer if encoding.name == "moves" else MLP,
            )
            self.network = ActionFeatureNetwork() if is_tensor else make(encoding, (64, 64))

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
        seen = batch[Columns.OBS]
        return run_network(self.network, seen["observation"], seen["action_mask"])


def as_agent(
    module: TorchRLModule,
    *,
    sample: bool = False,
    seed: int | None = None,
    encoding: EncodingLike | None = None,
) -> ModuleAgent:
    """An agent from `algorithm.get_module(...)`. Its spaces tell its encoding."""
    encoding = _encoding_of(module) if encoding is None else encoding
    return ModuleAgent(module, _scores, sample=sample, seed=seed, encoding=encoding)


def _encoding_of(module: TorchRLModule) -> Encoding | None:
    parts = getattr(getattr(module, "observation_space", None), "spaces", {})
    if "observation" not in parts:
        return None
    return encoding_with_spaces(parts["observation"], module.action_space)


def _scores(module: TorchRLModule, observations: Observation, masks: torch.Tensor) -> Any:
    batch = {Columns.OBS: {"observation": observations, "action_mask": masks}}
    return module.forward_inference(batch)[Columns.ACTION_DIST_INPUTS], None
