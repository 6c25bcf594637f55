"""Players of Spite & Malice, and the means to measure them."""

from spite_agents.analysis.adjusting.result import Adjusted, without_luck
from spite_agents.analysis.graded_turns import GradedTurns, graded_turns
from spite_agents.analysis.replay.annotate import annotate
from spite_agents.analysis.replay.records import Replay
from spite_agents.analysis.review.findings import Review
from spite_agents.analysis.review.review import review
from spite_agents.evaluation.comparison import Comparison, compare
from spite_agents.evaluation.demonstrations import Demonstrations, Lessons, demonstrations
from spite_agents.evaluation.evaluate import evaluate
from spite_agents.evaluation.results import Evaluation
from spite_agents.evaluation.standings import Standings, rate
from spite_agents.evaluation.tournament import tournament
from spite_agents.exporting import export
from spite_agents.language.agent import LanguageModel
from spite_agents.language.completion import Completion
from spite_agents.loading import AgentLike, load_agent
from spite_agents.planning.batched import planning_agent
from spite_agents.planning.champion.dense import ENDINGS
from spite_agents.planning.turn_endings import Endings, turn_endings
from spite_env.play import Agent, Explanation

__all__ = [
    "ENDINGS",
    "Adjusted",
    "Agent",
    "AgentLike",
    "Comparison",
    "Completion",
    "Demonstrations",
    "Endings",
    "Evaluation",
    "Explanation",
    "GradedTurns",
    "LanguageModel",
    "Lessons",
    "Replay",
    "Review",
    "Standings",
    "annotate",
    "compare",
    "demonstrations",
    "evaluate",
    "export",
    "graded_turns",
    "load_agent",
    "planning_agent",
    "rate",
    "review",
    "tournament",
    "turn_endings",
    "without_luck",
]
