"""Each iteration is one rollout of MaskablePPO, and its update. Nothing in it is patched."""

import contextlib
import math
import statistics
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger

from spite_agents.model import Model
from spite_agents.networks.building import load_weights, weights_of
from spite_agents.networks.generator import seeded
from spite_agents.ppo.conversion import from_sb3
from spite_agents.ppo.policy import ActionFeaturePolicy
from spite_env.engine.generator import TRAINING
from spite_env.errors import InputError
from spite_env.play.agent import Agent
from spite_env.play.seeds import derive_seed
from spite_train.algorithms import torch_learning
from spite_train.algorithms.interface import check_start
from spite_train.config.algorithms import PolicyKeywords
from spite_train.config.schema import Config
from spite_train.integrations.sb3 import SpiteMaliceVecEnv
from spite_train.run.checkpoint import under_prefix, with_prefix

_OWN_SETTINGS = {"n_envs", "learning_rate", "schedule", "policy", "policy_kwargs"}


class SB3:
    def __init__(self, config: Config, initial: Model | None) -> None:
        self._config, settings = config, config.sb3
        self._device = torch_learning.find_device(config.device)
        self.steps = 0
        self._envs = SpiteMaliceVecEnv(
            settings.n_envs, config.env.keywords(), render_mode=None, threads=config.threads
        )
        self._envs.seed(self._seed)
        options: dict[str, Any] = settings.model_dump(exclude=_OWN_SETTINGS) | {
            "policy": ActionFeaturePolicy if self._has_our_policy else config.sb3_policy,
            "learning_rate": lambda _: settings.rate_at(self.steps / config.total_steps),
            "policy_kwargs": _as_python(settings.policy_kwargs),
            "stats_window_size": settings.n_envs * settings.n_steps,
        }
        try:
            with self._running():
                self.ppo = MaskablePPO(env=self._envs, device=self._device, **options)
        except (TypeError, ValueError) as error:
            raise InputError(f"sb3.policy_kwargs: {error}") from None
        self.ppo.set_logger(Logger(folder=None, output_formats=[]))
        if initial is not None:
            with check_start(initial, self.model(), "sb3.policy and sb3.policy_kwargs"):
                load_weights(self._network(), initial.weights)

    def set_opponent(self, opponent: Agent) -> None:
        self._envs.set_opponent(opponent)

    def learn(self) -> dict[str, float]:
        ppo, rollout = self.ppo, self._config.sb3.n_envs * self._config.sb3.n_steps
        try:
            with self._running():
                ppo.learn(rollout, reset_num_timesteps=False, log_interval=None)  # type: ignore[arg-type]
        except (ValueError, RuntimeError):  # How torch refuses NaN, with its checks on and off.
            if all(each.isfinite().all() for each in ppo.policy.parameters()):
                raise
            raise FloatingPointError("the weights became NaN or infinite") from None
        self.steps += rollout
        logged = ppo.logger.name_to_value
        names = *torch_learning.TERMS, "learning_rate"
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

    def state(self) -> dict[str, np.ndarray]:
        weights = with_prefix("weights", weights_of(self._network()))
        moments = torch_learning.optimiser_arrays(self.ppo.policy.optimizer)
        return {"steps": np.array([self.steps]), **weights, **moments}

    def restore(self, state: dict[str, np.ndarray]) -> None:
        load_weights(self._network(), under_prefix("weights", state))
        torch_learning.restore_optimiser(self.ppo.policy.optimizer, state)
        self.steps = int(state["steps"][0])
        self._envs.seed(self._seed)

    @property
    def _has_our_policy(self) -> bool:
        return self._config.sb3_policy == "ActionFeaturePolicy"

    @property
    def _seed(self) -> int:
        return derive_seed(self._config.seed, TRAINING, self.steps)

    def _network(self) -> torch.nn.Module:
        """The policy's very layers, under the names that a saved model gives them."""
        policy = self.ppo.policy
        if self._has_our_policy:
            return policy.get_submodule("network")
        hidden = policy.mlp_extractor
        parts = {
            "policy": torch.nn.Sequential(*hidden.policy_net, policy.action_net),
            "value": torch.nn.Sequential(*hidden.value_net, policy.value_net),
        }
        return torch.nn.ModuleDict(parts)

    @contextlib.contextmanager
    def _running(self) -> Iterator[None]:
        """SB3 draws from the global generators, so they are seeded for it, and then put back."""
        with seeded(self._seed, self._device):
            before = np.random.get_state()
            np.random.seed(self._seed % 2**32)
            try:
                with torch_learning.torch_threads(self._config.threads):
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


def _as_python(keywords: PolicyKeywords) -> dict[str, Any]:
    given = keywords.model_dump(mode="json", exclude_none=True)
    for key, module in ("activation_fn", torch.nn), ("optimizer_class", torch.optim):
        if key in given:
            given[key] = getattr(module, given[key])
    return given
