"""The judge: an agent that chooses a move, and gives each move a value."""

import dataclasses
import math

import numpy as np

from spite_agents.analysis.kinds import NO_KIND, write_kinds
from spite_agents.analysis.opinions import Explainer, Opinion
from spite_agents.planning.explaining import TurnAgent, is_own_line, led_by
from spite_agents.planning.search_v1 import SearchV1
from spite_agents.planning.values import CARDS
from spite_env import Game, InputError, Rules
from spite_env.play import Agent, Explanation, GameArray, game_from_row, live_copy
from spite_env.render import Step

SAME = 1e-3  # Values this near are those of one plan in another order.
SLIGHT = 0.2  # In cards: less is within a value network's own error.


class Judge:
    def __init__(self, agent: Agent, rules: Rules) -> None:
        self.agent, self.name, self._explainer = agent, agent.name, Explainer(agent)
        self._network = agent if isinstance(agent, TurnAgent) and not agent.looks_ahead else None
        # A loss below this is not worth rollouts. Another judge's unit is unknown.
        self.slight = SLIGHT if isinstance(agent, TurnAgent) and agent.unit == CARDS else SAME
        if agent.has_memory:
            raise self._refusal("it has memory")
        if isinstance(agent, SearchV1):
            raise self._refusal("its values are champion-v1's, from before it looks ahead")
        self.agent.seed(0)
        self.values(Game(rules, seed=0), 0)

    def values(self, game: Game, step: int) -> Explanation:
        explanation = self._explainer.opinion(game, step).explanation
        if explanation.are_probabilities:
            raise self._refusal("it gives probabilities, and no values for its moves")
        if not explanation.scores:
            raise self._refusal("it gives no values for its moves")
        return explanation

    def choice(self, game: Game, step: int) -> int:
        return self._explainer.act(game, step)

    def kind_of(self, game: Game, played: int, better: int) -> int:
        lone = live_copy(game)
        return int(kinds_of(lone, lone.all_rows, np.array([played]), np.array([better]))[0])

    def regrets(
        self, games: GameArray, rows: np.ndarray, played: np.ndarray, better: np.ndarray
    ) -> np.ndarray:
        """By how much it values its own move above the one played, in each row."""
        if self._network:
            return self._network.regrets(games, rows, played, better)
        steps = games.records["length"][rows].tolist()
        return np.array(
            [
                regret(self.values(game_from_row(games.extract(row)), step), *moves)
                for row, step, *moves in zip(rows, steps, played, better, strict=True)
            ]
        )

    def _refusal(self, reason: str) -> InputError:
        return InputError(
            f"{self.name} cannot be the judge: {reason}. Name champion, a run of "
            "`algorithm: td`, or an agent whose explain(game) gives a value for each action"
        )


def as_in_a_match(agent: Agent, opinion: Opinion, step: Step) -> Opinion:
    """A planning agent's opinion, but in favour of the move where that keeps to its own line."""
    _, played, game = step
    is_in_doubt = isinstance(agent, TurnAgent) and played != opinion.choice
    if not (is_in_doubt and is_own_line(agent, game, played)):
        return opinion
    led = led_by([played], opinion.explanation, game)
    ranked = dict(sorted(led.scores.items(), key=lambda scored: -scored[1]))
    return Opinion(played, dataclasses.replace(led, scores=ranked))


def regret(values: Explanation, played: int, better: int) -> float:
    """An action without a value is one that the judge has ruled out."""
    scores = values.scores
    return scores[better] - scores.get(played, -math.inf) if better in scores else 0.0


def agreement(values: Explanation, played: int) -> str:
    """What to say of a judge that does not object. Its move need not be its best by its values."""
    if regret(values, played, max(values.scores, key=values.scores.__getitem__)) > SAME:
        return "does not object, though its values favour another move"
    return "sees no better move"


def kinds_of(
    games: GameArray, rows: np.ndarray, played: np.ndarray, better: np.ndarray
) -> np.ndarray:
    kinds = np.full(len(rows), NO_KIND)
    write_kinds(games.records, rows, played, better, kinds)
    return kinds
