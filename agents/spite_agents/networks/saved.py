"""Plays a saved `MLP` or `MoveScorer`, without torch."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from spite_agents.model import Model
from spite_agents.networks.architecture import ACTIVATIONS, options_of, split_widths
from spite_agents.ppo.agent import apply
from spite_agents.scoring import ScoringAgent
from spite_env.encodings.encoding import Observation, flat_size, shapes_of
from spite_env.errors import InputError, brief


class NetworkAgent(ScoringAgent):
    """`score` is the twin of each module's `forward`."""

    def __init__(self, model: Model, **options: Any) -> None:
        super().__init__(rules=model.rules, encoding=model.encoding, **options)
        self.model = model
        self._arrange_weights()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._arrange_weights()  # They may come back read-only, which would compile anew.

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
        weights, sizes = self.model.weights, _layer_sizes(self.model)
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


def _layer_sizes(model: Model) -> dict[str, list[int]]:
    """For each part of the network, the widths from its input to its output."""
    policy, value = split_widths(options_of(model).get("net_arch"))
    shapes = shapes_of(model.encoding.observation_space)
    if model.architecture["network"] == "MLP" or not isinstance(shapes, dict):
        inputs, slots = flat_size(model.encoding), int(model.encoding.action_space.n)
        return {"policy": [inputs, *policy, slots], "value": [inputs, *value, 1]}
    table, scorer = shapes["table"][-1], [shapes["moves"][-1], *policy, 1]
    return {"policy": scorer, "value": [table, *value, 1], "table": [table, scorer[1]]}


def _layer_names(part: str, widths: Sequence[int]) -> list[str]:
    """As `nn.Sequential` numbers them, with an activation after each."""
    return [f"{part}.{2 * index}" for index in range(len(widths) - 1)]
