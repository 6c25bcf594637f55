"""The table of actions."""

from spite_env.engine.state import PILES, RANKS, STACKS
from spite_env.jit import jit

# Sources: the payoff top, then the ranks Ace to King as held, then the discard tops.
PAYOFF = 0
FIRST_PILE = 1 + RANKS
SOURCES = FIRST_PILE + PILES

FIRST_PILE_BUILD = STACKS * FIRST_PILE
FIRST_DISCARD = STACKS * SOURCES
FIRST_MALICE = FIRST_DISCARD + PILES * RANKS
NUM_ACTIONS = FIRST_MALICE + SOURCES
"""The number of actions, 142, under every rule set."""

BUILD, DISCARD, MALICE = range(3)


@jit.small
def build_action(source: int, stack: int) -> int:
    return STACKS * source + stack


@jit.small
def discard_action(rank: int, pile: int) -> int:
    return FIRST_DISCARD + PILES * (rank - 1) + pile


@jit.small
def malice_action(source: int) -> int:
    return FIRST_MALICE + source


@jit.small
def is_discard(action: int) -> bool:
    return FIRST_DISCARD <= action < FIRST_MALICE


@jit.small
def decode(action: int) -> tuple[int, int, int]:
    """The kind, the source, and the stack or pile, which is 0 for Malice."""
    if action < FIRST_DISCARD:
        return BUILD, action // STACKS, action % STACKS
    if action < FIRST_MALICE:
        return DISCARD, (action - FIRST_DISCARD) // PILES + 1, action % PILES
    return MALICE, action - FIRST_MALICE, 0
