"""Dealing a game, and dealing again the cards that one player cannot see."""

import numpy as np

from spite_env.engine.generator import DEAL, RESAMPLE, derive, random_below, shuffle_stock
from spite_env.engine.moves import fill_hand, turn_up_payoff
from spite_env.engine.state import (
    ACE,
    CARDS,
    DECKS,
    KING,
    NO_CARD,
    PILES,
    PLAYERS,
    PLAYING,
    STACKS,
    SUITS,
    GameRecord,
    PileRecord,
    PlayerRecord,
    add_to_stock,
    as_set,
    hand_cards,
    hold,
    is_bonus,
    make_card,
    of_rank,
    push,
    rank_of,
    release,
    take_from_stock,
)
from spite_env.jit import jit

FIRST_CARD = 8 * ACE


@jit.small
def _empty(pile: PileRecord) -> None:
    pile.top, pile.size = NO_CARD, 0


@jit
def _gather_cards(game: GameRecord) -> None:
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
def seed_generator(game: GameRecord, seed: np.uint64) -> None:
    game.generator = derive(seed, DEAL, 0)


@jit
def deal(game: GameRecord, seed: np.uint64) -> None:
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


@jit
def _deepest_seen(game: GameRecord, player: PlayerRecord) -> int:
    card = player.payoff.top
    for _ in range(player.payoff_seen - 1):
        card = game.beneath[card]
    return card


@jit
def _gather_hidden_cards(game: GameRecord, opponent: PlayerRecord) -> None:
    """Put every hidden card in the stock, in an order that keeps no trace of where it was."""
    for rank in range(ACE, KING + 1):
        for suit in range(SUITS):
            while of_rank(hand_cards(game, opponent), rank) >> suit & 1:
                add_to_stock(game, release(game, opponent, rank, suit))
    for seat in range(PLAYERS):
        card = game.beneath[_deepest_seen(game, game.players[seat])]
        while card != NO_CARD:
            add_to_stock(game, card)
            card = game.beneath[card]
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
def resample(game: GameRecord, seat: int, seed: np.uint64) -> None:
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
