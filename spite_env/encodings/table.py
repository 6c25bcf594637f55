"""The table at a glance: the `table` of `moves`, and the start of `relative`."""

from typing import Any

import numpy as np

from spite_env.encodings.layout import Entry, Layout, of_one_seat, put, put_share
from spite_env.encodings.outlook import Outlook, Run, disorder, run_of
from spite_env.encodings.runs import RING, held_ranks, kings_at_hand, reachable, top_ranks
from spite_env.encodings.tensor import SIDES
from spite_env.engine.legal import malice_sources
from spite_env.engine.state import (
    HAND_SIZE,
    KING,
    PILES,
    GameState,
    card_beneath,
    lead_of,
    mover,
    next_player,
    player_after,
    rank_of,
    seat_after,
)
from spite_env.jit import jit
from spite_env.jit.bits import count

SHORTFALLS = 4
BOTH = (SIDES,)  # The observer, then the opponent.

_OF_EACH = {
    "payoff_sizes": Entry(BOTH, "cards in the payoff pile, / 26"),
    "payoff_is_king": Entry(BOTH, "1 if the payoff card is a King"),
    "payoff_covers": Entry(BOTH, "cards that Malice has put on the payoff pile, / 4"),
    "payoff_runs_on": Entry(BOTH, "1 if the next higher rank was seen beneath the payoff card"),
    "can_cover": Entry(BOTH, "1 if a card at hand can be played as Malice"),
    "gaps": Entry(BOTH, "cards in the run, / 11"),
    "lacking": Entry(BOTH, "cards of the run that are not at hand, / 6"),
    "shortfalls": Entry((SIDES, SHORTFALLS), "one-hot shortfall: 0, 1, 2, or more"),
    "kings": Entry(BOTH, "Kings at hand, / 4"),
    "ranks_at_hand": Entry(BOTH, "different ranks at hand, / 9"),
    "ranks_in_reach": Entry(BOTH, "ranks that a stack could be brought to take, / 12"),
    "pile_cards": Entry(BOTH, "cards in the discard piles, / 32"),
    "empty_piles": Entry(BOTH, "empty discard piles, / 4"),
    "pile_disorder": Entry(BOTH, "breaks in the four piles, / 12"),
    "hand_sizes": Entry(BOTH, "cards in the hand, / 5"),
}
TABLE = Layout(
    {
        "to_move": Entry((), "1 if the game goes on and the observer is to move"),
        "lead": Entry((), "the opponent's payoff cards less the observer's, / 10", low=-1),
        "lead_share": Entry((), "the same, / the payoff cards of both", low=-1),
        **_OF_EACH,
        "last_card": Entry((), "1 if the hand holds one card"),
        "stranded": Entry((), "stranded hand cards, / 5"),
        "can_empty": Entry((2,), "1 if none is stranded: without Kings, and with them"),
        "can_block": Entry((2,), "1 if the observer can block: without Kings, and with them"),
        "easy_discard": Entry((), "1 if a pile is empty, or fits a held card other than a King"),
        "same_stack": Entry((), "1 if both runs start from the same stack"),
        "stock_size": Entry((), "cards in the stock and the cleared pile, / 52"),
    }
)
# What each seat beyond the opponent's adds.
FURTHER_TABLE = Layout(
    of_one_seat(_OF_EACH, *_OF_EACH)
    | {
        "lead": Entry((), "its payoff cards less the observer's, / 10", low=-1),
        "is_ahead": Entry((), "1 if no seat has fewer payoff cards"),
        "same_stack": Entry((), "1 if its run and the observer's start from the same stack"),
    }
)
AT, SEAT_AT = TABLE.at, FURTHER_TABLE.at


@jit.small
def _write_side(
    game: GameState, places: int, run: Run, wanted: int, at: Any, side: int, out: np.ndarray
) -> None:
    """`at` has the offsets of the table, or of a further seat's block."""
    player = player_after(game, places)
    put_share(out, at.payoff_sizes + side, player.payoff.size, 26)
    put(out, at.payoff_is_king + side, rank_of(player.payoff.top) == KING)
    put_share(out, at.payoff_covers + side, max(player.payoff_seen - 1, 0), 4)
    if game.rules.malice_plays:
        card, target = player.payoff.top, player_after(game, places + 1).payoff.top
        put(out, at.payoff_runs_on + side, rank_of(card_beneath(game, card)) == rank_of(card) + 1)
        put(out, at.can_cover + side, malice_sources(player, target) != 0)
    put_share(out, at.gaps + side, run.gap, RING - 1)
    put_share(out, at.lacking + side, count(run.lacking), 6)
    put(out, at.shortfalls + side * SHORTFALLS + min(run.shortfall, SHORTFALLS - 1), 1)
    at_hand = held_ranks(player) | top_ranks(player)
    put_share(out, at.kings + side, kings_at_hand(player), 4)
    put_share(out, at.ranks_at_hand + side, count(at_hand), HAND_SIZE + PILES)
    put_share(out, at.ranks_in_reach + side, count(reachable(wanted, at_hand)), RING)
    put_share(out, at.hand_sizes + side, player.hand_size, HAND_SIZE)
    cards = empty = breaks = 0
    for pile in range(PILES):
        cards += player.discards[pile].size
        empty += player.discards[pile].size == 0
        breaks += disorder(game, player.discards[pile])
    put_share(out, at.pile_cards + side, cards, 32)
    put_share(out, at.empty_piles + side, empty, PILES)
    put_share(out, at.pile_disorder + side, breaks, 12)


@jit
def write_table(game: GameState, outlook: Outlook, is_in_turn: bool, out: np.ndarray) -> None:
    """`out` must hold zeros."""
    own, other = mover(game).payoff.size, next_player(game).payoff.size
    put(out, AT.to_move, is_in_turn)
    put_share(out, AT.lead, other - own, 10)
    put_share(out, AT.lead_share, other - own, max(other + own, 1))
    for side in range(SIDES):
        run = outlook.other if side else outlook.own
        _write_side(game, side, run, outlook.wanted, AT, side, out)
    put(out, AT.last_card, mover(game).hand_size == 1)
    put_share(out, AT.stranded, outlook.stranded, HAND_SIZE)
    put(out, AT.can_empty, outlook.stranded == 0)
    put(out, AT.can_empty + 1, outlook.stranded_with_kings == 0)
    put(out, AT.can_block, outlook.kings_to_block == 0)
    put(out, AT.can_block + 1, outlook.kings_to_block <= outlook.kings)
    put(out, AT.easy_discard, outlook.has_easy_discard)
    put(out, AT.same_stack, outlook.own.start & outlook.other.start != 0)
    put_share(out, AT.stock_size, game.stock_size + game.cleared.size, 52)


@jit.small
def write_further_seat(game: GameState, outlook: Outlook, places: int, block: np.ndarray) -> None:
    """`block` must hold zeros."""
    player = player_after(game, places)
    run, seat = run_of(game, player), seat_after(game, game.to_move, places)
    _write_side(game, places, run, outlook.wanted, SEAT_AT, 0, block)
    put_share(block, SEAT_AT.lead, player.payoff.size - mover(game).payoff.size, 10)
    put(block, SEAT_AT.is_ahead, lead_of(game, seat) >= 0)
    put(block, SEAT_AT.same_stack, outlook.own.start & run.start != 0)
