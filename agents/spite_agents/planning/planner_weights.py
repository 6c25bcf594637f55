"""The numbers of `planner-v1`, which are frozen.

Both sets were tuned by the cross-entropy method against greedy: that for two seats under `standard`
and `malice` at once, and the other at tables of three and four.
"""

from typing import NamedTuple


class PlannerWeights(NamedTuple):
    """The defaults are those for two seats."""

    # Worth, in payoff cards.
    step_of_the_run: float = 1.3  # A covering card one rank lower was needed anyway.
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
    step_of_the_run=1.32,
    king_held=2.08,
    king_on_a_pile=0.096,
    card_in_hand=-0.17,
    card_in_a_pile=0.096,
    card_in_a_pile_when_dry=0.08,
    distinct_rank=0.015,
    new_hand=1.08,
    new_payoff_card=0.71,
    rank_in_reach=0.48,
    threat=-1.74,
    threat_in_mid_turn=-0.2,
    threat_per_missing_card=0.45,
    rival_gap=0.054,
    rival_rank_in_reach=-0.04,
    on_an_empty_pile=0.086,
    descending=1.53,
    out_of_order=-0.021,
    per_step_out_of_order=0.041,
    burying_the_run=0.81,
    part_of_the_run=0.22,
    held_twice=-3.28,
    on_another_pile=0.71,
    per_step_from_a_stack=0.02,
    next_player=0.67,
    chief_who_is_next=0.33,
    chief_further_on=0.64,
    empty_pile=-0.29,
    discarding_near_payoff=1.42,
    burying_the_last=0.72,
    per_card_buried=0.12,
    per_step_to_bury=0.04,
)
