"""An agent that plans over any value function in Python, and asks it about all games at once."""

import contextlib
import copy
import sys
from collections.abc import Callable
from typing import Any, Self, TypeAlias

import numpy as np

from spite_agents.models.format import Model
from spite_agents.planning.champion.dense import ENDINGS, EndingFeatures
from spite_agents.planning.endings import NO_FAMILY
from spite_agents.planning.explaining import TurnAgent
from spite_agents.planning.packing import Packed, best_endings, observations_of, pack, play_endings
from spite_agents.planning.turn_endings import DEFAULT_CAP, check_cap, check_values
from spite_agents.planning.values import CARDS
from spite_env import InputError, Rules
from spite_env.inputs import brief
from spite_env.play import SEED_RANGE, Agent, GameArray, PythonAgent, describe_error, takes

MOST_AT_ONCE = 1024  # Games. Their observations may take half a gigabyte.

Value: TypeAlias = Callable[[Any], Any]


class PlanningAgent(TurnAgent, PythonAgent):
    """Without `features` of its own, it reads those of each table."""

    chunk = 128  # More would take the observations of a call out of the cache.

    def __init__(
        self,
        value: Value,
        *,
        name: str,
        cap: int = DEFAULT_CAP,
        unit: str = "",
        features: EndingFeatures | None = None,
        rules: Rules | None = None,
        model: Model | None = None,
    ) -> None:
        self.value, self.name, self.cap, self.unit = value, name, cap, unit
        self._features, self.rules, self.model, self._rules_met = features, rules, model, []
        self.seeded_object = value if not model and callable(getattr(value, "seed", None)) else None

    def seed(self, seed: int) -> None:
        if self.model or self.seeded_object is not None:
            self.value.seed(seed % SEED_RANGE)  # type: ignore[attr-defined]

    def identity(self) -> object:
        declared = getattr(self.model or self.value, "fingerprint", None)
        return declared if isinstance(declared, str) else self.value, self.cap, self.unit

    def with_own_generator(self) -> Self:
        return self.replace(value=copy.copy(self.value)) if self.model else self

    def features_at(self, rules: Rules) -> EndingFeatures:
        return self._features or ENDINGS.for_rules(rules)

    def _play_turns(self, games: GameArray, rows: np.ndarray) -> None:
        for group in _in_groups(len(rows)):
            due = rows[group]
            while len(due):
                packed, values = self._valued(games, due)
                due = due[play_endings(games, due, packed, best_endings(values, packed.starts))]

    def _estimates(self, games: GameArray, rows: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """It takes a win whatever the value, so none of the row's other actions may score more."""
        scores, is_won = np.empty(len(rows)), np.empty(len(rows), np.bool_)
        for group in _in_groups(len(rows)):
            with self._running():
                packed, values = self._valued(games, rows[group], actions[group])
            best = best_endings(values, packed.starts)
            is_over = (endings := packed.endings.take(best))["family"] == NO_FAMILY
            is_won[group] = is_over & (endings["chance"] == 1) & (np.diff(packed.starts) == 1)
            scores[group] = values[best]
        np.maximum.at(highest := np.full(len(games), -np.inf), rows, scores)
        return np.where(is_won, highest[rows], scores)

    def _valued(
        self, games: GameArray, rows: np.ndarray, firsts: np.ndarray | None = None
    ) -> tuple[Packed, np.ndarray]:
        features = self.features_at(games.rules)
        packed = pack(games.states(rows), features, self.cap, games.threads, firsts)
        observations = observations_of(packed.codes, features)
        try:
            values = check_values(ask(self.value, observations), len(observations))
        except Exception as error:
            shown = f"{len(observations)} endings of {features.size} features"
            problem = f"{describe_error(error)}. {_how_asked(self.value, shown)}"
            raise self._failure(games, rows[0], problem) from error
        if self.unit == CARDS:  # Then an ended game's is known.
            values = np.where(
                packed.endings["family"] == NO_FAMILY, packed.endings["value"], values
            )
        return packed, values


def planning_agent(value: Value, *, cap: int = DEFAULT_CAP, unit: str = "") -> Agent:
    """Make an agent that plays the best ending of each turn, by a value function of yours.

    It asks once about all the endings of all the games that wait for it, up to 1,024 of them. It
    follows the best line in each, and asks again where a card has come up. It always takes a win.
    It can explain its moves, and so be a judge.

    Args:
        value: From the `observations` of `turn_endings` to a finite number for each: an array or a
            tensor, of shape `[endings]` or `[endings, 1]`. Higher is better for the mover. A torch
            module, or a method of one, is given a tensor on its device, in `eval()` mode. Any other
            function is given a NumPy array. Neither keeps gradients.
        cap: As for `turn_endings`.
        unit: What its explanations call the values. `"cards"` means those of `td`: the final lead,
            plus or minus 4 for the result. An ending where the game is over then has its true one.

    Returns:
        An agent that follows the live weights. `copy.deepcopy(agent)` freezes those of a module or
        an object, but cannot reach those that a plain function uses.

    Raises:
        InputError: If `value` is no function of one argument, or for a bad `cap` or `unit`.

    Examples:
        >>> from spite_agents import ENDINGS, evaluate, planning_agent
        >>> lead = ENDINGS.features["lead"].at
        >>> agent = planning_agent(lambda observations: observations[:, lead])
        >>> evaluate(agent, "random", games=10).losses
        0
    """
    if isinstance(value, type):
        raise InputError(f"value is the class {value.__name__}; pass an instance of it")
    if not callable(value) or not takes(getattr(value, "forward", value), 1):
        raise InputError(f"value must be a function of the observations alone, not {brief(value)}")
    if not isinstance(unit, str):
        raise InputError(f"unit must be text, not {brief(unit)}")
    name = getattr(value, "__name__", type(value).__name__)
    return PlanningAgent(value, name=f"planning with {name}", cap=check_cap(cap), unit=unit)


def _in_groups(games: int) -> list[slice]:
    return [slice(first, first + MOST_AT_ONCE) for first in range(0, games, MOST_AT_ONCE)]


def ask(value: Value, observations: np.ndarray) -> Any:
    if (module := module_in(value)) is not None:
        from spite_agents.models.torch.contract import run_in_play

        return run_in_play(module, value, observations)
    with sys.modules["torch"].no_grad() if "torch" in sys.modules else contextlib.nullcontext():
        return value(observations)


def module_in(value: Value) -> Any:
    """The torch module that it is, or is a method of, if any."""
    owner, torch = getattr(value, "__self__", value), sys.modules.get("torch")
    return owner if torch and isinstance(owner, torch.nn.Module) else None


def _how_asked(value: Value, shown: str) -> str:
    if module_in(value) is not None:
        return f"It was given {shown}, as in ENDINGS.for_rules(rules)"
    return f"It was given {shown} as a NumPy array; only a torch module is given a tensor"
