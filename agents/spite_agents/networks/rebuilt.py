"""Plays a saved network that needs torch: a user's own, or one with memory."""

import functools
from typing import Any

import numpy as np
import torch

from spite_agents.model import Model
from spite_agents.networks.building import module_of
from spite_agents.networks.contract import initial_state, inputs_for, is_recurrent
from spite_agents.scoring import ScoringAgent
from spite_env.encodings.encoding import Observation, each_part


class RebuiltAgent(ScoringAgent):
    def __init__(self, model: Model, **options: Any) -> None:
        super().__init__(rules=model.rules, encoding=model.encoding, **options)
        self.model = model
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
        question = (each_part(torch.tensor, each) for each in (observations, masks, *states))
        return tuple(each.float().numpy() for each in self.scores_of(self.module, *question))
