"""Runs: how far the stacks are from a payoff card, and which of the cards between are at hand.

A completed stack starts again at the Ace, so the twelve ranks form a ring.
"""

from spite_env.engine.state import (
    ACE,
    KING,
    KINGS,
    PILES,
    QUEEN,
    GameState,
    PlayerState,
    count_held,
    held_cards,
    rank_of,
    ranks_in,
)
from spite_env.jit import jit
from spite_env.jit.bits import count, highest, lowest

RING = QUEEN
WHOLE_RING = (1 << RING) - 1


@jit.small
def steps(from_rank: int, to_rank: int) -> int:
    """How far up the ring, from 0 to 11."""
    difference = to_rank - from_rank
    return difference + RING * (difference < 0)


@jit.small
def on_ring(rank: int) -> bool:
    """False for a King, and for a card that is missing or hidden."""
    return ACE <= rank < KING


@jit.small
def wanted_ranks(game: GameState) -> int:
    """A set on the ring, in which bit 0 is the Ace."""
    wanted = 0
    for stack in range(game.rules.build_stacks):
        wanted |= 1 << game.builds[stack].size
    return wanted


@jit.small
def gap_to(wanted: int, rank: int) -> int:
    """How many cards must be built on the nearest stack before it takes that rank."""
    return RING - 1 - highest((wanted | wanted << RING) >> rank & WHOLE_RING)


@jit.small
def payoff_gap(game: GameState, player: PlayerState) -> int:
    rank = rank_of(player.payoff.top)
    return gap_to(wanted_ranks(game), rank) if on_ring(rank) else 0


@jit.small
def kings_at_hand(player: PlayerState) -> int:
    kings = count_held(player, KING)
    for pile in range(PILES):
        kings += rank_of(player.discards[pile].top) == KING
    return kings


@jit.small
def held_ranks(player: PlayerState) -> int:
    ring, ranks = 0, ranks_in(held_cards(player) & ~KINGS)
    while ranks:
        ring |= 1 << lowest(ranks) // 4 - 1
        ranks &= ranks - 1
    return ring


@jit.small
def top_ranks(player: PlayerState) -> int:
    ring = 0
    for pile in range(PILES):
        ring |= 1 << rank_of(player.discards[pile].top) >> 1
    return ring & WHOLE_RING


@jit.small
def missing_cards(game: GameState, player: PlayerState, gap: int) -> int:
    """How many of the last `gap` cards below the payoff card the player lacks, Kings aside.

    A buried card counts if the run itself would uncover it in time.
    """
    payoff = rank_of(player.payoff.top)
    if not on_ring(payoff):
        return 0
    at_hand = held_ranks(player)
    for pile in range(PILES):
        card, later_than = player.discards[pile].top, gap + 1
        while on_ring(rank_of(card)) and 0 < steps(rank_of(card), payoff) < later_than:
            at_hand |= 1 << rank_of(card) - 1
            card, later_than = game.beneath[card], steps(rank_of(card), payoff)
    run = (at_hand | at_hand << RING) >> payoff - 1 + RING - gap
    return gap - count(run & (1 << gap) - 1)


@jit.small
def one_up(ring: int) -> int:
    return (ring << 1 | ring >> RING - 1) & WHOLE_RING


@jit.small
def reachable(wanted: int, at_hand: int) -> int:
    """The ranks that some stack could be brought to want, with the ranks at hand."""
    while one_up(wanted & at_hand) & ~wanted:
        wanted |= one_up(wanted & at_hand)
    return wanted
