"""Adam and Muon for a torch module.

Making any of torch's own optimisers imports its compiler, which takes a second. Its Muon also needs
a later release, and works in bfloat16, which most processors are slow at.
"""

import math
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor
from torch.optim.adam import adam

from spite_agents.models.torch.building import as_array
from spite_train.algorithms.interface import Arrays, under_prefix, with_prefix
from spite_train.algorithms.ppo.constants import (
    EPSILON,
    MEAN_DECAY,
    MUON_SIZE,
    NEGLIGIBLE,
    NEWTON_SCHULZ,
    SQUARE_DECAY,
)

_ADAM: dict[str, Any] = {"beta1": MEAN_DECAY, "beta2": SQUARE_DECAY, "eps": EPSILON}
_ADAM |= {"amsgrad": False, "weight_decay": 0, "maximize": False}


class Optimiser:
    def __init__(self, parameters: Iterable[Tensor], is_muon: bool) -> None:
        self.parameters, self._is_muon = list(parameters), is_muon
        self.moments: dict[int, dict[str, Tensor]] = {}  # By a parameter's place, once it learns.

    @torch.no_grad()
    def step(self, rate: float, max_norm: float) -> None:
        learning = [
            (i, each, each.grad) for i, each in enumerate(self.parameters) if each.grad is not None
        ]
        norm = torch.stack([gradient.float().norm() for *_, gradient in learning]).norm()
        scale, others = (max_norm / (norm + 1e-6)).clamp(max=1), []
        for index, weights, gradient in learning:
            own = self._moments_of(index)
            gradient *= scale
            if self._is_muon and weights.ndim == 2 and min(weights.shape) > 1:
                own["step"] += 1
                ahead = gradient.lerp(own["exp_avg"].lerp_(gradient, 1 - MEAN_DECAY), MEAN_DECAY)
                change = _orthogonalised(torch.hardshrink(ahead.float(), NEGLIGIBLE))
                weights.sub_(change, alpha=rate * MUON_SIZE * math.sqrt(max(weights.shape)))
            else:
                others.append((weights, gradient, own["exp_avg"], own["exp_avg_sq"], own["step"]))
        if others:
            tensors, gradients, means, squares, steps = map(list, zip(*others, strict=True))
            adam(tensors, gradients, means, squares, [], steps, fused=True, lr=rate, **_ADAM)

    def state(self) -> Arrays:
        arrays = {
            f"{i}/{name}": as_array(x) for i, own in self.moments.items() for name, x in own.items()
        }
        return with_prefix("adam", arrays)

    def restore(self, state: Arrays) -> None:
        for name, array in under_prefix("adam", state).items():
            index, key = name.split("/")
            self._moments_of(int(index))[key].copy_(torch.tensor(array))

    def _moments_of(self, index: int) -> dict[str, Tensor]:
        """Fused Adam takes it for granted that they are laid out as their weights are."""
        if index not in self.moments:
            weights = self.parameters[index]
            self.moments[index] = {
                name: torch.zeros_like(weights) for name in ("exp_avg", "exp_avg_sq")
            }
            self.moments[index]["step"] = weights.new_zeros((), dtype=torch.float32)
        return self.moments[index]


def _orthogonalised(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    matrix, (a, b, c) = matrix / (matrix.norm() + 1e-12), NEWTON_SCHULZ
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(gram.addmm(gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
