"""The record that holds one game, and how cards go on and off its piles.

A card is a number, 8 * rank + 2 * suit + deck, so each has its own. That lets a pile be just its
top card and its size: `beneath[card]` leads down through it. The third and fourth decks start 128
higher. Jokers are the Kings of the fourth, and then of a fifth, whose two lie just beyond those.
So a card is one byte at every table. The suit of a joker counts for nothing.

A set of cards is an integer with four bits a rank, one for each suit.

There are two types of record, and Numba compiles each function for both. In the usual one, for two
players and two plain decks, `is_wide` is a constant, so the wider tables cost it nothing.
"""

import itertools
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from spite_env.jit import jit
from spite_env.jit.bits import count, lowest

ACE, QUEEN, KING = 1, 12, 13
RANKS, SUITS, STACKS, PILES, HAND_SIZE = 13, 4, 4, 4, 5
MAX_PLAYERS, MAX_DECKS, MAX_JOKERS = 6, 3, 2
USUAL_CARDS, MAX_CARDS = 104, 162
NO_CARD = 0  # The top of an empty pile. Its rank is 0, which fits nowhere.
NO_SUIT = SUITS  # A joker's.
NOBODY = -1
PLAYING, WON, STALEMATE = range(3)

ALL_FOUR = 0b1111
FIRST_OF_EACH_RANK = sum(1 << (4 * rank) for rank in range(ACE, KING + 1))
EACH_FOURTH = FIRST_OF_EACH_RANK | 1  # Times four bits, it repeats them for every source.
KINGS = ALL_FOUR << (4 * KING)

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
        ("passes", np.bool_),
        ("players", np.int8),
        ("decks", np.int8),
        ("jokers", np.int8),
        ("numbered", np.bool_),
    ],
    align=True,
)


def _game_state(
    seats: int, decks: int, cards: int, card_numbers: int, card: type, number: type
) -> np.dtype:
    pile = np.dtype([("top", card), ("size", number)], align=True)
    player = [
        # The hand and the bonus Kings, as a set for each deck. Kings are never in both.
        ("held", np.int64, (decks,)),
        ("hand_size", number),
        ("payoff_seen", number),
        ("payoff", pile),
        ("discards", pile, (PILES,)),
    ]
    game = [
        ("generator", np.uint64),
        ("players", np.dtype(player, align=True), (seats,)),
        ("rules", SWITCHES),
        ("status", np.int8),
        ("to_move", np.int8),
        ("stock_size", number),
        ("builds", pile, (STACKS,)),
        ("cleared", pile),
        ("beneath", card, (card_numbers,)),
        ("stock", card, (cards,)),
    ]
    return np.dtype(game, align=True)


USUAL_CARD_NUMBERS = 8 * (KING + 1)
FIFTH_DECK, MAX_CARD_NUMBERS = 128 + USUAL_CARD_NUMBERS, 256
USUAL_GAME = _game_state(2, 2, USUAL_CARDS, USUAL_CARD_NUMBERS, np.int8, np.int8)
WIDE_GAME = _game_state(MAX_PLAYERS, MAX_DECKS + 2, MAX_CARDS, MAX_CARD_NUMBERS, np.uint8, np.int16)


def for_each_game_type(fields: Callable[[np.dtype], list[Any]]) -> dict[np.dtype, np.dtype]:
    """A record that holds games, or their cards, also has two types: these, by the game's."""
    return {game: np.dtype(fields(game), align=True) for game in (USUAL_GAME, WIDE_GAME)}


DECK_OFFSETS = np.array([0, 1, 128, 129, 128 + 8])


def _packs(decks: int) -> list[int]:
    """Their cards by rank and suit, with all the jokers that there can be at the end."""
    cards = list(itertools.product(range(ACE, KING + 1), range(SUITS), range(decks)))
    cards += [(KING, n % SUITS, MAX_DECKS + n // SUITS) for n in range(MAX_DECKS * MAX_JOKERS)]
    numbers = [8 * rank + 2 * suit + DECK_OFFSETS[deck] for rank, suit, deck in cards]
    return numbers + [NO_CARD] * (MAX_CARDS - len(numbers))


PACKS = np.array([_packs(decks) for decks in range(MAX_DECKS + 1)], np.uint8)  # By their number.

# Records of the types above. Their fields are known to Numba, but not to type checkers.
GameState: TypeAlias = Any
PlayerState: TypeAlias = Any
PileState: TypeAlias = Any


@jit.small
def is_wide(game: GameState) -> bool:
    return len(game.players) > 2


@jit.small
def seat_count(game: GameState) -> int:
    return game.rules.players if is_wide(game) else 2


@jit.small
def card_count(game: GameState) -> int:
    return game.rules.decks * (RANKS * SUITS + game.rules.jokers) if is_wide(game) else USUAL_CARDS


@jit.small
def nth_card(game: GameState, index: int) -> int:
    """Of the cards in play, by rank and suit."""
    return PACKS[unsigned(game.rules.decks), unsigned(index)] if is_wide(game) else 8 * ACE + index


@jit.small
def rank_of(card: int) -> int:
    return (card >> 3 & 15) - (card >= FIFTH_DECK)


@jit.small
def suit_of(card: int) -> int:
    """Of a card that has one."""
    return (card >> 1) & 3


@jit.small
def deck_of(game: GameState, card: int) -> int:
    return (card & 1) + 2 * ((card >> 7) + (card >= FIFTH_DECK)) if is_wide(game) else card & 1


@jit.small
def suit_bit(game: GameState, card: int) -> int:
    """The card's suit as a set of suits, which is empty for a joker or a numbered card."""
    has_none = is_wide(game) and game.rules.numbered | (deck_of(game, card) >= MAX_DECKS)
    return (not has_none) << suit_of(card)


@jit.small
def as_set(card: int) -> int:
    return 1 << ((card >> 1) - SUITS * (card >= FIFTH_DECK) & 63)


@jit.small
def of_rank(four_a_rank: int, rank: int) -> int:
    """The four bits that a set has for one rank."""
    return (four_a_rank >> (4 * rank)) & ALL_FOUR


@jit.small
def at_rank(four_bits: int, rank: int) -> int:
    """The opposite of `of_rank`: a set that has only these bits, for that rank."""
    return four_bits << (4 * rank)


@jit.small
def cards_of_deck(game: GameState, deck: int) -> int:
    """The set of those that are in play."""
    if is_wide(game) and deck >= game.rules.decks:
        jokers = game.rules.decks * game.rules.jokers - SUITS * (deck - MAX_DECKS)
        return at_rank((1 << max(min(jokers, SUITS), 0)) - 1, KING) * (deck >= MAX_DECKS)
    return FIRST_OF_EACH_RANK * ALL_FOUR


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
def seat_after(game: GameState, seat: int, places: int) -> int:
    """The seat that moves so many turns later, up to a whole round."""
    if not is_wide(game):
        return seat ^ places & 1
    return seat + places - game.rules.players * (seat + places >= game.rules.players)


@jit.small
def player_after(game: GameState, places: int) -> PlayerState:
    """Counted from the mover."""
    return player_at(game, seat_after(game, game.to_move, places))


@jit.small
def next_player(game: GameState) -> PlayerState:
    """The one whom the rules call the opponent."""
    return player_after(game, 1)


@jit.small
def chief_rival(game: GameState, seat: int) -> int:
    """The other seat with the fewest payoff cards, and of those the first to move after it."""
    chief = seat_after(game, seat, 1)
    for places in range(2, seat_count(game)):
        other = seat_after(game, seat, places)
        if player_at(game, other).payoff.size < player_at(game, chief).payoff.size:
            chief = other
    return chief


@jit.small
def lead_of(game: GameState, seat: int) -> int:
    """In payoff cards, over the other seat that has the fewest."""
    return player_at(game, chief_rival(game, seat)).payoff.size - player_at(game, seat).payoff.size


@jit.small
def lead(game: GameState) -> int:
    return lead_of(game, game.to_move)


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
    cards = 0
    for deck in range(len(player.held)):
        cards |= player.held[deck]
    return cards


@jit.small
def count_among(sets: np.ndarray, cards: int) -> int:
    """How many of those cards are in the sets, of which each deck has one."""
    found = 0
    for deck in range(len(sets)):
        found += count(sets[deck] & cards)
    return found


@jit.small
def suits_held(player: PlayerState, rank: int) -> int:
    """A bit for each suit in which the rank is held, and that of `NO_SUIT` for a joker."""
    suited = jokers = 0
    for deck in range(len(player.held)):
        suited |= player.held[deck] * (deck < MAX_DECKS)
        jokers |= player.held[deck] * (deck >= MAX_DECKS)
    return of_rank(suited, rank) | (of_rank(jokers, rank) != 0) << NO_SUIT


@jit.small
def hand_cards(game: GameState, player: PlayerState) -> int:
    return held_cards(player) & ~KINGS if game.rules.bonus_kings else held_cards(player)


@jit.small
def count_held(player: PlayerState, rank: int) -> int:
    return count_among(player.held, at_rank(ALL_FOUR, rank))


@jit.small
def is_bonus(game: GameState, card: int) -> bool:
    return game.rules.bonus_kings & (rank_of(card) == KING)


@jit.small
def hold(game: GameState, player: PlayerState, card: int) -> None:
    """Put a card in the hand, or in the bonus pile if that is where it belongs."""
    player.held[unsigned(deck_of(game, card))] |= as_set(card)
    player.hand_size += not is_bonus(game, card)


@jit.small
def _find_held(game: GameState, player: PlayerState, rank: int, suit: int) -> tuple[int, int]:
    """The first deck that has such a card, and its place in that deck's set."""
    if not is_wide(game):
        return int(player.held[0] >> SUITS * rank + suit & 1 == 0), SUITS * rank + suit
    suits = ALL_FOUR if game.rules.numbered or suit == NO_SUIT else 1 << suit
    found = 0  # Four bits for each deck.
    for deck in range(len(player.held)):
        found |= at_rank(of_rank(player.held[deck], rank), deck)
    found &= suits * EACH_FOURTH
    if not game.rules.numbered and suit == NO_SUIT:
        found &= at_rank(-1, MAX_DECKS)
    return lowest(found) >> 2, SUITS * rank + (lowest(found) & 3)


@jit.small
def release(game: GameState, player: PlayerState, rank: int, suit: int) -> int:
    """Take a card out of the hand or the bonus pile. With numbered cards, any of that rank."""
    deck, place = _find_held(game, player, rank, suit)
    player.held[unsigned(deck)] ^= 1 << place
    card = 2 * place + (DECK_OFFSETS[unsigned(deck)] if is_wide(game) else deck)
    player.hand_size -= not (game.rules.bonus_kings & (rank == KING))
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
