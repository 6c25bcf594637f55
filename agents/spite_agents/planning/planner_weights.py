"""The numbers of `planner-v1`, which are frozen.

Both sets were tuned by the cross-entropy method against greedy: that for two seats under `standard`
and `malice` at once, and the other at tables of three and four.
"""

from typing import NamedTuple


class PlannerWeights(NamedTuple):
    """The defaults are those for two seats."""

    # Worth, in payoff cards.
    step_of_the_run: float = (
        1.3  # A covering card one rank lower is no burden: it was needed anyway.
    )
    king_held: float = 0.6
    king_on_a_pile: float = 0.15
    card_in_hand: float = -0.08  # It stands in the way of a fresh one.
    card_in_a_pile: float = 0.05
    card_in_a_pile_when_dry: float = -0.11
    distinct_rank: float = 0.02
    new_hand: float = 0.95
    new_payoff_card: float = 0.4
    rank_in_reach: float = 0.12
    # Spite: what it costs to leave a rival a run, and how each card that they lack lessens it.
    threat: float = -1.05
    threat_in_mid_turn: float = -0.7
    threat_per_missing_card: float = 0.27
    rival_gap: float = 0.06
    rival_rank_in_reach: float = -0.02
    # The costs of a discard. Onto the same rank it is free.
    on_an_empty_pile: float = 0.1
    descending: float = 0.67
    out_of_order: float = 1.0
    per_step_out_of_order: float = 0.03
    on_a_king: float = 5.0
    of_a_king: float = 10.0
    burying_the_run: float = 0.7
    part_of_the_run: float = 0.25
    held_twice: float = -1.9
    on_another_pile: float = 0.3
    per_step_from_a_stack: float = -0.03
    # The rest count only with more seats. First, the shares of spite for the next player, and for
    # the one who is nearest to winning.
    next_player: float = 1.0
    chief_who_is_next: float = 0.0
    chief_further_on: float = 0.0
    # The stacks will have moved by the next turn, so the order of the piles counts for more.
    empty_pile: float = 0.0
    discarding_near_payoff: float = 0.0
    burying_the_last: float = 0.0
    per_card_buried: float = 0.0
    per_step_to_bury: float = 0.0


TWO_SEATS = PlannerWeights()
MORE_SEATS = PlannerWeights(
    step_of_the_run=1.02,
    king_held=1.64,
    king_on_a_pile=0.13,
    card_in_hand=-0.17,
    card_in_a_pile=0.099,
    card_in_a_pile_when_dry=0.09,
    distinct_rank=-0.003,
    new_hand=0.93,
    new_payoff_card=0.57,
    rank_in_reach=0.35,
    threat=-1.34,
    threat_in_mid_turn=-0.58,
    threat_per_missing_card=0.49,
    rival_gap=0.05,
    rival_rank_in_reach=-0.044,
    on_an_empty_pile=0.11,
    descending=1.0,
    out_of_order=0.43,
    per_step_out_of_order=0.026,
    burying_the_run=1.0,
    part_of_the_run=0.083,
    held_twice=-2.05,
    on_another_pile=0.24,
    per_step_from_a_stack=0.003,
    next_player=0.72,
    chief_who_is_next=0.15,
    chief_further_on=0.32,
    empty_pile=-0.23,
    discarding_near_payoff=0.72,
    burying_the_last=0.8,
    per_card_buried=0.062,
    per_step_to_bury=0.054,
)
