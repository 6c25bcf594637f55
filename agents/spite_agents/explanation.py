"""What an agent's optional `explain(game)` gives, for replays and hints."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """A score for each action that the agent considered, higher being better, and a value.

    The value is the agent's estimate for the player to move, in the agent's own `unit`. So are the
    scores, unless they are probabilities.
    """

    scores: dict[int, float]
    value: float | None = None
    are_probabilities: bool = False
    unit: str = ""
