"""Players of Spite & Malice, and the means to measure them."""

from spite_agents.evaluation import evaluate
from spite_agents.explanation import Explanation
from spite_agents.loading import load_agent
from spite_agents.results import Comparison, Evaluation, compare
from spite_agents.round_robin import tournament
from spite_agents.standings import Standings, rate

__all__ = [
    "Comparison",
    "Evaluation",
    "Explanation",
    "Standings",
    "compare",
    "evaluate",
    "load_agent",
    "rate",
    "tournament",
]
