"""The keys of a training config, with their defaults. `loading` reads them from YAML."""

import math
import os
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    field_validator,
    model_validator,
)

from spite_agents.networks.architecture import ACTION_FEATURES, DEFAULT_FOR, SHIPPED, default_widths
from spite_env.encodings.encoding import find_encoding
from spite_env.errors import InputError, brief
from spite_env.inputs.limits import MAX_ACTIONS, MAX_REWARD, MAX_SEED, MAX_THREADS
from spite_env.inputs.numerals import as_number
from spite_env.inputs.versions import ENVIRONMENT, check_version
from spite_env.play.duel import DuelOptions
from spite_env.play.rows import DEFAULT_MAX_ACTIONS
from spite_env.switches import Rules, gives_every_switch, shortest_form
from spite_train.config.algorithms import PPOSettings, SB3Settings, TDSettings
from spite_train.config.section import KeyProblem, Section

FORMAT_VERSION = 1
ALGORITHMS = ("ppo", "sb3", "td")
SELF = "self"  # As an opponent: the learner's own past snapshots.
MAX_STEPS = 10**15
MAX_GAMES = 1_000_000
MAX_WEIGHT = 1e9
# How many a run has, unless its config gives the interval.
EVALUATIONS, EARLY_EVALUATIONS, SNAPSHOTS = 10, 4, 50


_READS = {
    ACTION_FEATURES: ["tensor"],
    "MoveScorer": ["moves"],
    "ActionFeaturePolicy": ["tensor"],
    "MlpPolicy": ["tensor", "relative"],
    "MultiInputPolicy": ["moves"],
}


def _path_as_text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _read_rules(value: Any) -> Rules:
    if isinstance(value, Mapping):
        for key, each in value.items():
            try:
                Rules.parse({key: each})
            except InputError as error:
                raise KeyProblem(str(error), key) from None
        if "base" in value and gives_every_switch(value):
            _refuse_idle_base(value)
    return Rules.parse(value)


def _refuse_idle_base(switches: Mapping[str, Any]) -> None:
    rules = Rules.parse(switches)
    if Rules.parse(switches["base"]) != Rules.parse(shortest_form(rules)["base"]):
        raise KeyProblem(
            f"this would have no effect, as every switch is given too, and they make {rules}. "
            "Remove the switches that it should decide",
            "base",
        )


def _read_opponents(value: Any) -> str | dict[str, float]:
    """One spec, a list of them with equal weights, or specs with their weights."""
    if isinstance(value, list | tuple):
        specs = [_read_spec(each) for each in value]
        value = {spec: specs.count(spec) for spec in specs}
    if not isinstance(value, Mapping):
        return _read_spec(value)
    weights = {}
    for spec, written in value.items():
        weight = as_number(written) if isinstance(written, str) else written
        if (
            isinstance(weight, bool)
            or not isinstance(weight, int | float)
            or not 0 <= weight <= MAX_WEIGHT
        ):
            raise KeyProblem(f"a weight must be a number from 0 up, not {brief(written)}", spec)
        weights[_read_spec(spec)] = float(weight)
    if not any(weights.values()):
        raise InputError("give at least one opponent a weight above 0")
    return weights


def _read_spec(value: Any) -> str:
    spec = _path_as_text(value)
    if not isinstance(spec, str) or not spec.strip():
        raise InputError(f"expected an agent's name, folder or module:name, not {brief(value)}")
    return SELF if spec.strip().lower() == SELF else spec


Spec = Annotated[str, BeforeValidator(_path_as_text), Field(min_length=1)]
Steps = Annotated[int, Field(ge=1, le=MAX_STEPS)]
Reward = Annotated[float, Field(ge=-MAX_REWARD, le=MAX_REWARD)]
GameCount = Annotated[int, Field(ge=2, le=MAX_GAMES, multiple_of=2)]


class EnvSettings(Section):
    rules: Annotated[Rules, PlainValidator(_read_rules), PlainSerializer(Rules.to_dict)] = Rules()
    opponent: Annotated[
        str | dict[str, float], PlainValidator(_read_opponents), PlainSerializer(lambda each: each)
    ] = "greedy"
    seat: Literal[0, 1, "random"] = "random"
    max_actions: int = Field(DEFAULT_MAX_ACTIONS, ge=100, le=MAX_ACTIONS)
    draw_reward: Reward = -1.0
    progress_reward: Reward = 0.0
    illegal_action: Literal["forfeit", "raise"] = "forfeit"
    encoding: Annotated[str, PlainValidator(lambda name: find_encoding(name).name)] = "tensor"

    @property
    def weights(self) -> dict[str, float]:
        """The opponents that can be met, by spec. Their order in the file makes no difference."""
        given = {self.opponent: 1.0} if isinstance(self.opponent, str) else self.opponent
        return {spec: given[spec] for spec in sorted(given) if given[spec]}

    def keywords(self) -> DuelOptions:
        """The environment's keywords but the opponent, which the runner supplies."""
        return DuelOptions(**{key: value for key, value in self if key != "opponent"})  # type: ignore[typeddict-item]


class SelfPlaySettings(Section):
    every: Steps | None = None  # Steps between snapshots.
    snapshots: int = Field(5, ge=1, le=100)  # How many of the latest are kept.


class EvaluationSettings(Section):
    opponents: tuple[Spec, ...] = ()
    every: Steps | None = None  # Steps between evaluations.
    early: int | None = Field(None, ge=0, le=30)  # More, at a half of `every`, a quarter and so on.
    games: GameCount = 1000
    keep: Literal["best", "last"] = "best"
    final_opponents: tuple[Spec, ...] = ()
    final_games: GameCount = 4000
    final_seed: int = Field(0, ge=0, le=MAX_SEED)

    @field_validator("opponents", "final_opponents")
    @classmethod
    def _check_specs(cls, specs: tuple[str, ...]) -> tuple[str, ...]:
        if SELF in map(_read_spec, specs):
            raise InputError(f"{SELF} is an opponent only in env.opponent; name a fixed agent")
        return tuple(dict.fromkeys(specs))


class Config(Section):
    version: int = FORMAT_VERSION
    environment: str = ENVIRONMENT
    algorithm: Literal["ppo", "sb3", "td"] = "ppo"
    seed: int = Field(0, ge=0, le=MAX_SEED)
    total_steps: Steps = 2_000_000
    start_from: Spec | None = None
    device: str = Field("cpu", pattern=r"^(auto|cpu|mps|cuda(:[0-9]{1,3})?)$")
    threads: int = Field(1, ge=1, le=MAX_THREADS)
    checkpoint_seconds: float = Field(30.0, ge=0)
    env: EnvSettings = EnvSettings()
    self_play: SelfPlaySettings = SelfPlaySettings()
    evaluation: EvaluationSettings = EvaluationSettings()
    ppo: PPOSettings = PPOSettings()
    sb3: SB3Settings = SB3Settings()
    td: TDSettings = TDSettings()

    @field_validator("version")
    @classmethod
    def _check_version(cls, version: int) -> int:
        check_version("config", version, FORMAT_VERSION)
        return version

    @field_validator("environment")
    @classmethod
    def _check_environment(cls, name: str) -> str:
        if name.lower() != ENVIRONMENT.lower():
            raise InputError(f"this release has {ENVIRONMENT}, not {brief(name)}")
        return ENVIRONMENT

    @field_validator("device", mode="before")
    @classmethod
    def _lower_device(cls, device: Any) -> Any:
        return device.strip().lower() if isinstance(device, str) else device

    @model_validator(mode="after")
    def _check_sections(self) -> "Config":
        for name in self._other_algorithms:
            section = getattr(self, name)
            if any(
                getattr(section, k) != getattr(type(section)(), k) for k in section.model_fields_set
            ):
                raise KeyProblem(
                    f"these settings have no effect with algorithm: {self.algorithm}; "
                    f"remove them, or set algorithm: {name}",
                    name,
                )
        if self.algorithm == "td" and self.env.encoding != "tensor":
            raise KeyProblem(
                "td has features of its own; remove this, or set algorithm: ppo", "env", "encoding"
            )
        self._check_network()
        return self

    def _check_network(self) -> None:
        is_sb3, encoding = self.algorithm == "sb3", self.env.encoding
        name, keys = (
            (self.sb3_policy, ("sb3", "policy")) if is_sb3 else (self.network, ("ppo", "network"))
        )
        if encoding not in (readable := _READS.get(name, [encoding])):
            problem = f"{name} reads the encoding {' or '.join(readable)}, not {encoding}"
            raise KeyProblem(problem, *keys)

    @property
    def _other_algorithms(self) -> set[str]:
        return set(ALGORITHMS) - {self.algorithm}

    def resolved(self, begun: "Config | None" = None) -> "Config":
        """With the defaults that follow from other keys filled in.

        A run that has `begun` keeps its intervals, though `total_steps` may have grown.
        """
        given, fixed = self.evaluation, tuple(spec for spec in self.env.weights if spec != SELF)
        opponents = given.opponents or fixed or ("greedy",)
        every: int | None
        snapshots: int | None
        every, snapshots = (math.ceil(self.total_steps / n) for n in (EVALUATIONS, SNAPSHOTS))
        early: int | None = 0 if given.every else EARLY_EVALUATIONS
        if begun is not None:
            begun = begun.resolved()
            every, early = begun.evaluation.every, begun.evaluation.early
            snapshots = begun.self_play.every
        evaluation = {
            "opponents": opponents,
            "final_opponents": given.final_opponents or opponents,
            "every": given.every or every,
            "early": early if given.early is None else given.early,
        }
        self_play = {"every": self.self_play.every or snapshots}
        sections: dict[str, Section] = {
            "evaluation": given.model_copy(update=evaluation),
            "self_play": self.self_play.model_copy(update=self_play),
        }
        if self.algorithm == "td" and self.start_from is None:
            features = begun and begun.td.features
            sections["td"] = self.td.completed({"features": features} if features else {})
        elif begun and begun.td.features:  # Any size that it lacks is that of `start_from`.
            sections["td"] = self.td.completed(begun.td.shape, has_defaults=False)
        if self.algorithm == "ppo" and self.network in SHIPPED and self.ppo.net_arch is None:
            widths = default_widths(self.network, self.env.encoding)
            sections["ppo"] = self.ppo.model_copy(update={"net_arch": widths})
        return self.model_copy(update=sections)

    @property
    def _is_resolved(self) -> bool:
        """`early` is left out, as the first release's run folders lack it."""
        given = self.evaluation
        return all([given.opponents, given.final_opponents, given.every, self.self_play.every])

    def idle_settings(self) -> dict[str, str]:
        """Each key that was changed, and that this run would not heed, with the reason."""
        env, idle = self.env, {}
        if self.algorithm == "td":
            learns = "td learns from the final lead"
            idle["env.progress_reward"] = env.progress_reward != 0 and learns
            idle["env.draw_reward"] = env.draw_reward != EnvSettings().draw_reward and learns
            idle["device"] = self.device not in ("cpu", "auto") and "td runs on the CPU"
            is_set = self.td.planner_steps not in (0, TDSettings().planner_steps)
            starts = "start_from is given; it only selects features: 1"
            idle["td.planner_steps"] = is_set and bool(self.start_from) and starts
        # A run folder's config has `every` filled in, whoever the opponents were.
        has_every = self.self_play.every is not None and not self._is_resolved
        is_set = has_every or self.self_play.snapshots != SelfPlaySettings().snapshots
        idle["self_play"] = is_set and SELF not in env.weights and f"env.opponent has no {SELF}"
        if self.network not in SHIPPED and self.ppo.net_arch is not None:
            idle["ppo.net_arch"] = f"{self.network} is given only ppo.network_options"
        if self.ppo.mirror_share == 1:
            mirrored = "ppo.mirror_share is 1, and the learner plays both seats of every game"
            idle["self_play"] = is_set and mirrored
            idle["env.seat"] = env.seat != EnvSettings().seat and mirrored
            is_plain = env.opponent in (SELF, EnvSettings().opponent)
            idle["env.opponent"] = not is_plain and f"{mirrored} (see evaluation.opponents)"
        return {key: str(why) for key, why in idle.items() if why}

    @property
    def network(self) -> str:
        """The one that PPO trains."""
        return self.ppo.network or DEFAULT_FOR[self.env.encoding]

    @property
    def sb3_policy(self) -> str:
        return self.sb3.policy or (
            "MultiInputPolicy" if self.env.encoding == "moves" else "MlpPolicy"
        )

    @property
    def opponent_specs(self) -> list[str]:
        """Every fixed agent that the run meets, in training or in an evaluation."""
        specs = *self.env.weights, *self.evaluation.opponents, *self.evaluation.final_opponents
        return sorted(set(specs) - {SELF})

    def to_dict(self) -> dict[str, Any]:
        """Every key that has an effect, as plain values."""
        return self.model_dump(mode="json", exclude=self._other_algorithms)
