"""Plays a saved `MLP` or `MoveScorer`, without torch."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from spite_agents.model import Model
from spite_agents.ppo.agent import apply
from spite_agents.ppo.features import check_net_arch
from spite_agents.scoring import ScoringAgent
from spite_env.encodings.encoding import Encoding, Observation, shapes_of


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
        if not isinstance(observations, dict):
            return self._run("policy", observations), self._run("value", observations)[:, 0]
        table, logits = observations["table"], np.zeros(masks.shape, np.float32)
        context = self._run("table", table)[masks.nonzero()[0]]
        logits[masks] = self._run("policy", observations["moves"][masks], context)[:, 0]
        return logits, self._run("value", table)[:, 0]

    def _run(self, part: str, inputs: np.ndarray, context: Any = 0) -> np.ndarray:
        first, *others = self._layers[part]
        outputs = apply(inputs, *first) + context
        for layer in others:
            outputs = apply(np.maximum(outputs, 0), *layer)
        return outputs

    def _arrange_weights(self) -> None:
        weights, sizes = self.model.weights, layer_sizes(self.encoding, net_arch_of(self.model))
        self._layers = {
            part: [
                (weights[f"{name}.weight"].T.copy(), weights[f"{name}.bias"].copy())
                for name in _layer_names(part, widths)
            ]
            for part, widths in sizes.items()
        }


def layer_sizes(encoding: Encoding, net_arch: Sequence[int]) -> dict[str, list[int]]:
    """For each part of the encoding's network, the widths from its input to its output."""
    shapes, widths = shapes_of(encoding.observation_space), check_net_arch(net_arch)
    if not isinstance(shapes, dict):
        slots = int(encoding.action_space.n)
        return {"policy": [*shapes, *widths, slots], "value": [*shapes, *widths, 1]}
    table, move = shapes["table"][-1], shapes["moves"][-1]
    return {"policy": [move, *widths, 1], "value": [table, *widths, 1], "table": [table, widths[0]]}


def net_arch_of(model: Model) -> list[int]:
    """The widths of a model's layers, once its weights are known to fit them."""
    net_arch = check_net_arch(model.architecture.get("net_arch"))
    shapes: dict[str, tuple[int, ...]] = {}
    for part, widths in layer_sizes(model.encoding, net_arch).items():
        for name, ends in zip(_layer_names(part, widths), pairwise(widths), strict=True):
            shapes |= {f"{name}.weight": ends[::-1], f"{name}.bias": ends[1:]}
    model.check_weights(shapes)
    return net_arch


def _layer_names(part: str, widths: Sequence[int]) -> list[str]:
    """As `nn.Sequential` numbers them, with a ReLU after each."""
    return [f"{part}.{2 * index}" for index in range(len(widths) - 1)]
