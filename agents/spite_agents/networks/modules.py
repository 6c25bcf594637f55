"""What `spite train` trains on `relative` and on `moves`. `saved` plays them without torch."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import nn

from spite_agents.networks.agent import ILLEGAL_LOGIT
from spite_agents.networks.saved import layer_sizes
from spite_env.encodings.encoding import Encoding, Observation


class MLP(nn.Module):
    """For a flat encoding: logits [N, slots], and values [N] from a network of their own."""

    def __init__(self, encoding: Encoding, net_arch: Sequence[int] = (64, 64)) -> None:
        super().__init__()
        sizes = layer_sizes(encoding, net_arch)
        self.encoding = encoding
        self.policy, self.value = _layers(sizes["policy"]), _layers(sizes["value"])

    def forward(
        self, observation: torch.Tensor, _mask: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        return self.policy(observation), self.value(observation)[:, 0]


class MoveScorer(nn.Module):
    """For `moves`: one network scores each legal move, with the table added to its first layer."""

    def __init__(self, encoding: Encoding, net_arch: Sequence[int] = (64, 64)) -> None:
        super().__init__()
        sizes = layer_sizes(encoding, net_arch)
        self.encoding, self.table = encoding, _layers(sizes["table"])
        self.policy, self.value = _layers(sizes["policy"]), _layers(sizes["value"])

    def forward(
        self, observation: Observation, mask: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        games, slots = mask.nonzero(as_tuple=True)
        hidden = self.policy[0](observation["moves"][games, slots].float())
        scores = self.policy[1:](hidden + self.table(observation["table"]).index_select(0, games))
        logits = scores.new_full(mask.shape, ILLEGAL_LOGIT).index_put((games, slots), scores[:, 0])
        return logits, self.value(observation["table"])[:, 0]


def _layers(sizes: Sequence[int]) -> nn.Sequential:
    layers = [part for ends in pairwise(sizes) for part in (nn.Linear(*ends), nn.ReLU())]
    return nn.Sequential(*layers[:-1])
