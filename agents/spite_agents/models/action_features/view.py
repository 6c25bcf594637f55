"""The tensor read back into ranks and counts, and how far each player is from a payoff card.

Whatever the tensor holds, every field stays in its range, so that it is safe as an index.
"""

from typing import Any, TypeAlias

import numpy as np

from spite_env.encodings import COPIES, DISCARD_DEPTH, PAYOFF_DEPTH, SIDES, TENSOR
from spite_env.engine import HAND_SIZE, KING, PILES, QUEEN, RANKS, STACKS, USUAL_CARDS
from spite_env.jit import jit

AT = TENSOR.at
OWN, OTHER = range(SIDES)
NO_RANK = 0
UNUSED = -1  # The height of a stack that is not in play.
WILD = QUEEN  # The distance to a King, or to no card: one beyond the real distances.
DISTANCES = WILD + 1
SHORTFALLS = 5  # From none to four or more.

SIDE = np.dtype(
    [
        ("payoff", np.int64),
        ("held", np.int64, (1 + RANKS,)),  # By rank. Of the other side, only its bonus Kings.
        ("hand_size", np.int64),
        ("piles", np.int64, (PILES, DISCARD_DEPTH + 1)),  # Top first, and NO_RANK at the end.
        ("pile_sizes", np.int64, (PILES,)),
        ("kings", np.int64),  # Held, or on top of a pile.
        ("shortfalls", np.int64, (STACKS,)),
        ("nearest", np.int64),  # The stack with the least shortfall, then the least distance.
    ]
)
VIEW = np.dtype([("sides", SIDE, (SIDES,)), ("heights", np.int64, (STACKS,))])
Side: TypeAlias = Any
View: TypeAlias = Any


@jit.small
def distance(height: int, rank: int) -> int:
    """How many cards a stack needs before it takes the rank, going round after a Queen."""
    if rank in (KING, NO_RANK):
        return WILD
    return rank - 1 - height if rank > height else rank - 1 - height + QUEEN


@jit.small
def pile_showing(side: Side, rank: int) -> int:
    """The first pile with the rank on top, or else PILES."""
    for pile in range(PILES):
        if side.piles[pile, 0] == rank:
            return pile
    return PILES


@jit
def shortfall(side: Side, height: int) -> int:
    """How many cards the side lacks for a run from the height to its payoff card.

    The run digs into the discard piles where it can, and fills its gaps with Kings.
    """
    gaps, dug, rank = 0, 0, height  # `dug` counts the cards taken from each pile, in two bits each.
    for _ in range(distance(height, side.payoff) % WILD):
        rank = rank + 1 if rank < QUEEN else 1
        is_found = side.held[rank] > 0
        for pile in range(PILES):
            if side.piles[pile, dug >> 2 * pile & 3] == rank:
                dug, is_found = dug + (1 << 2 * pile), True
                break
        gaps += not is_found
    return min(max(gaps - side.kings, 0), SHORTFALLS - 1)


@jit.small
def _hot(tensor: np.ndarray, start: int, length: int) -> int:
    """One more than the place of the 1 in a one-hot row, or 0 if it has none."""
    found = 0
    for place in range(length):
        found = place + 1 if tensor[np.uint64(start + place)] > 0.5 else found
    return found


@jit.small
def _count(share: float, whole: int) -> int:
    return int(min(share, 1.0) * whole + 0.5) if share > 0 else 0


@jit
def _read_side(tensor: np.ndarray, index: int, side: Side) -> None:
    side.payoff = _hot(tensor, AT.payoff_ranks + index * PAYOFF_DEPTH * RANKS, RANKS)
    side.hand_size = _count(tensor[AT.hand_sizes + index], HAND_SIZE)
    for rank in range(1, KING + 1):
        side.held[rank] = _count(tensor[AT.hand + rank - 1], HAND_SIZE) if index == OWN else 0
    side.held[KING] += _count(tensor[AT.bonus_kings + index], COPIES)
    side.kings = side.held[KING]
    for pile in range(PILES):
        place = index * PILES + pile
        side.pile_sizes[pile] = _count(tensor[AT.discard_sizes + place], USUAL_CARDS)
        for depth in range(DISCARD_DEPTH):
            start = AT.discard_ranks + (place * DISCARD_DEPTH + depth) * RANKS
            side.piles[pile, depth] = _hot(tensor, start, RANKS)
        side.kings += side.piles[pile, 0] == KING


@jit
def read_view(tensor: np.ndarray, view: View) -> None:
    for stack in range(STACKS):
        view.heights[stack] = _hot(tensor, AT.stack_heights + stack * QUEEN, QUEEN) - 1
    for index in range(SIDES):
        side = view.sides[index]
        _read_side(tensor, index, side)
        least = SHORTFALLS * DISTANCES
        side.nearest, side.shortfalls[0] = 0, 0
        for stack in range(STACKS):
            height = view.heights[stack]
            if height != UNUSED:
                side.shortfalls[stack] = shortfall(side, height)
                cost = side.shortfalls[stack] * DISTANCES + distance(height, side.payoff)
                if cost < least:
                    side.nearest, least = stack, cost
