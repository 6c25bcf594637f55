"""An encoding as users meet it: its name, spaces and features."""

from abc import ABC, abstractmethod
from typing import Self, TypeAlias

import numpy as np
from gymnasium.spaces import Dict, Discrete, Space

from spite_env.encodings.layout import Feature, Layout
from spite_env.encodings.observations import Observation, each_part
from spite_env.play.game import Game
from spite_env.switches import RulesLike


class FeatureSet(ABC):
    """Observations with named and bounded features.

    Attributes:
        name (str): What it is called.
        players (int): The number of seats that its spaces and features are for.
    """

    def __init__(self, name: str, layout: Layout | dict[str, Layout], players: int) -> None:
        self.name, self.layout, self.players = name, layout, players

    @abstractmethod
    def for_rules(self, rules: RulesLike) -> Self:
        """Give it as it is at a table. Only the number of players makes a difference.

        Args:
            rules: A preset, with any switches.

        Returns:
            The one with that table's spaces and features.

        Raises:
            InputError: For bad rules.

        Examples:
            >>> from spite_env import ENCODINGS
            >>> ENCODINGS["tensor"].for_rules("skipbo,players=4").observation_space.shape
            (1127,)
        """

    @property
    def observation_space(self) -> Space:
        """That of one observation: a `Box`, or for `moves` a `Dict` of two."""
        spaces = each_part(Layout.space, self.layout)
        return Dict(list(spaces.items())) if isinstance(spaces, dict) else spaces

    @property
    def features(self) -> dict[str, Feature]:
        """Every feature by name: where it lies, its shape and bounds, and what it means."""
        if isinstance(self.layout, Layout):
            return self.layout.features()
        parts = (layout.features(part) for part, layout in self.layout.items())
        return {name: feature for features in parts for name, feature in features.items()}

    def __repr__(self) -> str:
        return f"<encoding {self.name}{f' for {self.players} players' * (self.players > 2)}>"


class Encoding(FeatureSet):
    """What a learner sees, and how it names a move: as a slot, which holds one action or none.

    `spite_env.ENCODINGS` has them all, for two players. With more, each further seat adds a block:
    see `for_rules`. Every environment has its own as `encoding`.

    Attributes:
        name (str): Its key in `ENCODINGS`.
        players (int): The number of seats that its spaces and features are for.

    Examples:
        >>> from spite_env import ENCODINGS, Game
        >>> encoding, game = ENCODINGS["moves"], Game(seed=0)
        >>> observation, mask = encoding.encode(game)
        >>> game.step(encoding.actions(game)[mask.argmax()])
    """

    def __init__(
        self, name: str, layout: Layout | dict[str, Layout], slots: int, players: int
    ) -> None:
        super().__init__(name, layout, players)
        self.slots = slots

    @property
    def action_space(self) -> Discrete:
        """That of its slots."""
        return Discrete(self.slots)

    @abstractmethod
    def encode(self, game: Game) -> tuple[Observation, np.ndarray]:
        """Show a game from the side of the player to move, with the blocks that its table has.

        Args:
            game: The game, which stays as it is.

        Returns:
            The observation, and a bool for each slot: whether it holds a legal action.

        Raises:
            InputError: If it is not a `Game`.
        """

    @abstractmethod
    def actions(self, game: Game) -> np.ndarray:
        """Tell what each slot means in a game.

        Args:
            game: The game, which stays as it is.

        Returns:
            For each slot, its action among the 142, or -1 if it holds no legal one.

        Raises:
            InputError: If it is not a `Game`.
        """


EncodingLike: TypeAlias = Encoding | str
