"""Plays with a model of the kind "ppo", without torch."""

from typing import Any

import numpy as np

from spite_agents.model import Model
from spite_agents.ppo import features
from spite_agents.scoring import ScoringAgent
from spite_env.engine.actions import NUM_ACTIONS
from spite_env.jit import jit


class PolicyAgent(ScoringAgent):
    """`score` is the twin of `ActionFeatureNetwork.forward`."""

    def __init__(
        self, model: Model, *, name: str = "ppo", sample: bool = False, seed: int | None = None
    ) -> None:
        super().__init__(name=name, rules=model.rules, sample=sample, seed=seed)
        self.model = model
        self._arrange_weights()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._arrange_weights()  # They may come back read-only, which would compile anew.

    def score(self, observations: np.ndarray, masks: Any = None) -> tuple[np.ndarray, np.ndarray]:
        latent, cells, entries = features.extract(observations)
        for layer in self._hidden:
            latent = np.maximum(apply(latent, *layer), 0)
        logits = np.full((len(latent), NUM_ACTIONS), features.UNFIT_LOGIT, np.float32)
        logits.put(cells, sum(apply(latent, *self._tables).take(entries.T)))
        return logits, apply(latent, *self._value)[:, 0]

    def _arrange_weights(self) -> None:
        def layer(name: str, bias_gain: float = 1.0) -> tuple[np.ndarray, np.ndarray]:
            weights = self.model.weights
            return weights[f"{name}.weight"].T.copy(), weights[f"{name}.bias"] * bias_gain

        depth = len(features.net_arch_of(self.model))
        self._hidden = [layer(f"hidden.{index}") for index in range(depth)]
        self._tables, self._value = layer("tables", features.OFFSET_GAIN), layer("value")


def apply(inputs: np.ndarray, weight: np.ndarray, bias: np.ndarray) -> np.ndarray:
    out = np.empty((len(inputs), len(bias)), np.float32)
    apply_layer(inputs, weight, bias, out)
    return out


@jit.vectorised
def apply_layer(inputs: np.ndarray, weight: np.ndarray, bias: np.ndarray, out: np.ndarray) -> None:
    """`inputs @ weight + bias`. Most inputs are zero, and are skipped."""
    for row in range(len(inputs)):
        for unit in range(len(bias)):
            out[row, unit] = bias[unit]
        for index in range(len(weight)):
            value = inputs[row, index]
            if value != 0:
                for unit in range(len(bias)):
                    out[row, unit] += value * weight[index, unit]
