"""An observation is an array, or a dict of them. Those of a batch have a row for each game."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np
from gymnasium.spaces import Space

from spite_env.encodings.layout import Layout

Observation: TypeAlias = np.ndarray | dict[str, np.ndarray]


def each_part(function: Callable[[Any], Any], observation: Any) -> Any:
    if isinstance(observation, Mapping):
        return {name: function(part) for name, part in observation.items()}
    return function(observation)


def parts_of(observation: Any) -> list[Any]:
    return list(observation.values()) if isinstance(observation, Mapping) else [observation]


def pick(observations: Observation, index: Any) -> Any:
    """A copy of some of a batch, so that whoever keeps it does not keep the whole alive."""
    return each_part(lambda part: part[index].copy(), observations)


def shapes_of(space: Space | Layout | dict[str, Layout]) -> Any:
    return each_part(lambda part: part.shape, space)
