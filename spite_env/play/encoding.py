"""An encoding as users meet it: its name, spaces and features."""

from abc import ABC, abstractmethod
from typing import TypeAlias

import numpy as np
from gymnasium.spaces import Dict, Discrete, Space

from spite_env.encodings.layout import Feature, Layout
from spite_env.encodings.observations import Observation, each_part
from spite_env.play.game import Game


class Encoding(ABC):
    """What a learner sees, and how it names a move: as a slot, which holds one action or none."""

    def __init__(self, name: str, layout: Layout | dict[str, Layout], slots: int) -> None:
        self.name, self.layout, self.slots = name, layout, slots

    @property
    def observation_space(self) -> Space:
        spaces = each_part(Layout.space, self.layout)
        return Dict(list(spaces.items())) if isinstance(spaces, dict) else spaces

    @property
    def action_space(self) -> Discrete:
        return Discrete(self.slots)

    @property
    def features(self) -> dict[str, Feature]:
        """Every feature by name: where it lies, its shape and bounds, and what it means."""
        if isinstance(self.layout, Layout):
            return self.layout.features()
        parts = (layout.features(part) for part, layout in self.layout.items())
        return {name: feature for features in parts for name, feature in features.items()}

    @abstractmethod
    def encode(self, game: Game) -> tuple[Observation, np.ndarray]:
        """The observation of the player to move, and a bool for each slot: whether it is legal."""

    @abstractmethod
    def actions(self, game: Game) -> np.ndarray:
        """For each slot, its action among the 142, or -1 if it holds no legal one."""

    def __repr__(self) -> str:
        return f"<encoding {self.name}>"


EncodingLike: TypeAlias = Encoding | str
