"""The tables that the network emits, and the entries in them that make up an action's logit."""

import numpy as np

from spite_agents.models.action_features.inputs import below_payoff
from spite_agents.models.action_features.view import (
    DISTANCES,
    NO_RANK,
    OTHER,
    OWN,
    UNUSED,
    Side,
    View,
    distance,
    pile_showing,
    shortfall,
)
from spite_env.encodings import offsets
from spite_env.engine import FIRST_PILE, HAND_SIZE, KING, PAYOFF, PILES, QUEEN, RANKS, STACKS
from spite_env.jit import jit

ENTRIES_PER_ACTION = 6

FROM_PAYOFF, FROM_HAND, FROM_PILE, KING_HELD, KING_FROM_PILE, KINDS = range(6)
NEEDS = 3  # A shortfall of none, one, or more.
STEPS = 7  # From one card to another: three or more down, up to three or more up.
DEPTHS = 5
COPIES = 3

TABLE, NUM_ENTRIES = offsets(
    {
        "build_by_kind_need_and_nearest": KINDS * NEEDS * 2,
        "build_by_king_and_own_distance": 2 * DISTANCES,
        "build_by_need_and_other_distance": 2 * DISTANCES,
        "build_by_need_and_other_needs": 2 * NEEDS * NEEDS,
        "play_by_kind_and_hand_size": KINDS * HAND_SIZE,
        "play_of_payoff": 1,
        "play_by_copies_and_use": COPIES * 2,
        "play_by_card_uncovered": STEPS + 1,
        "king_by_alternative": 2,
        "discard_by_own_distance": DISTANCES,
        "discard_by_difference": 2 * RANKS,
        "discard_by_depth_and_fit": DEPTHS * 3,
        "discard_by_copies_and_showing": COPIES * 2,
        "discard_by_card_covered": DISTANCES + 1,
        "discard_by_use_and_wait": 2 * DISTANCES,
        "malice_by_kind": KINDS,
        "malice_by_step": 3,
        "malice_by_use": 2,
        "malice_by_other_need": NEEDS,
    }
)


@jit.small
def source_rank(own: Side, source: int) -> int:
    if source == PAYOFF:
        return own.payoff
    if source < FIRST_PILE:
        return source if own.held[source] else NO_RANK
    return own.piles[source - FIRST_PILE, 0]


@jit.small
def _kind(source: int, rank: int) -> int:
    if source == PAYOFF:
        return FROM_PAYOFF
    if source < FIRST_PILE:
        return KING_HELD if rank == KING else FROM_HAND
    return KING_FROM_PILE if rank == KING else FROM_PILE


@jit.small
def _need(cards_short: int) -> int:
    return min(cards_short, NEEDS - 1)


@jit.small
def _copies(own: Side, rank: int) -> int:
    return min(own.held[rank], COPIES) - 1


@jit.small
def _is_of_use(view: View, rank: int) -> bool:
    """Whether the rank lies on the way from the nearest stack to the payoff card."""
    own = view.sides[OWN]
    height = max(view.heights[own.nearest], 0)
    return distance(height, rank) < distance(height, own.payoff)


@jit.small
def _by_hand_size(own: Side, kind: int) -> int:
    return TABLE.play_by_kind_and_hand_size + kind * HAND_SIZE + max(own.hand_size - 1, 0)


@jit.small
def _by_what_is_left(view: View, source: int, rank: int) -> int:
    own = view.sides[OWN]
    if source == PAYOFF:
        return TABLE.play_of_payoff
    if source < FIRST_PILE:
        return TABLE.play_by_copies_and_use + _copies(own, rank) * 2 + _is_of_use(view, rank)
    beneath = own.piles[source - FIRST_PILE, 1]
    step = min(max(beneath - rank + STEPS // 2, 0), STEPS - 1)
    return TABLE.play_by_card_uncovered + (STEPS if beneath == NO_RANK else step)


@jit
def build_entries(view: View, source: int, rank: int, stack: int, out: np.ndarray) -> None:
    own, other = view.sides[OWN], view.sides[OTHER]
    kind, built = _kind(source, rank), view.heights[stack] + 1
    height, need = built % QUEEN, _need(own.shortfalls[stack])
    spends_king, is_short = kind >= KING_HELD, need > 0
    other_needs = _need(other.shortfalls[other.nearest]) * NEEDS + _need(shortfall(other, height))
    out[0] = TABLE.build_by_kind_need_and_nearest + (kind * NEEDS + need) * 2
    out[0] += stack == own.nearest
    out[1] = TABLE.build_by_king_and_own_distance + spends_king * DISTANCES
    out[1] += distance(view.heights[stack], own.payoff)
    out[2] = TABLE.build_by_need_and_other_distance + is_short * DISTANCES
    out[2] += distance(height, other.payoff)
    out[3] = TABLE.build_by_need_and_other_needs + is_short * NEEDS * NEEDS + other_needs
    out[4] = _by_hand_size(own, kind)
    if spends_king:
        has_the_rank = own.held[built] > 0 or pile_showing(own, built) < PILES
        out[5] = TABLE.king_by_alternative + has_the_rank
    else:
        out[5] = _by_what_is_left(view, source, rank)


@jit
def discard_entries(view: View, rank: int, pile: int, out: np.ndarray) -> None:
    own = view.sides[OWN]
    top, wait = own.piles[pile, 0], DISTANCES - 1
    for stack in range(STACKS):
        if view.heights[stack] != UNUSED:
            wait = min(wait, distance(view.heights[stack], rank))
    fit = top - rank if 0 <= top - rank <= 1 else 2
    covered = DISTANCES if top == NO_RANK else below_payoff(top, own.payoff)
    is_showing = pile_showing(own, rank) < PILES
    out[0] = TABLE.discard_by_own_distance + below_payoff(rank, own.payoff)
    out[1] = TABLE.discard_by_difference + (0 if top == NO_RANK else top - rank + RANKS)
    out[2] = TABLE.discard_by_depth_and_fit + min(own.pile_sizes[pile], DEPTHS - 1) * 3 + fit
    out[3] = TABLE.discard_by_copies_and_showing + _copies(own, rank) * 2 + is_showing
    out[4] = TABLE.discard_by_card_covered + covered
    out[5] = TABLE.discard_by_use_and_wait + _is_of_use(view, rank) * DISTANCES + wait


@jit
def malice_entries(view: View, source: int, rank: int, out: np.ndarray) -> None:
    own, other = view.sides[OWN], view.sides[OTHER]
    kind = _kind(source, rank)
    out[0] = TABLE.malice_by_kind + kind
    out[1] = TABLE.malice_by_step + rank - other.payoff + 1
    out[2] = TABLE.malice_by_use + _is_of_use(view, rank)
    out[3] = TABLE.malice_by_other_need + _need(other.shortfalls[other.nearest])
    out[4] = _by_hand_size(own, kind)
    out[5] = _by_what_is_left(view, source, rank)
