"""Plays with a Stable-Baselines3 model, live or from its `.zip`, whether or not it knows masks."""

import os
from typing import Any

import cloudpickle
import numpy as np
import torch
from stable_baselines3.common.save_util import load_from_zip_file

from spite_agents.model import Model
from spite_agents.ppo.conversion import rules_of
from spite_agents.ppo.policy import ActionFeaturePolicy, check_spaces
from spite_agents.ppo.scoring import ScoringAgent
from spite_env.errors import InputError
from spite_env.files import PathLike, as_path


class SB3Agent(ScoringAgent):
    """It takes the best of the legal actions, so a model without masks never forfeits here."""

    def __init__(self, source: Any, *, sample: bool = False, seed: int | None = None) -> None:
        super().__init__(sample=sample, seed=seed)
        if isinstance(source, str | os.PathLike):
            self.name, self.rules, self._policy = os.fspath(source), None, _load_policy(source)
        else:
            self.name, self.rules = type(source).__name__, rules_of(source)
            self._policy = getattr(source, "policy", source)
            _refuse_normalised(source)
        check_spaces(self._policy.observation_space, self._policy.action_space)
        self.scores_are_logits = hasattr(self._policy, "get_distribution")
        is_q_learner = hasattr(self._policy, "q_net") or hasattr(self._policy, "quantile_net")
        if not (self.scores_are_logits or is_q_learner) or hasattr(self._policy, "lstm_actor"):
            raise InputError(
                f"cannot play with a {type(self._policy).__name__}; wrap it in an object with "
                "act(game)"
            )

    def __getstate__(self) -> dict[str, Any]:
        """A policy that has been used holds tensors that cannot be copied."""
        policy = self._policy
        weights = {name: tensor.cpu() for name, tensor in policy.state_dict().items()}
        recipe = type(policy), policy._get_constructor_parameters(), weights
        return self.__dict__ | {"_policy": cloudpickle.dumps(recipe)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _policy=_build(*cloudpickle.loads(state["_policy"])))

    @property
    def model(self) -> Model | None:
        if not isinstance(self._policy, ActionFeaturePolicy):
            return None
        return self._policy.network.to_model(rules=self.rules or "standard")

    @torch.no_grad()
    def score(self, observations: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        policy, values = self._policy, None
        policy.set_training_mode(False)
        tensors = torch.as_tensor(observations, device=policy.device)
        if isinstance(policy, ActionFeaturePolicy):
            scores, values = policy.network(tensors)
        elif self.scores_are_logits:
            scores = policy.get_distribution(tensors).distribution.logits
            values = policy.predict_values(tensors)[:, 0]
        elif hasattr(policy, "q_net"):
            scores = policy.q_net(tensors)
        else:
            scores = policy.quantile_net(tensors).mean(1)
        return scores.cpu().numpy(), None if values is None else values.cpu().numpy()


def _load_policy(path: PathLike) -> Any:
    """Only the policy is rebuilt, so it does not matter which algorithm trained it."""
    try:
        with as_path(path).open("rb") as file:
            data, weights, _ = load_from_zip_file(file, device="cpu")
        if data is None:
            raise ValueError("it holds no model")
        spaces = {name: data[name] for name in ("observation_space", "action_space")}
        settings = {**spaces, "lr_schedule": lambda _: 0.0, **data["policy_kwargs"]}
        return _build(data["policy_class"], settings, weights["policy"])
    except Exception as error:  # Unpickling can raise anything.
        problem = f"{type(error).__name__}: {error}"
        raise InputError(f"cannot load {path} as an SB3 model: {problem}") from None


def _build(policy_class: Any, settings: dict[str, Any], weights: Any) -> Any:
    with torch.random.fork_rng(devices=[]):  # Loading an agent must not change a seeded run.
        policy = policy_class(**settings)
    policy.load_state_dict(weights)
    return policy


def _refuse_normalised(model: Any) -> None:
    normaliser = getattr(model, "get_vec_normalize_env", lambda: None)()
    if normaliser is not None and normaliser.norm_obs:
        raise InputError(
            "this model sees observations through VecNormalize; pass a function "
            "f(observation, action_mask) that normalises them and calls it"
        )
