"""The value features since the second version: their names and shapes, and where their rows lie.

The first layer has the same number of units for each of the twelve ranks, counted round the ring
from the mover's payoff card. A card's feature has one row, which turns with the card's rank, so
what is learned of one rank serves all. Other features have a row that stays fixed.

The third version is for more than two seats. It is the second, with more fixed rows at its end.
"""

import math

from spite_agents.planning.champion.reach import FAR, MOST_GAPS
from spite_env.encodings import RING, offsets
from spite_env.engine import HAND_SIZE

TWO_SEATS, ALL_SEATS = 2, 3  # The versions.
SIDES, FLAG = 2, 2
HANDS, COSTS, GAPS = HAND_SIZE + 1, FAR + 1, MOST_GAPS + 1
# Counts are capped one below these.
THREE, FEW, MISSING, KINGS_HELD, SHARES, OUTS = 3, 4, 6, 8, 16, 10
PAYOFF_SIZES, LEADS, STOCK_SIZES, PILE_SIZES, BREAKS, TOTALS, PLENTY = 28, 21, 24, 10, 5, 16, 5
STEPS = RING + 1  # From a layer to the next: 0 if there is none, and 12 if either is of Kings.

TURNING = {
    "stack": (1,),
    "ace": (1,),
    "other_payoff": (1,),
    "seen_payoff": (SIDES, 2),
    "unseen": (PLENTY,),
    "hand": (THREE, FLAG),
    "top_layer": (THREE, STEPS),
    "second_layer": (FLAG, FLAG, FEW),
    "third_layer": (FLAG,),
    "fourth_layer": (1,),
    "other_top_layer": (FLAG, FEW),
    "other_second_layer": (FLAG,),
    "top_in_payoff_suit": (SIDES,),
}
FIXED = {
    "ending": (THREE, FLAG, HANDS),
    "other_hand": (FLAG, HANDS),
    "lead": (LEADS,),
    "drawable": (STOCK_SIZES,),
    "stock_and_cleared_kings": (MISSING, FEW),
    "payoff_size": (SIDES, PAYOFF_SIZES),
    "kings_held": (SIDES, KINGS_HELD),
    "kings_unseen": (KINGS_HELD,),
    "kings_on_top": (SIDES, THREE),
    "pile_size_and_breaks": (SIDES, PILE_SIZES, BREAKS),
    "cards_in_piles": (SIDES, TOTALS),
    "gap_and_missing": (SIDES, RING, MISSING),
    "missing_and_kings": (SIDES, FLAG, MISSING, FEW),
    "need_and_outs": (SIDES, FLAG, THREE, OUTS),
    "payoff_to_payoff": (SIDES, RING, COSTS),
    "distinct_ranks": (SIDES, THREE, RING + 1),
    "ranks_in_reach": (SIDES, FLAG, THREE, RING + 1),
    "malice_plays_and_outs": (SIDES, THREE, MISSING),
    "next_payoff_in_reach": (FLAG, SHARES),
    "covering_the_other_payoff": (THREE, COSTS, THREE, COSTS + 1),
    "hand_out_of_reach": (HANDS, HANDS, THREE),
    "gaps_to_a_new_hand": (HANDS, GAPS, FEW),
    "cards_left_and_dug": (HANDS, GAPS),
}
# Of the seats beyond the next player's, the two that have the fewest payoff cards.
RIVALS, NEARNESS = 2, 8
FURTHER = {
    "rival_gap_and_missing": (RIVALS, RING, FEW),
    "rival_nearness_and_cost": (RIVALS, NEARNESS, FLAG, COSTS),
    "rival_turn_and_cost": (RIVALS, FLAG, FLAG, COSTS),
    "rival_payoff": (RIVALS, RING),
}
TURNING_ROWS, _FIXED_ROWS, _FURTHER_ROWS = (
    sum(map(math.prod, each.values())) for each in (TURNING, FIXED, FURTHER)
)
FIXED_ROWS = {TWO_SEATS: _FIXED_ROWS, ALL_SEATS: _FIXED_ROWS + _FURTHER_ROWS}

# A feature is the place where its row starts, counted in ranks. A turning row is laid down twice,
# so that each of its turns is a stretch of memory. The row at 0 is all zeros.
NOTHING, TWICE_ROUND = 0, 2 * RING
AT, SIZE = offsets(
    {"nothing": RING}
    | {name: (*shape, TWICE_ROUND) for name, shape in TURNING.items()}
    | {name: (*shape, RING) for name, shape in (FIXED | FURTHER).items()}
)
