"""Whether the model of `start_from` fits a run's network, and what to change if it does not."""

from collections.abc import Callable

from spite_agents.models.format import Model
from spite_env import InputError
from spite_train.algorithms.interface import Arrays, same_network

_KINDS = {
    "ppo": "a ppo model",
    "value": "a value model with the champion's kind of network",
    "endings": "a value model with a torch network",
}


def load_start(load: Callable[[Arrays], object], initial: Model, own: Model, section: str) -> None:
    """Hand its weights to `load`, which raises `InputError` if they do not fit `own`'s network."""
    if initial.kind != own.kind:
        found = _KINDS.get(initial.kind, f"a {initial.kind} model")
        raise InputError(f"start_from: this is {found}, and {_KINDS[own.kind]} is needed")
    if initial.encoding.name != own.encoding.name:
        name = initial.encoding.name
        also = f". {_how_to_fit(initial, section)}" * (initial.code is not None)
        raise InputError(
            f"start_from reads the encoding {name}; set env.encoding to the same{also}"
        )
    if (seats := initial.rules.players) != own.rules.players and own.kind == "ppo":
        raise InputError(
            f"start_from reads the observations of {seats} players, and env.rules has "
            f"{own.rules.players}; set players={seats} there, or leave start_from out"
        )
    try:
        if initial.code is own.code is None and _form(initial) != _form(own):
            raise InputError("the networks differ")
        load(initial.weights)
    except InputError as error:
        raise InputError(f"start_from: {error}. {_how_to_fit(initial, section)}") from None


def _how_to_fit(start: Model, section: str) -> str:
    if section == "sb3" and start.code is None:
        return f"It has {start.architecture}; set sb3.policy and sb3.policy_kwargs to the same"
    if section == "sb3":
        return "It has a network of its own, which algorithm: ppo can train"
    return f"To train its network, {same_network(start, section)}"


def _form(model: Model) -> tuple[object, ...]:
    """What the shapes of a shipped network's weights do not tell."""
    activation = model.architecture.get("options", {}).get("activation", "ReLU")
    return model.architecture.get("network"), model.architecture.get("features"), activation
