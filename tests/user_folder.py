"""A folder like a user's, with agents of their own in it."""

import pytest

MY_AGENTS = """
import numpy as np
from spite_agents import Explanation

lowest = lambda observation, mask: mask.argmax()
not_an_agent = 7


def make():
    return lambda observation, mask: mask.argmax()


def raises(observation, mask):
    raise KeyError("oops")


def cheats(observation, mask):
    return mask.argmin()


class Dice:
    generator = np.random.default_rng(0)

    def seed(self, seed):
        self.generator = np.random.default_rng(seed)

    def act_batch(self, observations, masks):
        return (masks * self.generator.random(masks.shape)).argmax(axis=1)


class Thinker:
    def act(self, game):
        return game.legal_actions()[0]

    def explain(self, game):
        scores = {action: -action / 100 for action in game.legal_actions()}
        return Explanation(scores=scores, value=-len(game.episode().actions) ** 2, unit="points")


class Gambler(Thinker):
    def explain(self, game):
        first, *_, last = game.legal_actions() * 2
        return Explanation(scores={last: 0.25, first: 0.75}, value=0.5, are_probabilities=True)
"""

MY_NETS = """
import torch
from torch import nn


class Mine(nn.Module):
    def __init__(self, encoding, width=4, dropout=0.0):
        super().__init__()
        table, move = (space.shape[-1] for space in encoding.observation_space.values())
        self.table, self.score = nn.Linear(table, width), nn.Linear(move, width)
        self.critic, self.dropout = nn.Linear(width, 1), nn.Dropout(dropout)
        self.gain = nn.Parameter(1 + torch.randn(()) / 10)

    def forward(self, observation, mask):
        return self.read(self.table(observation["table"]), observation)

    def read(self, context, observation):
        logits = self.dropout(self.score(observation["moves"]) * context[:, None]).sum(2)
        return self.gain * logits, self.critic(context)[:, 0]


class Remembering(Mine):
    def initial_state(self):
        return torch.full((self.table.out_features,), 0.5)

    def forward(self, observation, mask, state):
        state = torch.tanh(self.table(observation["table"]) + state)
        return *self.read(state, observation), state


class Peeking(Mine):
    def __init__(self, encoding):
        super().__init__(encoding)
        del self.critic
        self.own, self.full = nn.Linear(4, 1), nn.LazyLinear(1)

    def read(self, context, observation):
        return (self.score(observation["moves"]) * context[:, None]).sum(2), self.own(context)[:, 0]

    def critic(self, observation, full_state):
        return self.full(full_state)[:, 0]


class Values(nn.Module):
    def __init__(self, encoding, width=4, squash=False):
        super().__init__()
        self.hidden = nn.Linear(encoding.observation_space.shape[0], width)
        self.last, self.squash = nn.Linear(width, 1), squash

    def forward(self, observation):
        hidden = self.hidden(observation)
        return self.last(hidden.tanh() if self.squash else hidden.relu())[:, 0]


def doubled(steps):
    return 2 * steps.rewards
"""


@pytest.fixture(autouse=True)
def user_folder(scratch_folder, monkeypatch):
    """The current folder and the home."""
    (scratch_folder / "my_agents.py").write_text(MY_AGENTS)
    (scratch_folder / "my_nets.py").write_text(MY_NETS)
    monkeypatch.setenv("HOME", str(scratch_folder))
    monkeypatch.setenv("USERPROFILE", str(scratch_folder))
    monkeypatch.setenv("XDG_DATA_HOME", str(scratch_folder / "data"))
    return scratch_folder
