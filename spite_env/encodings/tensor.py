"""The observation tensor: the layout of its sections, and the encoder that fills them."""

from types import MappingProxyType
from typing import Any

import numpy as np

from spite_env.encodings.layout import Entry, Layout, clear, of_one_seat, put
from spite_env.engine.state import (
    ACE,
    HAND_SIZE,
    KING,
    MAX_CARD_NUMBERS,
    MAX_CARDS,
    NO_CARD,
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
    suit_bit,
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
_COPY_SHARE = _IS_CARD * PER_COPY
_COLUMN = np.maximum(_RANK - 1, 0).astype(np.uint8)


@jit.small
def _put_size(out: np.ndarray, index: int, cards: int) -> None:
    put(out, index, _SHARE_OF_CARDS[unsigned(cards)])


@jit.small
def put_rank(out: np.ndarray, first: int, card: int) -> None:
    """Mark a card among 13 columns. A missing card writes a 0 over the Ace."""
    put(out, first + _COLUMN[unsigned(card)], _IS_CARD[unsigned(card)])


@jit.small
def _shown_suit(game: GameState, card: int) -> int:
    return suit_bit(game, card) * (card != NO_CARD)


@jit.small
def write_hand(game: GameState, seat: int, at: int, in_suit_at: int, out: np.ndarray) -> None:
    player, target = player_at(game, seat), player_at(game, seat_after(game, seat, 1)).payoff.top
    ranks, suit = ranks_in(hand_cards(game, player)), _shown_suit(game, target)
    while ranks:
        rank, ranks = lowest(ranks) // SUITS, ranks & ranks - 1
        put(out, at + rank - ACE, np.float32(count_held(player, rank)) * PER_HAND_CARD)
        if not is_wide(game) or suit:
            put(out, in_suit_at + rank - ACE, suits_held(player, rank) & suit != 0)


@jit.small
def _write_payoff(
    game: GameState, player: PlayerState, at: Any, side: int, out: np.ndarray
) -> None:
    card = player.payoff.top
    _put_size(out, at.payoff_sizes + side, player.payoff.size)
    put(out, at.payoff_suits + side * SUITS + suit_of(card), _shown_suit(game, card) != 0)
    for depth in range(PAYOFF_DEPTH):
        seen = card * (depth < player.payoff_seen)
        put_rank(out, at.payoff_ranks + (side * PAYOFF_DEPTH + depth) * RANKS, seen)
        card = card_beneath(game, card)


@jit.small
def _write_pile(
    game: GameState, pile: PileState, suit: int, at: Any, place: int, out: np.ndarray
) -> int:
    """All but its rest, of which this tells the top card."""
    card = pile.top
    _put_size(out, at.discard_sizes + place, pile.size)
    if not is_wide(game) or suit:
        put(out, at.discard_in_suit + place, _shown_suit(game, card) & suit != 0)
    for depth in range(DISCARD_DEPTH):
        put_rank(out, at.discard_ranks + (place * DISCARD_DEPTH + depth) * RANKS, card)
        card = card_beneath(game, card)
    return card


@jit.small
def _count_in_rest(game: GameState, card: int, first: int, out: np.ndarray) -> int:
    """Tells the card beneath. A pile that has run out adds nothing."""
    out[unsigned(first + _COLUMN[unsigned(card)])] += _COPY_SHARE[unsigned(card)]
    return card_beneath(game, card)


@jit.small
def _write_discards(
    game: GameState, player: PlayerState, suit: int, at: Any, side: int, out: np.ndarray
) -> None:
    piles, place = player.discards, side * PILES
    a = _write_pile(game, piles[0], suit, at, place, out)
    b = _write_pile(game, piles[1], suit, at, place + 1, out)
    c = _write_pile(game, piles[2], suit, at, place + 2, out)
    d = _write_pile(game, piles[3], suit, at, place + 3, out)
    rest, depth = at.discard_rest + place * RANKS, 0
    while a | b | c | d:  # Side by side, as each pile waits for its next card.
        a = _count_in_rest(game, a, rest, out)
        b = _count_in_rest(game, b, rest + RANKS, out)
        c = _count_in_rest(game, c, rest + 2 * RANKS, out)
        d = _count_in_rest(game, d, rest + 3 * RANKS, out)
        depth += 1
    if is_wide(game) and depth > COPIES:
        for index in range(rest, rest + PILES * RANKS):
            put(out, index, min(out[unsigned(index)], ONE))


@jit.small
def _write_player(game: GameState, seat: int, at: Any, side: int, out: np.ndarray) -> None:
    """`at` has the offsets of the tensor, or of a further seat's block."""
    player, target = player_at(game, seat), player_at(game, seat_after(game, seat, 1)).payoff.top
    put(out, at.hand_sizes + side, np.float32(player.hand_size) * PER_HAND_CARD)
    if game.rules.bonus_kings:
        kings = min(count_held(player, KING), COPIES)
        put(out, at.bonus_kings + side, np.float32(kings) * PER_COPY)
    _write_payoff(game, player, at, side, out)
    _write_discards(game, player, _shown_suit(game, target), at, side, out)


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
