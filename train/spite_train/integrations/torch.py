"""Plain torch: masking, a network as an agent, and a network to and from a model."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import torch

from spite_agents import load_agent
from spite_agents.models.action_features.features import net_arch_of
from spite_agents.models.format import Model
from spite_agents.models.torch.action_features import ActionFeatureNetwork
from spite_agents.models.torch.agent import TorchAgent
from spite_agents.models.torch.building import load_weights, module_of
from spite_agents.models.torch.contract import mask_logits, run_network
from spite_env import InputError
from spite_env.encodings import Observation
from spite_env.inputs import PathLike
from spite_env.play import Agent, EncodingLike, FeatureSet, RulesLike
from spite_train.integrations._saving import SOURCE, LiveModel, features_of, model_of, save

__all__ = ["as_agent", "load_network", "mask_logits", "save_model"]


def as_agent(
    network: torch.nn.Module,
    *,
    sample: bool = False,
    seed: int | None = None,
    encoding: EncodingLike | None = None,
) -> Agent:
    """Make an agent of a torch module.

    Like a loaded one, it samples, explains, pickles, and refuses NaN. The network gets float
    tensors, and the masks too if its `forward` needs a second argument or, on `moves`, has a
    `mask`. It may be compiled, or wrapped in `DataParallel`.

    Args:
        network: It gives logits, or logits and values.
        sample: Draw each action by its probability. Else it takes the best legal one.
        seed: For those draws.
        encoding: What the network reads. By default its own `encoding`, or else the tensor.

    Returns:
        An agent that follows the live weights. For a frozen one, take `copy.deepcopy(agent)`.
        Its `model.save(folder)` is `save_model` with the defaults.

    Raises:
        ValueError: If this is no torch module, if it has memory, or if it names another encoding.

    Example:
        ```python
        agent = as_agent(torch.nn.Linear(601, spite_env.NUM_ACTIONS))
        print(spite_agents.evaluate(agent, games=100).win_rate)
        ```
    """
    agent = TorchAgent(network, _scores, sample=sample, seed=seed, encoding=encoding)
    return agent.replace(model=LiveModel(network, agent.encoding))


def save_model(
    network: torch.nn.Module,
    folder: PathLike,
    *,
    encoding: FeatureSet | str | None = None,
    options: Mapping[str, Any] | None = None,
    rules: RulesLike | None = None,
) -> None:
    """Save a module that you trained as a model, for any command and for `start_from`.

    It is one of `spite_agents.networks`, or of a class that `ppo.network` or `td.network` could
    name, whose code is then kept in the folder. Nothing is written unless a network that is made
    again from the model answers as this one does. One from `load_network` needs no keywords.

    Args:
        network: It may be on any device, compiled, or wrapped in `DataParallel`.
        folder: It is made if need be. A model in it is replaced, unless it is a run's.
        encoding: What it reads: `spite_agents.ENDINGS` for a value network. By default its own
            `encoding`, or else the tensor.
        options: The keywords with which a class of yours was made.
        rules: Those that it learned. By default `standard`, with its encoding's number of seats.

    Raises:
        ValueError: If it breaks its contract, cannot be made again from these arguments, or the
            folder is a run's.

    Example:
        ```python
        save_model(MoveScorer("moves"), "cloned")
        spite_train.train("ppo-moves", overrides={"start_from": "cloned"})
        ```
    """
    save(model_of(network, encoding, options, rules), folder)


def load_network(folder: PathLike, *, trust_code: bool = False) -> torch.nn.Module:
    """Give the torch module of a run or a saved model, for a search or a trainer of your own.

    Args:
        folder: That of a PPO run, a run with `td.network`, or `save_model`.
        trust_code: Let code run that is stored in the folder.

    Returns:
        A new module on the CPU, in `eval()` mode.

    Raises:
        ValueError: If there is no such model, it is no torch network, or its code needs trust.
    """
    model = load_agent(folder, trust_code=trust_code).model
    if not isinstance(model, Model) or model.kind == "value":
        raise InputError(f"{folder} is not a saved model with a torch network")
    if "network" in model.architecture:
        network = module_of(model, features_of(model))
    else:
        load_weights(network := ActionFeatureNetwork(net_arch_of(model)), model.weights)
    setattr(network, SOURCE, replace(model, weights={}))
    return network.eval()


def _scores(network: torch.nn.Module, observations: Observation, masks: torch.Tensor) -> Any:
    output = run_network(network, observations, masks)
    logits, *others = output if isinstance(output, tuple | list) else [output]
    has_values = others and torch.is_tensor(others[0]) and others[0].numel() == len(masks)
    return logits, others[0].reshape(-1) if has_values else None
