"""Dealing a game."""

import numpy as np

from spite_env.engine.generator import DEAL, derive, random_below, shuffle_stock
from spite_env.engine.moves import fill_hand, turn_up_payoff
from spite_env.engine.state import (
    NO_CARD,
    NOBODY,
    PILES,
    PLAYING,
    STACKS,
    GameState,
    PileState,
    card_count,
    nth_card,
    push,
    rank_of,
    seat_count,
    take_from_stock,
)
from spite_env.jit import jit


@jit.small
def _empty(pile: PileState) -> None:
    pile.top, pile.size = NO_CARD, 0


@jit
def _gather_cards(game: GameState) -> None:
    for seat in range(seat_count(game)):
        player = game.players[seat]
        player.hand_size = 0
        for deck in range(len(player.held)):
            player.held[deck] = 0
        _empty(player.payoff)
        for pile in range(PILES):
            _empty(player.discards[pile])
    for stack in range(STACKS):
        _empty(game.builds[stack])
    _empty(game.cleared)
    game.stock_size = card_count(game)
    for place in range(card_count(game)):
        game.stock[place] = nth_card(game, place)


@jit.small
def seed_generator(game: GameState, seed: np.uint64) -> None:
    game.generator = derive(seed, DEAL, 0)


@jit.small
def _highest_top(game: GameState) -> int:
    """The seat whose payoff top has the highest rank, or `NOBODY` if two share it."""
    highest, its_rank = NOBODY, 0
    for seat in range(seat_count(game)):
        rank = rank_of(game.players[seat].payoff.top)
        if rank >= its_rank:
            highest, its_rank = seat if rank > its_rank else NOBODY, rank
    return highest


@jit.small
def _try_deal(game: GameState) -> bool:
    """Tells whether the deal stands. Bonus Kings can use up a payoff pile, or a tight stock."""
    _gather_cards(game)
    shuffle_stock(game)
    for seat in range(seat_count(game)):
        for _ in range(game.rules.payoff_size):
            push(game, game.players[seat].payoff, take_from_stock(game))
        turn_up_payoff(game, game.players[seat])
        if game.players[seat].payoff.size == 0:
            return False
    if game.rules.high_card_starts and _highest_top(game) == NOBODY:
        return False
    for seat in range(seat_count(game)):
        fill_hand(game, game.players[seat])
        if game.players[seat].hand_size == 0:
            return False
    by_card = game.rules.high_card_starts
    game.to_move = _highest_top(game) if by_card else random_below(game, seat_count(game))
    return True


@jit
def deal(game: GameState, seed: np.uint64) -> None:
    """Start a game under the switches that the record holds."""
    seed_generator(game, seed)
    while not _try_deal(game):
        pass
    game.status = PLAYING
