"""TorchRL: the native batch against an opponent, as one of its environments."""

from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np
import torch
from tensordict import TensorDict, TensorDictBase
from tensordict.nn import TensorDictModule
from torchrl.data import Binary, Bounded, Categorical, Composite, Unbounded
from torchrl.envs import EnvBase
from torchrl.modules import MaskedCategorical, ProbabilisticActor

from spite_agents.models.torch.agent import TorchAgent
from spite_agents.models.torch.contract import needs_masks
from spite_env.encodings import Observation, each_part
from spite_env.play import Agent, EncodingLike, EnvOptions, select_rows
from spite_env.vector_env import SpiteMaliceVectorEnv

__all__ = ["as_agent", "make_actor", "make_critic", "make_env"]


def make_env(num_envs: int, **keywords: Unpack[EnvOptions]) -> EnvBase:
    """Make the native batch as a TorchRL environment.

    Args:
        num_envs: Games at once.
        **keywords: Those of `gym.make("SpiteMalice-v0")`.

    Returns:
        An environment that takes `action`, and gives `observation`, `action_mask` and, where a game
        ends, `outcome`.

    Raises:
        ValueError: If a keyword is unknown, or its value is refused.
    """
    return _BatchEnv(SpiteMaliceVectorEnv(num_envs, autoreset_mode="disabled", **keywords))


def make_actor(network: torch.nn.Module) -> ProbabilisticActor:
    """Make an actor that never picks an illegal action.

    Args:
        network: It gives logits and values.

    Returns:
        A module that samples `action` from the logits, and writes its log-probability.
    """
    return ProbabilisticActor(
        TensorDictModule(network, _inputs_of(network), ["logits", "_"]),
        in_keys={"logits": "logits", "mask": "action_mask"},
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )


def make_critic(network: torch.nn.Module) -> TensorDictModule:
    """Make the value module to go with `make_actor`.

    Args:
        network: It gives logits and values.

    Returns:
        A module that writes the values as `state_value`.
    """
    return TensorDictModule(_Values(network), _inputs_of(network), ["state_value"])


def as_agent(
    policy: torch.nn.Module,
    *,
    sample: bool = False,
    seed: int | None = None,
    encoding: EncodingLike | None = None,
) -> Agent:
    """Make an agent of a TorchRL policy.

    Args:
        policy: Any that reads `observation` and `action_mask`, and writes `logits`.
        sample: Draw each action by its probability. Else it takes the best legal one.
        seed: For those draws.
        encoding: What the network reads. By default its own `encoding`, or else the tensor.

    Returns:
        An agent that follows the live weights. For a frozen one, take `copy.deepcopy(agent)`.

    Raises:
        ValueError: If this is no torch module, if it has memory, or if it names another encoding.
    """
    return TorchAgent(policy, _scores, sample=sample, seed=seed, encoding=encoding)


def _inputs_of(network: torch.nn.Module) -> list[str]:
    return ["observation", "action_mask"] if needs_masks(network) else ["observation"]


def _scores(policy: torch.nn.Module, observations: Observation, masks: torch.Tensor) -> Any:
    seen = TensorDict({"observation": observations, "action_mask": masks}, [len(masks)])
    return policy(seen)["logits"], None


class _Values(torch.nn.Module):
    def __init__(self, network: torch.nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, *inputs: Any) -> torch.Tensor:
        return self.network(*inputs)[1].unsqueeze(-1)


class _BatchEnv(EnvBase):
    def __init__(self, games: SpiteMaliceVectorEnv) -> None:
        size, slots = games.num_envs, int(games.encoding.action_space.n)
        super().__init__(batch_size=torch.Size([size]))
        self._games = games
        self._next_seed: int | None = None
        self.observation_spec = Composite(
            observation=_spec(games.single_observation_space, size),
            action_mask=Binary(slots, (size, slots), dtype=torch.bool),
            outcome=Bounded(-1, 1, (size, 1), dtype=torch.int64),
            shape=(size,),
        )
        self.action_spec = Categorical(slots, (size,))
        self.reward_spec = Unbounded((size, 1))
        flag = Categorical(2, (size, 1), dtype=torch.bool)
        self.done_spec = Composite(
            done=flag, terminated=flag.clone(), truncated=flag.clone(), shape=(size,)
        )

    def _set_seed(self, seed: int | None) -> None:
        self._next_seed = seed

    def _reset(self, tensordict: TensorDictBase | None, **_: object) -> TensorDictBase:
        where = None if tensordict is None else tensordict.get("_reset", None)
        options = None if where is None else {"reset_mask": where.cpu().numpy().ravel()}
        observations, infos = self._games.reset(seed=self._next_seed, options=options)
        self._next_seed = None
        return self._seen(observations, infos)

    def _step(self, tensordict: TensorDictBase) -> TensorDictBase:
        actions = tensordict["action"].cpu().numpy()
        where = tensordict.get("_step", None)  # The other rows wait, as after their end.
        rows = select_rows(None if where is None else where.cpu().numpy().ravel(), len(actions))
        observations, rewards, terminated, truncated, infos = self._games._step_rows(rows, actions)
        ends = {"terminated": terminated, "truncated": truncated, "done": terminated | truncated}
        return self._seen(observations, infos, reward=rewards.astype(np.float32), **ends)

    def _seen(self, observations: Observation, infos: dict, **columns: np.ndarray) -> TensorDict:
        columns["outcome"] = infos.get("outcome", np.zeros(self._games.num_envs, np.int64))
        arrays = {name: column[:, None] for name, column in columns.items()}
        arrays["action_mask"] = infos["action_mask"].view(np.bool_)
        seen = each_part(lambda part: torch.from_numpy(part).float(), observations)
        tensors = each_part(torch.from_numpy, arrays)
        return TensorDict({**tensors, "observation": seen}, self.batch_size)


def _spec(space: Any, size: int) -> Bounded | Composite:
    if isinstance(space, Mapping):
        return Composite({name: _spec(part, size) for name, part in space.items()}, shape=(size,))
    low, high = (torch.tensor(x).float().expand(size, *x.shape) for x in (space.low, space.high))
    return Bounded(low, high, low.shape, dtype=torch.float32)
