"""A saved torch module as a value function of NumPy arrays."""

import functools
from typing import Any, Self

import numpy as np
from torch import nn

from spite_agents.models.format import Model
from spite_agents.models.torch.building import module_of
from spite_agents.models.torch.contract import run_in_play, seeded
from spite_env.engine import AGENT
from spite_env.play import FeatureSet, derive_seed, resolve_seed


class SavedValues:
    def __init__(self, model: Model, features: FeatureSet, seed: int | None) -> None:
        self._model, self._features = model, features
        self.seed(seed)
        self.module.eval()  # Now, so that bad code is refused as it is loaded.

    @functools.cached_property
    def module(self) -> nn.Module:
        return module_of(self._model, self._features)

    def __getstate__(self) -> dict[str, Any]:
        """The network is built anew, as its class may be in no module that could be imported."""
        return {name: value for name, value in vars(self).items() if name != "module"}

    def __copy__(self) -> Self:
        """It shares the network, and has a seed of its own."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def seed(self, seed: int | None) -> None:
        self._seed = resolve_seed(seed)

    def __call__(self, observations: np.ndarray) -> Any:
        """A network that draws in play, as a noisy one does, follows the seed."""
        self._seed = derive_seed(self._seed, AGENT)
        with seeded(self._seed):
            return run_in_play(self.module, self.module, observations)
