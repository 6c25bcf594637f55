"""The observation tensor: the layout of its sections, and the encoder that fills them."""

from types import MappingProxyType
from typing import Any

import numpy as np

from spite_env.encodings.layout import Entry, Layout, clear, put
from spite_env.engine.state import (
    CARD_NUMBERS,
    CARDS,
    DECKS,
    HAND_SIZE,
    KING,
    NO_CARD,
    PILES,
    PLAYERS,
    PLAYING,
    QUEEN,
    RANKS,
    STACKS,
    SUITS,
    GameState,
    PlayerState,
    card_beneath,
    count_held,
    hand_cards,
    player_at,
    suit_of,
    unsigned,
)
from spite_env.jit import jit
from spite_env.jit.bits import lowest

PAYOFF_DEPTH = 3
DISCARD_DEPTH = 3
COPIES = DECKS * SUITS


# Where the first axis has length 2, the observer comes first and the opponent second.
SECTIONS = {
    "hand": Entry((RANKS,), "cards in hand of each rank, Ace to King, / 5"),
    "hand_in_suit": Entry(
        (RANKS,), "1 for each rank in hand in the suit of the opponent's payoff top"
    ),
    "hand_sizes": Entry((PLAYERS,), "cards in each hand, / 5"),
    "bonus_kings": Entry((PLAYERS,), "Kings in each bonus pile, / 8"),
    "payoff_ranks": Entry(
        (PLAYERS, PAYOFF_DEPTH, RANKS),
        "one-hot rank of each payoff top, then of the two cards beneath it if they were seen",
    ),
    "payoff_suits": Entry((PLAYERS, SUITS), "one-hot suit of each payoff top: C, D, H, S"),
    "payoff_sizes": Entry((PLAYERS,), "cards in each payoff pile, / 104"),
    "stack_heights": Entry(
        (STACKS, QUEEN), "one-hot height of each stack, 0 to 11; zeros if it is not in use"
    ),
    "discard_ranks": Entry(
        (PLAYERS, PILES, DISCARD_DEPTH, RANKS),
        "one-hot rank of each discard pile's top three cards, top first",
    ),
    "discard_rest": Entry((PLAYERS, PILES, RANKS), "cards of each rank beneath those three, / 8"),
    "discard_sizes": Entry((PLAYERS, PILES), "cards in each discard pile, / 104"),
    "discard_in_suit": Entry(
        (PLAYERS, PILES), "1 if the pile's top has the suit of the other player's payoff top"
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

PER_COPY = np.float32(1 / COPIES)
PER_HAND_CARD = np.float32(1 / HAND_SIZE)

# Looking these up is quicker than working them out, and has no branch to guess wrong.
_SHARE_OF_CARDS = np.arange(CARDS + 1, dtype=np.float32) * np.float32(1 / CARDS)
_RANK, _SUIT = np.divmod(np.arange(CARD_NUMBERS) // DECKS, SUITS)
_IS_CARD = (_RANK > 0).astype(np.float32)
_COLUMN = np.maximum(_RANK - 1, 0).astype(np.uint8)
_NO_SUIT = SUITS
_HAS_SUIT = np.array([_IS_CARD * (suit == _SUIT) for suit in range(_NO_SUIT + 1)])


@jit.small
def _put_size(out: np.ndarray, index: int, cards: int) -> None:
    put(out, index, _SHARE_OF_CARDS[unsigned(cards)])


@jit.small
def put_rank(out: np.ndarray, first: int, card: int) -> None:
    """Mark a card among 13 columns. A missing card writes a 0 over the Ace."""
    put(out, first + _COLUMN[unsigned(card)], _IS_CARD[unsigned(card)])


@jit.small
def _add_rank(out: np.ndarray, first: int, card: int, amount: Any) -> None:
    out[unsigned(first + _COLUMN[unsigned(card)])] += amount


@jit.small
def _has_suit_of(card: int, other: int) -> np.float32:
    suit = _NO_SUIT if other == NO_CARD else suit_of(other)
    return _HAS_SUIT[unsigned(suit), unsigned(card)]


@jit.small
def write_hand(game: GameState, seat: int, at: int, in_suit_at: int, out: np.ndarray) -> None:
    player, target = player_at(game, seat), player_at(game, 1 - seat).payoff.top
    cards, twins = hand_cards(game, player), player.held[0] & player.held[1]
    while cards:
        card = DECKS * lowest(cards)
        copies = np.float32(1 + (twins >> lowest(cards) & 1))
        _add_rank(out, at, card, copies * PER_HAND_CARD)
        _add_rank(out, in_suit_at, card, _has_suit_of(card, target))
        cards &= cards - 1


@jit.small
def _write_payoff(game: GameState, player: PlayerState, side: int, out: np.ndarray) -> None:
    card = player.payoff.top
    _put_size(out, AT.payoff_sizes + side, player.payoff.size)
    put(out, AT.payoff_suits + side * SUITS + suit_of(card), _IS_CARD[unsigned(card)])
    for depth in range(PAYOFF_DEPTH):
        seen = card * (depth < player.payoff_seen)
        put_rank(out, AT.payoff_ranks + (side * PAYOFF_DEPTH + depth) * RANKS, seen)
        card = card_beneath(game, card)


@jit.small
def _write_discards(
    game: GameState, player: PlayerState, side: int, target: int, out: np.ndarray
) -> None:
    for pile in range(PILES):
        place = side * PILES + pile
        card, size = player.discards[pile].top, player.discards[pile].size
        _put_size(out, AT.discard_sizes + place, size)
        put(out, AT.discard_in_suit + place, _has_suit_of(card, target))
        for depth in range(DISCARD_DEPTH):
            put_rank(out, AT.discard_ranks + (place * DISCARD_DEPTH + depth) * RANKS, card)
            card = card_beneath(game, card)
        for _ in range(size - DISCARD_DEPTH):
            _add_rank(out, AT.discard_rest + place * RANKS, card, PER_COPY)
            card = card_beneath(game, card)


@jit
def write_tensor(game: GameState, seat: int, out: np.ndarray) -> None:
    # In two parts, because the C library clears over 2 kB with an instruction that is often slow.
    clear(out, 0, AT.discard_ranks)
    write_hand(game, seat, AT.hand, AT.hand_in_suit, out)
    clear(out, AT.discard_ranks, OBSERVATION_SIZE)
    for side in range(PLAYERS):
        player, other = player_at(game, seat ^ side), player_at(game, 1 - seat ^ side)
        bonus_kings = count_held(player, KING) * game.rules.bonus_kings
        put(out, AT.hand_sizes + side, np.float32(player.hand_size) * PER_HAND_CARD)
        put(out, AT.bonus_kings + side, np.float32(bonus_kings) * PER_COPY)
        _write_payoff(game, player, side, out)
        _write_discards(game, player, side, other.payoff.top, out)
    for stack in range(game.rules.build_stacks):
        put(out, AT.stack_heights + stack * QUEEN + game.builds[stack].size, 1)
    _put_size(out, AT.stock_size, game.stock_size)
    _put_size(out, AT.cleared_size, game.cleared.size)
    put(out, AT.to_move, (game.status == PLAYING) & (game.to_move == seat))
