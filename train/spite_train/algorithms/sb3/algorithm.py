"""Each iteration is one rollout of MaskablePPO, and its update. Nothing in it is patched."""

import contextlib
import math
import statistics
from collections.abc import Iterator

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger

from spite_agents.models.format import Model
from spite_agents.models.torch.building import weights_of
from spite_agents.models.torch.contract import seeded
from spite_agents.ppo.conversion import from_sb3
from spite_agents.ppo.policy import ActionFeaturePolicy
from spite_env import InputError
from spite_env.engine import TRAINING
from spite_env.play import Agent, derive_seed
from spite_train.algorithms import torch_learning
from spite_train.algorithms.interface import Arrays, UserCode
from spite_train.algorithms.sb3.settings import SB3Settings
from spite_train.algorithms.shared_keys import TERMS
from spite_train.integrations.sb3 import SpiteMaliceVecEnv
from spite_train.settings.common import CommonSettings


class SB3:
    def __init__(self, config: CommonSettings, initial: Model | None, code: UserCode) -> None:
        settings: SB3Settings = config.section
        self._config, self.steps = config, 0
        self._device = torch_learning.find_device(config.device)
        self._has_our_policy = settings.policy == "ActionFeaturePolicy"
        self._envs = SpiteMaliceVecEnv(settings.n_envs, config.env.keywords(), config.threads)
        self._envs.seed(self._seed)
        keywords = settings.policy_kwargs.model_dump(mode="json", exclude_none=True)
        for key, module in ("activation_fn", torch.nn), ("optimizer_class", torch.optim):
            if key in keywords:
                keywords[key] = getattr(module, keywords[key])
        options: dict = settings.model_dump(exclude={"n_envs", "schedule"}) | {
            "policy": ActionFeaturePolicy if self._has_our_policy else settings.policy_for(config),
            "learning_rate": lambda _: settings.rate_at(self.steps / config.total_steps),
            "policy_kwargs": keywords,
            "stats_window_size": settings.n_envs * settings.n_steps,
        }
        try:
            with self._running():
                self.ppo = MaskablePPO(env=self._envs, device=self._device, **options)
        except (TypeError, ValueError) as error:
            raise InputError(f"sb3.policy_kwargs: {error}") from None
        self.ppo.set_logger(Logger(folder=None, output_formats=[]))
        if initial is not None:
            torch_learning.load_start(self._network(), initial, self.model(), "sb3")

    def set_opponent(self, opponent: Agent) -> None:
        self._envs.set_opponent(opponent)

    def learn(self) -> dict[str, float]:
        ppo, rollout = self.ppo, self.ppo.n_envs * self.ppo.n_steps
        try:
            with self._running():
                ppo.learn(rollout, reset_num_timesteps=False, log_interval=None)  # type: ignore[arg-type]
        except (ValueError, RuntimeError):  # How torch refuses NaN, with its checks on and off.
            if all(each.isfinite().all() for each in ppo.policy.parameters()):
                raise
            raise FloatingPointError("the weights became NaN or infinite") from None
        self.steps += rollout
        logged = ppo.logger.name_to_value
        names = *TERMS, "learning_rate"
        metrics = {name: float(logged[f"train/{name}"]) for name in names}
        if not math.isnan(explained := logged["train/explained_variance"]):  # If returns vary.
            metrics["explained_variance"] = float(explained)
        return metrics | self._take_episode_means()

    def model(self) -> Model:
        """SB3's own policies are saved as our `MLP`, so that they play without it."""
        if self._has_our_policy:
            return from_sb3(self.ppo)
        policy = self.ppo.policy
        options = {"net_arch": policy.net_arch, "activation": policy.activation_fn.__name__}
        return Model(
            kind="ppo",
            architecture={"network": "MLP", "options": options},
            rules=self._envs.rules,
            encoding=self._envs.encoding,
            weights=weights_of(self._network()),
        )

    def state(self) -> Arrays:
        return torch_learning.state_of(self.steps, self._network(), self.ppo.policy.optimizer)

    def restore(self, state: Arrays) -> None:
        self.steps = torch_learning.restore(state, self._network(), self.ppo.policy.optimizer)
        self._envs.seed(self._seed)

    @property
    def _seed(self) -> int:
        return derive_seed(self._config.seed, TRAINING, self.steps)

    def _network(self) -> torch.nn.Module:
        """The policy's very layers, under the names that a saved model gives them."""
        policy = self.ppo.policy
        if self._has_our_policy:
            return policy.get_submodule("network")
        hidden = policy.mlp_extractor
        actor = torch.nn.Sequential(*hidden.policy_net, policy.action_net)
        critic = torch.nn.Sequential(*hidden.value_net, policy.value_net)
        return torch.nn.ModuleDict({"policy": actor, "value": critic})

    @contextlib.contextmanager
    def _running(self) -> Iterator[None]:
        """SB3 draws from the global generators, so they are seeded for it, and then put back."""
        with seeded(self._seed, self._device), torch_learning.torch_threads(self._config.threads):
            before = np.random.get_state()
            np.random.seed(self._seed % 2**32)
            try:
                yield
            finally:
                np.random.set_state(before)

    def _take_episode_means(self) -> dict[str, float]:
        episodes, wins = self.ppo.ep_info_buffer, self.ppo.ep_success_buffer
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
