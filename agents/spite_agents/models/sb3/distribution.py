"""sb3-contrib's masked distribution, without the work that it repeats."""

import torch
from sb3_contrib.common.maskable.distributions import (
    MaskableCategorical,
    MaskableCategoricalDistribution,
    MaybeMasks,
)

from spite_agents.models.torch.contract import mask_logits


class MaskedDistribution(MaskableCategoricalDistribution):
    """It normalises once, where the original builds and validates three `Categorical`s."""

    def __init__(self, logits: torch.Tensor, masks: MaybeMasks = None) -> None:
        self.action_dim, self._logits = logits.shape[-1], logits
        self.apply_masking(masks)

    @property
    def distribution(self) -> MaskableCategorical:  # type: ignore[override]
        return MaskableCategorical(logits=self._log_probs, validate_args=False)

    def apply_masking(self, masks: MaybeMasks) -> None:
        logits = self._logits
        if masks is not None:
            logits = mask_logits(logits, torch.as_tensor(masks).reshape(logits.shape))
        self._masked, self._log_probs = logits, logits.log_softmax(1)

    def log_prob(self, actions: torch.Tensor) -> torch.Tensor:
        return self._log_probs.gather(1, actions.long().reshape(-1, 1)).squeeze(1)

    def entropy(self) -> torch.Tensor:
        return -(self._masked.softmax(1) * self._log_probs).sum(1)

    def mode(self) -> torch.Tensor:
        return self._log_probs.argmax(1)

    def sample(self) -> torch.Tensor:
        chances = self._masked.float().softmax(1)
        if chances[:, 0].isnan().any():  # One NaN spreads over its whole row.
            raise FloatingPointError("the policy's probabilities became NaN")
        return _sample_by_sums(chances) if chances.is_cpu else _sample_by_race(chances)


def _sample_by_sums(chances: torch.Tensor) -> torch.Tensor:
    """One random number a row. Only on the CPU is a running sum sure to be level over zeros."""
    running = chances.cumsum(1)
    return torch.searchsorted(running, (1 - torch.rand(len(running), 1)) * running[:, -1:])[:, 0]


def _sample_by_race(chances: torch.Tensor) -> torch.Tensor:
    """Unlike `multinomial` on MPS, this cannot pick an action of probability zero."""
    speeds = chances / torch.empty_like(chances).exponential_()
    return speeds.where(chances > 0, -1).argmax(1)
