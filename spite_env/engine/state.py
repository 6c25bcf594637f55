"""The record that holds one game, and how cards go on and off its piles.

A card is a number, 8 * rank + 2 * suit + deck, so each of the 104 has its own. That lets a pile be
just its top card and its size: `beneath[card]` leads down through it.

A set of cards is an integer with four bits a rank, one for each suit.
"""

from typing import Any, TypeAlias

import numpy as np

from spite_env.jit import jit
from spite_env.jit.bits import count

ACE, QUEEN, KING = 1, 12, 13
RANKS, SUITS, DECKS, CARDS = 13, 4, 2, 104
PLAYERS, STACKS, PILES, HAND_SIZE = 2, 4, 4, 5
NO_CARD = 0  # The top of an empty pile. Its rank is 0, which fits nowhere.
CARD_NUMBERS = 8 * (KING + 1)
PLAYING, WON, STALEMATE = range(3)

ALL_FOUR = 0b1111
FIRST_OF_EACH_RANK = sum(1 << (4 * rank) for rank in range(ACE, KING + 1))
EACH_FOURTH = FIRST_OF_EACH_RANK | 1  # Times four bits, it repeats them for every source.
KINGS = ALL_FOUR << (4 * KING)

PILE = np.dtype([("top", np.int8), ("size", np.int8)], align=True)
PLAYER = np.dtype(
    [
        # The hand and the bonus Kings, as a set for each deck. Kings are never in both.
        ("held", np.int64, (DECKS,)),
        ("hand_size", np.int8),
        ("payoff_seen", np.int8),
        ("payoff", PILE),
        ("discards", PILE, (PILES,)),
    ],
    align=True,
)
SWITCHES = np.dtype(
    [
        ("payoff_size", np.int8),
        ("build_stacks", np.int8),
        ("high_card_starts", np.bool_),
        ("king_as_ace", np.bool_),
        ("bonus_kings", np.bool_),
        ("forced_aces", np.bool_),
        ("discard_all", np.bool_),
        ("malice_plays", np.bool_),
        ("recycle_at_once", np.bool_),
        ("fewer_cards_win", np.bool_),
    ],
    align=True,
)
GAME_STATE = np.dtype(
    [
        ("generator", np.uint64),
        ("players", PLAYER, (PLAYERS,)),
        ("rules", SWITCHES),
        ("status", np.int8),
        ("to_move", np.int8),
        ("stock_size", np.int8),
        ("builds", PILE, (STACKS,)),
        ("cleared", PILE),
        ("beneath", np.int8, (CARD_NUMBERS,)),
        ("stock", np.int8, (CARDS,)),
    ],
    align=True,
)

# Records of the types above. Their fields are known to Numba, but not to type checkers.
GameState: TypeAlias = Any
PlayerState: TypeAlias = Any
PileState: TypeAlias = Any


@jit.small
def make_card(rank: int, suit: int, deck: int) -> int:
    return 8 * rank + 2 * suit + deck


@jit.small
def rank_of(card: int) -> int:
    return card >> 3


@jit.small
def suit_of(card: int) -> int:
    return (card >> 1) & 3


@jit.small
def as_set(card: int) -> int:
    return 1 << (card >> 1)


@jit.small
def of_rank(four_a_rank: int, rank: int) -> int:
    """The four bits that a set has for one rank."""
    return (four_a_rank >> (4 * rank)) & ALL_FOUR


@jit.small
def at_rank(four_bits: int, rank: int) -> int:
    """The opposite of `of_rank`: a set that has only these bits, for that rank."""
    return four_bits << (4 * rank)


@jit.small
def ranks_in(cards: int) -> int:
    """A set with the first bit of each rank that occurs among the cards."""
    cards |= cards >> 2
    return (cards | cards >> 1) & FIRST_OF_EACH_RANK


@jit.small
def unsigned(index: int) -> np.uint64:
    """As an index on a hot path, this skips the test for counting from the end."""
    return np.uint64(index)


@jit.small
def player_at(game: GameState, seat: int) -> PlayerState:
    return game.players[unsigned(seat)]


@jit.small
def mover(game: GameState) -> PlayerState:
    return player_at(game, game.to_move)


@jit.small
def waiting_player(game: GameState) -> PlayerState:
    return player_at(game, 1 - game.to_move)


@jit.small
def lead(game: GameState) -> int:
    """The mover's, in payoff cards."""
    return waiting_player(game).payoff.size - mover(game).payoff.size


@jit.small
def card_beneath(game: GameState, card: int) -> int:
    return game.beneath[unsigned(card)]


@jit.small
def push(game: GameState, pile: PileState, card: int) -> None:
    game.beneath[unsigned(card)] = pile.top
    pile.top = card
    pile.size += 1


@jit.small
def pop(game: GameState, pile: PileState) -> int:
    card = pile.top
    pile.top = card_beneath(game, card)
    pile.size -= 1
    return card


@jit.small
def held_cards(player: PlayerState) -> int:
    return player.held[0] | player.held[1]


@jit.small
def hand_cards(game: GameState, player: PlayerState) -> int:
    return held_cards(player) & ~KINGS if game.rules.bonus_kings else held_cards(player)


@jit.small
def count_held(player: PlayerState, rank: int) -> int:
    return count(of_rank(player.held[0], rank)) + count(of_rank(player.held[1], rank))


@jit.small
def is_bonus(game: GameState, card: int) -> bool:
    return game.rules.bonus_kings & (rank_of(card) == KING)


@jit.small
def hold(game: GameState, player: PlayerState, card: int) -> None:
    """Put a card in the hand, or in the bonus pile if that is where it belongs."""
    player.held[card & 1] |= as_set(card)
    player.hand_size += not is_bonus(game, card)


@jit.small
def release(game: GameState, player: PlayerState, rank: int, suit: int) -> int:
    """Take a card out of the hand or the bonus pile."""
    card = make_card(rank, suit, 0)
    card += (player.held[0] & as_set(card)) == 0
    player.held[card & 1] ^= as_set(card)
    player.hand_size -= not is_bonus(game, card)
    return card


@jit.small
def add_to_stock(game: GameState, card: int) -> None:
    game.stock[unsigned(game.stock_size)] = card
    game.stock_size += 1


@jit.small
def take_from_stock(game: GameState) -> int:
    game.stock_size -= 1
    return game.stock[unsigned(game.stock_size)]


@jit.small
def can_draw(game: GameState) -> bool:
    return game.stock_size + game.cleared.size > 0
