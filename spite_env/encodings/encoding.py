"""The encodings as users meet them: their names, spaces and features."""

import math
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, Space

from spite_env.encodings import moves, places
from spite_env.encodings.layout import Feature, Layout
from spite_env.encodings.relative import RELATIVE
from spite_env.encodings.table import TABLE
from spite_env.encodings.tensor import TENSOR
from spite_env.engine.actions import NUM_ACTIONS
from spite_env.errors import InputError, brief

if TYPE_CHECKING:
    from spite_env.play.encoders import Sight
    from spite_env.play.game import Game

Observation: TypeAlias = Any  # An array, or a dict of them. Those of a batch have a row a game.


class Encoding:
    """What a learner sees, and how it names a move: as a slot, which holds one action or none."""

    def __init__(self, name: str, layout: Layout | dict[str, Layout], slots: int) -> None:
        self.name, self._layout, self._slots = name, layout, slots

    @property
    def observation_space(self) -> Space:
        spaces = each_part(Layout.space, self._layout)
        return Dict(list(spaces.items())) if isinstance(spaces, dict) else spaces

    @property
    def action_space(self) -> Discrete:
        return Discrete(self._slots)

    @property
    def features(self) -> dict[str, Feature]:
        """Every feature by name: where it lies, its shape and bounds, and what it means."""
        if isinstance(self._layout, Layout):
            return self._layout.features()
        parts = (layout.features(part) for part, layout in self._layout.items())
        return {name: feature for features in parts for name, feature in features.items()}

    def encode(self, game: "Game") -> tuple[Observation, np.ndarray]:
        """The observation of the player to move, and a bool for each slot: whether it is legal."""
        observations, masks, _ = self._show(game)
        return pick(observations, 0), masks[0].view(np.bool_)

    def actions(self, game: "Game") -> np.ndarray:
        """For each slot, its action among the 142, or -1 if it holds no legal one."""
        return self._show(game).legal_actions()[0]

    def _show(self, game: "Game") -> "Sight":
        from spite_env.play.encoders import ENCODERS
        from spite_env.play.game import copy_of_row

        games = copy_of_row(game)
        return ENCODERS[self.name].show(games, games.all_rows)

    def __reduce__(self) -> tuple[Any, ...]:
        return find_encoding, (self.name,)

    def __repr__(self) -> str:
        return f"<encoding {self.name}>"


ENCODINGS: Mapping[str, Encoding] = MappingProxyType(
    {
        "tensor": Encoding("tensor", TENSOR, NUM_ACTIONS),
        "relative": Encoding("relative", RELATIVE, places.SLOTS),
        "moves": Encoding("moves", {"table": TABLE, "moves": moves.ROWS}, moves.SLOTS),
    }
)
EncodingLike: TypeAlias = Encoding | str


def find_encoding(encoding: Any) -> Encoding:
    if isinstance(encoding, Encoding):
        return encoding
    if not isinstance(encoding, str) or encoding.strip().lower() not in ENCODINGS:
        raise InputError(f"unknown encoding {brief(encoding)}: choose from {', '.join(ENCODINGS)}")
    return ENCODINGS[encoding.strip().lower()]


def encoding_with_spaces(observation_space: Space, action_space: Space) -> Encoding:
    """Only shapes are compared, since wrappers change bounds and types."""
    for encoding in ENCODINGS.values():
        is_alike = shapes_of(observation_space) == shapes_of(encoding.observation_space)
        if is_alike and action_space == encoding.action_space:
            return encoding
    known = ", ".join(
        f"{name} has {shapes_of(each.observation_space)} and {each.action_space}"
        for name, each in ENCODINGS.items()
    )
    raise InputError(
        f"observations of shape {shapes_of(observation_space)} and actions in {action_space} are "
        f"those of no Spite & Malice encoding: {known}"
    )


def check_observations(encoding: Encoding, observations: Any) -> Observation:
    """A user's batch, as plain float32 arrays."""
    try:
        arrays = each_part(
            lambda part: np.require(part, np.float32, ["C", "A", "W", "E"]), observations
        )
    except (TypeError, ValueError):
        raise InputError(f"the observations are not numbers: {brief(observations)}") from None
    found = each_part(lambda part: part.shape[1:], arrays)
    shapes = each_part(lambda part: part.shape, encoding._layout)
    if found != shapes or len({len(part) for part in parts_of(arrays)}) > 1:
        raise InputError(
            f"expected observations of shape {shapes} for each game, as the encoding is "
            f"{encoding.name} (of {', '.join(ENCODINGS)}), not a batch of shape "
            f"{each_part(np.shape, arrays)}"
        )
    return arrays


def mask_space(encoding: Encoding) -> Box:
    return Box(0, 1, (int(encoding.action_space.n),), np.int8)


def each_part(function: Callable[[Any], Any], observation: Observation) -> Observation:
    if isinstance(observation, Mapping):
        return {name: function(part) for name, part in observation.items()}
    return function(observation)


def parts_of(observation: Observation) -> list[Any]:
    return list(observation.values()) if isinstance(observation, Mapping) else [observation]


def pick(observations: Observation, index: Any) -> Observation:
    """A copy of some of a batch, so that whoever keeps it does not keep the whole alive."""
    return each_part(lambda part: part[index].copy(), observations)


def shapes_of(space: Space) -> Any:
    return each_part(lambda part: part.shape, space)


def flat_size(encoding: Encoding) -> int:
    """How many numbers an observation holds."""
    return sum(math.prod(part.shape) for part in parts_of(encoding._layout))
