"""What is known of the shipped networks without torch: their names, widths and activations."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from spite_agents.models.action_features.features import DEFAULT_NET_ARCH, check_net_arch
from spite_agents.models.format import Model
from spite_env import InputError
from spite_env.encodings import shapes_of
from spite_env.inputs import brief, is_sequence
from spite_env.play import flat_size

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


def layer_sizes(model: Model) -> dict[str, list[int]]:
    """For each part of an `MLP` or a `MoveScorer`, the widths from its input to its output."""
    policy, value = split_widths(options_of(model).get("net_arch"))
    shapes = shapes_of(model.encoding.observation_space)
    if model.architecture["network"] == "MLP" or not isinstance(shapes, dict):
        inputs, slots = flat_size(model.encoding), model.encoding.slots
        return {"policy": [inputs, *policy, slots], "value": [inputs, *value, 1]}
    table, scorer = shapes["table"][-1], [shapes["moves"][-1], *policy, 1]
    return {"policy": scorer, "value": [table, *value, 1], "table": [table, scorer[1]]}


def check_fit(weights: Mapping[str, np.ndarray], shapes: Mapping[str, list[int] | None]) -> None:
    """`shapes` are those of a network's own weights. None takes any."""
    for name in sorted(shapes.keys() | weights.keys()):
        saved = list(weights[name].shape) if name in weights else "absent"
        wanted = shapes.get(name, "absent")
        if saved != wanted and wanted is not None:
            raise InputError(
                f"the saved weights do not fit the network: {name} is {saved} in them, and "
                f"{wanted} in it"
            )
