"""The policy and value network as a plain torch module, for any library."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import nn

from spite_agents.models.action_features import features
from spite_agents.models.action_features.entries import NUM_ENTRIES
from spite_agents.models.action_features.inputs import NUM_INPUTS
from spite_agents.models.format import Model
from spite_agents.models.torch.contract import plain_names, unwrapped
from spite_env import NUM_ACTIONS, InputError, Rules
from spite_env.play import RulesLike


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
        if torch.jit.is_tracing():
            raise InputError(
                "ActionFeatureNetwork cannot be traced, as its features are worked out outside "
                "torch; save its to_model(), which plays without torch"
            )
        observations, weight = torch.as_tensor(observations), self.tables.weight
        batch = observations.shape[:-1]
        # Not as a decorator, which would import torch's compiler for everyone.
        extract = torch.compiler.disable(_extract) if torch.compiler.is_compiling() else _extract
        latent, cells, entries = (each.to(weight.device) for each in extract(observations))
        latent = latent.to(weight.dtype)
        for layer in self.hidden:
            latent = torch.relu(layer(latent))
        tables = nn.functional.linear(latent, weight, self.tables.bias * features.OFFSET_GAIN)
        picked = tables.view(-1).gather(0, entries.view(-1)).view(entries.shape)
        logits = tables.new_full((len(latent) * NUM_ACTIONS,), features.UNFIT_LOGIT)
        logits = logits.scatter_(0, cells, picked.sum(1).to(logits.dtype))  # Autocast widens sums.
        return logits.view(*batch, NUM_ACTIONS), self.value(latent).view(batch)

    def to_model(self, *, rules: RulesLike = "standard") -> Model:
        """A copy that `load_agent` takes, and whose `save(folder)` it can read without torch."""
        refuse_overrides(self, ActionFeatureNetwork, "forward")
        tensors = plain_names(self.state_dict()).items()
        model = Model(
            kind="ppo",
            architecture=features.architecture(self.net_arch),
            rules=Rules.parse(rules),
            weights={name: tensor.float().cpu().numpy().copy() for name, tensor in tensors},
        )
        for layer in *self.hidden, self.tables, self.value:
            refuse_overrides(unwrapped(layer), nn.Linear, "forward")
        model.check_shapes(features.weight_shapes(self.net_arch))
        return model


def refuse_overrides(module: nn.Module, original: type, *methods: str) -> None:
    """A saved model is only weights, and is played by the original code."""
    for method in methods:
        if getattr(getattr(module, method), "__func__", None) is not getattr(original, method):
            raise InputError(
                f"{type(module).__name__} has a {method} of its own, which a saved model cannot "
                "hold; play with it live, through load_agent or integrations.torch.as_agent"
            )


def _extract(observations: torch.Tensor) -> list[torch.Tensor]:
    rows = observations.detach().cpu().reshape(-1, observations.shape[-1])
    return [torch.from_numpy(array) for array in features.extract(rows.float().numpy())]


def _linear(inputs: int, outputs: int, gain: float) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.orthogonal_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
    return layer
