"""The section `ppo`."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator

from spite_agents.models import architecture
from spite_agents.models.architecture import ACTION_FEATURES, ACTIVATIONS, DEFAULT_FOR, SHIPPED
from spite_agents.models.format import Model
from spite_agents.user_code.code import check_spec
from spite_agents.user_code.scripts import spec_of
from spite_env.inputs import MAX_BATCH
from spite_train.algorithms import shared_keys as shared
from spite_train.algorithms.interface import NETWORK, REWARD, UserCode
from spite_train.settings.common import SELF, CommonSettings, EnvSettings, Reward
from spite_train.settings.section import ANY_CASE, Integer, KeyProblem, Number, Section, Share

_READS = {ACTION_FEATURES: "tensor", "MoveScorer": "moves"}  # The others read any encoding.
_FIRST_DEFAULTS = {  # Those of a config at version 1, where they were not the present ones.
    "n_envs": 256,
    "n_steps": 32,
    "batch_size": 1024,
    "learning_rate": 4e-3,
    "gamma": 0.997,
    "gae_lambda": 0.8,
    "ent_coef": 0.005,
    "optimizer": "adam",
    "lead_reward": 0.0,
}


class ShippedOptions(Section):
    activation: Annotated[str | None, shared.name_among(*ACTIVATIONS)] = "ReLU"
    full_state: bool = False
    memory: shared.Width = 32


class PPOSettings(shared.SharedSettings):
    learner = "spite_train.algorithms.ppo.algorithm:PPO"

    n_envs: Integer = Field(1024, ge=1, le=MAX_BATCH)
    n_steps: Integer = Field(16, ge=1)
    batch_size: Integer = Field(2048, ge=2)
    n_epochs: Integer = Field(1, ge=1, le=1000)
    learning_rate: Number = Field(1.5e-2, gt=0)
    schedule: shared.Schedule = "linear"
    gae_lambda: Share = 0.82
    advantage_filter: Number = Field(0.0, ge=0, lt=1)
    """The share of each rollout that an update skips: the samples whose advantages are nearest
    zero, or with memory the games whose are. The logged losses are those of the rest."""
    ent_coef: Number = Field(0.02, ge=0)
    optimizer: Annotated[Literal["muon", "adam"], ANY_CASE] = "muon"
    """`adam`, or `muon`, which steps each matrix along its orthogonalised momentum, and leaves the
    other parameters to Adam. Its steps are scaled to suit the same rates."""
    mirror_share: Share = 0.0
    """The share of games in which the learner plays every seat."""
    lead_reward: Reward = 0.15
    """Paid for each payoff card of the learner's, and charged for each of the opponent's. With
    more seats, the charge is for the mean of the others'."""
    reward: str | None = None
    """Your own reward function, as `file.py:name` or `module:name`."""
    network: str | None = None
    """`MLP`, `MoveScorer`, `Recurrent`, `ActionFeatureNetwork`, or your own class. By default the
    encoding decides."""
    net_arch: shared.NetArch | None = None
    """The hidden layers of a shipped network: a list, or one each as `{pi: [32], vf: [128]}`."""
    network_options: shared.Options = Field(default_factory=dict)
    """Keywords for the network, which JSON must be able to hold. The shipped ones take
    `activation`, `full_state` and `memory`, except `ActionFeatureNetwork`, which takes none."""

    @field_validator("reward", "network", mode="before")
    @classmethod
    def _read_code(cls, given: Any, info: ValidationInfo) -> str | None:
        """A spec, or the class or function itself. A shipped network goes by its name."""
        if given is None:
            return None
        spec = given if isinstance(given, str) else spec_of(given)
        if info.field_name == "network":
            spec = re.sub(r"^spite_agents\.(networks|ppo|models)[\w.]*:", "", spec.strip())
            if ":" not in spec and not spec.endswith(".py"):
                advice = f"it is one of {', '.join(SHIPPED)}, or my_file.py:Name"
                return shared.one_of(SHIPPED, spec, advice)
        return check_spec(spec)

    @field_validator("network_options")
    @classmethod
    def _check_shipped(cls, options: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        if info.data.get("network", "unread") not in (None, *SHIPPED):
            return options
        if "net_arch" in options:
            raise KeyProblem("set ppo.net_arch instead", "net_arch")
        return ShippedOptions.model_validate(options).model_dump(exclude_unset=True)

    @classmethod
    def defaults(cls, config: CommonSettings) -> dict[str, Any]:
        if config.version == 1:
            return {"ppo": _FIRST_DEFAULTS}
        network, env = config.section.network, config.env
        encoding = "moves" if network in (None, "MoveScorer", "Recurrent") else "tensor"
        encoding = env.encoding if "encoding" in env.model_fields_set else encoding
        is_scorer = (network or DEFAULT_FOR[encoding]) == "MoveScorer"
        return {
            "total_steps": 8_000_000,
            "threads": 2 if is_scorer else 1,
            # If a draw cost less, a learner that is behind would stall, to stop losing its lead.
            "env": {"encoding": encoding, "progress_reward": 0.05, "draw_reward": -3.0},
        }

    def network_for(self, config: CommonSettings) -> str:
        return self.network or DEFAULT_FOR[config.env.encoding]

    def check(self, config: CommonSettings) -> None:
        name, encoding = self.network_for(config), config.env.encoding
        shared.check_encoding(name, [_READS.get(name, encoding)], encoding, "ppo", "network")

    def resolved(self, config: CommonSettings, begun: Self | None) -> Self:
        if (name := self.network_for(config)) not in SHIPPED or self.net_arch is not None:
            return self
        widths = architecture.default_widths(name, config.env.encoding)
        return self.model_copy(update={"net_arch": widths})

    def idle_keys(self, config: CommonSettings) -> dict[str, str | bool]:
        env, idle = config.env, dict[str, str | bool]()
        if self.network_for(config) not in SHIPPED and self.net_arch is not None:
            idle["ppo.net_arch"] = f"{self.network} is given only ppo.network_options"
        if self.mirror_share == 1:
            mirrored = "ppo.mirror_share is 1, and the learner plays every seat of every game"
            idle["self_play"] = config.sets_self_play and mirrored
            idle["env.seat"] = env.seat != EnvSettings().seat and mirrored
            is_plain = env.opponent in (SELF, EnvSettings().opponent)
            idle["env.opponent"] = not is_plain and f"{mirrored} (see evaluation.opponents)"
        return idle

    def code_specs(self) -> dict[str, str | None]:
        return {NETWORK: None if self.network in SHIPPED else self.network, REWARD: self.reward}

    def check_options(self, config: CommonSettings, code: UserCode) -> None:
        if self.network_options:
            network = code.get(NETWORK) or self.network_for(config)
            shared.check_network_options(network, self.network_options, "algorithm: ppo")

    def check_model(self, model: Model) -> None:
        if model.code:
            from spite_agents.models.torch import building, checks

            probe = checks.policy_probe(model.encoding)
            checks.check_games_apart(building.module_of(model), probe, model.code.spec)

    def mirrored_share(self) -> float:
        return self.mirror_share
