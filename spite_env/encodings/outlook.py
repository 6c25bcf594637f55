"""What the rest of a turn can bring, as far as the ranks at hand tell without a search.

Every function here takes a game that has been through `see_as`, so none can read a hidden card.
"""

from typing import NamedTuple

import numpy as np

from spite_env.encodings.runs import (
    RING,
    held_ranks,
    kings_at_hand,
    lacking_ranks,
    on_ring,
    one_up,
    payoff_gap,
    reachable,
    run_ranks,
    steps,
    top_ranks,
    wanted_ranks,
)
from spite_env.engine.hidden import cut_off
from spite_env.engine.state import (
    KING,
    KINGS,
    PILES,
    GameState,
    PileState,
    PlayerState,
    card_beneath,
    count_among,
    count_held,
    mover,
    next_player,
    rank_of,
    unsigned,
)
from spite_env.jit import jit
from spite_env.jit.bits import count

NEVER = RING + 1  # More Kings than any run takes.
PILE_DEPTH = 5  # How far down a pile its order is judged.
# By the ranks of a card and of the one beneath it. A King can always be played off.
_IS_BREAK = np.array(
    [
        [0 < rank < KING and beneath not in (0, rank, rank % RING + 1) for beneath in range(16)]
        for rank in range(16)
    ],
    np.uint8,
)


class Run(NamedTuple):
    """From the nearest stack to a player's payoff card. It is empty for a King, or for no card."""

    gap: int
    start: int  # The rank that the stack takes next. This and the next two are sets on the ring.
    ranks: int
    lacking: int
    shortfall: int  # How many cards it lacks once the player's Kings have filled in.


class Outlook(NamedTuple):
    own: Run
    other: Run
    wanted: int  # A set on the ring, as is the next.
    reach: int
    kings: int
    kings_to_block: int  # To build the opponent's nearest stack past their payoff card.
    stranded: int  # Hand cards that no run reaches.
    stranded_with_kings: int
    has_easy_discard: bool


@jit.small
def see_as(game: GameState, seat: int) -> None:
    """Turn a copy of a game into what the seat knows, with the seat as its mover."""
    game.to_move = seat
    cut_off(game)


@jit.small
def _kings_to_fill(game: GameState, lacking: int) -> int:
    return NEVER if lacking & 1 and not game.rules.king_as_ace else count(lacking)


@jit.small
def run_of(game: GameState, player: PlayerState) -> Run:
    gap, kings = payoff_gap(game, player), kings_at_hand(player)
    lacking = lacking_ranks(game, player, gap)
    needs_an_ace = lacking & (not game.rules.king_as_ace)
    payoff = rank_of(player.payoff.top)
    start = 1 << steps(gap, payoff - 1) if on_ring(payoff) else 0
    shortfall = max(count(lacking) - kings, needs_an_ace)
    return Run(gap, start, run_ranks(payoff, gap), lacking, shortfall)


@jit.small
def _kings_to_block(game: GameState, other: Run, at_hand: int) -> int:
    target = rank_of(next_player(game).payoff.top)
    if not on_ring(target):
        return NEVER
    return _kings_to_fill(game, (other.ranks | 1 << target - 1) & ~at_hand)


@jit.small
def has_fit(player: PlayerState, ranks: int) -> bool:
    """Whether one of the ranks could go on its own rank, on the next higher, or on no card."""
    has_empty = False
    for pile in range(PILES):
        has_empty |= player.discards[pile].size == 0
    return has_empty | ((ranks | one_up(ranks)) & top_ranks(player) != 0)


@jit
def look_ahead(game: GameState) -> Outlook:
    player, opponent = mover(game), next_player(game)
    held, kings, wanted = held_ranks(player), kings_at_hand(player), wanted_ranks(game)
    at_hand = held | top_ranks(player)
    other = run_of(game, opponent)
    reach = further = reachable(wanted, at_hand)
    for spent in range(2):
        further = reachable(further | one_up(further) * (spent < kings), at_hand)
    # A second card of a rank would need a second stack, so it counts as stranded.
    seconds = count_among(player.held, ~KINGS) - count(held)
    return Outlook(
        run_of(game, player),
        other,
        wanted,
        reach,
        kings,
        _kings_to_block(game, other, at_hand),
        count(held & ~reach) + seconds,
        count(held & ~further) + seconds,
        has_fit(player, held),
    )


@jit.small
def disorder(game: GameState, pile: PileState) -> int:
    """How many of a pile's top cards lie on one that is neither of their rank nor the next."""
    card, breaks = pile.top, 0
    for _ in range(PILE_DEPTH - 1):
        beneath = card_beneath(game, card)
        breaks += _IS_BREAK[unsigned(rank_of(card)), unsigned(rank_of(beneath))]
        card = beneath
    return breaks


@jit.small
def copies_at_hand(player: PlayerState, rank: int) -> tuple[int, int]:
    """How many cards of the rank are held, and how many show on the piles."""
    showing = 0
    for pile in range(PILES):
        showing += rank_of(player.discards[pile].top) == rank
    return count_held(player, rank), showing
