"""The section `td`, and what becomes of stored ones for the first value features."""

from collections.abc import Callable, Mapping
from typing import Any, Self

from pydantic import ConfigDict, Field, field_validator, model_serializer, model_validator

from spite_agents.models.format import Model
from spite_agents.planning.champion.features import TWO_SEATS
from spite_agents.planning.turn_endings import MAX_CAP
from spite_agents.user_code.code import check_spec
from spite_agents.user_code.scripts import spec_of
from spite_env import InputError
from spite_env.inputs import check_version
from spite_env.play import loss_reward
from spite_env.render import shell_line
from spite_train.algorithms.interface import NETWORK, AlgorithmSettings, UserCode
from spite_train.algorithms.shared_keys import Options, check_network_options
from spite_train.settings.common import CommonSettings
from spite_train.settings.section import Integer, KeyProblem, Number, Share

# What stored configs for the present features say with the retired keys.
_NEUTRAL = ("features", 2), ("features", None), ("planner_steps", 0)
# Other defaults for a torch module, whose games cost far more than its updates.
_FOR_A_NETWORK = {"cap": 24, "learning_rate": 2e-3, "trace_decay": 0.4, "reuse": 8.0}


class TDSettings(AlgorithmSettings):
    """A step is one afterstate that the learner reached."""

    learner = "spite_train.algorithms.td.algorithm:TD"
    retired_keys = "features", "first_layer", "second_layer", "planner_steps"
    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Integer | None]  # Those keys, if it is for the first features.

    network: str | None = None
    """A torch module of your own, as `file.py:Name` or `module:Name`, in place of the champion's
    kind of network. It changes four defaults: `cap` to 24, `learning_rate` to 0.002, `trace_decay`
    to 0.4 and `reuse` to 8."""
    network_options: Options = Field(default_factory=dict)
    """Keywords for it, which JSON must be able to hold."""
    cap: Integer = Field(48, ge=1, le=MAX_CAP)
    """The most positions in a plan while it learns. More games teach more than better ones."""
    learning_rate: Number = Field(3e-4, gt=0, le=1)
    """Adam's. It falls to zero, and much of the strength comes as it does."""
    trace_decay: Share = 0.1
    """λ. Luck is large in this game, so long traces learn slowly."""
    mirror_share: Share = 0.0
    """The share of games against its current self, in which every seat learns."""
    games_per_round: Integer = Field(128, ge=1, le=4096)
    """Games between updates."""
    replay_size: Integer = Field(300_000, ge=1, le=20_000_000)
    """How many of the latest afterstates are kept, at 540 bytes each, or 660 with `network`."""
    reuse: Number = Field(3.0, gt=0, le=100)
    """How often each is fitted, on average."""
    batch_size: Integer = Field(256, ge=1, le=100_000)
    """Afterstates in each minibatch."""
    rank_units: Integer = Field(32, ge=16, le=64, multiple_of=16)
    """Units of the first layer for each of the twelve ranks: 16, 32, 48 or 64. If it is left out,
    `start_from` decides."""
    sibling_weight: Number = Field(10.0, ge=0, le=1000)
    """The weight of the error in the difference between siblings: endings of one turn after which
    the same things could have happened."""
    exploration: Number = Field(0.3, ge=0, le=100)
    """It may play an ending that trails the best by up to this many cards."""
    weight_decay: Number = Field(0.1, ge=0, le=1000)
    """Times the learning rate, the share of each weight that an update takes away."""

    @model_validator(mode="before")
    @classmethod
    def _drop_neutral_keys(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        is_first = any(k in cls.retired_keys and (k, v) not in _NEUTRAL for k, v in given.items())
        return {key: each for key, each in given.items() if is_first or key not in cls.retired_keys}

    @field_validator("network", mode="before")
    @classmethod
    def _read_code(cls, given: Any) -> str | None:
        """A spec, or the class itself."""
        if given is None:
            return None
        return check_spec(given if isinstance(given, str) else spec_of(given))

    @model_serializer(mode="wrap")
    def _leave_open(self, dump: Callable[[Any], dict[str, Any]]) -> dict[str, Any]:
        """Unless they were given: the keys that `start_from` or `network` may yet decide."""
        left_open = {"rank_units", *_FOR_A_NETWORK} - self.model_fields_set
        return {key: each for key, each in dump(self).items() if key not in left_open}

    def check(self, config: CommonSettings) -> None:
        if config.env.encoding != "tensor":
            problem = "td has features of its own; remove this, or set algorithm: ppo"
            raise KeyProblem(problem, "env", "encoding")

    def resolved(self, config: CommonSettings, begun: Self | None) -> Self:
        earlier = begun.model_dump(include={"rank_units", *self.retired_keys}) if begun else {}
        size = {} if config.start_from or self.network else {"rank_units": self.rank_units}
        defaults = {k: x if self.network else getattr(self, k) for k, x in _FOR_A_NETWORK.items()}
        return self.model_validate(defaults | earlier | self.model_dump() | size)

    def idle_keys(self, config: CommonSettings) -> dict[str, str | bool]:
        env, learns = config.env, "td learns from the final lead"
        own = self.network is not None
        is_elsewhere = not own and config.device not in ("cpu", "auto")
        is_resized = own and self.rank_units != TDSettings().rank_units
        return {
            "env.progress_reward": env.progress_reward != 0 and learns,
            "env.draw_reward": env.draw_reward not in (None, -1, loss_reward(env.rules)) and learns,
            "device": is_elsewhere and "without td.network, td runs on the CPU",
            "td.network_options": not own
            and bool(self.network_options)
            and "td.network is not set",
            "td.rank_units": is_resized and f"{self.network} is given only td.network_options",
        }

    def code_specs(self) -> dict[str, str | None]:
        return {NETWORK: self.network}

    def check_options(self, config: CommonSettings, code: UserCode) -> None:
        if self.network and self.network_options:
            check_network_options(code[NETWORK], self.network_options, "td.network")

    def check_model(self, model: Model) -> None:
        if self.network:
            from spite_train.algorithms.td.own.network import check_endings_apart

            check_endings_apart(model)

    def check_trainable(self, run: str) -> None:
        if self.model_extra:
            check_version(
                "list of value features", self.model_extra.get("features") or 1, TWO_SEATS
            )
            keys = ", ".join(f"td.{key}" for key in self.model_extra)
            raise first_features_error(f"the config has {keys}, and so", run)


def first_features_error(subject: str, run: str) -> InputError:
    command = shell_line(["spite", "train", "td", "--set", f"env.opponent={run}"])
    return InputError(
        f"{subject} is for the first value features, which are no longer trained. Such a model "
        "still plays, but its weights do not fit the present network. Start a new run without "
        f"them: from start_from: champion, or against that model, as in: {command}"
    )
