"""What a value means, and what the planning of a turn asks of a value function.

A value function is a named tuple of its weights and its scratch space, with the three compiled
methods that are declared here. It is asked about afterstates: blinded games after a discard, or
after a play that would reveal a card, with the player who made it still `to_move`.
"""

from typing import Any, TypeAlias

from spite_env.engine import GameState
from spite_env.jit import jit

ValueFunction: TypeAlias = Any

CARDS = "cards"  # The unit of such values.
WIN_BONUS = 4.0  # A value is the final lead in payoff cards, plus or minus this for the result.


@jit.abstract
def begin(values: ValueFunction, root: GameState) -> None:
    """Get ready for the afterstates that can follow a blinded game."""


@jit.abstract
def enter(values: ValueFunction, game: GameState, goes_on: bool) -> None:
    """Get ready for the discards from a position, or, if the turn `goes_on`, for it as it is."""


@jit.abstract
def estimate(values: ValueFunction, game: GameState, discard: int) -> tuple[float, float]:
    """The final lead and the chance of winning, after a discard or with `NO_ACTION` as it is."""
    raise NotImplementedError


@jit.small
def value_of(final_lead: float, chance: float) -> float:
    return final_lead + WIN_BONUS * (2 * chance - 1)


@jit.small
def counted_lead(final_lead: int, outcome: int) -> int:
    """A draw is worth no more than a narrow loss, or the leader would have no reason to go on."""
    return final_lead if outcome > 0 else min(final_lead, 0)
