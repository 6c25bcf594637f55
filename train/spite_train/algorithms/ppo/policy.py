"""The networks for `relative` and `moves`, as a policy for MaskablePPO."""

from typing import Any

import torch
from torch import nn

from spite_agents.model import Model
from spite_agents.networks.modules import network_for
from spite_agents.ppo.features import check_net_arch
from spite_agents.ppo.policy import ActionFeaturePolicy
from spite_env.encodings.encoding import encoding_with_spaces, parts_of
from spite_env.play.encoders import find_encoder
from spite_env.switches import Rules


class EncodingPolicy(ActionFeaturePolicy):
    def to_model(self, rules: Rules) -> Model:
        weights = self.network.state_dict().items()
        return Model(
            kind="ppo",
            architecture={"net_arch": self.net_arch},
            rules=rules,
            encoding=self.network.encoding,
            weights={name: tensor.cpu().numpy().copy() for name, tensor in weights},
        )

    def _make_network(self) -> nn.Module:
        encoding = encoding_with_spaces(self.observation_space, self.action_space)
        return network_for(encoding, check_net_arch(self.net_arch))

    def _outputs(self, obs: Any, masks: Any) -> tuple[torch.Tensor, torch.Tensor]:
        shape = len(parts_of(obs)[0]), find_encoder(self.network.encoding).slots
        masks = torch.ones(shape) if masks is None else torch.as_tensor(masks).reshape(shape)
        return self.network(obs, masks.to(self.device).bool())
