"""What an agent would play, and how it scores each move, in games that another may be playing."""

import copy
import math
from typing import Any

import numpy as np

from spite_agents.planning.explaining import TurnAgent, led_by
from spite_env import Game, InputError
from spite_env.inputs import brief
from spite_env.play import (
    FORFEIT,
    Agent,
    AgentError,
    Encoded,
    Explanation,
    GameArray,
    Proposals,
    describe_error,
    first_twins,
    game_from_row,
)


class Teacher:
    """For recorded games, which the caller steps. If it `is_player`, the moves are its own."""

    def __init__(self, agent: Agent, games: GameArray, numbers: range, *, is_player: bool) -> None:
        self._agent, self.games, self._numbers, self._is_player = agent, games, numbers, is_player
        self._proposals = Proposals(agent, games)

    def label(
        self, rows: np.ndarray, played: np.ndarray, shown: Encoded | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Its action in each of the rows, and its scores for the slots that are `shown`, if any."""
        states = [self._state_in(row) for row in rows.tolist()] if shown else []
        labels = played
        if not self._is_player or self._agent.has_memory or self._agent.is_sequential:
            try:
                asked = self._proposals.next_actions(rows)
            except AgentError as error:
                raise self._failure(error.row, error.problem + error.note) from error.__cause__
            for row in rows[asked == FORFEIT].tolist():
                raise self._failure(row, str(self._proposals.trials.replies[row][-1].problem))
            labels = played if self._is_player else asked
        if shown is None:
            return labels, np.empty((len(rows), 0))
        asking = zip(
            rows.tolist(), labels.tolist(), shown.legal_actions().tolist(), states, strict=True
        )
        return labels, _as_float32(
            np.array([self._scores(*x, shown.slots.size > 0) for x in asking])
        )

    def _state_in(self, row: int) -> list[Any]:
        if not self._agent.has_memory:
            return []
        kept, seat = self._proposals.trials.memories.get(row, {}), self.games.records["seat"][row]
        return [copy.deepcopy(kept[seat]) if seat in kept else self._agent.initial_state()]

    def _scores(
        self, row: int, label: int, slots: list[int], state: list[Any], twins_share: bool
    ) -> list[float]:
        game, agent = game_from_row(self.games.extract(row)), self._agent
        try:
            if isinstance(agent, TurnAgent) and not agent.looks_ahead:
                found = led_by([label], agent.first_opinion(game), game)  # It may be on a line.
            else:
                found = tidied(agent.explain(game, *state), game)
        except Exception as error:
            raise self._failure(row, describe_error(error)) from error
        scores, nothing = dict(found.scores), 0.0 if found.are_probabilities else -math.inf
        for action, twin in first_twins(game).items() if twins_share else ():
            if twin != action:
                both = scores.get(action, nothing), scores.get(twin, nothing)
                scores[twin] = sum(both) if found.are_probabilities else max(both)
        return [scores.get(action, nothing) for action in slots]

    def _failure(self, row: int, problem: str) -> InputError:
        where = f"step {self.games.records['length'][row]} of game {self._numbers[row]}"
        return InputError(f"the teacher {self._agent.name} failed at {where}: {problem}")


def _as_float32(scores: np.ndarray) -> np.ndarray:
    """A close second stays second, so that the best is still the teacher's choice."""
    best = scores.max(1, keepdims=True)
    second = np.nextafter(best.astype(np.float32), np.float32(-np.inf))
    return np.where(scores < best, np.minimum(scores, second), scores).astype(np.float32)


def tidied(explanation: Any, game: Game) -> Explanation:
    if not isinstance(explanation, Explanation):
        raise TypeError(f"explain gave {brief(explanation)}, not a spite_agents.Explanation")
    given, value = explanation.scores, explanation.value
    scores = {action: float(given[action]) for action in game.legal_actions() if action in given}
    if any(math.isnan(score) or score == math.inf for score in scores.values()):
        raise InputError("explain gave a score that is NaN or infinite")
    ranked = sorted((a for a in scores if scores[a] > -math.inf), key=lambda a: -scores[a])
    return Explanation(
        scores={action: scores[action] for action in ranked},
        value=float(value) if value is not None and math.isfinite(value) else None,
        are_probabilities=bool(explanation.are_probabilities),
        unit=str(explanation.unit),
    )
