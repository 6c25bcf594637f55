"""The keys that every run has, whatever its algorithm, with their defaults."""

import math
import os
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    field_validator,
    model_validator,
)

from spite_agents.language.specs import ServerSpec, names_a_server
from spite_agents.models.format import SAVING
from spite_env import InputError, Rules
from spite_env.inputs import (
    ENVIRONMENT,
    MAX_ACTIONS,
    MAX_REWARD,
    MAX_SEED,
    MAX_THREADS,
    as_number,
    brief,
    check_version,
)
from spite_env.play import (
    DEFAULT_MAX_ACTIONS,
    EnvOptions,
    find_encoding,
    gives_every_switch,
    loss_reward,
    read_switches,
    shortest_form,
)
from spite_train.settings.section import (
    ANY_CASE,
    ONE_OR_MORE,
    Integer,
    KeyProblem,
    Number,
    Section,
    read_integer,
)

FORMAT_VERSION = 2
SELF = "self"  # As an opponent: the learner's own past snapshots.
MAX_WEIGHT = 1e9
# How many a run has, unless its config gives the interval.
EVALUATIONS, EARLY_EVALUATIONS, SNAPSHOTS = 10, 4, 50


def _path_as_text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _read_rules(value: Any) -> Rules:
    switches = value if isinstance(value, Mapping) else {}
    for key, each in switches.items():
        try:
            read_switches({key: each})
        except InputError as error:
            raise KeyProblem(str(error), key) from None
    rules = Rules.parse(value)
    is_overruled = "base" in switches and gives_every_switch(switches)
    if is_overruled and Rules.parse(switches["base"]) != Rules.parse(shortest_form(rules)["base"]):
        raise KeyProblem(
            f"this would have no effect, as every switch is given too, and they make {rules}. "
            "Remove the switches that it should decide",
            "base",
        )
    return rules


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
        is_number = isinstance(weight, int | float) and not isinstance(weight, bool)
        if not (is_number and 0 <= weight <= MAX_WEIGHT):
            raise KeyProblem(f"a weight must be a number from 0 up, not {brief(written)}", spec)
        weights[_read_spec(spec)] = float(weight)
    if not any(weights.values()):
        raise InputError("give at least one opponent a weight above 0")
    return weights


def _read_spec(value: Any) -> str:
    spec = _path_as_text(value)
    if not isinstance(spec, str) or not spec.strip():
        raise InputError(f"expected an agent's name, folder or module:name, not {brief(value)}")
    if names_a_server(spec):  # Before a key in it could be shown or stored.
        ServerSpec.parse(spec)
    return SELF if spec.strip().lower() == SELF else spec


def _refuse_live(start: Any) -> Any:
    if hasattr(start, "state_dict") or hasattr(start, "act") or isinstance(start, Mapping):
        raise InputError(f"expected the name of a folder, not a {type(start).__name__}. {SAVING}")
    return start


Spec = Annotated[str, BeforeValidator(_path_as_text), Field(min_length=1)]
Seed = Annotated[Integer, Field(ge=0, le=MAX_SEED)]
StepCount = Annotated[Integer, Field(ge=1, le=10**15)]
GameCount = Annotated[Integer, Field(ge=2, le=1_000_000)]
Seat = Literal[0, 1, 2, 3, 4, 5, "random"]
Reward = Annotated[Number, Field(ge=-MAX_REWARD, le=MAX_REWARD)]


class EnvSettings(Section):
    rules: Annotated[Rules, PlainValidator(_read_rules), PlainSerializer(Rules.to_dict)] = Rules()
    """A preset with any switches, as text or as a mapping with a `base`."""
    opponent: Annotated[str | dict[str, float], BeforeValidator(_read_opponents)] = "greedy"
    """An agent's spec, `self`, a list of them, or a mapping of them to weights. Each game draws
    one, for all the other seats."""
    seat: Annotated[Seat, BeforeValidator(read_integer), ANY_CASE] = "random"
    """The learner's seat, from 0, or `random`."""
    max_actions: Integer = Field(DEFAULT_MAX_ACTIONS, ge=100, le=MAX_ACTIONS)
    """A game is truncated after this many actions, all players' together. At least 100."""
    draw_reward: Reward | None = None
    """Paid for a draw. `null`, which is the default for `sb3` and `td`, pays as much as a loss:
    −1 / (`players` − 1)."""
    progress_reward: Reward = 0.0
    """Paid for each card by which the learner's payoff pile shrinks. For `sb3` and `td`, by default
    0."""
    illegal_action: Annotated[Literal["forfeit", "raise"], ANY_CASE] = "forfeit"
    """`forfeit` or `raise`."""
    encoding: Annotated[str, PlainValidator(lambda name: find_encoding(name).name)] = "tensor"
    """`tensor`, `relative` or `moves`. It picks the default network. By default it is `tensor` for
    `sb3`, and for any `ppo.network` but `MoveScorer` and `Recurrent`."""

    @model_validator(mode="after")
    def _fit_the_table(self) -> Self:
        if self.seat != "random" and self.seat >= self.rules.players:
            last = self.rules.players - 1
            raise KeyProblem(f"these rules have the seats 0 to {last}, not {self.seat}", "seat")
        return self

    @property
    def weights(self) -> dict[str, float]:
        """The opponents that can be met, by spec. Their order in the file makes no difference."""
        given = {self.opponent: 1.0} if isinstance(self.opponent, str) else self.opponent
        return {spec: given[spec] for spec in sorted(given) if given[spec]}

    def keywords(self) -> EnvOptions:
        """The environment's keywords but the opponent, which the runner supplies."""
        given = {key: value for key, value in self if key != "opponent" and value is not None}
        return EnvOptions(**given)  # type: ignore[typeddict-item]


class SelfPlaySettings(Section):
    every: StepCount | None = None
    """Steps between snapshots. By default a fiftieth of the run."""
    snapshots: Integer = Field(5, ge=1, le=100)
    """How many of the latest are kept."""


class EvaluationSettings(Section):
    opponents: Annotated[tuple[Spec, ...], ONE_OR_MORE] = ()
    """The best model is the one with the highest mean win rate against these. By default the fixed
    agents of `env.opponent`, else `greedy`."""
    every: StepCount | None = None
    """Steps between evaluations. By default a tenth of the run."""
    early: Integer | None = Field(None, ge=0, le=30)
    """More evaluations, at a half of `every`, a quarter and so on. By default 4, or 0 if `every` is
    set."""
    games: GameCount = 1000
    """Validation games, whose deals neither training nor `spite eval` uses. For two seats this and
    `final_games` must be even, and for more they are rounded up to whole deals."""
    keep: Annotated[Literal["best", "last"], ANY_CASE] = "best"
    """Which model is kept: `best` or `last`."""
    final_opponents: Annotated[tuple[Spec, ...], ONE_OR_MORE] = ()
    """Met once, by the model that is kept. By default `evaluation.opponents`."""
    final_games: GameCount = 4000
    """Games against each final opponent."""
    final_seed: Seed = 0
    """Chooses their deals, as `spite eval --seed` does."""

    @field_validator("opponents", "final_opponents")
    @classmethod
    def _check_specs(cls, specs: tuple[str, ...]) -> tuple[str, ...]:
        if SELF in map(_read_spec, specs):
            raise InputError(f"{SELF} is an opponent only in env.opponent; name a fixed agent")
        return tuple(dict.fromkeys(specs))


class CommonSettings(Section):
    version: Integer = FORMAT_VERSION
    """The version of the config's format. Later ones are refused. With 1, `ppo` has the defaults of
    release 0.1.0. A run that has begun keeps its own."""
    environment: str = ENVIRONMENT
    """The environment that the config was written for. Others are refused."""
    algorithm: str  # `Config` lists them, each with a section.
    seed: Seed = 0
    """The same config and seed give the same model on one machine, also for runs that share a
    process."""
    total_steps: StepCount = 2_000_000
    """Learner steps. The last iteration is finished. For `sb3` and `td`, by default 2,000,000."""
    start_from: Annotated[Spec, BeforeValidator(_refuse_live)] | None = None
    """A run folder, a model such as `save_model` writes, or an SB3 `.zip` with our policy, whose
    weights are the start."""
    device: Annotated[str, Field(pattern=r"^(auto|cpu|mps|cuda(:[0-9]{1,3})?)$"), ANY_CASE] = "cpu"
    """`cpu`, `cuda`, `cuda:1`, `mps`, or `auto` for CUDA where there is one. The games stay on the
    CPU."""
    threads: Integer = Field(1, ge=1, le=MAX_THREADS)
    """For the network, the games and evaluation. By default 2 for a `MoveScorer`, and else 1, since
    torch's threads crawl if a core is shared."""
    checkpoint_seconds: Number = Field(30.0, ge=0)
    """Time between checkpoints. One is also written at each evaluation, and at a stop."""
    env: EnvSettings = EnvSettings()
    """The games that are learned from."""
    self_play: SelfPlaySettings = SelfPlaySettings()
    """The snapshots that the opponent `self` stands for."""
    evaluation: EvaluationSettings = EvaluationSettings()
    """The games that choose the model, and those that report on it."""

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

    @model_validator(mode="after")
    def _check_games(self) -> Self:
        for key in "games", "final_games":
            if self.env.rules.players == 2 and (games := getattr(self.evaluation, key)) % 2:
                raise KeyProblem(f"should be a multiple of 2, not {games}", "evaluation", key)
        return self

    def resolved(self, begun: Self | None = None) -> Self:
        """With the defaults that follow from other keys filled in.

        A run that has `begun` keeps its intervals, though `total_steps` may have grown.
        """
        given, before = self.evaluation, begun and begun.resolved()
        fixed = tuple(spec for spec in self.env.weights if spec != SELF)
        opponents = given.opponents or fixed or ("greedy",)
        every = before.evaluation.every if before else math.ceil(self.total_steps / EVALUATIONS)
        early = before.evaluation.early if before else 0 if given.every else EARLY_EVALUATIONS
        snapshots = before.self_play.every if before else math.ceil(self.total_steps / SNAPSHOTS)
        seats = self.env.rules.players
        filled = {
            "opponents": opponents,
            "final_opponents": given.final_opponents or opponents,
            "every": given.every or every,
            "early": early if given.early is None else given.early,
            "games": given.games + -given.games % seats,
            "final_games": given.final_games + -given.final_games % seats,
        }
        evaluation = given.model_copy(update=filled)
        self_play = self.self_play.model_copy(update={"every": self.self_play.every or snapshots})
        env = self.env
        if env.draw_reward is None:
            env = env.model_copy(update={"draw_reward": loss_reward(env.rules)})
        sections = {"env": env, "evaluation": evaluation, "self_play": self_play}
        return self.model_copy(update=sections)

    @property
    def section(self) -> Any:
        """That of the algorithm in use: its own kind of `AlgorithmSettings`."""
        return getattr(self, self.algorithm)

    @property
    def sets_self_play(self) -> bool:
        """A run folder's config has `every` filled in, whoever the opponents were."""
        given = self.evaluation  # Of which the first release's run folders lack `early`.
        is_resolved = given.opponents and given.final_opponents and given.every
        has_every = self.self_play.every is not None and not is_resolved
        return has_every or self.self_play.snapshots != SelfPlaySettings().snapshots

    @property
    def opponent_specs(self) -> list[str]:
        """Every fixed agent that the run meets, in training or in an evaluation."""
        specs = *self.env.weights, *self.evaluation.opponents, *self.evaluation.final_opponents
        return sorted(set(specs) - {SELF})
