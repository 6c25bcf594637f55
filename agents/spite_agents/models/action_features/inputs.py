"""The network's inputs. Ranks are given as distances to a payoff card, since only those matter."""

import numpy as np

from spite_agents.models.action_features.view import (
    AT,
    DISTANCES,
    NO_RANK,
    OTHER,
    OWN,
    SHORTFALLS,
    UNUSED,
    WILD,
    View,
    distance,
)
from spite_env.encodings import SIDES, offsets
from spite_env.engine import HAND_SIZE, KING, PILES, STACKS, USUAL_CARDS
from spite_env.jit import jit

USUAL_PILE = 20  # What counts of cards are divided by.
FEW_LEFT = 4  # The last cards of a payoff pile have an input each.

# Each of these is given for the observer, then for the opponent.
PER_SIDE, SIDE_SIZE = offsets(
    {
        "stacks_by_distance": DISTANCES,
        "pile_tops_by_distance": DISTANCES,
        "least_shortfall": SHORTFALLS,
        "few_left": FEW_LEFT,
        "payoff_size": 1,
        "discarded": 1,
        "kings": 1,
    }
)
SHARED, NUM_INPUTS = offsets(
    {
        "sides": SIDES * SIDE_SIZE,
        "held_by_distance": DISTANCES,
        "hand_size": HAND_SIZE + 1,
        "lead": 1,
        "drawable": 1,
    }
)


@jit.small
def below_payoff(rank: int, payoff: int) -> int:
    """How many cards lie between one of this rank and the payoff card."""
    return WILD if rank == KING else distance(rank, payoff)


@jit
def write_inputs(tensor: np.ndarray, view: View, out: np.ndarray) -> None:
    for index in range(NUM_INPUTS):
        out[index] = 0
    for index in range(SIDES):
        side, start = view.sides[index], SHARED.sides + index * SIDE_SIZE
        for stack in range(STACKS):
            if view.heights[stack] != UNUSED:
                away = distance(view.heights[stack], side.payoff)
                out[start + PER_SIDE.stacks_by_distance + away] += 0.5
        for pile in range(PILES):
            out[start + PER_SIDE.discarded] += side.pile_sizes[pile] / USUAL_PILE
            if side.piles[pile, 0] != NO_RANK:
                away = below_payoff(side.piles[pile, 0], side.payoff)
                out[start + PER_SIDE.pile_tops_by_distance + away] = 0.5
        out[start + PER_SIDE.least_shortfall + side.shortfalls[side.nearest]] = 1
        left = tensor[AT.payoff_sizes + index] * USUAL_CARDS
        for count in range(FEW_LEFT):
            out[start + PER_SIDE.few_left + count] = left < count + 1.5
        out[start + PER_SIDE.payoff_size] = left / USUAL_PILE
        out[start + PER_SIDE.kings] = side.kings / 2
    own = view.sides[OWN]
    for rank in range(1, KING + 1):
        out[SHARED.held_by_distance + below_payoff(rank, own.payoff)] += own.held[rank] / 2
    out[SHARED.hand_size + own.hand_size] = 1
    lead = (tensor[AT.payoff_sizes + OTHER] - tensor[AT.payoff_sizes + OWN]) * USUAL_CARDS
    out[SHARED.lead] = lead / FEW_LEFT
    out[SHARED.drawable] = (
        (tensor[AT.stock_size] + tensor[AT.cleared_size]) * USUAL_CARDS / USUAL_PILE
    )
