"""Tries a network on real positions, as the trainer will, so that a mistake costs no run."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor, nn

from spite_agents.models.torch.contract import (
    initial_state,
    inputs_for,
    is_recurrent,
    seeded,
    state_critic,
)
from spite_agents.user_code.code import describe_own_error
from spite_env import GameBatch, InputError
from spite_env.encodings import each_part, parts_of
from spite_env.inputs import brief
from spite_env.play import Encoding, any_table_for

PROBE_GAMES = 7  # No layer is likely to have this width, so a swapped axis shows.
SWAPPED_GAME = 3

# From a network and its name to its outputs, once they are seen to be as its contract says.
Probe: TypeAlias = Callable[..., list[Tensor]]


def check_network(network: nn.Module, probe: Probe, name: str) -> None:
    """What it gives in play. It is left in training mode, with its weights as they were."""
    if not any(each.requires_grad for each in network.parameters()):
        raise InputError(f"{name} has no parameters to train")
    network.eval()
    probe(network, name)
    network.train()
    for key, value in network.state_dict().items():
        if not torch.is_tensor(value):
            raise InputError(f"a run saves only tensors, and {key} of {name} is {brief(value)}")
    critic = getattr(network, "critic", None)
    if inspect.ismethod(critic) and list(inspect.signature(critic).parameters) == ["full_state"]:
        raise InputError(f"{name}.critic must take two arguments: observation and full_state")


def check_learning(network: nn.Module, probe: Probe, name: str) -> None:
    """That gradients flow in training mode. This may change its buffers."""
    network.train()
    with seeded(0):
        total: Any = sum(each.sum() for each in probe(network, name))
        try:
            total.backward()
        except RuntimeError as error:
            raise InputError(
                f"the backward pass of {name} failed: {describe_own_error(error)}"
            ) from error


def check_games_apart(network: nn.Module, probe: Probe, name: str) -> None:
    """That it answers for one game, whether or not there are others. This spoils its weights."""
    with seeded(0):
        probe(network.eval(), name, games=1)
    with seeded(0), torch.no_grad():
        for weights in network.parameters():  # A layer that starts at zero would hide it.
            if weights.is_floating_point() and not weights.any():
                weights.normal_(0, 0.1)
    answers = []
    for swaps in False, True:
        with seeded(0):
            answers.append(probe(network.eval(), name, swaps=swaps))
    others = torch.arange(PROBE_GAMES) != SWAPPED_GAME
    if not _are_alike(*([part[others] for part in each] for each in answers)):
        raise InputError(
            f"{name} mixes the games of a batch: what it gives for one depends on the others. The "
            "first axis is the games, so an LSTM or an attention layer needs batch_first=True"
        )


def check_twins(first: nn.Module, second: nn.Module, probe: Probe, name: str) -> None:
    """That two copies with the same weights are the same network, as a run saves nothing else."""
    if not answer_alike(first, second, probe, name):
        raise InputError(
            f"two copies of {name} with the same weights answer differently, so it could not be "
            "saved. Draw random numbers with torch, or keep them with register_buffer"
        )


def answer_alike(first: nn.Module, second: nn.Module, probe: Probe, name: str) -> bool:
    answers = []
    for network in first, second:
        with seeded(0):
            answers.append(probe(network.eval(), name))
    return _are_alike(*answers)


def _are_alike(first: list[Tensor], second: list[Tensor]) -> bool:
    pairs = zip(first, second, strict=True)
    return all(one.allclose(other, rtol=1e-4, atol=1e-5) for one, other in pairs)


def policy_probe(encoding: Encoding) -> Probe:
    return functools.partial(_policy_answers, encoding)


def value_probe(observations: np.ndarray) -> Probe:
    """From those of more than `PROBE_GAMES` different endings."""
    return functools.partial(_value_answers, observations)


def _value_answers(
    observations: np.ndarray,
    network: nn.Module,
    name: str,
    games: int = PROBE_GAMES,
    swaps: bool = False,
) -> list[Tensor]:
    if is_recurrent(network):
        raise InputError(f"{name} has initial_state(), but a value network is given no state")
    seen = torch.tensor(observations[:games])
    if swaps:
        seen[SWAPPED_GAME] = torch.tensor(observations[-1])
    with _unchanged(name, [seen]):
        values = _call(f"{name}.forward", network, {"observation": seen})
    if not torch.is_tensor(values) or values.shape not in ((games,), (games, 1)):
        raise InputError(
            f"for {games} ending{'s' * (games > 1)}, {name}.forward must give values "
            f"[{games}], but gave {_shown(values)}"
        )
    if not values.isfinite().all():
        raise InputError(f"{name} gives NaN or infinity as a value")
    if not values.requires_grad:
        raise InputError(f"the values of {name} have no gradient, so it could not learn")
    return [values]


def _policy_answers(
    encoding: Encoding, network: nn.Module, name: str, games: int = PROBE_GAMES, swaps: bool = False
) -> list[Tensor]:
    """The legal logits, then every other output, once all are seen to be as the contract says.

    If it `swaps`, one game's observation is that of another deal.
    """
    rules = any_table_for(encoding)
    batch, other = (GameBatch(games, seed=s, rules=rules, encoding=encoding) for s in (0, 1))
    observations, states = batch.observe(), batch.state()
    if swaps:
        pairs = zip(
            [*parts_of(observations), states],
            [*parts_of(other.observe()), other.state()],
            strict=True,
        )
        for own, others in pairs:
            own[SWAPPED_GAME] = others[SWAPPED_GAME]
    seen = inputs_for(network, each_part(torch.from_numpy, observations))
    masks, full_states = torch.from_numpy(batch.action_mask()), torch.from_numpy(states)
    given = {"observation": seen, "mask": masks}
    expected = {"logits": masks.shape, "values": masks.shape[:1]}
    if is_recurrent(network):
        state = _call(f"{name}.initial_state", network.initial_state, {})
        if not isinstance(state, Tensor | np.ndarray):
            raise InputError(
                f"{name}.initial_state() must give one tensor, for one game, not {_shown(state)}; "
                "stack its parts"
            )
        given["state"] = initial_state(network).expand(games, *state.shape).clone()
        expected["state"] = given["state"].shape
    with _unchanged(name, [*parts_of(seen), masks, full_states]):
        output = _call(f"{name}.forward", network, given)
        _check_output(f"{name}.forward", output, expected, encoding)
        logits, *others = output
        if critic := state_critic(network):
            values = _call(
                f"{name}.critic", critic, {"observation": seen, "full_state": full_states}
            )
            _check_output(f"{name}.critic", [values], {"values": expected["values"]}, encoding)
            others.append(values)
    if not swaps and not (logits[masks].isfinite().all() and others[0].isfinite().all()):
        raise InputError(f"{name} gives NaN or infinity, as a value or for a legal action")
    if not logits.requires_grad:
        raise InputError(f"the logits of {name} have no gradient, so its policy could not learn")
    return [logits.where(masks, 0), *others]


@contextlib.contextmanager
def _unchanged(name: str, inputs: list[Tensor]) -> Iterator[None]:
    one = torch.ones((), requires_grad=True)  # Autograd notices a change in what it has saved.
    witness: Any = sum((one * each).sum() for each in inputs)
    yield
    try:
        witness.backward()
    except RuntimeError:
        raise InputError(
            f"{name} changes its input in place, and the trainer needs it again: write x = x / 2 "
            "for x /= 2, and leave inplace=True off a first layer"
        ) from None


def _call(name: str, function: Any, given: dict[str, Any]) -> Any:
    try:
        return function(*given.values())
    except Exception as error:
        arguments = ", ".join(f"{key} {_shown(value)}" for key, value in given.items())
        raise InputError(f"{name}({arguments}) failed: {describe_own_error(error)}") from error


def _check_output(name: str, output: Any, expected: dict[str, Any], encoding: Encoding) -> None:
    parts = output if isinstance(output, tuple | list) else [output]
    shapes = [part.shape if torch.is_tensor(part) else None for part in parts]
    if shapes != list(expected.values()):
        wanted = " and ".join(f"{key} {list(shape)}" for key, shape in expected.items())
        games = expected["values"][0]
        raise InputError(
            f"for {games} game{'s' * (games > 1)} in the encoding {encoding.name}, {name} must "
            f"give {wanted}, but gave {_shown(parts)}"
        )


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_shown(part)}" for key, part in value.items()) + "}"
    if isinstance(value, tuple | list):
        return " and ".join(map(_shown, value))
    return str(list(value.shape)) if torch.is_tensor(value) else brief(value)
