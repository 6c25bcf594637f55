"""The compiled agent that plans each turn over the champion's kind of network."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from spite_agents.models.format import Model
from spite_agents.planning.champion.features import ALL_SEATS
from spite_agents.planning.champion.network import for_play
from spite_agents.planning.champion.value_function import champion_values, checked_weights
from spite_agents.planning.endings import PLANS, TurnPlanner, planned_turns, score_actions
from spite_agents.planning.explaining import TurnAgent
from spite_agents.planning.v1.network import checked_weights_v1, values_v1
from spite_agents.planning.values import CARDS, ValueFunction
from spite_env import InputError, Rules
from spite_env.inputs import check_version
from spite_env.jit import for_chunks, scratch_record
from spite_env.play import (
    Agent,
    CompiledAgent,
    GameArray,
    game_type,
    is_wide_table,
    shortest_form,
)

WIDTH, MARGIN = 6, 0.6
# How a model's tree is cut, by the version that it names: the cap, and whether it spares Kings.
CUTS = {1: (512, False), 2: (4096, True)}
CUT = max(CUTS)
SCORES_A_CALL = 512


def planner_with(
    values: ValueFunction, games: np.dtype, cut: int, *, is_v1: bool = False
) -> TurnPlanner:
    return TurnPlanner(values, is_v1, *CUTS[cut], WIDTH, MARGIN, scratch_record(PLANS[games]))


class ValueAgent(TurnAgent, CompiledAgent):
    """`champion`, and any other model of the kind "value"."""

    model: Model
    unit, chunk = CARDS, 128
    load_for: Callable[[Rules], Agent] | None = (
        None  # A built-in one that was given no rules has it.
    )

    def __init__(
        self, model: Model, *, name: str, seed: int | None = None, is_built_in: bool = False
    ) -> None:
        super().__init__(seed)
        self.built_in_name = name if is_built_in else None
        self.__setstate__({"name": name, "rules": model.rules, "model": model, "_rules_met": []})
        self._at_tables: dict[Rules, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_weights": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Arrays may come back read-only, which would compile everything a second time.
        self.__dict__.update(state)
        self.is_v1 = features_of(model := self.model) == 1
        self._cut = model.architecture.get("cut", 1)
        check_version("cut of the tree", self._cut, CUT)
        self._weights: Any = (
            checked_weights_v1(model) if self.is_v1 else for_play(checked_weights(model, ALL_SEATS))
        )

    def at_table(self, rules: Rules) -> "ValueAgent":
        """Itself, or its twin with the weights for a wide table, where its own are far weaker."""
        if self.load_for is None or not is_wide_table(rules):
            return self
        if rules not in self._at_tables:
            self._at_tables[rules] = self.load_for(rules)
        return self._at_tables[rules]

    def planner(self, rules: Rules) -> TurnPlanner:
        """With this thread's scratch space."""
        twin, games = self.at_table(rules), game_type(rules)
        values = values_v1(twin._weights) if self.is_v1 else champion_values(twin._weights, games)
        return planner_with(values, games, twin._cut, is_v1=self.is_v1)

    def check_rules(self, rules: Rules) -> None:
        super(ValueAgent, self.at_table(rules)).check_rules(rules)

    def check_table(self, rules: Rules) -> None:
        if self.is_v1 and is_wide_table(rules):
            raise too_old(self.name, rules, "search" if self.looks_ahead else "champion")

    def identity(self) -> str:
        name = self.built_in_name
        return f"{name} for {self.rules}" if name else self.model.fingerprint

    def play_turns(self, games: GameArray, rows: np.ndarray, is_reply: bool = False) -> None:
        self.check_rules(games.rules)
        super().play_turns(games, rows, is_reply)

    def play_rows(
        self, games: GameArray, rows: np.ndarray, line: np.ndarray, is_reply: bool
    ) -> None:
        planned_turns(games.records, games.log, rows, self.planner(games.rules), line, is_reply)

    def _estimates(self, games: GameArray, rows: np.ndarray, actions: np.ndarray) -> np.ndarray:
        scores = np.empty(len(rows))

        def work(part: slice) -> None:
            planner = self.planner(games.rules)
            score_actions(games.records, rows[part], actions[part], planner, scores[part])

        for_chunks(work, len(rows), SCORES_A_CALL, games.threads)
        return scores


def features_of(model: Model) -> int:
    """The version of its features. Models of the first release name none."""
    version = model.architecture.get("features", 1)
    check_version("list of value features", version, ALL_SEATS)
    return version


def too_old(name: str, rules: Rules, successor: str) -> InputError:
    return InputError(
        f"{name} knows only two players with two plain decks, and cannot play {rules}; "
        f"{successor} can"
    )


def shipped_folder(champion: str, rules: Rules) -> Path:
    """That of the model for the preset which is nearest to the rules, and for as many seats."""
    name = shortest_form(rules)["base"]
    if rules.players > 2:
        name = "malice-3" if name == "malice" else "skipbo-4"
    if champion == "champion-v3" and name not in ("standard", "malice"):
        champion = "champion-v2"  # It has no new weights for these tables.
    return Path(__file__).parents[1] / "weights" / champion / name
