"""The network's layers, for playing without torch.

BLAS would start threads of its own, and give a row another result in a batch of another size.
"""

import numpy as np

from spite_env.jit import jit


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
