"""What an agent thinks of a position, for replays and hints."""

from typing import Any, NamedTuple

from spite_agents import Explanation
from spite_env import Game
from spite_env.errors import InputError, brief
from spite_env.play.adapters import AgentError
from spite_env.render.text import printable
from spite_env.table.actions import check_action

SHOWN_ACTIONS = 5


class Opinion(NamedTuple):
    """`ranked` has the agent's best actions first. Without scores, it holds just its choice."""

    ranked: list[int]
    explanation: Explanation

    def score(self, action: int) -> str:
        score = self.explanation.scores.get(action)
        if score is None:
            return ""
        return f"{score:.0%}" if self.explanation.are_probabilities else f"{score:+z.2f}"

    def regret(self, action: int) -> float | None:
        """By how much the agent scores its best action above this one."""
        scores = self.explanation.scores
        if self.explanation.are_probabilities or action not in scores:
            return None
        return scores[self.ranked[0]] - scores[action]

    def lines(self, game: Game, played: int | None = None) -> list[str]:
        """The best actions as sentences, with the one that was played among them."""
        actions = self.ranked[:SHOWN_ACTIONS]
        if played is not None and played not in actions:
            actions.append(played)
        lines = [
            f"{'*' if action == played else ' '}{self.score(action):>7}  {game.describe(action)}"
            for action in actions
        ]
        value, unit = self.explanation.value, printable(self.explanation.unit)
        return lines if value is None else [*lines, f"Value: {value:+z.2f} {unit}".rstrip()]


class Judge(NamedTuple):
    name: str
    agent: Any

    def opinion(self, game: Game, step: int) -> Opinion:
        try:
            explanation = self._explain(game)
            scores, legal = explanation.scores, game.legal_actions()
            ranked = sorted((a for a in legal if a in scores), key=lambda a: -float(scores[a]))
            return Opinion(ranked or [check_action(self.agent.act(game.copy()))], explanation)
        except Exception as error:
            problem = f"{type(error).__name__}: {error}"
            if isinstance(error, AgentError):
                problem = error.problem
            raise InputError(f"agent {self.name} failed at step {step}: {problem}") from error

    def _explain(self, game: Game) -> Explanation:
        if not hasattr(self.agent, "explain"):
            return Explanation(scores={})
        explanation = self.agent.explain(game.copy())
        if not isinstance(explanation, Explanation):
            raise TypeError(f"explain gave {brief(explanation)}, not a spite_agents.Explanation")
        return explanation
