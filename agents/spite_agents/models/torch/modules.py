"""The shipped networks. Each keeps to the contract of docs/networks.md, as a user's own does."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from spite_agents.models.architecture import ACTIVATIONS, Widths, split_widths
from spite_agents.models.torch.contract import Tensors
from spite_env import InputError
from spite_env.encodings import shapes_of, state_layout
from spite_env.play import EncodingLike, find_encoding, flat_size


class MLP(nn.Module):
    """Reads any encoding, flattened. The policy and the value have layers of their own.

    Args:
        encoding: What it reads.
        net_arch: The hidden layers of both the policy and the value, or those of each, as in
            `{"pi": [32], "vf": [128]}`.
        activation: `ReLU`, `Tanh`, `LeakyReLU`, `ELU` or `SiLU`.
        full_state: Add a `StateCritic`, as `critic`.

    Raises:
        InputError: For an unknown encoding or activation, or a bad `net_arch`.

    Examples:
        >>> import torch
        >>> from spite_agents.networks import MLP
        >>> from spite_env import GameBatch
        >>> logits, values = MLP("tensor")(torch.tensor(GameBatch(4, seed=0).observe()))
        >>> logits.shape, values.shape
        (torch.Size([4, 142]), torch.Size([4]))
    """

    def __init__(
        self,
        encoding: EncodingLike,
        net_arch: Widths = (64, 64),
        *,
        activation: str = "ReLU",
        full_state: bool = False,
    ) -> None:
        super().__init__()
        self.encoding = find_encoding(encoding)
        self.options = _options(net_arch, activation=activation, full_state=full_state)
        inputs, slots = flat_size(self.encoding), self.encoding.slots
        policy, value = split_widths(net_arch)
        self.policy = layers([inputs, *policy, slots], activation)
        self.value = layers([inputs, *value, 1], activation)
        self.critic = StateCritic(self.encoding, value) if full_state else None

    def forward(self, observation: Tensors, mask: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Score the slots, and value the positions.

        Args:
            observation: A float tensor with a row for each game, or for `moves` a dict of them.
            mask: It is not used.

        Returns:
            Unmasked logits `[N, slots]`, and values `[N]`.
        """
        if isinstance(observation, Mapping):
            observation = torch.cat([observation["table"], observation["moves"].flatten(-2)], -1)
        return self.policy(observation), self.value(observation)[..., 0]


class MoveScorer(nn.Module):
    """For `moves`: one small network scores each legal move, with `table` added to its first layer.

    Args:
        encoding: `"moves"`.
        net_arch: The hidden layers of both the policy and the value, or those of each, as in
            `{"pi": [32], "vf": [128]}`.
        activation: `ReLU`, `Tanh`, `LeakyReLU`, `ELU` or `SiLU`.
        full_state: Add a `StateCritic`, as `critic`.

    Attributes:
        reads_int8 (bool): It is handed the `moves` part as int8.

    Raises:
        InputError: For another encoding, an unknown activation, or a bad `net_arch`.
    """

    reads_int8 = True  # So that only the legal rows are turned into floats.

    def __init__(
        self,
        encoding: EncodingLike,
        net_arch: Widths = (32,),
        *,
        activation: str = "ReLU",
        full_state: bool = False,
    ) -> None:
        super().__init__()
        self.encoding = find_encoding(encoding)
        if self.encoding.name != "moves":
            raise InputError("MoveScorer reads the encoding moves; for relative or tensor, use MLP")
        shapes, (policy, value) = shapes_of(self.encoding.observation_space), split_widths(net_arch)
        self.options = _options(net_arch, activation=activation, full_state=full_state)
        table, move = shapes["table"][-1], shapes["moves"][-1]
        self.policy = layers([move, *policy, 1], activation)
        self.table = layers([table, [*policy, 1][0]])
        self.value = layers([table, *value, 1], activation)
        self.critic = StateCritic(self.encoding, value) if full_state else None

    def forward(self, observation: Mapping[str, Tensor], mask: Tensor) -> tuple[Tensor, Tensor]:
        """Score the legal moves, and value the positions.

        Args:
            observation: The tensors `table` and `moves`, with a row for each game.
            mask: Which slots are legal. Only those are scored.

        Returns:
            Logits `[N, slots]`, which are hugely negative for illegal slots, and values `[N]`.
        """
        table = observation["table"]
        mask = torch.as_tensor(mask, device=table.device)
        legal = mask.flatten().nonzero()[:, 0]
        moves = observation["moves"].flatten(0, -2).index_select(0, legal).to(table.dtype)
        context = self.table(table).flatten(0, -2).index_select(0, legal // mask.shape[-1])
        first, *others = self.policy
        scores = first(moves).add_(context)
        for layer in others:
            scores = layer(scores)
        logits = scores.new_full((mask.numel(),), max(-1e9, torch.finfo(scores.dtype).min / 2))
        return logits.scatter(0, legal, scores[:, 0]).view(mask.shape), self.value(table)[..., 0]


class Recurrent(nn.Module):
    """A GRU amends the observation's vector, for a `MoveScorer` on `moves` and else an `MLP`.

    It plays without torch only once it is exported.

    Args:
        encoding: What it reads.
        net_arch: The hidden layers of both the policy and the value, or those of each, as in
            `{"pi": [32], "vf": [128]}`.
        memory: The width of the GRU's state.
        activation: `ReLU`, `Tanh`, `LeakyReLU`, `ELU` or `SiLU`.
        full_state: Add a `StateCritic`, as `critic`.

    Raises:
        InputError: For an unknown encoding or activation, or a bad `net_arch`.
    """

    def __init__(
        self,
        encoding: EncodingLike,
        net_arch: Widths = (32,),
        *,
        memory: int = 32,
        activation: str = "ReLU",
        full_state: bool = False,
    ) -> None:
        super().__init__()
        self.encoding = find_encoding(encoding)
        self.options = _options(
            net_arch, activation=activation, full_state=full_state, memory=memory
        )
        self.reads_int8 = self.encoding.name == "moves"
        kind, inputs = MoveScorer if self.reads_int8 else MLP, _vector_size(self.encoding)
        self.player = kind(self.encoding, net_arch, activation=activation)
        self.cell, self.recall = nn.GRUCell(inputs, memory), nn.Linear(memory, inputs)
        self.critic = StateCritic(self.encoding, split_widths(net_arch)[1]) if full_state else None

    def initial_state(self) -> Tensor:
        """Give the state with which a game begins.

        Returns:
            Zeros `[memory]`, for one game.
        """
        return self.recall.weight.new_zeros(self.cell.hidden_size)

    def forward(
        self, observation: Tensors, mask: Tensor, state: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Take one decision's step.

        Args:
            observation: A tensor with a row for each game, or for `moves` a dict of them.
            mask: Which slots are legal.
            state: `[N, memory]`, from each player's previous decision.

        Returns:
            Logits `[N, slots]`, values `[N]`, and the new state.
        """
        state = self.cell(_vector(observation), state)
        amended = _vector(observation) + self.recall(state)
        if isinstance(observation, Mapping):
            return *self.player({**observation, "table": amended}, mask), state
        return *self.player(amended, mask), state


class StateCritic(nn.Module):
    """Values a position from the observation and the hidden cards. It is never called in play.

    Args:
        encoding: That of the observations.
        widths: Its hidden layers.

    Raises:
        InputError: For an unknown encoding.
    """

    def __init__(self, encoding: EncodingLike, widths: Sequence[int] = (64, 64)) -> None:
        super().__init__()
        hidden = state_layout(find_encoding(encoding).players).size
        self.value = layers([_vector_size(encoding) + hidden, *widths, 1])

    def forward(self, observation: Tensors, full_state: Tensor) -> Tensor:
        """Value the positions.

        Args:
            observation: A float tensor with a row for each game, or for `moves` a dict of them, of
                which it reads `table`.
            full_state: A row for each game, as an environment's `state()` gives it.

        Returns:
            Values `[N]`.
        """
        # At full scale, its many inputs drown the few of the observation that tell most.
        return self.value(torch.cat([_vector(observation), full_state / 64], -1))[..., 0]


def layers(sizes: Sequence[int], activation: str = "ReLU") -> nn.Sequential:
    if activation not in ACTIVATIONS:
        raise InputError(f"activation is one of {', '.join(ACTIVATIONS)}, not {activation!r}")
    kind = getattr(nn, activation)
    parts = [part for ends in pairwise(sizes) for part in (nn.Linear(*ends), kind())]
    return nn.Sequential(*parts[:-1])


def _options(net_arch: Widths, **others: object) -> dict[str, object]:
    """What makes the network again, as a model notes it."""
    policy, value = split_widths(net_arch)
    return {
        "net_arch": policy if policy and policy == value else {"pi": policy, "vf": value},
        **others,
    }


def _vector(observation: Tensors) -> Tensor:
    return observation["table"] if isinstance(observation, Mapping) else observation


def _vector_size(encoding: EncodingLike) -> int:
    shapes = shapes_of(find_encoding(encoding).observation_space)
    return (shapes["table"] if isinstance(shapes, dict) else shapes)[0]
