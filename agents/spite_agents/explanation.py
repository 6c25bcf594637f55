"""What an agent thinks of a position, for replays and hints."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from spite_agents.memory import Follower
from spite_env.errors import InputError, brief
from spite_env.play.adapters import AgentError, adapt, describe_error, takes
from spite_env.play.game import Game
from spite_env.table.actions import check_action


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """From an agent's optional `explain(game)`: a score for each action that it considered.

    Higher is better. The value is its estimate for the player to move, in its own `unit`. So are
    the scores, unless they are probabilities.
    """

    scores: dict[int, float]
    value: float | None = None
    are_probabilities: bool = False
    unit: str = ""


def ask_to_explain(agent: Any, game: Game, *state: Any) -> Any:
    """An agent with memory gets its state too, if it takes it."""
    return agent.explain(game, *state) if takes(agent.explain, 2) else agent.explain(game)


class Opinion(NamedTuple):
    """`ranked` has the agent's best actions first. Without scores, it holds just its choice."""

    ranked: list[int]
    explanation: Explanation

    def regret(self, action: int) -> float | None:
        """By how much the agent scores its best action above this one."""
        scores = self.explanation.scores
        if self.explanation.are_probabilities or action not in scores:
            return None
        return scores[self.ranked[0]] - scores[action]


class Judge:
    """Any agent, asked what it thinks of positions."""

    def __init__(self, name: str, agent: Any) -> None:
        self.name, self.agent, self._follower = name, agent, Follower(adapt(agent))

    def opinion(self, game: Game, step: int) -> Opinion:
        try:
            explanation, has_memory = Explanation(scores={}), self._follower.agent.has_memory
            state = [self._follower.state_at(game)] if has_memory else []
            if hasattr(self.agent, "explain"):
                explanation = ask_to_explain(self.agent, game.copy(), *state)
            if not isinstance(explanation, Explanation):
                raise TypeError(
                    f"explain gave {brief(explanation)}, not a spite_agents.Explanation"
                )
            scores, legal = explanation.scores, game.legal_actions()
            ranked = sorted((a for a in legal if a in scores), key=lambda a: -float(scores[a]))
            if has_memory and not ranked:
                ranked = [self._follower.agent.act_with_state(game, *state)[0]]
            return Opinion(ranked or [check_action(self.agent.act(game.copy()))], explanation)
        except Exception as error:
            problem = (
                error.problem + error.note
                if isinstance(error, AgentError)
                else describe_error(error)
            )
            raise InputError(f"agent {self.name} failed at step {step}: {problem}") from error
