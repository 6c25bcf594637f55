"""The cards that a player cannot see: dealing them anew, or cutting them out."""

import numpy as np

from spite_env.engine.generator import RESAMPLE, derive, random_below, shuffle_stock
from spite_env.engine.state import (
    ACE,
    CARDS,
    DECKS,
    KING,
    KINGS,
    NO_CARD,
    PLAYERS,
    SUITS,
    GameState,
    PlayerState,
    add_to_stock,
    as_set,
    hand_cards,
    hold,
    is_bonus,
    make_card,
    of_rank,
    release,
    take_from_stock,
    waiting_player,
)
from spite_env.jit import jit


@jit
def _deepest_seen(game: GameState, player: PlayerState) -> int:
    card = player.payoff.top
    for _ in range(player.payoff_seen - 1):
        card = game.beneath[card]
    return card


@jit
def _gather_unseen_payoffs(game: GameState) -> None:
    for seat in range(PLAYERS):
        card = game.beneath[_deepest_seen(game, game.players[seat])]
        while card != NO_CARD:
            add_to_stock(game, card)
            card = game.beneath[card]


@jit
def _gather_hidden_cards(game: GameState, opponent: PlayerState) -> None:
    """Put every hidden card in the stock, in an order that keeps no trace of where it was."""
    for rank in range(ACE, KING + 1):
        for suit in range(SUITS):
            while of_rank(hand_cards(game, opponent), rank) >> suit & 1:
                add_to_stock(game, release(game, opponent, rank, suit))
    _gather_unseen_payoffs(game)
    first_deck = second_deck = 0
    while game.stock_size > 0:
        card = take_from_stock(game)
        if card % DECKS == 0:
            first_deck |= as_set(card)
        else:
            second_deck |= as_set(card)
    for rank in range(ACE, KING + 1):
        for suit in range(SUITS):
            for deck, cards in enumerate((first_deck, second_deck)):
                if of_rank(cards, rank) >> suit & 1:
                    add_to_stock(game, make_card(rank, suit, deck))


@jit
def resample(game: GameState, seat: int, seed: np.uint64) -> None:
    """Deal the cards hidden from a seat anew, every legal arrangement being equally likely."""
    opponent = game.players[1 - seat]
    hand_size = opponent.hand_size
    _gather_hidden_cards(game, opponent)
    game.generator = derive(seed, RESAMPLE, 0)
    while opponent.hand_size < hand_size:
        place = random_below(game, game.stock_size)
        if not is_bonus(game, game.stock[place]):
            hold(game, opponent, game.stock[place])
            game.stock[place] = take_from_stock(game)
    shuffle_stock(game)
    for owner in range(PLAYERS):
        player = game.players[owner]
        card = _deepest_seen(game, player)
        for _ in range(player.payoff.size - player.payoff_seen):
            game.beneath[card] = take_from_stock(game)
            card = game.beneath[card]
        game.beneath[card] = NO_CARD


@jit
def redeal_face_down(game: GameState, recycled: np.ndarray, seed: np.uint64) -> None:
    """Deal anew what neither player has seen. Cards flagged as recycled stay in the stock."""
    _gather_unseen_payoffs(game)
    game.generator = derive(seed, RESAMPLE, 0)
    for owner in range(PLAYERS):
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
    for seat in range(PLAYERS):
        player = game.players[seat]
        card = _deepest_seen(game, player)
        while card != NO_CARD:
            game.beneath[card], card = NO_CARD, game.beneath[card]
        if player.payoff_seen == 0:
            player.payoff.top = NO_CARD
    for place in range(CARDS):
        game.stock[place] = NO_CARD
    game.generator = 0
    _drop_other_hand(game)


@jit.small
def cut_off(game: GameState) -> None:
    """A quick `blind` for code that leaves the stock alone: no pile leads to a hidden card."""
    for seat in range(PLAYERS):
        game.beneath[_deepest_seen(game, game.players[seat])] = NO_CARD
    _drop_other_hand(game)


@jit.small
def _drop_other_hand(game: GameState) -> None:
    for deck in range(DECKS):
        waiting_player(game).held[deck] &= KINGS if game.rules.bonus_kings else 0
