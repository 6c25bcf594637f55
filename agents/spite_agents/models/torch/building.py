"""From a network's name and options to a torch module, and between that and a saved model."""

import copy
import inspect
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import nn

from spite_agents.models.architecture import ACTION_FEATURES, check_fit, options_of
from spite_agents.models.format import Model
from spite_agents.models.torch import modules
from spite_agents.models.torch.action_features import ActionFeatureNetwork
from spite_agents.models.torch.contract import seeded
from spite_agents.user_code.code import Code, describe_own_error
from spite_env import InputError
from spite_env.inputs import brief, suggestion
from spite_env.play import Encoding, FeatureSet


class _ActionFeatures(ActionFeatureNetwork):
    """The first release's network, under the contract of the others."""

    def __init__(self, encoding: Encoding, net_arch: list[int]) -> None:
        super().__init__(net_arch)

    def forward(self, observation: torch.Tensor, mask: Any = None) -> Any:
        return super().forward(observation)


def build(
    network: str | Code, encoding: FeatureSet, options: Mapping[str, Any], seed: int = 0
) -> nn.Module:
    """A shipped network by its name, or a user's by its code, which this runs."""
    name, make = find_class(network, options)
    try:
        with seeded(seed):
            module = make(encoding, **copy.deepcopy(dict(options)))
    except Exception as error:
        raise InputError(f"cannot make the network {name}: {describe_own_error(error)}") from error
    if not isinstance(module, nn.Module):
        raise InputError(f"{name} must be a torch.nn.Module, and is a {type(module).__name__}")
    return module


def find_class(network: str | Code, options: Mapping[str, Any]) -> tuple[str, Any]:
    """Its name, and what makes it, once that is seen to take these options."""
    name = network.spec if isinstance(network, Code) else network
    make = load_class(network) if isinstance(network, Code) else _shipped(network)
    if isinstance(make, nn.Module) or not callable(make):
        raise InputError(f"{name} must be a class of torch modules, not {brief(make)}")
    _check_names(name, make, options)
    return name, make


def load_class(code: Code) -> Any:
    with seeded(0):  # For what a file draws as it is imported, which happens only once.
        return code.load()


def check_options(network: str | Code, options: Mapping[str, Any]) -> None:
    """Also that no switch is given as text, which would be true whatever it said."""
    name, make = find_class(network, options)
    for key, parameter in inspect.signature(make).parameters.items():
        kind = type(parameter.default) if parameter.annotation is parameter.empty else None
        is_switch = (kind or parameter.annotation) in (bool, "bool")
        if is_switch and isinstance(options.get(key), str):
            raise InputError(f"{name} takes true or false for {key}, not {options[key]!r}")


def module_of(model: Model, features: FeatureSet | None = None) -> nn.Module:
    """A saved network, ready to play. This runs the model's code, if it has any.

    One that values endings reads their `features`, and not the model's encoding.
    """
    name = model.architecture["network"]
    module = build(model.code or name, features or model.encoding, options_of(model))
    load_weights(module, model.weights)
    return module.eval()


def weights_of(module: nn.Module) -> dict[str, np.ndarray]:
    """Take them in training mode: `eval()` may have merged an adapter into them."""
    return {name: as_array(tensor) for name, tensor in module.state_dict().items()}


def as_array(tensor: torch.Tensor) -> np.ndarray:
    """A copy. NumPy has no bfloat16, all of which float32 can hold."""
    return (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy(force=True).copy()


def load_weights(module: nn.Module, weights: Mapping[str, np.ndarray]) -> None:
    check_fit(weights, {name: _shape(each) for name, each in module.state_dict().items()})
    module.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})


def _shape(weights: Any) -> list[int] | None:
    """A lazy layer has none yet, and takes that of the weights that it is given."""
    return None if nn.parameter.is_lazy(weights) else list(weights.shape)


def _shipped(name: str) -> Any:
    return _ActionFeatures if name == ACTION_FEATURES else getattr(modules, name)


def _check_names(name: str, make: Any, options: Mapping[str, Any]) -> None:
    signature = inspect.signature(make)
    if all(each.kind != each.VAR_KEYWORD for each in signature.parameters.values()):
        known = list(signature.parameters)[1:]
        for key in sorted(options.keys() - known):
            advice = suggestion(key, known) if known else "it has none"
            raise InputError(f"{name} has no option {key!r}: {advice}")
    try:
        signature.bind(None, **options)
    except TypeError as error:
        raise InputError(f"a network is made as {name}(encoding, **options): {error}") from None
