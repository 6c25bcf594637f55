"""The built-in agents' wins, from `benchmarks/strength/ladder.py`, for a curve to point to."""

from spite_agents.built_in import versioned
from spite_env import Rules

# By opponent and preset. The tests hold these to docs/results.md.
_WINS = {
    ("greedy", "standard"): {"planner-v1": 0.846, "champion-v3": 0.936},
    ("greedy", "malice"): {"planner-v1": 0.805, "champion-v3": 0.931},
    ("planner-v1", "standard"): {"champion-v3": 0.706},
    ("planner-v1", "malice"): {"champion-v3": 0.799},
    ("champion-v1", "standard"): {"planner-v1": 0.395, "champion-v3": 0.586},
    ("champion-v1", "malice"): {"planner-v1": 0.266, "champion-v3": 0.654},
    ("champion-v2", "standard"): {"planner-v1": 0.297, "champion-v3": 0.509},
    ("champion-v2", "malice"): {"planner-v1": 0.247, "champion-v3": 0.601},
    ("champion-v3", "standard"): {"planner-v1": 0.291},
    ("champion-v3", "malice"): {"planner-v1": 0.180},
}


def wins_against(opponent: str, rules: Rules) -> dict[str, float]:
    """Empty for any other opponent or rules."""
    return _WINS.get((versioned(opponent), str(rules)), {})
