"""An agent that plans each turn over a learned value function, and explains its plans.

It must never hold a move of its own to be worse, and there can be two in a position. `act` plans
from where it stands, while in a match it keeps to a line that it planned earlier in the turn. Under
the cap, each plan sees what the other cannot.
"""

import dataclasses
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import numpy as np

from spite_agents.models.format import Model
from spite_agents.planning.champion.features import ALL_SEATS
from spite_agents.planning.champion.network import for_play
from spite_agents.planning.champion.value_function import champion_values, checked_weights
from spite_agents.planning.endings import PLANS, TurnPlanner, planned_turns, score_actions
from spite_agents.planning.tree import actions_to_weigh
from spite_agents.planning.v1.network import checked_weights_v1, values_v1
from spite_agents.planning.values import ValueFunction
from spite_env import Game, InputError, Rules
from spite_env.engine import contains
from spite_env.inputs import check_version
from spite_env.jit import for_chunks, jit, scratch_record
from spite_env.play import (
    Agent,
    CompiledAgent,
    Explanation,
    GameArray,
    first_twins,
    game_type,
    is_wide_table,
    live_copy,
    shortest_form,
)
from spite_env.render import narration

MAX_NODES, WIDTH, MARGIN = 512, 6, 0.6
SCORES_A_CALL = 512
TIE_BREAK = 1e-9  # Enough to come first among scores, and too little to count as a loss.


@jit
def _is_weighed(records: np.ndarray, action: int) -> bool:
    """Whether a plan for a lone game may start with the action."""
    return contains(actions_to_weigh(records[0].game), action)


def planner_with(values: ValueFunction, games: np.dtype, *, is_v1: bool = False) -> TurnPlanner:
    return TurnPlanner(values, is_v1, MAX_NODES, WIDTH, MARGIN, scratch_record(PLANS[games]))


class ValueAgent(CompiledAgent):
    """`champion`, and any other model of the kind "value"."""

    model: Model
    can_explain, chunk = True, 128
    load_for: Callable[[Rules], Agent] | None = (
        None  # A built-in one that was given no rules has it.
    )
    looks_ahead = False  # Beyond the turn, so that its values are more than its network's.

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
        weights, games = self.at_table(rules)._weights, game_type(rules)
        values = values_v1(weights) if self.is_v1 else champion_values(weights, games)
        return planner_with(values, games, is_v1=self.is_v1)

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

    def explain(self, game: Game, state: object = None) -> Explanation:
        """The value of each legal action, with the rest of the turn played at its best.

        The action that `act` plays comes first.
        """
        opinion, games = self.first_opinion(game), live_copy(game)
        return led_by(fresh_choices(self, games, games.all_rows).tolist(), opinion, game)

    def regrets(
        self, games: GameArray, rows: np.ndarray, played: np.ndarray, better: np.ndarray
    ) -> np.ndarray:
        """By how much `explain` puts `better` above `played` in each row, or else 0.

        It weighs only the actions that decide this, so it is far quicker than `explain`.
        """
        both = self._estimates(games, np.tile(rows, 2), np.append(better, played))
        high, low = both.reshape(2, -1)
        places = (high > low).nonzero()[0]
        choices = fresh_choices(self, games, rows[places])
        is_other = choices != better[places]
        places, choices = places[is_other], choices[is_other]
        high[places] = np.minimum(high[places], self._estimates(games, rows[places], choices))
        return np.maximum(high - low, 0)

    def first_opinion(self, game: Game) -> Explanation:
        """From a plan for each action. None that holds back the payoff card may lead."""
        games, legal = live_copy(game), game.legal_actions()
        self.check_rules(games.rules)
        values = self._estimates(games, np.zeros(len(legal), np.int64), np.array(legal, np.int64))
        best = max(v for a, v in zip(legal, values, strict=True) if _is_weighed(games.records, a))
        scores = dict(zip(legal, np.minimum(values, best).tolist(), strict=True))
        return Explanation(scores=scores, value=float(best), unit="cards")

    def _estimates(self, games: GameArray, rows: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """The value of the best ending that follows one legal action in each of the rows."""
        scores = np.empty(len(rows))

        def work(part: slice) -> None:
            planner = self.planner(games.rules)
            score_actions(games.records, rows[part], actions[part], planner, scores[part])

        for_chunks(work, len(rows), SCORES_A_CALL, games.threads)
        return scores


def led_by(choices: Collection[int], opinion: Explanation, game: Game) -> Explanation:
    """The opinion, with the agent's own choices and their twins in front, at its best score.

    A plan that starts one action later sees further past the cap, and may find a line that the
    agent will not play. Such a move comes a close second. A worse one trails by as much as before.
    """
    twins, best = first_twins(game), max(opinion.scores.values())
    leaders = {twins[choice] for choice in choices}
    lift = best - max(opinion.scores[choice] for choice in choices)
    scores = {
        action: best if twins[action] in leaders else min(score + lift, best - TIE_BREAK)
        for action, score in opinion.scores.items()
    }
    return Explanation(scores=scores, value=opinion.value, unit=opinion.unit)


def fresh_choices(agent: Agent, games: GameArray, rows: np.ndarray) -> np.ndarray:
    """What `act` plays in each of these live rows."""
    if not len(rows):
        return np.empty(0, np.int64)
    trial = GameArray(len(rows), rules=games.rules, threads=games.threads)
    trial.records[:], trial.log = games.records[rows], np.zeros((len(rows), 1), np.uint8)
    trial.records["length"], trial.records["max_actions"] = 0, 1
    agent.play_turns(trial, trial.all_rows)
    return trial.log[:, 0].astype(np.int64)


def is_own_line(agent: Agent, game: Game, move: int) -> bool:
    """Whether in a match it would have played the turn so far, and would go on with this move."""
    episode = game.episode()
    episode = dataclasses.replace(episode, actions=(*episode.actions, move))
    start = narration.turn_starts(episode)[-1]
    line = list(episode.actions[start:])
    return agent.ask(live_copy(episode.game(start)), len(line)) == line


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
    return Path(__file__).parents[1] / "weights" / champion / name
