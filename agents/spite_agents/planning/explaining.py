"""How an agent that plans its turn over a value function explains its moves.

It must never hold a move of its own to be worse, and there can be two in a position. `act` plans
from where it stands, while in a match it keeps to a line that it planned earlier in the turn. Under
the cap, each plan sees what the other cannot.
"""

import dataclasses
import math
from abc import abstractmethod
from collections.abc import Collection

import numpy as np

from spite_agents.planning.tree import actions_to_weigh
from spite_env import Game
from spite_env.engine import contains
from spite_env.jit import jit
from spite_env.play import Agent, Explanation, GameArray, first_twins, live_copy
from spite_env.render import narration

TIE_BREAK = 1e-9  # Enough to come first among scores, and too little to count as a loss.


@jit
def _is_weighed(records: np.ndarray, action: int) -> bool:
    """Whether a plan for a lone game may start with the action."""
    return contains(actions_to_weigh(records[0].game), action)


class TurnAgent(Agent):
    can_explain = plays_lines = True
    unit: str  # Of its values.
    looks_ahead = False  # Beyond the turn, so that its values are more than its value function's.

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
        return Explanation(scores=scores, value=float(best), unit=self.unit)

    @abstractmethod
    def _estimates(self, games: GameArray, rows: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """The value of the best ending that follows one legal action in each of the rows."""


def led_by(choices: Collection[int], opinion: Explanation, game: Game) -> Explanation:
    """The opinion, with the agent's own choices and their twins in front, at its best score.

    A plan that starts one action later sees further past the cap, and may find a line that the
    agent will not play. Such a move comes a close second. A worse one trails by as much as before.
    """
    twins, best = first_twins(game), max(opinion.scores.values())
    leaders = {twins[choice] for choice in choices}
    lift = best - max(opinion.scores[choice] for choice in choices)
    second = best - max(TIE_BREAK, math.ulp(best))
    scores = {
        action: best if twins[action] in leaders else min(score + lift, second)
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
