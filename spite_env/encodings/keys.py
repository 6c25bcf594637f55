"""What a player sees, as one number. The two copies of a card count as the same."""

import numpy as np

from spite_env.engine.generator import scramble
from spite_env.engine.hidden import open_cards
from spite_env.engine.state import (
    MAX_DECKS,
    PILES,
    STACKS,
    SUITS,
    GameState,
    PlayerState,
    card_beneath,
    rank_of,
    seat_count,
    suit_bit,
)
from spite_env.jit import jit
from spite_env.jit.bits import lowest

_ODD = np.uint64(0xD1342543DE82EF95)


@jit.small
def _with_pile(key: np.uint64, game: GameState, card: int, size: int, seen: int) -> np.uint64:
    key += np.uint64(size << 8 | seen)
    for _ in range(seen):
        key = (key ^ key >> np.uint64(29)) * _ODD + np.uint64(
            rank_of(card) << 4 | suit_bit(game, card)
        )
        card = card_beneath(game, card)
    return scramble(key)


@jit.small
def _with_held(key: np.uint64, game: GameState, player: PlayerState, shown: int) -> np.uint64:
    """A sum, so that their order counts for nothing."""
    key += np.uint64(player.hand_size)
    for deck in range(len(player.held)):
        cards, has_suits = player.held[deck] & shown, deck < MAX_DECKS and not game.rules.numbered
        while cards:
            place, cards = lowest(cards), cards & cards - 1
            key += scramble(np.uint64(place // SUITS << 4 | has_suits << place % SUITS))
    return scramble(key)


@jit
def view_key(game: GameState, seat: int) -> np.uint64:
    key = scramble(np.uint64(game.stock_size << 8 | game.to_move))
    for owner in range(seat_count(game)):
        player = game.players[owner]
        key = _with_held(key, game, player, -1 if owner == seat else open_cards(game))
        key = _with_pile(key, game, player.payoff.top, player.payoff.size, player.payoff_seen)
        for index in range(PILES):
            pile = player.discards[index]
            key = _with_pile(key, game, pile.top, pile.size, pile.size)
    for index in range(STACKS):
        pile = game.builds[index]
        key = _with_pile(key, game, pile.top, pile.size, pile.size)
    return _with_pile(key, game, game.cleared.top, game.cleared.size, game.cleared.size)
