"""What a config says that PPO is to train: the network, its first weights, and the reward."""

import numpy as np
from torch import nn

from spite_agents.model import Model
from spite_agents.networks.architecture import ACTION_FEATURES, SHIPPED
from spite_agents.networks.building import build, load_weights, weights_of
from spite_agents.networks.checks import (
    check_learning,
    check_network,
    check_twins,
)
from spite_agents.networks.contract import is_recurrent
from spite_agents.networks.generator import seeded
from spite_agents.ppo import features
from spite_env.encodings.encoding import find_encoding
from spite_env.engine.generator import AGENT
from spite_env.errors import InputError
from spite_env.play.seeds import derive_seed
from spite_train.algorithms.interface import check_start
from spite_train.algorithms.ppo.rewards import RewardFunction
from spite_train.algorithms.ppo.table import Reward, Table
from spite_train.config.schema import Config
from spite_train.run.kept.needs import code_of


class Recipe:
    def __init__(self, config: Config) -> None:
        self._config, settings = config, config.resolved().ppo
        self._encoding, self._name = find_encoding(config.env.encoding), config.network
        self._code = None if self._name in SHIPPED else code_of(self._name)
        self._options = settings.network_options
        if self._code is None:
            self._options = {
                "net_arch": settings.model_dump(mode="json")["net_arch"],
                **self._options,
            }
        self.reward = Reward(settings.lead_reward)
        if settings.reward is not None:
            self.reward = self.reward._replace(function=RewardFunction(code_of(settings.reward)))
            self._try_reward()

    @property
    def is_shipped(self) -> bool:
        return self._code is None

    def copy(self, weights: dict[str, np.ndarray]) -> nn.Module:
        """As its agent will make it, so that what lies outside the weights is the same too."""
        network = build(self._code or self._name, self._encoding, self._options)
        load_weights(network, weights)
        return network

    def start(self, initial: Model | None) -> nn.Module:
        """The network, checked, with the weights of `start_from` if there are any."""
        seed, settings = derive_seed(self._config.seed, AGENT), self._config.ppo
        trial = build(self._code or self._name, self._encoding, self._options, seed)
        with seeded(derive_seed(self._config.seed, AGENT, 1)):  # Lazy layers draw now.
            check_network(trial, self._encoding, self._name)
        network = self.copy(weights := weights_of(trial))
        if self._code:
            check_twins(self.copy(weights), self.copy(weights), self._encoding, self._name)
            check_learning(trial, self._encoding, self._name)
        if is_recurrent(network) and settings.batch_size % settings.n_steps:
            raise InputError(
                f"{self._name} has memory, so a batch holds whole sequences: make ppo.batch_size "
                f"({settings.batch_size}) a multiple of ppo.n_steps ({settings.n_steps})"
            )
        if initial is not None:
            with check_start(initial, self.model({}), "ppo.network, ppo.net_arch and its options"):
                load_weights(network, initial.weights)
        return network

    def model(self, weights: dict[str, np.ndarray]) -> Model:
        architecture = {"network": self._name, "options": self._options}
        if self._name == ACTION_FEATURES:
            architecture = features.architecture(self._options["net_arch"])
        return Model(
            kind="ppo",
            architecture=architecture,
            rules=self._config.env.rules,
            encoding=self._encoding,
            weights=weights,
            code=self._code,
        )

    def _try_reward(self) -> None:
        """On one step of a few games, so that a mistake in it makes no run folder."""
        table = Table(7, self._config.env.keywords(), self.reward)
        table.start(0)
        table.play(table.report().masks.argmax(1))
