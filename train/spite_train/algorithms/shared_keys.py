"""The keys that both PPOs have, named as in Stable-Baselines3, and those that shape a network."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, TypeAdapter, field_validator, model_validator

from spite_agents.models.architecture import read_options
from spite_agents.models.extras import needs_extra
from spite_agents.user_code.code import Code
from spite_env import InputError
from spite_env.inputs import MAX_BATCH, brief, suggestion
from spite_train.algorithms.interface import AlgorithmSettings
from spite_train.settings.section import (
    ANY_CASE,
    ONE_OR_MORE,
    Integer,
    KeyProblem,
    Number,
    Section,
    Share,
)

MAX_ROLLOUT = 1 << 20
# The metrics of an update.
TERMS = "loss", "policy_gradient_loss", "value_loss", "entropy_loss", "approx_kl", "clip_fraction"
Width = Annotated[Integer, Field(ge=1, le=4096)]
Widths = Annotated[tuple[Width, ...], Field(max_length=8)]
_SHARED_WIDTHS: TypeAdapter = TypeAdapter(Annotated[Widths, Field(min_length=1), ONE_OR_MORE])


class SplitWidths(Section):
    """The hidden layers of the policy, and those of the value."""

    pi: Annotated[Widths, ONE_OR_MORE]
    vf: Annotated[Widths, ONE_OR_MORE]


def _read_widths(value: Any) -> tuple[int, ...] | SplitWidths:
    """Not left to the union, whose errors would tell of both forms."""
    is_split = isinstance(value, Mapping | SplitWidths)
    return SplitWidths.model_validate(value) if is_split else _SHARED_WIDTHS.validate_python(value)


def one_of(names: Iterable[str], given: Any, otherwise: str | None = None) -> str:
    """Python's spelling of a name, however its case, underscores and module were written."""
    by_key = {name.lower(): name for name in names}
    key = str(given).strip().rpartition(".")[2].replace("_", "").replace("-", "").lower()
    if key not in by_key:
        raise InputError(f"unknown name {brief(given)}: {suggestion(given, names, otherwise)}")
    return by_key[key]


def name_among(*names: str) -> BeforeValidator:
    return BeforeValidator(lambda given: given if given is None else one_of(names, given))


def check_encoding(name: str, readable: list[str], encoding: str, *keys: str) -> None:
    if encoding not in readable:
        problem = f"{name} reads the encoding {' or '.join(readable)}, not {encoding}"
        raise KeyProblem(problem, *keys)


def check_network_options(network: str | Code, options: Mapping[str, Any], user: str) -> None:
    with needs_extra(user):
        from spite_agents.models.torch.building import check_options
    check_options(network, options)


Options = Annotated[dict[str, Any], BeforeValidator(read_options)]
NetArch = Annotated[tuple[int, ...] | SplitWidths, BeforeValidator(_read_widths)]
Schedule = Annotated[Literal["linear", "constant"], ANY_CASE]


class SharedSettings(AlgorithmSettings):
    """With the defaults of Stable-Baselines3."""

    other_names: ClassVar = {
        "policy_kwargs": "ppo.net_arch, or sb3.policy_kwargs with algorithm: sb3",
        "features_extractor_class": "ppo.network, with algorithm: ppo",
    }
    n_envs: Integer = Field(1, ge=1, le=MAX_BATCH)
    """Games at once."""
    n_steps: Integer = Field(2048, ge=1)
    """Steps of each game in a rollout."""
    batch_size: Integer = Field(64, ge=2)
    """Steps in each minibatch."""
    n_epochs: Integer = Field(10, ge=1, le=1000)
    """Passes over a rollout."""
    learning_rate: Number = Field(3e-4, gt=0)
    """The optimiser's rate at the start."""
    schedule: Schedule = "constant"
    """`linear` lets the rate fall to zero, and `constant` keeps it."""
    gamma: Share = 0.99
    """The discount."""
    gae_lambda: Share = 0.95
    """λ of the advantages."""
    clip_range: Number = Field(0.2, gt=0)
    """The limit on the change in probability."""
    clip_range_vf: Number | None = Field(None, gt=0)
    """A limit on the change in value."""
    normalize_advantage: bool = True
    """Normalise the advantages within each minibatch."""
    target_kl: Number | None = Field(None, gt=0)
    """An update ends at the first minibatch whose KL divergence is over 1.5 times this."""
    ent_coef: Number = Field(0.0, ge=0)
    """The weight of the entropy."""
    vf_coef: Number = Field(0.5, ge=0)
    """The weight of the value loss."""
    max_grad_norm: Number = Field(0.5, gt=0)
    """The limit on the gradient's norm."""

    @field_validator("learning_rate", mode="before")
    @classmethod
    def _explain_the_zoos_schedule(cls, rate: Any) -> Any:
        if isinstance(rate, str) and rate.startswith("lin_"):
            raise InputError(f"write {rate[4:]} here, with schedule: linear")
        return rate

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
