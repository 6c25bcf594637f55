"""Plays with a Stable-Baselines3 model, live or from its `.zip`, whether or not it knows masks."""

import os
from types import SimpleNamespace
from typing import Any

import cloudpickle
import torch

from spite_agents.models.format import Model
from spite_agents.models.sb3.archive import read_archive
from spite_agents.models.sb3.learned import refuse_normalised, rules_met, why_rules_are_unknown
from spite_agents.models.sb3.policy import ActionFeaturePolicy, model_of
from spite_agents.models.torch.agent import TorchAgent
from spite_agents.models.torch.contract import plain_names, seeded, unwrapped
from spite_env import InputError, Rules
from spite_env.inputs import PathLike, as_path, warn
from spite_env.play import encoding_with_spaces


class SB3Agent(TorchAgent):
    """It takes the best of the legal actions, so a model without masks never forfeits here."""

    module: Any

    def __init__(self, source: Any, *, seed: int | None = None, trust_code: bool = False) -> None:
        if isinstance(source, str | os.PathLike):
            name, model = os.fspath(source), _load(source, trust_code)
        else:
            name, model = type(unwrapped(source)).__name__, source
        policy = unwrapped(getattr(model, "policy", model))
        encoding = encoding_with_spaces(policy.observation_space, policy.action_space)
        refuse_normalised(model, encoding)
        has_logits = hasattr(policy, "get_distribution")
        is_q_learner = hasattr(policy, "q_net") or hasattr(policy, "quantile_net")
        if not (has_logits or is_q_learner) or hasattr(policy, "lstm_actor"):
            raise InputError(
                f"cannot play with a {type(policy).__name__}; wrap it in an object with act(game), "
                "or with initial_state() and act_batch(observations, masks, states)"
            )
        self._rules_learned = rules_met(model)
        rules = self._rules_learned[0] if len(self._rules_learned) == 1 else None
        options = {"name": name, "rules": rules, "scores_are_logits": has_logits}
        super().__init__(policy, _scores, encoding=encoding, seed=seed, **options)

    def check_assumed_rules(self, rules: Rules) -> None:
        if self.rules is not None:
            return
        unknown = f"{self.name} {why_rules_are_unknown(self._rules_learned)}"
        if self._rules_learned:
            raise InputError(f"{unknown}; choose with --rules or rules=")
        warn(f"{unknown}, so they cannot be checked: it plays {rules}, unless you give --rules")

    def __getstate__(self) -> dict[str, Any]:
        """A policy that has been used holds tensors that cannot be copied."""
        policy = self.module
        weights = {name: tensor.cpu() for name, tensor in policy.state_dict().items()}
        settings = policy._get_constructor_parameters()
        if not getattr(policy, "share_features_extractor", True):  # SB3 leaves it out.
            settings["share_features_extractor"] = False
        parts = type(policy), settings, weights
        return self.__dict__ | {"module": cloudpickle.dumps(parts)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, module=_build(*cloudpickle.loads(state["module"])))

    @property
    def model(self) -> Model | None:  # type: ignore[override]
        is_ours = isinstance(self.module, ActionFeaturePolicy)
        return model_of(self.module, self.rules) if is_ours else None


def _scores(policy: Any, observations: Any, _masks: torch.Tensor) -> Any:
    if type(policy) is ActionFeaturePolicy:
        return policy.network(observations)
    if hasattr(policy, "get_distribution"):
        logits = policy.get_distribution(observations).distribution.logits
        return logits, policy.predict_values(observations)[:, 0]
    if hasattr(policy, "q_net"):
        return policy.q_net(observations), None
    return policy.quantile_net(observations).mean(1), None


def _load(path: PathLike, trust_code: bool) -> SimpleNamespace:
    """The model's attributes. Only the policy is rebuilt, whichever algorithm trained it."""
    try:
        model, weights = read_archive(as_path(path).read_bytes(), os.fspath(path), trust_code)
        spaces = {"observation_space": model.observation_space, "action_space": model.action_space}
        settings = {**spaces, "lr_schedule": lambda _: 0.0, **model.policy_kwargs}
        model.policy = _build(model.policy_class, settings, weights)
        return model
    except InputError:
        raise
    except Exception as error:  # A damaged file can raise anything.
        problem = f"{type(error).__name__}: {error}"
        raise InputError(f"cannot load {path} as an SB3 model: {problem}") from None


def _build(policy_class: Any, settings: dict[str, Any], weights: Any) -> Any:
    with seeded(0):  # Loading an agent must not change a seeded run.
        policy = policy_class(**settings)
    policy.load_state_dict(plain_names(weights, policy.state_dict()))
    return policy
