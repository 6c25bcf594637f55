"""Muon in torch, whose own needs a later release, and works in bfloat16, which a CPU is slow at."""

import math
from typing import Any

import torch
from torch import Tensor

from spite_train.algorithms.ppo.constants import MEAN_DECAY, MUON_SIZE, NEGLIGIBLE, NEWTON_SCHULZ


class Muon(torch.optim.Adam):
    """Each matrix steps along its momentum, orthogonalised. Adam has the other parameters."""

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weights in group["params"]:
            if weights.grad is None or weights.ndim != 2 or min(weights.shape) == 1:
                continue
            if not (state := self.state[weights]):  # In Adam's form, as a checkpoint has it.
                state |= {name: torch.zeros_like(weights) for name in ("exp_avg", "exp_avg_sq")}
                state["step"] = torch.zeros((), device=weights.device)
            state["step"] += 1
            ahead = weights.grad.lerp(
                state["exp_avg"].lerp_(weights.grad, 1 - MEAN_DECAY), MEAN_DECAY
            )
            ahead = torch.hardshrink(ahead.float(), NEGLIGIBLE)
            size = group["lr"] * MUON_SIZE * math.sqrt(max(weights.shape))
            weights.sub_(_orthogonalised(ahead), alpha=size)
            weights.grad = None  # So that Adam passes it over.
        super().step()


def _orthogonalised(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    matrix, (a, b, c) = matrix / (matrix.norm() + 1e-12), NEWTON_SCHULZ
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(gram.addmm(gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
