"""How often the ladder's rungs win, as `benchmarks/ladder.py` measured, for a curve to point to."""

from spite_env.switches import Rules

# By opponent and preset. The tests hold these to docs/agents.md, and to fresh games.
_WINS = {
    ("greedy", "standard"): {"planner": 0.846, "champion": 0.895},
    ("greedy", "malice"): {"planner": 0.805, "champion": 0.895},
    ("planner", "standard"): {"champion": 0.599},
    ("planner", "malice"): {"champion": 0.707},
    ("champion", "standard"): {"planner": 0.396},
    ("champion", "malice"): {"planner": 0.266},
}


def wins_against(opponent: str, rules: Rules) -> dict[str, float]:
    """Empty for any other opponent or rules."""
    return _WINS.get((opponent.strip().lower(), str(rules)), {})
