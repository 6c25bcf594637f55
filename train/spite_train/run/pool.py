"""The learner's opponents: fixed agents and its own past snapshots, each with a weight."""

import functools
from collections.abc import Callable, Sequence

import numpy as np

from spite_agents.loading import agent_from_model
from spite_agents.models.format import Model
from spite_env.engine import POOL
from spite_env.play import Agent, GameArray, derive_seed, derive_seeds
from spite_train.algorithms.catalog import Config
from spite_train.algorithms.interface import Mirror
from spite_train.settings.common import SELF

# For a model of this very run, whose config has named any code in it.
own_agent = functools.partial(agent_from_model, trust_code=True)


class Mixture(Agent):
    """Each game's seed picks the member who plays it, so nothing has to remember the choice."""

    name = "pool"

    def __init__(self, members: Sequence[Agent], weights: Sequence[float]) -> None:
        self.members = list(members)
        self.is_stateless = all(member.is_stateless for member in members)
        self.needs_history = any(member.needs_history for member in members)
        self.is_sequential = any(member.is_sequential for member in members)
        self.chunk = min(member.chunk for member in members)
        self._edges = (np.cumsum(weights) / sum(weights))[:-1]

    def pick(self, game_seeds: np.ndarray) -> np.ndarray:
        return np.searchsorted(self._edges, derive_seeds(0, POOL, game_seeds) / 2.0**63)

    def play_turns(self, games: GameArray, rows: np.ndarray) -> None:
        for member, own in self._shares(games, rows):
            member.play_turns(games, own)

    def reply(self, games: GameArray, rows: np.ndarray) -> None:
        for member, own in self._shares(games, rows):
            member.reply(games, own)

    def _shares(self, games: GameArray, rows: np.ndarray) -> list[tuple[Agent, np.ndarray]]:
        picks = self.pick(games.records["seed"][rows])
        return [(self.members[each], rows[picks == each]) for each in np.unique(picks).tolist()]

    def seed(self, seed: int) -> None:
        for index, member in enumerate(self.members):
            member.seed(derive_seed(seed, POOL, index))


class Pool:
    def __init__(self, config: Config, load: Callable[[str], Agent]) -> None:
        """`load` gives the agent of a spec."""
        self._weights = config.env.weights
        self._self_weight = self._weights.pop(SELF, 0.0)
        self._fixed = [load(spec).with_own_generator() for spec in self._weights]
        self._mirror_share = config.section.mirrored_share()
        self.has_self_play = self._self_weight > 0 and self._mirror_share < 1

    def opponent(self, snapshots: Sequence[Model]) -> Agent:
        """The snapshots share the weight of `self` equally."""
        past = [own_agent(model, name=SELF) for model in snapshots]
        # A policy that always took its likeliest action would be easy to learn by heart.
        past = [each.replace(samples=each.can_sample, may_use_games_noise=True) for each in past]
        members = self._fixed + past
        weights = [*self._weights.values(), *(self._self_weight / len(past) for _ in past)]
        if share := self._mirror_share:
            weights = [share, *((1 - share) * weight / sum(weights) for weight in weights)]
            members = [Mirror(), *members] if share < 1 else [Mirror()]
        return members[0] if len(members) == 1 else Mixture(members, weights)
