"""What is known of the shipped networks without torch: their names, widths and activations."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from spite_agents.models.action_features.features import DEFAULT_NET_ARCH, check_net_arch
from spite_agents.models.format import Model
from spite_env import InputError
from spite_env.inputs import brief, is_sequence

ACTION_FEATURES = "ActionFeatureNetwork"
SHIPPED = (ACTION_FEATURES, "MLP", "MoveScorer", "Recurrent")
DEFAULT_FOR = {"tensor": ACTION_FEATURES, "relative": "MLP", "moves": "MoveScorer"}
SCORER_WIDTHS = (32,)

# One list for both, or `pi` for the policy and `vf` for the value, as in Stable-Baselines3.
Widths: TypeAlias = Sequence[int] | Mapping[str, Sequence[int]]

# By their names in torch.nn.
ACTIVATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "ReLU": lambda x: np.maximum(x, 0),
    "Tanh": np.tanh,
    "LeakyReLU": lambda x: np.maximum(x, 0.01 * x),
    "ELU": lambda x: np.maximum(x, np.expm1(np.minimum(x, 0))),
    "SiLU": lambda x: x * (1 + np.tanh(x / 2)) / 2,
}


def default_widths(network: str, encoding: str) -> tuple[int, ...]:
    """A scorer runs once for each legal move, and so is small."""
    return SCORER_WIDTHS if encoding == "moves" and network != "MLP" else DEFAULT_NET_ARCH


def split_widths(net_arch: Any) -> tuple[list[int], list[int]]:
    """The hidden layers of the policy, and those of the value. Either may have none."""
    both = net_arch if isinstance(net_arch, Mapping) else {"pi": net_arch, "vf": net_arch}
    if both.keys() != {"pi", "vf"}:
        raise InputError(f"net_arch is a list, or has the keys pi and vf, not {brief(net_arch)}")
    policy, value = (
        [] if is_sequence(widths) and not len(widths) else check_net_arch(widths)
        for widths in (both["pi"], both["vf"])
    )
    return policy, value


def read_options(options: Any) -> dict[str, Any]:
    if not isinstance(options, Mapping | None):
        raise InputError(f"expected a section of `key: value` lines, not {brief(options)}")
    try:
        return json.loads(json.dumps(options or {}, allow_nan=False))
    except (TypeError, ValueError):
        raise InputError(f"options are saved as JSON, which cannot hold {brief(options)}") from None


def options_of(model: Model) -> dict[str, Any]:
    options = model.architecture.get("options")
    if not isinstance(options, dict):
        raise InputError(f"the model's options must be a mapping, not {brief(options)}")
    return options
