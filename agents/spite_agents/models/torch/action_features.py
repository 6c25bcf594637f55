"""The policy and value network as a plain torch module, for any library."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import nn

from spite_agents.models.action_features import features
from spite_agents.models.action_features.entries import NUM_ENTRIES
from spite_agents.models.action_features.inputs import NUM_INPUTS
from spite_agents.models.format import Model
from spite_agents.models.torch.contract import plain_names, unwrapped
from spite_env import NUM_ACTIONS, InputError, Rules
from spite_env.play import RulesLike


class ActionFeatureNetwork(nn.Module):
    """A policy and value network that scores each action from that action's own features.

    An action's logit is the sum of six entries of small look-ups, which the network emits and those
    features pick:

    - For a build: the kind of source; how many cards the run to the payoff card still lacks; the
      stack's distance to each payoff card; what the opponent would lack afterwards; the hand size;
      the card that is uncovered.
    - For a discard: its distance to the payoff card and to a stack; its difference from the pile's
      top; the pile's depth; the card that is covered; copies in hand and on show.
    - For Malice: the kind of source; the step in rank; whether the card is of use to its owner;
      what the opponent lacks; the hand size.

    All of them come from the tensor, so no wrapper may change the observation. They are worked out
    by compiled code on the CPU, so no gradient reaches the observations, and the module cannot be
    traced, exported or put under `vmap` (give TorchRL's `GAE` `deactivate_vmap=True`), though
    `torch.compile` works.

    Args:
        net_arch: The widths of 1 to 8 hidden layers, which the policy and the value share.

    Raises:
        InputError: If it is not such a list.

    Examples:
        >>> import torch
        >>> from spite_agents.ppo import ActionFeatureNetwork
        >>> from spite_env import GameBatch
        >>> logits, values = ActionFeatureNetwork()(torch.tensor(GameBatch(4, seed=0).observe()))
        >>> logits.shape, values.shape
        (torch.Size([4, 142]), torch.Size([4]))
    """

    def __init__(self, net_arch: Sequence[int] = features.DEFAULT_NET_ARCH) -> None:
        super().__init__()
        self.net_arch = features.check_net_arch(net_arch)
        ends = pairwise([NUM_INPUTS, *self.net_arch])
        self.hidden = nn.ModuleList(_linear(inputs, outputs, 2**0.5) for inputs, outputs in ends)
        self.tables = _linear(self.net_arch[-1], NUM_ENTRIES, 0.01)
        self.value = _linear(self.net_arch[-1], 1, 0.1)

    def forward(self, observations: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Score the actions, and value the positions.

        Args:
            observations: Tensors of the shape `[..., 601]`. Those of a table with more seats are
                longer, and it reads only the observer's and the next player's part.

        Returns:
            Unmasked logits `[..., 142]`, and values `[...]`.

        Raises:
            InputError: For observations of another size, or if it is being traced.
        """
        if torch.jit.is_tracing():
            raise InputError(
                "ActionFeatureNetwork cannot be traced, as its features are worked out outside "
                "torch; save its to_model(), which plays without torch"
            )
        observations, weight = torch.as_tensor(observations), self.tables.weight
        batch = observations.shape[:-1]
        # Not as a decorator, which would import torch's compiler for everyone.
        extract = torch.compiler.disable(_extract) if torch.compiler.is_compiling() else _extract
        latent, cells, entries = (each.to(weight.device) for each in extract(observations))
        latent = latent.to(weight.dtype)
        for layer in self.hidden:
            latent = torch.relu(layer(latent))
        tables = nn.functional.linear(latent, weight, self.tables.bias * features.OFFSET_GAIN)
        picked = tables.view(-1).gather(0, entries.view(-1)).view(entries.shape)
        logits = tables.new_full((len(latent) * NUM_ACTIONS,), features.UNFIT_LOGIT)
        logits = logits.scatter_(0, cells, picked.sum(1).to(logits.dtype))  # Autocast widens sums.
        return logits.view(*batch, NUM_ACTIONS), self.value(latent).view(batch)

    def to_model(self, *, rules: RulesLike = "standard") -> Model:
        """Copy the weights into the project's format.

        Args:
            rules: Those that it was trained on.

        Returns:
            A model that `load_agent` takes and plays without torch, and whose `save(folder)` writes
            no pickle.

        Raises:
            InputError: If it has a `forward` or layers of its own, since a model holds only
                weights. Play such a subclass through `as_agent`.
        """
        refuse_overrides(self, ActionFeatureNetwork, "forward")
        tensors = plain_names(self.state_dict()).items()
        model = Model(
            kind="ppo",
            architecture=features.architecture(self.net_arch),
            rules=Rules.parse(rules),
            weights={name: tensor.float().cpu().numpy().copy() for name, tensor in tensors},
        )
        for layer in *self.hidden, self.tables, self.value:
            refuse_overrides(unwrapped(layer), nn.Linear, "forward")
        model.check_shapes(features.weight_shapes(self.net_arch))
        return model


def refuse_overrides(module: nn.Module, original: type, *methods: str) -> None:
    """A saved model is only weights, and is played by the original code."""
    for method in methods:
        if getattr(getattr(module, method), "__func__", None) is not getattr(original, method):
            raise InputError(
                f"{type(module).__name__} has a {method} of its own, which a saved model cannot "
                "hold; play with it live, through load_agent or integrations.torch.as_agent"
            )


def _extract(observations: torch.Tensor) -> list[torch.Tensor]:
    rows = observations.detach().cpu().reshape(-1, observations.shape[-1])
    return [torch.from_numpy(array) for array in features.extract(rows.float().numpy())]


def _linear(inputs: int, outputs: int, gain: float) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.orthogonal_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
    return layer
