"""The table at a glance: the `table` of `moves`, and the start of `relative`."""

import numpy as np

from spite_env.encodings.layout import Entry, Layout, put, put_share
from spite_env.encodings.outlook import Outlook, Run, disorder
from spite_env.encodings.runs import RING, held_ranks, kings_at_hand, reachable, top_ranks
from spite_env.engine.legal import malice_sources
from spite_env.engine.state import (
    HAND_SIZE,
    KING,
    PILES,
    PLAYERS,
    GameState,
    card_beneath,
    mover,
    player_at,
    rank_of,
    waiting_player,
)
from spite_env.jit import jit
from spite_env.jit.bits import count

SHORTFALLS = 4
BOTH = (PLAYERS,)  # The observer, then the opponent.

TABLE = Layout(
    {
        "to_move": Entry((), "1 if the game goes on and the observer is to move"),
        "lead": Entry((), "the opponent's payoff cards less the observer's, / 10", low=-1),
        "lead_share": Entry((), "the same, / the payoff cards of both", low=-1),
        "payoff_sizes": Entry(BOTH, "cards in the payoff pile, / 26"),
        "payoff_is_king": Entry(BOTH, "1 if the payoff card is a King"),
        "payoff_covers": Entry(BOTH, "cards that Malice has put on the payoff pile, / 4"),
        "payoff_runs_on": Entry(BOTH, "1 if the next higher rank was seen beneath the payoff card"),
        "can_cover": Entry(BOTH, "1 if a card at hand can be played as Malice"),
        "gaps": Entry(BOTH, "cards in the run, / 11"),
        "lacking": Entry(BOTH, "cards of the run that are not at hand, / 6"),
        "shortfalls": Entry((PLAYERS, SHORTFALLS), "one-hot shortfall: 0, 1, 2, or more"),
        "kings": Entry(BOTH, "Kings at hand, / 4"),
        "ranks_at_hand": Entry(BOTH, "different ranks at hand, / 9"),
        "ranks_in_reach": Entry(BOTH, "ranks that a stack could be brought to take, / 12"),
        "pile_cards": Entry(BOTH, "cards in the discard piles, / 32"),
        "empty_piles": Entry(BOTH, "empty discard piles, / 4"),
        "pile_disorder": Entry(BOTH, "breaks in the four piles, / 12"),
        "hand_sizes": Entry(BOTH, "cards in the hand, / 5"),
        "last_card": Entry((), "1 if the hand holds one card"),
        "stranded": Entry((), "stranded hand cards, / 5"),
        "can_empty": Entry((2,), "1 if none is stranded: without Kings, and with them"),
        "can_block": Entry((2,), "1 if the observer can block: without Kings, and with them"),
        "easy_discard": Entry((), "1 if a pile is empty, or fits a held card other than a King"),
        "same_stack": Entry((), "1 if both runs start from the same stack"),
        "stock_size": Entry((), "cards in the stock and the cleared pile, / 52"),
    }
)
AT = TABLE.at


@jit.small
def _write_side(game: GameState, side: int, run: Run, wanted: int, out: np.ndarray) -> None:
    player = player_at(game, game.to_move ^ side)
    put_share(out, AT.payoff_sizes + side, player.payoff.size, 26)
    put(out, AT.payoff_is_king + side, rank_of(player.payoff.top) == KING)
    put_share(out, AT.payoff_covers + side, max(player.payoff_seen - 1, 0), 4)
    if game.rules.malice_plays:
        card, target = player.payoff.top, player_at(game, 1 - game.to_move ^ side).payoff.top
        put(out, AT.payoff_runs_on + side, rank_of(card_beneath(game, card)) == rank_of(card) + 1)
        put(out, AT.can_cover + side, malice_sources(player, target) != 0)
    put_share(out, AT.gaps + side, run.gap, RING - 1)
    put_share(out, AT.lacking + side, count(run.lacking), 6)
    put(out, AT.shortfalls + side * SHORTFALLS + min(run.shortfall, SHORTFALLS - 1), 1)
    at_hand = held_ranks(player) | top_ranks(player)
    put_share(out, AT.kings + side, kings_at_hand(player), 4)
    put_share(out, AT.ranks_at_hand + side, count(at_hand), HAND_SIZE + PILES)
    put_share(out, AT.ranks_in_reach + side, count(reachable(wanted, at_hand)), RING)
    put_share(out, AT.hand_sizes + side, player.hand_size, HAND_SIZE)
    cards = empty = breaks = 0
    for pile in range(PILES):
        cards += player.discards[pile].size
        empty += player.discards[pile].size == 0
        breaks += disorder(game, player.discards[pile])
    put_share(out, AT.pile_cards + side, cards, 32)
    put_share(out, AT.empty_piles + side, empty, PILES)
    put_share(out, AT.pile_disorder + side, breaks, 12)


@jit
def write_table(game: GameState, outlook: Outlook, is_in_turn: bool, out: np.ndarray) -> None:
    """`out` must hold zeros."""
    own, other = mover(game).payoff.size, waiting_player(game).payoff.size
    put(out, AT.to_move, is_in_turn)
    put_share(out, AT.lead, other - own, 10)
    put_share(out, AT.lead_share, other - own, max(other + own, 1))
    for side in range(PLAYERS):
        _write_side(game, side, outlook.other if side else outlook.own, outlook.wanted, out)
    put(out, AT.last_card, mover(game).hand_size == 1)
    put_share(out, AT.stranded, outlook.stranded, HAND_SIZE)
    put(out, AT.can_empty, outlook.stranded == 0)
    put(out, AT.can_empty + 1, outlook.stranded_with_kings == 0)
    put(out, AT.can_block, outlook.kings_to_block == 0)
    put(out, AT.can_block + 1, outlook.kings_to_block <= outlook.kings)
    put(out, AT.easy_discard, outlook.has_easy_discard)
    put(out, AT.same_stack, outlook.own.start & outlook.other.start != 0)
    put_share(out, AT.stock_size, game.stock_size + game.cleared.size, 52)
