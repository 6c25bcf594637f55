"""Each algorithm's section of a config."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    PlainValidator,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_serializer,
    model_validator,
)

from spite_agents.networks.architecture import ACTIVATIONS, SHIPPED
from spite_env.errors import InputError
from spite_env.inputs.limits import MAX_BATCH, MAX_REWARD
from spite_train.config.networks import (
    NetArch,
    Options,
    ShippedOptions,
    name_among,
    read_function,
    read_network,
)
from spite_train.config.section import KeyProblem, Section

MAX_ROLLOUT = 1 << 20
Fraction = Annotated[float, Field(ge=0, le=1)]


class _SharedSettings(Section):
    """What `ppo` and `sb3` have in common, named as in Stable-Baselines3, with its defaults."""

    n_envs: int = Field(1, ge=1, le=MAX_BATCH)
    n_steps: int = Field(2048, ge=1)
    batch_size: int = Field(64, ge=2)
    n_epochs: int = Field(10, ge=1, le=1000)
    learning_rate: float = Field(3e-4, gt=0)
    schedule: Literal["linear", "constant"] = "constant"
    gamma: Fraction = 0.99
    gae_lambda: Fraction = 0.95
    clip_range: float = Field(0.2, gt=0)
    clip_range_vf: float | None = Field(None, gt=0)
    normalize_advantage: bool = True
    target_kl: float | None = Field(None, gt=0)
    ent_coef: float = Field(0.0, ge=0)
    vf_coef: float = Field(0.5, ge=0)
    max_grad_norm: float = Field(0.5, gt=0)

    @model_validator(mode="before")
    @classmethod
    def _explain_the_zoos_schedule(cls, given: Any) -> Any:
        rate = given.get("learning_rate") if isinstance(given, Mapping) else None
        if isinstance(rate, str) and rate.startswith("lin_"):
            raise KeyProblem(f"write {rate[4:]} here, with schedule: linear", "learning_rate")
        return given

    @model_validator(mode="after")
    def _check_rollout(self) -> Self:
        rollout = self.n_envs * self.n_steps
        if not 2 <= rollout <= MAX_ROLLOUT:
            raise KeyProblem(f"n_envs × n_steps must be from 2 to {MAX_ROLLOUT:,}, not {rollout:,}")
        if rollout % self.batch_size == 1:
            raise KeyProblem("this leaves a last batch of one sample; change it", "batch_size")
        return self

    def rate_at(self, share_done: float) -> float:
        return self.learning_rate * (1 - share_done if self.schedule == "linear" else 1)


class PPOSettings(_SharedSettings):
    n_envs: int = Field(256, ge=1, le=MAX_BATCH)
    n_steps: int = Field(32, ge=1)
    batch_size: int = Field(1024, ge=2)
    n_epochs: int = Field(1, ge=1, le=1000)
    learning_rate: float = Field(4e-3, gt=0)
    schedule: Literal["linear", "constant"] = "linear"
    gamma: Fraction = 0.997
    gae_lambda: Fraction = 0.8
    ent_coef: float = Field(0.005, ge=0)
    mirror_share: Fraction = 0.0
    lead_reward: float = Field(0.0, ge=-MAX_REWARD, le=MAX_REWARD)
    reward: Annotated[str | None, PlainValidator(read_function)] = None
    network: Annotated[str | None, PlainValidator(read_network)] = None
    net_arch: NetArch | None = None
    network_options: Options = Field(default_factory=dict)

    @field_validator("network_options")
    @classmethod
    def _check_shipped_options(
        cls, options: dict[str, Any], info: ValidationInfo
    ) -> dict[str, Any]:
        if info.data.get("network", "unread") not in (None, *SHIPPED):
            return options
        if "net_arch" in options:
            raise KeyProblem("set ppo.net_arch instead", "net_arch")
        return ShippedOptions.model_validate(options).model_dump(exclude_unset=True)


class PolicyKeywords(Section):
    """`policy_kwargs`, with classes given by name. Where one is left out, SB3's default holds."""

    net_arch: NetArch | None = None
    activation_fn: Annotated[str | None, name_among(*ACTIVATIONS)] = None
    ortho_init: bool | None = None
    share_features_extractor: bool | None = None
    normalize_images: bool | None = None
    optimizer_class: Annotated[str | None, name_among("Adam", "AdamW", "RMSprop", "SGD")] = None
    optimizer_kwargs: Options | None = None


class SB3Settings(_SharedSettings):
    policy: Annotated[
        str | None, name_among("MlpPolicy", "MultiInputPolicy", "ActionFeaturePolicy")
    ] = None
    policy_kwargs: PolicyKeywords = PolicyKeywords()


# The keys that only one version of the value features has.
_SIZES = {"first_layer", "second_layer", "rank_units"}
_KEYS_OF_FEATURES = {
    1: ("first_layer", "second_layer", "planner_steps"),
    2: ("rank_units", "sibling_weight", "exploration", "weight_decay"),
}


class TDSettings(Section):
    """A step is one afterstate that the learner reached."""

    features: Literal[1, 2] | None = None
    learning_rate: float = Field(3e-4, gt=0, le=1)
    trace_decay: float = Field(0.1, ge=0, le=1)
    mirror_share: float = Field(0.0, ge=0, le=1)
    games_per_round: int = Field(128, ge=1, le=4096)
    replay_size: int = Field(300_000, ge=1, le=20_000_000)
    reuse: float = Field(3.0, gt=0, le=100)
    batch_size: int = Field(256, ge=1, le=100_000)
    rank_units: int = Field(32, ge=16, le=64, multiple_of=16)
    sibling_weight: float = Field(10.0, ge=0, le=1000)
    exploration: float = Field(0.3, ge=0, le=100)
    weight_decay: float = Field(0.1, ge=0, le=1000)
    first_layer: int = Field(128, ge=8, le=1024)
    second_layer: int = Field(32, ge=4, le=256, multiple_of=4)
    planner_steps: int = Field(300_000, ge=0)

    @model_validator(mode="after")
    def _take_features_from_the_keys(self) -> Self:
        """So the first release's run folders, which name none, go on with the network they had."""
        features: Any = self.features
        # No planner steps is what the later features do anyway.
        given = self.model_fields_set - ({"planner_steps"} if self.planner_steps == 0 else set())
        for version, keys in _KEYS_OF_FEATURES.items():
            for key in sorted(given.intersection(keys)):
                if (features := features or version) != version:
                    raise KeyProblem(f"this is for features: {version}, not {features}", key)
        self.__dict__["features"] = features
        return self

    @model_serializer(mode="wrap")
    def _leave_out_idle_keys(self, dump: Callable[[Any], dict[str, Any]]) -> dict[str, Any]:
        """Those of other features, and a size that is left to `start_from`."""
        idle = [k for v, keys in _KEYS_OF_FEATURES.items() if v != self.features for k in keys]
        left_out = {*idle, *_SIZES} - self.model_fields_set
        return {key: each for key, each in dump(self).items() if key not in left_out}

    @property
    def shape(self) -> dict[str, Any]:
        """The features, and the sizes that were given."""
        return self.model_dump(include={"features", *_SIZES})

    def completed(self, start: Mapping[str, Any], *, has_defaults: bool = True) -> "TDSettings":
        """With the features and the sizes filled in: from `start`, or else the defaults."""
        features = self.features or start.get("features", 2)
        keys = _KEYS_OF_FEATURES[features]
        defaults = {key: getattr(self, key) for key in keys if has_defaults}
        taken = {key: start[key] for key in keys if key in start}
        given = {key: getattr(self, key) for key in self.model_fields_set}
        try:
            return TDSettings(**defaults | taken | given | {"features": features})
        except ValidationError:
            raise InputError(f"start_from has a shape that cannot be trained: {start}") from None
