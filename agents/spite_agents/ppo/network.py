"""The policy and value network as a plain torch module, for any library."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import nn

from spite_agents.model import Model
from spite_agents.ppo import features
from spite_agents.ppo.kernels.inputs import NUM_INPUTS
from spite_agents.ppo.kernels.tables import NUM_ENTRIES
from spite_env.engine.actions import NUM_ACTIONS
from spite_env.rules import Rules, RulesLike


class ActionFeatureNetwork(nn.Module):
    """Observations [..., size] to unmasked logits [..., 142] and values [...].

    It emits small tables, and an action's logit is the sum of the entries that the action's own
    features pick. Those are worked out on the CPU, so no gradient reaches the observations.
    """

    def __init__(self, net_arch: Sequence[int] = features.DEFAULT_NET_ARCH) -> None:
        super().__init__()
        self.net_arch = features.check_net_arch(net_arch)
        ends = pairwise([NUM_INPUTS, *self.net_arch])
        self.hidden = nn.ModuleList(_linear(inputs, outputs, 2**0.5) for inputs, outputs in ends)
        self.tables = _linear(self.net_arch[-1], NUM_ENTRIES, 0.01)
        self.value = _linear(self.net_arch[-1], 1, 0.1)

    def forward(self, observations: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        tensors = torch.as_tensor(observations).detach().cpu()
        batch = tensors.shape[:-1]
        found = features.extract(tensors.reshape(-1, tensors.shape[-1]).float().numpy())
        weight = self.tables.weight
        latent, cells, entries = (torch.from_numpy(array).to(weight.device) for array in found)
        latent = latent.to(weight.dtype)
        for layer in self.hidden:
            latent = torch.relu(layer(latent))
        tables = nn.functional.linear(latent, weight, self.tables.bias * features.OFFSET_GAIN)
        picked = tables.view(-1).gather(0, entries.view(-1)).view(entries.shape)
        logits = tables.new_full((len(latent) * NUM_ACTIONS,), features.UNFIT_LOGIT)
        logits = logits.scatter_(0, cells, picked.sum(1))
        return logits.view(*batch, NUM_ACTIONS), self.value(latent).view(batch)

    def to_model(self, *, rules: RulesLike = "standard") -> Model:
        """A copy that `load_agent` takes, and whose `save(folder)` it can read without torch."""
        tensors = self.state_dict().items()
        return Model(
            kind="ppo",
            architecture=features.architecture(self.net_arch),
            rules=Rules.parse(rules),
            weights={name: tensor.float().cpu().numpy().copy() for name, tensor in tensors},
        )


def _linear(inputs: int, outputs: int, gain: float) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.orthogonal_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
    return layer
