"""sb3-contrib's rollout buffer, without the copies that it makes of every observation."""

import numpy as np
import torch
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer


class ReusedBuffer(MaskableRolloutBuffer):
    def reset(self) -> None:
        """Keep the arrays, since a rollout overwrites them all."""
        if not hasattr(self, "action_masks"):
            super().reset()
            self.action_masks = self.action_masks.astype(np.bool_)
            self._arrays = {
                name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)
            }
        vars(self).update(self._arrays, pos=0, full=False, generator_ready=False)

    @staticmethod
    def swap_and_flatten(arr: np.ndarray) -> np.ndarray:
        """The samples are shuffled anyway, so their order need not be changed first."""
        return arr.reshape(arr.shape[0] * arr.shape[1], -1)

    def to_torch(self, array: np.ndarray, copy: bool = True) -> torch.Tensor:
        return super().to_torch(array, copy=False)  # Picking a batch has made a copy already.
