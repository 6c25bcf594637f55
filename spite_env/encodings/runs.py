"""Runs: how far the stacks are from a payoff card, and which of the cards between are at hand.

A completed stack starts again at the Ace, so the twelve ranks form a ring. The encodings and the
planning agents share these measures.
"""

from spite_env.engine.state import (
    ACE,
    KING,
    PILES,
    QUEEN,
    GameState,
    PlayerState,
    card_beneath,
    count_held,
    held_cards,
    rank_of,
    ranks_in,
)
from spite_env.jit import jit
from spite_env.jit.bits import count, highest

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
def has_rank(ring: int, rank: int) -> bool:
    """False for a King, and for no card."""
    return ring << 1 >> rank & 1 == 1


@jit.small
def gathered(ranks: int) -> int:
    """From every fourth bit to a set on the ring: together in twos, in fours, and then all."""
    ranks = (ranks | ranks >> 3) & 0x030303030303
    ranks = (ranks | ranks >> 6) & 0x000F000F000F
    return (ranks | ranks >> 12 | ranks >> 24) & WHOLE_RING


@jit.small
def held_ranks(player: PlayerState) -> int:
    return gathered(ranks_in(held_cards(player)) >> 4)


@jit.small
def top_ranks(player: PlayerState) -> int:
    ring = 0
    for pile in range(PILES):
        ring |= 1 << rank_of(player.discards[pile].top) >> 1
    return ring & WHOLE_RING


@jit.small
def run_ranks(payoff: int, gap: int) -> int:
    """The last `gap` ranks below a payoff card."""
    twice_round = (1 << gap) - 1 << payoff - 1 + RING - gap
    return (twice_round | twice_round >> RING) & WHOLE_RING


@jit.small
def is_dug_up(run: int, payoff: int, rank: int, beneath: int) -> bool:
    """Whether a run plays a card before it needs the one beneath."""
    is_later = steps(beneath, payoff) < steps(rank, payoff)
    return has_rank(run, rank) & has_rank(run, beneath) & is_later


@jit.small
def lacking_ranks(game: GameState, player: PlayerState, gap: int) -> int:
    """Which of the last `gap` ranks below the payoff card the player lacks, Kings aside.

    A buried card counts if the run itself would uncover it in time.
    """
    payoff = rank_of(player.payoff.top)
    if not on_ring(payoff):
        return 0
    run, at_hand = run_ranks(payoff, gap), held_ranks(player) | top_ranks(player)
    for pile in range(PILES):
        card = player.discards[pile].top
        while is_dug_up(run, payoff, rank_of(card), rank_of(card_beneath(game, card))):
            card = card_beneath(game, card)
            at_hand |= 1 << rank_of(card) - 1
    return run & ~at_hand


@jit.small
def missing_cards(game: GameState, player: PlayerState, gap: int) -> int:
    return count(lacking_ranks(game, player, gap))


@jit.small
def one_up(ring: int) -> int:
    return (ring << 1 | ring >> RING - 1) & WHOLE_RING


@jit.small
def reachable(wanted: int, at_hand: int) -> int:
    """The ranks that some stack could be brought to want, with the ranks at hand."""
    twice_round = at_hand | at_hand << RING
    carried = twice_round + (wanted & at_hand) ^ twice_round  # A carry runs up each row of ranks.
    return (wanted | carried | carried >> RING) & WHOLE_RING
