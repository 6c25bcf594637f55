"""Plays a saved network that needs torch: a user's own, or one with memory."""

import contextlib
import functools
from typing import Any

import numpy as np
import torch

from spite_agents.model import Model
from spite_agents.networks.building import module_of
from spite_agents.networks.contract import initial_state, inputs_for, is_recurrent
from spite_agents.networks.generator import seeded
from spite_agents.scoring import ScoringAgent
from spite_env.encodings.encoding import Observation, each_part


class RebuiltAgent(ScoringAgent):
    def __init__(self, model: Model, **options: Any) -> None:
        super().__init__(rules=model.rules, encoding=model.encoding, **options)
        self.model = model
        self._draws: bool | None = None
        if is_recurrent(self.module):
            self.first_state = initial_state(self.module).detach().numpy()

    @functools.cached_property
    def module(self) -> torch.nn.Module:
        return module_of(self.model)

    def __getstate__(self) -> dict[str, Any]:
        """The network is built anew, as its class may be in no module that could be imported."""
        return {name: value for name, value in vars(self).items() if name != "module"}

    @staticmethod
    def scores_of(module: torch.nn.Module, observations: Observation, *others: torch.Tensor) -> Any:
        return module(inputs_for(module, observations), *others)

    @torch.no_grad()
    def score(self, observations: Observation, masks: np.ndarray, *states: np.ndarray) -> Any:
        with self._own_draws(observations, masks, *states):
            return self._run(observations, masks, *states)

    def _run(self, *question: Any) -> Any:
        tensors = (each_part(torch.tensor, each) for each in question)
        return tuple(each.float().numpy() for each in self.scores_of(self.module, *tensors))

    def _own_draws(self, *question: Any) -> contextlib.AbstractContextManager[Any]:
        """A network that draws in play, as a noisy one does, follows the agent's seed."""
        if self._draws is None:
            with seeded(0):
                before = torch.get_rng_state()
                self._run(*question)
                self._draws = not torch.equal(before, torch.get_rng_state())
        if self._draws:
            return seeded(int(self._generator.integers(1 << 63)))
        return contextlib.nullcontext()
