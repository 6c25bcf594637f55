"""Fits a user's torch module, which values endings in cards."""

import contextlib
from dataclasses import replace

import numpy as np
import torch

from spite_agents.models.format import Model
from spite_agents.models.torch import checks
from spite_agents.models.torch.building import module_of, weights_of
from spite_agents.models.torch.contract import run_in_play
from spite_agents.planning.champion.dense import AT, ENDINGS, VERSION
from spite_agents.planning.packing import observations_of
from spite_agents.planning.stored import some_endings
from spite_agents.planning.values import CARDS, WIN_BONUS
from spite_agents.user_code.code import Code
from spite_env import InputError, Rules
from spite_env.play import GameArray
from spite_train.algorithms import torch_learning
from spite_train.algorithms.interface import Arrays
from spite_train.algorithms.td.own.learner import BatchedLearner, sample_type
from spite_train.algorithms.td.siblings import CHANCE, CHOSEN, LEAD, SIBLING
from spite_train.settings.common import CommonSettings

# An untrained network sees no point in its payoff cards, and so would meet no wins to learn from.
# For this many updates, an ending is taken to be worth its lead.
GUIDED = 500


class OwnNetwork:
    def __init__(self, config: CommonSettings, initial: Model | None, code: Code) -> None:
        self._config, self._settings, rules = config, config.section, config.env.rules
        self._features, options = ENDINGS.for_rules(rules), config.section.network_options
        self.sample_type, self.updates = sample_type(self._features), 0
        self._device = torch_learning.find_device(config.device)
        shape = {"network": code.spec, "options": options, "features": VERSION, "unit": CARDS}
        self._model = Model(
            kind=ENDINGS.name, architecture=shape, rules=rules, weights={}, code=code
        )
        with torch_learning.torch_threads(1):
            module = torch_learning.checked_network(
                code, self._features, options, checks.value_probe(some_endings(rules)), config.seed
            )
            if initial is not None:
                _check_seats(initial, rules)
                torch_learning.load_start(module, initial, self._model, "td")
            self._module = module.to(self._device)
        self._guided = 0 if initial else GUIDED
        decay = self._settings.weight_decay
        self._optimiser = torch.optim.AdamW(module.parameters(), weight_decay=decay, fused=True)

    def learning(self, steps: int) -> contextlib.AbstractContextManager[None]:
        return torch_learning.as_plain_torch(
            self._config, self._settings.network, steps, self._device
        )

    def learner(self, games: GameArray) -> BatchedLearner:
        settings = self._settings
        self._module.eval()
        return BatchedLearner(
            games, self._value, self._features, settings.exploration, settings.cap
        )

    def _value(self, observations: np.ndarray) -> np.ndarray:
        if self.updates < self._guided:
            return observations[:, AT.lead].astype(np.float64)
        values = run_in_play(self._module, self._module, observations)
        values = values.reshape(len(observations)).cpu().double().contiguous().numpy()
        if not np.isfinite(values).all():
            raise FloatingPointError("the values became NaN or infinite")
        return values

    def fit(self, minibatch: np.ndarray, rate: float) -> float:
        """The loss is that of the default network, for one output."""
        codes, both = minibatch["codes"].reshape(2 * len(minibatch), -1), minibatch["targets"]
        arrays = (
            observations_of(np.ascontiguousarray(codes), self._features),
            both[..., LEAD] + WIN_BONUS * (2 * both[..., CHANCE] - 1),
            minibatch["confidence"].copy(),
        )
        observations, targets, confidence = (torch.from_numpy(x).to(self._device) for x in arrays)
        errors = self._module.train()(observations).float().reshape(targets.shape) - targets
        chosen, sibling = errors[:, CHOSEN], errors[:, SIBLING]
        own = (chosen.square() + sibling.where(confidence > 0, chosen).square()) / 2
        apart = self._settings.sibling_weight * confidence * (chosen - sibling).square()
        self._optimiser.param_groups[0]["lr"] = rate
        self._optimiser.zero_grad()
        ((own + apart).mean() / 2).backward()
        self._optimiser.step()
        self.updates += 1
        return chosen.detach().square().mean().item()

    def model(self) -> Model:
        return replace(self._model, weights=weights_of(self._module.train()))

    def state(self) -> Arrays:
        return torch_learning.state_of(self.updates, self._module.train(), self._optimiser)

    def restore(self, state: Arrays) -> None:
        self.updates = torch_learning.restore(state, self._module, self._optimiser)


def check_endings_apart(model: Model) -> None:
    module = module_of(model, ENDINGS.for_rules(model.rules))
    checks.check_games_apart(
        module, checks.value_probe(some_endings(model.rules)), model.architecture["network"]
    )


def _check_seats(start: Model, rules: Rules) -> None:
    """All tables of more than two have the same features."""
    if start.kind == ENDINGS.name and (start.rules.players == 2) != (rules.players == 2):
        raise InputError(
            f"start_from reads the endings of {start.rules.players} players, which have other "
            f"features than those of the {rules.players} in env.rules; leave start_from out"
        )
