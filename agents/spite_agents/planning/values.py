"""What the agents with a value network share: the meaning of a value, and how they explain one."""

from abc import abstractmethod
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from spite_agents.explanation import Explanation
from spite_agents.model import Model
from spite_agents.planning.champion.features import VERSION
from spite_agents.planning.own_moves import fresh_choices
from spite_agents.planning.tree import actions_to_weigh
from spite_env.engine.legal import contains
from spite_env.inputs.versions import check_version
from spite_env.jit import jit
from spite_env.jit.threads import for_chunks
from spite_env.play.agent import CompiledAgent, RulesWatch, live_copy
from spite_env.play.game import Game, first_twins
from spite_env.play.rows import GameRows
from spite_env.switches import Rules, shortest_form

WIN_BONUS = 4.0  # A value is the final lead in payoff cards, plus or minus this for the result.
SCORES_A_CALL = 512
TIE_BREAK = 1e-9  # Enough to come first among scores, and too little to count as a loss.


@jit.small
def counted_lead(final_lead: int, outcome: int) -> int:
    """A draw is worth no more than a narrow loss, or the leader would have no reason to go on."""
    return final_lead if outcome > 0 else min(final_lead, 0)


@jit.small
def result_value(final_lead: int, outcome: int) -> float:
    return counted_lead(final_lead, outcome) + (WIN_BONUS if outcome > 0 else -WIN_BONUS)


@jit
def _is_weighed(records: np.ndarray, action: int) -> bool:
    """Whether a plan for a lone game may start with the action."""
    return contains(actions_to_weigh(records[0].game), action)


class ValueAgent(CompiledAgent):
    """Plays with a model of the kind "value". There is a subclass for each version of features."""

    def __init__(self, model: Model, *, name: str, seed: int | None = None) -> None:
        super().__init__(seed)
        self.name, self.rules, self.model = name, model.rules, model
        self._weights = self.weights_of(model)
        self._rules_watch = RulesWatch(model.rules)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_weights": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Arrays may come back read-only, which would compile everything a second time.
        self.__dict__.update(state, _weights=self.weights_of(state["model"]))

    @staticmethod
    @abstractmethod
    def weights_of(model: Model) -> Any:
        """Checked, since compiled code trusts their shapes."""

    @abstractmethod
    def score_rows(
        self, records: np.ndarray, rows: np.ndarray, actions: np.ndarray, scores: np.ndarray
    ) -> None:
        """Call the compiled half of `_estimates`. Several threads may be in here at once."""

    def play_turns(self, games: GameRows, rows: np.ndarray) -> None:
        self._rules_watch.check(self.name, games.rules)
        super().play_turns(games, rows)

    def explain(self, game: Game) -> Explanation:
        """The value of each legal action, with the rest of the turn played at its best.

        The action that `act` plays comes first.
        """
        opinion, games = self.first_opinion(game), live_copy(game)
        return led_by(fresh_choices(self, games, games.all_rows).tolist(), opinion, game)

    def regrets(
        self, games: GameRows, rows: np.ndarray, played: np.ndarray, better: np.ndarray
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
        self._rules_watch.check(self.name, games.rules)
        values = self._estimates(games, np.zeros(len(legal), np.int64), np.array(legal, np.int64))
        best = max(v for a, v in zip(legal, values, strict=True) if _is_weighed(games.records, a))
        scores = dict(zip(legal, np.minimum(values, best).tolist(), strict=True))
        return Explanation(scores=scores, value=float(best), unit="cards")

    def _estimates(self, games: GameRows, rows: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """The value of the best ending that follows one legal action in each of the rows."""
        scores = np.empty(len(rows))

        def work(part: slice) -> None:
            self.score_rows(games.records, rows[part], actions[part], scores[part])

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


def features_of(model: Model) -> int:
    """The version of its features. Models of the first release name none."""
    version = model.architecture.get("features", 1)
    check_version("list of value features", version, VERSION)
    return version


def shipped_folder(champion: str, rules: Rules) -> Path:
    """That of the model for the preset which is nearest to the rules."""
    return Path(__file__).parents[1] / "weights" / champion / shortest_form(rules)["base"]
