"""Plays the shipped networks that have no memory, without torch."""

from abc import abstractmethod
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from spite_agents.models.action_features import features
from spite_agents.models.architecture import ACTIVATIONS, layer_sizes, options_of
from spite_agents.models.format import Model
from spite_agents.models.scoring import ScoringAgent
from spite_env import NUM_ACTIONS, InputError
from spite_env.encodings import Observation
from spite_env.inputs import brief
from spite_env.jit import jit


class NumpyAgent(ScoringAgent):
    """`score` is the twin of the module's `forward`."""

    model: Model

    def __init__(self, model: Model, **options: Any) -> None:
        super().__init__(rules=model.rules, encoding=model.encoding, **options)
        self.model = model
        self._arrange_weights()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._arrange_weights()  # They may come back read-only, which would compile anew.

    def identity(self) -> str:
        return self.model.fingerprint

    @abstractmethod
    def _arrange_weights(self) -> None: ...


class ActionFeatureAgent(NumpyAgent):
    def score(self, observations: Observation, masks: Any = None) -> tuple[np.ndarray, np.ndarray]:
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


class LayersAgent(NumpyAgent):
    """For an `MLP` or a `MoveScorer`."""

    def score(self, observations: Observation, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if "table" in self._layers:
            table, logits = observations["table"], np.zeros(masks.shape, np.float32)
            context = self._run("table", table)[masks.nonzero()[0]]
            logits[masks] = self._run("policy", observations["moves"][masks], context)[:, 0]
            return logits, self._run("value", table)[:, 0]
        if isinstance(observations, dict):
            moves = observations["moves"].reshape(len(masks), -1)
            observations = np.concatenate([observations["table"], moves], 1)
        return self._run("policy", observations), self._run("value", observations)[:, 0]

    def _run(self, part: str, inputs: np.ndarray, context: Any = 0) -> np.ndarray:
        first, *others = self._layers[part]
        outputs = apply(inputs, *first) + context
        for layer in others:
            outputs = apply(ACTIVATIONS[self._activation](outputs), *layer)
        return outputs

    def _arrange_weights(self) -> None:
        weights, sizes = self.model.weights, layer_sizes(self.model)
        self._activation = options_of(self.model).get("activation", "ReLU")
        if not isinstance(self._activation, str) or self._activation not in ACTIVATIONS:
            raise InputError(f"the model has the unknown activation {brief(self._activation)}")
        # A critic of the full state is kept for `start_from`, and plays no part.
        shapes = {name: each.shape for name, each in weights.items() if name.startswith("critic.")}
        for part, widths in sizes.items():
            for name, ends in zip(_layer_names(part, widths), pairwise(widths), strict=True):
                shapes |= {f"{name}.weight": ends[::-1], f"{name}.bias": ends[1:]}
        self.model.check_weights(shapes)
        self._layers = {
            part: [
                (weights[f"{name}.weight"].T.copy(), weights[f"{name}.bias"].copy())
                for name in _layer_names(part, widths)
            ]
            for part, widths in sizes.items()
        }


def _layer_names(part: str, widths: Sequence[int]) -> list[str]:
    """As `nn.Sequential` numbers them, with an activation after each."""
    return [f"{part}.{2 * index}" for index in range(len(widths) - 1)]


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
