"""Dealing a game."""

import numpy as np

from spite_env.engine.generator import DEAL, derive, random_below, shuffle_stock
from spite_env.engine.moves import fill_hand, turn_up_payoff
from spite_env.engine.state import (
    ACE,
    CARDS,
    NO_CARD,
    PILES,
    PLAYERS,
    PLAYING,
    STACKS,
    GameState,
    PileState,
    push,
    rank_of,
    take_from_stock,
)
from spite_env.jit import jit

FIRST_CARD = 8 * ACE


@jit.small
def _empty(pile: PileState) -> None:
    pile.top, pile.size = NO_CARD, 0


@jit
def _gather_cards(game: GameState) -> None:
    for seat in range(PLAYERS):
        player = game.players[seat]
        player.held[0] = player.held[1] = player.hand_size = 0
        _empty(player.payoff)
        for pile in range(PILES):
            _empty(player.discards[pile])
    for stack in range(STACKS):
        _empty(game.builds[stack])
    _empty(game.cleared)
    game.stock_size = CARDS
    for place in range(CARDS):
        game.stock[place] = FIRST_CARD + place


@jit.small
def seed_generator(game: GameState, seed: np.uint64) -> None:
    game.generator = derive(seed, DEAL, 0)


@jit
def deal(game: GameState, seed: np.uint64) -> None:
    """Start a game under the switches that the record holds."""
    seed_generator(game, seed)
    while True:
        _gather_cards(game)
        shuffle_stock(game)
        for seat in range(PLAYERS):
            for _ in range(game.rules.payoff_size):
                push(game, game.players[seat].payoff, take_from_stock(game))
            turn_up_payoff(game, game.players[seat])
        first, second = game.players[0].payoff.top, game.players[1].payoff.top
        tied = game.rules.high_card_starts and rank_of(first) == rank_of(second)
        if first != NO_CARD and second != NO_CARD and not tied:
            break
    for seat in range(PLAYERS):
        fill_hand(game, game.players[seat])
    game.to_move = second > first if game.rules.high_card_starts else random_below(game, PLAYERS)
    game.status = PLAYING
