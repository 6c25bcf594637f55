"""How a network is called, by the trainer and by its agent, and the check that it answers so."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from spite_env.encodings.encoding import Encoding, Observation, each_part
from spite_env.errors import InputError, brief
from spite_env.play.adapters import describe_error, takes
from spite_env.play.batch import GameBatch

PROBE_GAMES = 7  # No layer is likely to have this width, so a swapped axis shows.


def is_recurrent(network: nn.Module) -> bool:
    return callable(getattr(network, "initial_state", None))


def initial_state(network: Any) -> Tensor:
    return torch.as_tensor(network.initial_state(), dtype=torch.float32)


def state_critic(network: nn.Module) -> Any:
    """Its `critic(observation, full_state)`, or None. Many networks call a mere layer `critic`."""
    critic = getattr(network, "critic", None)
    return critic if callable(critic) and takes(getattr(critic, "forward", critic), 2) else None


def inputs_for(network: nn.Module, observations: Observation) -> Observation:
    """Tensors as the network is promised them."""
    if getattr(network, "reads_int8", False):
        return observations
    return each_part(lambda part: part.float(), observations)


def check_network(network: nn.Module, encoding: Encoding, name: str) -> None:
    """Run it on real positions, as the trainer will. It is left as it was."""
    batch = GameBatch(PROBE_GAMES, seed=0, encoding=encoding)
    seen = inputs_for(network, each_part(torch.from_numpy, batch.observe()))
    masks = torch.from_numpy(batch.action_mask())
    given = {"observation": seen, "mask": masks}
    expected = {"logits": masks.shape, "values": masks.shape[:1]}
    if not any(each.requires_grad for each in network.parameters()):
        raise InputError(f"{name} has no parameters to train")
    if is_recurrent(network):
        state = _call(f"{name}.initial_state", network.initial_state, {})  # type: ignore[arg-type]
        if not isinstance(state, Tensor | np.ndarray):
            raise InputError(
                f"{name}.initial_state() must give one tensor, for one game, not {_shown(state)}; "
                "stack its parts"
            )
        given["state"] = initial_state(network).expand(PROBE_GAMES, *state.shape).clone()
        expected["state"] = given["state"].shape
    network.eval()
    output = _call(f"{name}.forward", network, given)
    _check_output(f"{name}.forward", output, expected, encoding)
    if not (output[0][masks].isfinite().all() and output[1].isfinite().all()):
        raise InputError(f"{name} gives NaN or infinity, as a value or for a legal action")
    if not output[0].requires_grad:
        raise InputError(f"the logits of {name} have no gradient, so its policy could not learn")
    if critic := state_critic(network):
        given = {"observation": seen, "full_state": torch.from_numpy(batch.state())}
        values = _call(f"{name}.critic", critic, given)
        _check_output(f"{name}.critic", [values], {"values": expected["values"]}, encoding)


def _call(name: str, function: Any, given: dict[str, Any]) -> Any:
    try:
        return function(*given.values())
    except Exception as error:
        arguments = ", ".join(f"{key} {_shown(value)}" for key, value in given.items())
        raise InputError(f"{name}({arguments}) failed: {describe_error(error)}") from error


def _check_output(name: str, output: Any, expected: dict[str, Any], encoding: Encoding) -> None:
    parts = output if isinstance(output, tuple | list) else [output]
    shapes = [part.shape if torch.is_tensor(part) else None for part in parts]
    if shapes != list(expected.values()):
        wanted = " and ".join(f"{key} {list(shape)}" for key, shape in expected.items())
        raise InputError(
            f"for {PROBE_GAMES} games in the encoding {encoding.name}, {name} must give {wanted}, "
            f"but gave {_shown(parts)}"
        )


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_shown(part)}" for key, part in value.items()) + "}"
    if isinstance(value, tuple | list):
        return " and ".join(map(_shown, value))
    return str(list(value.shape)) if torch.is_tensor(value) else brief(value)
