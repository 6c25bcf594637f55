"""What an agent thinks of a position, for replays and hints."""

import contextlib
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from spite_agents.memory import Follower
from spite_env.errors import InputError, brief
from spite_env.play.adapters import (
    Adapter,
    AgentError,
    adapt,
    describe_error,
    sees_hidden_cards,
    takes,
)
from spite_env.play.agent import Agent, live_copy
from spite_env.play.fair import game_to_decide_on
from spite_env.play.game import Game


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """From an agent's optional `explain(game)`: a score for each legal action.

    Higher is better. The value is its estimate for the player to move, in its own `unit`. So are
    the scores, unless they are probabilities.
    """

    scores: dict[int, float]
    value: float | None = None
    are_probabilities: bool = False
    unit: str = ""


def ask_to_explain(agent: Any, game: Game, *state: Any) -> Any:
    """About the game that it would decide on. With memory it gets its state too, if it takes it."""
    # An `Agent` of ours reads nothing hidden, and hides it from a user's within it.
    game = game_to_decide_on(
        live_copy(game), 0, isinstance(agent, Agent) or sees_hidden_cards(agent)
    )
    return agent.explain(game, *state) if takes(agent.explain, 2) else agent.explain(game)


class Opinion(NamedTuple):
    """The agent's best action, and its finite scores for legal ones, best first."""

    choice: int
    explanation: Explanation


class Commentator:
    """Any agent, asked what it thinks of positions."""

    def __init__(self, name: str, agent: Any) -> None:
        self.name, self.agent, self._follower = name, agent, Follower(adapt(agent))

    @classmethod
    def of(cls, name: str, agent: Agent) -> "Commentator":
        """For an agent that has been adapted to play."""
        return cls(name, agent.agent if isinstance(agent, Adapter) else agent)

    def opinion(self, game: Game, step: int) -> Opinion:
        with self._blamed(step):
            explanation, has_memory = Explanation(scores={}), self._follower.agent.has_memory
            state = [self._follower.state_at(game)] if has_memory else []
            if hasattr(self.agent, "explain"):
                explanation = _tidied(ask_to_explain(self.agent, game, *state), game)
            if explanation.scores:
                return Opinion(next(iter(explanation.scores)), explanation)
            if has_memory:
                return Opinion(self._follower.agent.act_with_state(game, *state)[0], explanation)
        return Opinion(self.act(game, step), explanation)

    def act(self, game: Game, step: int) -> int:
        with self._blamed(step):
            return self._follower.agent.act(game)

    @contextlib.contextmanager
    def _blamed(self, step: int) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            problem = describe_error(error)
            if isinstance(error, AgentError):
                problem = error.problem + error.note
            raise InputError(f"agent {self.name} failed at step {step}: {problem}") from error


def _tidied(explanation: Any, game: Game) -> Explanation:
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
