"""Each iteration is one rollout of MaskablePPO, and its update."""

import contextlib
import math
import statistics
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import set_random_seed

from spite_agents.model import Model
from spite_agents.networks import saved
from spite_agents.ppo import features
from spite_agents.ppo.conversion import from_sb3
from spite_agents.ppo.policy import ActionFeaturePolicy
from spite_env.engine.generator import TRAINING
from spite_env.errors import InputError
from spite_env.play.agent import Agent
from spite_env.play.seeds import derive_seed
from spite_train.algorithms.ppo.buffer import ReusedBuffer
from spite_train.algorithms.ppo.policy import EncodingPolicy
from spite_train.config.schema import Config
from spite_train.integrations.sb3 import SpiteMaliceVecEnv
from spite_train.run.checkpoint import under_prefix, with_prefix

_OWN_SETTINGS = {"n_envs", "learning_rate", "schedule", "net_arch"}
_LOGGED = (
    "loss",
    "policy_gradient_loss",
    "value_loss",
    "entropy_loss",
    "approx_kl",
    "clip_fraction",
    "learning_rate",
)


class PPO:
    def __init__(self, config: Config, initial: Model | None) -> None:
        self._config, settings = config, config.ppo
        self.steps = 0
        self._envs = SpiteMaliceVecEnv(
            settings.n_envs, config.env.keywords(), render_mode=None, threads=config.threads
        )
        options: dict[str, Any] = settings.model_dump(exclude=_OWN_SETTINGS) | {
            "learning_rate": lambda _: self._learning_rate,
            "policy_kwargs": {
                "net_arch": settings.net_arch,
                "optimizer_kwargs": {"eps": 1e-5, "foreach": True},
            },
            "rollout_buffer_class": None if config.env.encoding == "moves" else ReusedBuffer,
            "stats_window_size": settings.n_envs * settings.n_steps,
            "device": _check_device(config.device),
        }
        self._seed()
        policy = ActionFeaturePolicy if config.env.encoding == "tensor" else EncodingPolicy
        with _torch_threads(config.threads):
            self._ppo = MaskablePPO(policy, self._envs, **options)
        if initial is not None:
            _check_fit(initial, config)
            self._load_weights(initial.weights)
        self._ppo.set_logger(Logger(folder=None, output_formats=[]))

    def set_opponent(self, opponent: Agent) -> None:
        self._envs.set_opponent(opponent)

    def learn(self) -> dict[str, float]:
        ppo, rollout = self._ppo, self._config.ppo.n_envs * self._config.ppo.n_steps
        with _torch_threads(self._config.threads):
            ppo.learn(rollout, reset_num_timesteps=False, log_interval=None)  # type: ignore[arg-type]
        self.steps += rollout
        logged = ppo.logger.name_to_value
        metrics = {name: float(logged[f"train/{name}"]) for name in _LOGGED}
        if not math.isnan(explained := logged["train/explained_variance"]):  # If returns vary.
            metrics["explained_variance"] = float(explained)
        return metrics | self._take_episode_means()

    def model(self) -> Model:
        if isinstance(self._ppo.policy, EncodingPolicy):
            return self._ppo.policy.to_model(self._config.env.rules)
        return from_sb3(self._ppo)

    def state(self) -> dict[str, np.ndarray]:
        state = {"steps": np.array([self.steps]), **with_prefix("weights", self.model().weights)}
        for index, moments in self._ppo.policy.optimizer.state_dict()["state"].items():
            arrays = {name: tensor.cpu().numpy().copy() for name, tensor in moments.items()}
            state |= with_prefix(f"adam/{index}", arrays)
        return state

    def restore(self, state: dict[str, np.ndarray]) -> None:
        def tensors(prefix: str) -> dict[str, torch.Tensor]:
            return {name: torch.tensor(each) for name, each in under_prefix(prefix, state).items()}

        policy = self._ppo.policy
        self._load_weights(under_prefix("weights", state))
        adam = policy.optimizer.state_dict()
        moments = {index: tensors(f"adam/{index}") for index in adam["param_groups"][0]["params"]}
        adam["state"] = {index: each for index, each in moments.items() if each}
        policy.optimizer.load_state_dict(adam)
        self.steps = int(state["steps"][0])
        self._seed()

    @property
    def _learning_rate(self) -> float:
        settings = self._config.ppo
        done = self.steps / self._config.total_steps if settings.schedule == "linear" else 0.0
        return settings.learning_rate * (1 - done)

    def _load_weights(self, weights: dict[str, np.ndarray]) -> None:
        tensors = {name: torch.tensor(array) for name, array in weights.items()}
        self._ppo.policy.get_submodule("network").load_state_dict(tensors)

    def _seed(self) -> None:
        """From the step count too, so that a resumed run does not meet its first deals again."""
        seed = derive_seed(self._config.seed, TRAINING, self.steps)
        set_random_seed(seed % 2**32)
        self._envs.seed(seed)

    def _take_episode_means(self) -> dict[str, float]:
        episodes, wins = self._ppo.ep_info_buffer, self._ppo.ep_success_buffer
        if not episodes or not wins:
            return {}
        means = {
            "episode_reward": statistics.fmean(episode["r"] for episode in episodes),
            "episode_length": statistics.fmean(episode["l"] for episode in episodes),
            "training_win_rate": statistics.fmean(wins),
        }
        episodes.clear()
        wins.clear()
        return means


@contextlib.contextmanager
def _torch_threads(count: int) -> Iterator[None]:
    """Torch's default is a thread for each core, and they crawl when any core is shared."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _check_device(name: str) -> str:
    kind, _, index = name.partition(":")
    if (kind == "cuda" and int(index or 0) >= torch.cuda.device_count()) or (
        kind == "mps" and not torch.backends.mps.is_available()
    ):
        raise InputError(f"device: torch finds no {name} here; use cpu, or auto for a GPU if any")
    return name


def _check_fit(model: Model, config: Config) -> None:
    name = model.encoding.name
    if name != config.env.encoding and model.kind == "ppo":
        raise InputError(f"start_from reads the encoding {name}; set env.encoding to the same")
    try:
        widths = (features if name == "tensor" else saved).net_arch_of(model)
    except InputError as error:
        raise InputError(f"start_from: {error}") from None
    if widths != list(config.ppo.net_arch):
        raise InputError(f"start_from has layers of {widths}; set ppo.net_arch to the same")
