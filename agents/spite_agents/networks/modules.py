"""What `spite train` trains on `relative` and on `moves`. `saved` plays them without torch."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from spite_agents.networks.agent import mask_logits
from spite_agents.networks.saved import layer_sizes
from spite_env.encodings.encoding import Encoding, EncodingLike, Observation, find_encoding
from spite_env.errors import InputError


class MLP(nn.Module):
    """For a flat encoding: unmasked logits [N, slots], and values [N] from layers of their own."""

    def __init__(self, encoding: EncodingLike, net_arch: Sequence[int] = (64, 64)) -> None:
        super().__init__()
        self.encoding = find_encoding(encoding)
        sizes = layer_sizes(self.encoding, net_arch)
        if "table" in sizes:
            raise InputError("MLP reads the encoding relative or tensor; for moves, use MoveScorer")
        self.policy, self.value = _layers(sizes["policy"]), _layers(sizes["value"])

    def forward(self, observation: Tensor, mask: Tensor | None = None) -> tuple[Tensor, Tensor]:
        return self.policy(observation), self.value(observation)[..., 0]


class MoveScorer(nn.Module):
    """For `moves`: one network scores each legal move, with the table added to its first layer."""

    def __init__(self, encoding: EncodingLike, net_arch: Sequence[int] = (64, 64)) -> None:
        super().__init__()
        self.encoding = find_encoding(encoding)
        sizes = layer_sizes(self.encoding, net_arch)
        if "table" not in sizes:
            raise InputError("MoveScorer reads the encoding moves; for relative or tensor, use MLP")
        self.table, self.policy = _layers(sizes["table"]), _layers(sizes["policy"])
        self.value = _layers(sizes["value"])

    def forward(self, observation: Observation, mask: Tensor) -> tuple[Tensor, Tensor]:
        table = observation["table"]
        mask = torch.as_tensor(mask, device=table.device)
        legal = mask.flatten().nonzero()[:, 0]
        moves = observation["moves"].flatten(0, -2).index_select(0, legal).to(table.dtype)
        context = self.table(table).flatten(0, -2).index_select(0, legal // mask.shape[-1])
        scores = self.policy[1:](self.policy[0](moves) + context)[:, 0]
        logits = scores.new_zeros(mask.numel()).index_copy(0, legal, scores).view(mask.shape)
        return mask_logits(logits, mask), self.value(table)[..., 0]


def network_for(encoding: Encoding, net_arch: Sequence[int] = (64, 64)) -> MLP | MoveScorer:
    return (MoveScorer if encoding.name == "moves" else MLP)(encoding, net_arch)


def _layers(sizes: Sequence[int]) -> nn.Sequential:
    layers = [part for ends in pairwise(sizes) for part in (nn.Linear(*ends), nn.ReLU())]
    return nn.Sequential(*layers[:-1])
