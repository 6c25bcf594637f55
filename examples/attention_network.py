"""A network of one's own for `spite train`: each legal move attends to the others.

spite train ppo-moves --set ppo.network=examples/attention_network.py:Attention
"""

import torch
from torch import nn


class Attention(nn.Module):
    def __init__(self, encoding, width=32, heads=2):
        super().__init__()
        table, move = (space.shape[-1] for space in encoding.observation_space.values())
        self.heads = heads
        self.table, self.move = nn.Linear(table, width), nn.Linear(move, width)
        self.project = nn.Linear(width, 3 * width)
        self.score = nn.Sequential(nn.ReLU(), nn.Linear(width, 1))
        self.value = nn.Sequential(nn.Linear(table, 64), nn.ReLU(), nn.Linear(64, 1))

    def forward(self, observation, mask):
        """`table` is [N, features], `moves` is [N, slots, features], and `mask` is [N, slots]."""
        table, moves = observation["table"], observation["moves"]
        tokens = torch.relu(self.move(moves) + self.table(table)[:, None])
        parts = self.project(tokens).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        heard = nn.functional.scaled_dot_product_attention(*parts, attn_mask=mask[:, None, None])
        logits = self.score(tokens + heard.transpose(1, 2).flatten(2))
        return logits[..., 0], self.value(table)[:, 0]
