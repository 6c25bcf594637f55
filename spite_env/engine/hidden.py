"""The cards that a player cannot see: dealing them anew, or cutting them out."""

import numpy as np

from spite_env.engine.generator import RESAMPLE, derive, random_below, shuffle_stock
from spite_env.engine.state import (
    KINGS,
    NO_CARD,
    GameState,
    PlayerState,
    add_to_stock,
    as_set,
    card_count,
    deck_of,
    hold,
    is_bonus,
    nth_card,
    player_after,
    player_at,
    seat_after,
    seat_count,
    take_from_stock,
)
from spite_env.jit import jit
from spite_env.jit.records import copy_of


@jit.small
def open_cards(game: GameState) -> int:
    """Those that all can see a player hold."""
    return KINGS if game.rules.bonus_kings else 0


@jit
def _deepest_seen(game: GameState, player: PlayerState) -> int:
    card = player.payoff.top
    for _ in range(player.payoff_seen - 1):
        card = game.beneath[card]
    return card


@jit
def _gather_unseen_payoffs(game: GameState) -> None:
    for seat in range(seat_count(game)):
        card = game.beneath[_deepest_seen(game, game.players[seat])]
        while card != NO_CARD:
            add_to_stock(game, card)
            card = game.beneath[card]


@jit
def _gather_hidden_cards(game: GameState, seat: int) -> None:
    """Put every hidden card in the stock, in an order that keeps no trace of where it was."""
    hidden = copy_of(game.players[0]).held
    for deck in range(len(hidden)):
        hidden[deck] = 0
        for places in range(1, seat_count(game)):
            held = player_at(game, seat_after(game, seat, places)).held
            hidden[deck] |= held[deck] & ~open_cards(game)
            held[deck] &= open_cards(game)
    _gather_unseen_payoffs(game)
    while game.stock_size > 0:
        card = take_from_stock(game)
        hidden[deck_of(game, card)] |= as_set(card)
    for index in range(card_count(game)):
        card = nth_card(game, index)
        if hidden[deck_of(game, card)] & as_set(card):
            add_to_stock(game, card)


@jit
def resample(game: GameState, seat: int, seed: np.uint64) -> None:
    """Deal the cards hidden from a seat anew, every legal arrangement being equally likely."""
    _gather_hidden_cards(game, seat)
    game.generator = derive(seed, RESAMPLE, 0)
    for places in range(1, seat_count(game)):
        other = player_at(game, seat_after(game, seat, places))
        hand_size, other.hand_size = other.hand_size, 0
        while other.hand_size < hand_size:
            place = random_below(game, game.stock_size)
            if not is_bonus(game, game.stock[place]):
                hold(game, other, game.stock[place])
                game.stock[place] = take_from_stock(game)
    shuffle_stock(game)
    for owner in range(seat_count(game)):
        player = game.players[owner]
        card = _deepest_seen(game, player)
        for _ in range(player.payoff.size - player.payoff_seen):
            game.beneath[card] = take_from_stock(game)
            card = game.beneath[card]
        game.beneath[card] = NO_CARD


@jit
def redeal_face_down(game: GameState, recycled: np.ndarray, seed: np.uint64) -> None:
    """Deal anew what no player has seen. Cards flagged as recycled stay in the stock."""
    _gather_unseen_payoffs(game)
    game.generator = derive(seed, RESAMPLE, 0)
    for owner in range(seat_count(game)):
        player = game.players[owner]
        card = _deepest_seen(game, player)
        for _ in range(player.payoff.size - player.payoff_seen):
            place = random_below(game, game.stock_size)
            while recycled[game.stock[place]]:
                place = random_below(game, game.stock_size)
            game.beneath[card] = game.stock[place]
            game.stock[place] = take_from_stock(game)
            card = game.beneath[card]
        game.beneath[card] = NO_CARD
    shuffle_stock(game)


@jit
def blind(game: GameState) -> None:
    """Cut out all that the player to move cannot see. The piles keep their sizes."""
    for seat in range(seat_count(game)):
        player = game.players[seat]
        card = _deepest_seen(game, player)
        while card != NO_CARD:
            game.beneath[card], card = NO_CARD, game.beneath[card]
        if player.payoff_seen == 0:
            player.payoff.top = NO_CARD
    for place in range(len(game.stock)):
        game.stock[place] = NO_CARD
    game.generator = 0
    _drop_other_hands(game)


@jit.small
def cut_off(game: GameState) -> None:
    """A quick `blind` for code that leaves the stock alone: no pile leads to a hidden card."""
    for seat in range(seat_count(game)):
        game.beneath[_deepest_seen(game, game.players[seat])] = NO_CARD
    _drop_other_hands(game)


@jit.small
def _drop_other_hands(game: GameState) -> None:
    for places in range(1, seat_count(game)):
        held = player_after(game, places).held
        for deck in range(len(held)):
            held[deck] &= open_cards(game)
