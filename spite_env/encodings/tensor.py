"""The observation tensor: the layout of its sections, and the encoder that fills them."""

from types import MappingProxyType
from typing import Any

import numpy as np

from spite_env.encodings.layout import Entry, Layout, clear, of_one_seat, put
from spite_env.engine.state import (
    ACE,
    ALL_FOUR,
    HAND_SIZE,
    KING,
    MAX_CARD_NUMBERS,
    MAX_CARDS,
    MAX_DECKS,
    NO_SUIT,
    PACKS,
    PILES,
    PLAYING,
    QUEEN,
    RANKS,
    STACKS,
    SUITS,
    USUAL_CARDS,
    GameState,
    PileState,
    PlayerState,
    card_beneath,
    count_held,
    hand_cards,
    is_wide,
    player_at,
    ranks_in,
    seat_after,
    seat_count,
    suit_of,
    suits_held,
    unsigned,
)
from spite_env.jit import jit
from spite_env.jit.bits import lowest

PAYOFF_DEPTH = 3
DISCARD_DEPTH = 3
COPIES = 2 * SUITS  # Of a rank, in two decks.
SIDES = 2


# Where the first axis has length 2, the observer comes first and the opponent second. The divisors
# are those of two decks at every table, and a count beyond its divisor gives 1.
SECTIONS = {
    "hand": Entry((RANKS,), "cards in hand of each rank, Ace to King, / 5"),
    "hand_in_suit": Entry(
        (RANKS,), "1 for each rank in hand in the suit of the opponent's payoff top"
    ),
    "hand_sizes": Entry((SIDES,), "cards in each hand, / 5"),
    "bonus_kings": Entry((SIDES,), "Kings in each bonus pile, / 8"),
    "payoff_ranks": Entry(
        (SIDES, PAYOFF_DEPTH, RANKS),
        "one-hot rank of each payoff top, then of the two cards beneath it if they were seen",
    ),
    "payoff_suits": Entry((SIDES, SUITS), "one-hot suit of each payoff top: C, D, H, S"),
    "payoff_sizes": Entry((SIDES,), "cards in each payoff pile, / 104"),
    "stack_heights": Entry(
        (STACKS, QUEEN), "one-hot height of each stack, 0 to 11; zeros if it is not in use"
    ),
    "discard_ranks": Entry(
        (SIDES, PILES, DISCARD_DEPTH, RANKS),
        "one-hot rank of each discard pile's top three cards, top first",
    ),
    "discard_rest": Entry((SIDES, PILES, RANKS), "cards of each rank beneath those three, / 8"),
    "discard_sizes": Entry((SIDES, PILES), "cards in each discard pile, / 104"),
    "discard_in_suit": Entry(
        (SIDES, PILES), "1 if the pile's top has the suit of the next player's payoff top"
    ),
    "stock_size": Entry((1,), "cards in the stock, / 104"),
    "cleared_size": Entry((1,), "cards in the cleared pile, / 104"),
    "to_move": Entry((1,), "1 if the game goes on and the observer is to move"),
}
TENSOR = Layout(SECTIONS)
AT, OBSERVATION_SIZE = TENSOR.at, TENSOR.size
OBSERVATION_SECTIONS = MappingProxyType(
    {name: feature.at for name, feature in TENSOR.features().items()}
)
"""The slice of the tensor that each of its features takes, by name."""

# What each seat beyond the opponent's adds.
FURTHER_SEAT = Layout(
    of_one_seat(SECTIONS, *(name for name in SECTIONS if SECTIONS[name].shape[0] == SIDES))
    | {"to_move": Entry((), "1 if the game goes on and that seat is to move")}
)
SEAT_AT, SEAT_SIZE = FURTHER_SEAT.at, FURTHER_SEAT.size

ONE = np.float32(1)
PER_COPY = np.float32(1 / COPIES)
PER_HAND_CARD = np.float32(1 / HAND_SIZE)

# Looking these up is quicker than working them out, and has no branch to guess wrong.
_SHARE_OF_CARDS = np.arange(MAX_CARDS + 1, dtype=np.float32).clip(0, USUAL_CARDS) * np.float32(
    1 / USUAL_CARDS
)
_RANK = np.minimum(np.arange(MAX_CARD_NUMBERS) // 8 % 16, KING)
_IS_CARD = (_RANK > 0).astype(np.float32)
_COLUMN = np.maximum(_RANK - 1, 0).astype(np.uint8)
_SUIT, _SUITED = (
    np.full(MAX_CARD_NUMBERS, NO_SUIT, np.uint8),
    PACKS[-1, : MAX_DECKS * RANKS * SUITS],
)
_SUIT[_SUITED] = _SUITED // 2 % SUITS
_HAS_SUIT = np.array([(suit == _SUIT) & (suit != NO_SUIT) for suit in range(NO_SUIT + 1)], "f4")


@jit.small
def _put_size(out: np.ndarray, index: int, cards: int) -> None:
    put(out, index, _SHARE_OF_CARDS[unsigned(cards)])


@jit.small
def put_rank(out: np.ndarray, first: int, card: int) -> None:
    """Mark a card among 13 columns. A missing card writes a 0 over the Ace."""
    put(out, first + _COLUMN[unsigned(card)], _IS_CARD[unsigned(card)])


@jit.small
def _shown_suit(game: GameState, card: int) -> int:
    return NO_SUIT if is_wide(game) and game.rules.numbered else _SUIT[unsigned(card)]


@jit.small
def _put_has_suit(out: np.ndarray, index: int, card: int, suit: int) -> None:
    put(out, index, _HAS_SUIT[unsigned(suit), unsigned(card)])


@jit.small
def write_hand(game: GameState, seat: int, at: int, in_suit_at: int, out: np.ndarray) -> None:
    player, target = player_at(game, seat), player_at(game, seat_after(game, seat, 1)).payoff.top
    ranks, suit = ranks_in(hand_cards(game, player)), _shown_suit(game, target)
    while ranks:
        rank, ranks = lowest(ranks) // SUITS, ranks & ranks - 1
        put(out, at + rank - ACE, np.float32(count_held(player, rank)) * PER_HAND_CARD)
        if not is_wide(game) or suit != NO_SUIT:
            put(out, in_suit_at + rank - ACE, (suits_held(player, rank) & ALL_FOUR) >> suit & 1)


@jit.small
def _write_payoff(
    game: GameState, player: PlayerState, at: Any, side: int, out: np.ndarray
) -> None:
    card = player.payoff.top
    _put_size(out, at.payoff_sizes + side, player.payoff.size)
    _put_has_suit(
        out, at.payoff_suits + side * SUITS + suit_of(card), card, _shown_suit(game, card)
    )
    for depth in range(PAYOFF_DEPTH):
        seen = card * (depth < player.payoff_seen)
        put_rank(out, at.payoff_ranks + (side * PAYOFF_DEPTH + depth) * RANKS, seen)
        card = card_beneath(game, card)


@jit.small
def _write_pile(
    game: GameState, pile: PileState, suit: int, at: Any, place: int, out: np.ndarray
) -> None:
    card, size, rest = pile.top, pile.size, at.discard_rest + place * RANKS
    _put_size(out, at.discard_sizes + place, size)
    _put_has_suit(out, at.discard_in_suit + place, card, suit)
    for depth in range(DISCARD_DEPTH):
        put_rank(out, at.discard_ranks + (place * DISCARD_DEPTH + depth) * RANKS, card)
        card = card_beneath(game, card)
    for _ in range(size - DISCARD_DEPTH):
        index = unsigned(rest + _COLUMN[unsigned(card)])
        out[index] = min(out[index] + PER_COPY, ONE) if is_wide(game) else out[index] + PER_COPY
        card = card_beneath(game, card)


@jit.small
def _write_player(game: GameState, seat: int, at: Any, side: int, out: np.ndarray) -> None:
    """`at` has the offsets of the tensor, or of a further seat's block."""
    player, target = player_at(game, seat), player_at(game, seat_after(game, seat, 1)).payoff.top
    put(out, at.hand_sizes + side, np.float32(player.hand_size) * PER_HAND_CARD)
    if game.rules.bonus_kings:
        kings = min(count_held(player, KING), COPIES)
        put(out, at.bonus_kings + side, np.float32(kings) * PER_COPY)
    _write_payoff(game, player, at, side, out)
    suit = _shown_suit(game, target)
    for pile in range(PILES):
        _write_pile(game, player.discards[pile], suit, at, side * PILES + pile, out)


@jit.small
def tensor_size(players: int) -> int:
    return OBSERVATION_SIZE + (players - SIDES) * SEAT_SIZE


@jit
def write_tensor(game: GameState, seat: int, out: np.ndarray) -> None:
    # In parts, because the C library clears over 2 kB with an instruction that is often slow.
    clear(out, 0, AT.discard_ranks)
    write_hand(game, seat, AT.hand, AT.hand_in_suit, out)
    clear(out, AT.discard_ranks, OBSERVATION_SIZE)
    for side in range(SIDES):
        _write_player(game, seat_after(game, seat, side), AT, side, out)
    for stack in range(game.rules.build_stacks):
        put(out, AT.stack_heights + stack * QUEEN + game.builds[stack].size, 1)
    _put_size(out, AT.stock_size, game.stock_size)
    _put_size(out, AT.cleared_size, game.cleared.size)
    put(out, AT.to_move, (game.status == PLAYING) & (game.to_move == seat))
    for places in range(SIDES, seat_count(game)):
        other = seat_after(game, seat, places)
        block = out[tensor_size(places) :]
        clear(block, 0, SEAT_SIZE)
        _write_player(game, other, SEAT_AT, 0, block)
        put(block, SEAT_AT.to_move, (game.status == PLAYING) & (game.to_move == other))
