"""What a player could build with the cards that show: searches too deep for a small network."""

from typing import NamedTuple

import numpy as np

from spite_agents.planning.champion.survey import (
    Survey,
    described,
    layer_rank,
    layer_size,
    without_top,
)
from spite_env.encodings import (
    WHOLE_RING,
    gap_to,
    gathered,
    has_rank,
    held_ranks,
    kings_at_hand,
    one_up,
    reachable,
    steps,
    top_ranks,
)
from spite_env.engine import (
    ACE,
    KING,
    PILES,
    QUEEN,
    GameState,
    PlayerState,
    count_held,
    mover,
    unsigned,
)
from spite_env.jit import jit, lowest

FAR = 3  # As a cost: this many missing cards, or more.
MOST_GAPS = 4


class Reach(NamedTuple):
    """Sets on the ring, and a count."""

    at_hand: int  # With those that plays would uncover.
    free: int  # The ranks that some stack could be brought to want.
    for_one: int  # The same, given one missing card.
    for_two: int
    kings: int


@jit.small
def _uncovered(survey: Survey, player: PlayerState, playable: int) -> int:
    """The ranks in the piles that lie under nothing but cards that can be built."""
    goes, ranks = playable << 1 | 1 << KING, 0
    for index in range(PILES):
        pile = described(survey, player.discards[index])
        top, second = layer_rank(pile, 0), layer_rank(pile, 1)
        has_second = (layer_size(pile, 0) == 1) & goes >> top
        has_third = has_second & (layer_size(pile, 1) == 1) & goes >> second
        ranks |= 1 << top | has_second << second | has_third << layer_rank(pile, 2)
    return ranks >> 1 & WHOLE_RING


@jit.small
def ranks_in_order(survey: Survey, player: PlayerState) -> int:
    """The tops, and the ranks beneath that a run would play next, wherever the stacks are."""
    ranks = 0
    for index in range(PILES):
        pile = described(survey, player.discards[index])
        top, second, third = layer_rank(pile, 0), layer_rank(pile, 1), layer_rank(pile, 2)
        has_second = (layer_size(pile, 0) == 1) & ((steps(top, second) == 1) | (top == KING))
        has_third = has_second & (layer_size(pile, 1) == 1) & (steps(second, third) == 1)
        ranks |= 1 << top | has_second << second | has_third << third
    return ranks >> 1 & WHOLE_RING


@jit.small
def reach_of(survey: Survey, player: PlayerState, wanted: int) -> Reach:
    held = held_ranks(player)
    free = reachable(wanted, held | top_ranks(player))
    free = reachable(free, held | _uncovered(survey, player, free))
    at_hand = held | _uncovered(survey, player, free)
    free = reachable(free, at_hand)
    for_one = reachable(free | one_up(free), at_hand)
    deeper = held | _uncovered(survey, player, for_one)
    for_one = reachable(for_one, deeper)
    for_two = reachable(for_one | one_up(for_one), deeper)
    return Reach(at_hand, free, for_one, for_two, kings_at_hand(player))


@jit.small
def cost_of(reach: Reach, rank: int) -> int:
    """How many missing cards lie on the way to a stack that wants the rank, up to `FAR`."""
    nearness = has_rank(reach.free, rank) + has_rank(reach.for_one, rank)
    return FAR - nearness - has_rank(reach.for_two, rank)


@jit.small
def _ranks_of(counts: int) -> int:
    """From four bits a rank, the Ace's first, to a set on the ring."""
    return gathered((counts | counts >> 1 | counts >> 2) & 0x111111111111)


@jit.small
def _one_of(rank: int) -> int:
    return 1 << 4 * (rank - ACE)


@jit.small
def _dig(piles: np.ndarray, wanted: int) -> int:
    """Take a top that fits from one of the piles. Tells its rank, or 0."""
    for pile in range(PILES):
        rank = layer_rank(piles[pile], 0)
        if has_rank(wanted, rank):
            piles[pile] = without_top(piles[pile])
            return rank
    return 0


@jit.small
def _nearest_below(wanted: int, ranks: int) -> int:
    """The wanted rank from which one of the others is soonest reached."""
    nearest, least = 0, QUEEN
    while ranks:
        rank = lowest(ranks) + ACE
        ranks &= ranks - 1
        if gap_to(wanted, rank) < least:
            nearest, least = rank, gap_to(wanted, rank)
    return steps(least + ACE, nearest) + ACE


@jit
def play_out_hand(survey: Survey, game: GameState, piles: np.ndarray) -> tuple[int, int, int]:
    """Build the mover's hand greedily, Kings aside, and fill each gap with a card that is missing.

    Tells how many gaps there were, and at the first how many cards were left in the hand and had
    left the piles. `piles` is scratch space.
    """
    player, hand, stacks, size = mover(game), 0, 0, 0
    ranks = held_ranks(player)
    while ranks:
        rank = lowest(ranks) + ACE
        ranks &= ranks - 1
        hand += count_held(player, rank) * _one_of(rank)
        size += count_held(player, rank)
    for stack in range(game.rules.build_stacks):
        stacks += _one_of(game.builds[unsigned(stack)].size + 1)
    for pile in range(PILES):
        piles[pile] = described(survey, player.discards[pile])
    gaps = left = dug = 0
    while size and gaps < MOST_GAPS:
        wanted, ranks = _ranks_of(stacks), _ranks_of(hand)
        if wanted & ranks:
            rank = lowest(wanted & ranks) + ACE
            hand, size = hand - _one_of(rank), size - 1
        else:
            rank = _dig(piles, wanted)
            dug += (rank > 0) & (gaps == 0)
            if rank == 0:
                rank, left, gaps = _nearest_below(wanted, ranks), max(left, size), gaps + 1
        stacks += _one_of(rank + 1 if rank < QUEEN else ACE) - _one_of(rank)
    return gaps, left, dug
