"""What an agent thinks of a position, for replays and hints."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from spite_agents.evaluation.memory import StateTracker
from spite_agents.evaluation.teaching import tidied
from spite_env import Game, InputError
from spite_env.inputs import warn
from spite_env.play import (
    Agent,
    AgentError,
    Explanation,
    Forfeit,
    describe_error,
)


class Opinion(NamedTuple):
    """The agent's best action, and its finite scores for legal ones, best first."""

    choice: int
    explanation: Explanation


class Explainer:
    """Any agent, asked what it thinks of positions."""

    def __init__(self, agent: Agent) -> None:
        self.agent, self._tracker = agent, StateTracker(agent)

    def opinion(self, game: Game, step: int) -> Opinion:
        with self._blamed(step):
            agent, explanation = self.agent, Explanation(scores={})
            state = [self._tracker.state_at(game)] if agent.has_memory else []
            if agent.can_explain:
                explanation = tidied(agent.explain(game, *state), game)
            if explanation.scores:
                return Opinion(next(iter(explanation.scores)), explanation)
            return Opinion(agent.act(game, state[0])[0] if state else agent.act(game), explanation)

    def opinion_if_any(self, game: Game, step: int) -> Opinion | None:
        """None, with a warning, where a language model gives no legal move."""
        try:
            return self.opinion(game, step)
        except Forfeit as error:
            warn(f"at step {step}, {error}")
            return None

    def act(self, game: Game, step: int) -> int:
        with self._blamed(step):
            return self.agent.act(game)

    @contextlib.contextmanager
    def _blamed(self, step: int) -> Iterator[None]:
        try:
            yield
        except Forfeit:
            raise
        except Exception as error:
            problem = describe_error(error)
            if isinstance(error, AgentError):
                problem = error.problem + error.note
            raise InputError(f"agent {self.agent.name} failed at step {step}: {problem}") from error
