"""What the runner asks of an algorithm: a section of the config, and a learner."""

import json
from typing import Any, ClassVar, Protocol, Self

import numpy as np

from spite_agents.models.architecture import ACTION_FEATURES
from spite_agents.models.format import Model
from spite_agents.user_code.code import Code, short_path
from spite_agents.user_code.scripts import SCRIPT
from spite_env import InputError
from spite_env.play import Agent, GameArray
from spite_env.render import shell_line
from spite_train.settings.common import CommonSettings
from spite_train.settings.section import Section

NETWORK, REWARD = "network", "reward"  # The roles that a user's code can have in learning.
Arrays = dict[str, np.ndarray]
UserCode = dict[str, Code]  # By role.


class AlgorithmSettings(Section):
    """An algorithm's section, which declares all that is known of it without importing torch."""

    learner: ClassVar[str]  # As `module:Class`. It is imported only to train.

    @classmethod
    def defaults(cls, config: CommonSettings) -> dict[str, Any]:
        """Those that differ for this algorithm or this config, in the form of a whole config."""
        return {}

    def check(self, config: CommonSettings) -> None:
        """Raise `KeyProblem` if any key is at odds with this section."""

    def resolved(self, config: CommonSettings, begun: Self | None) -> Self:
        """With the defaults that follow from other keys, or from the run that has `begun`."""
        return self

    def idle_keys(self, config: CommonSettings) -> dict[str, str | bool]:
        """Keys that the learner would not heed, each with the reason if it was set, else False."""
        return {}

    def code_specs(self) -> dict[str, str | None]:
        """The user's code that the learner needs, by role. The runner keeps it and hands it in."""
        return {}

    def check_options(self, config: CommonSettings, code: UserCode) -> None:
        """Before a new run or sweep: refuse what only the network can tell to be wrong."""

    def check_model(self, model: Model) -> None:
        """Before a new run: refuse what only trying its untrained model shows."""

    def check_trainable(self, run: str) -> None:
        """Refuse stored settings that still open, but no longer train. `run` is for the advice."""

    def mirrored_share(self) -> float:
        """The share of games for which the runner's opponent is to be a `Mirror`."""
        return 0.0


class Algorithm(Protocol):
    """A learner. The runner calls `restore` if it resumes, then `set_opponent`, then `learn`.

    It is made as `Class(config, initial, code)`. `initial` is the model of `start_from`,
    for which it raises `InputError` if that does not fit, and `code` is what `code_specs` named.
    """

    steps: int

    def learn(self) -> dict[str, float]:
        """One short iteration, which advances `steps`. Schedules follow steps / total_steps.

        It gives its metrics by name. A NaN or an infinity among them stops the run, as does
        raising `FloatingPointError`.
        """

    def set_opponent(self, opponent: Agent) -> None:
        """Meet this opponent, in each game from its next deal on."""

    def model(self) -> Model:
        """The agent as it stands, in arrays that later learning leaves alone."""

    def state(self) -> Arrays:
        """All that a checkpoint needs, `steps` included. Games in progress may be left out."""

    def restore(self, state: Arrays) -> None:
        """Take up a `state`."""


class Mirror(Agent):
    """An opponent that hands its turns to the learner."""

    name = "mirror"
    is_stateless = True

    def play_turns(self, games: GameArray, rows: np.ndarray) -> None:
        games.records["seat"][rows] = games.records["game"]["to_move"][rows]

    def seed(self, seed: int) -> None:
        """It draws nothing."""


class CodeFailure(InputError):
    """The user's code in this role raised in mid-run."""

    def __init__(self, message: str, role: str = NETWORK) -> None:
        super().__init__(message)
        self.role = role


def same_network(model: Model, section: str) -> str:
    """Advice: the keys that make a model's network."""
    shape = model.architecture
    options = dict(shape.get("options", {"net_arch": shape.get("net_arch")}))
    keys = {"network": shape.get("network", ACTION_FEATURES)}
    if model.code is None:
        keys["net_arch"] = json.dumps(options.pop("net_arch", None))
    elif model.code.module == SCRIPT:  # No other process could name the original.
        keys["network"] = model.code.spec.replace(SCRIPT, str(short_path(model.code.file)), 1)
    keys["network_options"] = json.dumps(options)
    pairs = (("--set", f"{section}.{key}={value}") for key, value in keys.items())
    return f"add {shell_line([word for pair in pairs for word in pair])}"


def with_prefix(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def under_prefix(prefix: str, arrays: Arrays) -> Arrays:
    start = f"{prefix}/"
    return {name[len(start) :]: each for name, each in arrays.items() if name.startswith(start)}
