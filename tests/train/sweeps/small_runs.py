"""A config that trains in a moment, and without torch."""

from pathlib import Path

TINY = {
    "algorithm": "td",
    "total_steps": 3000,
    "env": {"rules": {"payoff_size": 3}},
    "td": {
        "rank_units": 16,
        "games_per_round": 16,
        "replay_size": 4000,
        "batch_size": 64,
    },
    "evaluation": {"every": 1500, "games": 10, "final_games": 40, "keep": "last"},
}


def models_in(folder):
    """The bytes of each run's model, by its place in the sweep."""
    files = Path(folder).glob("*/seed-*/model.safetensors")
    return {path.parent.relative_to(folder).as_posix(): path.read_bytes() for path in files}
