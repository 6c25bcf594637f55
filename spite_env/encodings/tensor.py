"""The observation tensor: one table of sections, and the encoder that fills them."""

from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from spite_env.encodings.offsets import offsets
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


class Section(NamedTuple):
    shape: tuple[int, ...]
    meaning: str


# Where the first axis has length 2, the observer comes first and the opponent second.
SECTIONS = {
    "hand": Section((RANKS,), "cards in hand of each rank, Ace to King, / 5"),
    "hand_in_suit": Section(
        (RANKS,), "1 for each rank in hand in the suit of the opponent's payoff top"
    ),
    "hand_sizes": Section((PLAYERS,), "cards in each hand, / 5"),
    "bonus_kings": Section((PLAYERS,), "Kings in each bonus pile, / 8"),
    "payoff_ranks": Section(
        (PLAYERS, PAYOFF_DEPTH, RANKS),
        "one-hot rank of each payoff top, then of the two cards beneath it if they were seen",
    ),
    "payoff_suits": Section((PLAYERS, SUITS), "one-hot suit of each payoff top: C, D, H, S"),
    "payoff_sizes": Section((PLAYERS,), "cards in each payoff pile, / 104"),
    "stack_heights": Section(
        (STACKS, QUEEN), "one-hot height of each stack, 0 to 11; zeros if it is not in use"
    ),
    "discard_ranks": Section(
        (PLAYERS, PILES, DISCARD_DEPTH, RANKS),
        "one-hot rank of each discard pile's top three cards, top first",
    ),
    "discard_rest": Section((PLAYERS, PILES, RANKS), "cards of each rank beneath those three, / 8"),
    "discard_sizes": Section((PLAYERS, PILES), "cards in each discard pile, / 104"),
    "discard_in_suit": Section(
        (PLAYERS, PILES), "1 if the pile's top has the suit of the other player's payoff top"
    ),
    "stock_size": Section((1,), "cards in the stock, / 104"),
    "cleared_size": Section((1,), "cards in the cleared pile, / 104"),
    "to_move": Section((1,), "1 if the game goes on and the observer is to move"),
}
AT, OBSERVATION_SIZE = offsets({name: section.shape for name, section in SECTIONS.items()})
OBSERVATION_SECTIONS = MappingProxyType(
    dict(zip(SECTIONS, map(slice, AT, [*AT[1:], OBSERVATION_SIZE]), strict=True))
)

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
def _put(out: np.ndarray, index: int, value: Any) -> None:
    out[unsigned(index)] = value


@jit.small
def _put_size(out: np.ndarray, index: int, cards: int) -> None:
    _put(out, index, _SHARE_OF_CARDS[unsigned(cards)])


@jit.small
def _put_rank(out: np.ndarray, first: int, card: int) -> None:
    """Mark a card among 13 columns. A missing card writes a 0 over the Ace."""
    _put(out, first + _COLUMN[unsigned(card)], _IS_CARD[unsigned(card)])


@jit.small
def _add_rank(out: np.ndarray, first: int, card: int, amount: Any) -> None:
    out[unsigned(first + _COLUMN[unsigned(card)])] += amount


@jit.small
def _clear(out: np.ndarray, first: int, end: int) -> None:
    for index in range(first, end):
        _put(out, index, 0)


@jit.small
def _has_suit_of(card: int, other: int) -> np.float32:
    suit = _NO_SUIT if other == NO_CARD else suit_of(other)
    return _HAS_SUIT[unsigned(suit), unsigned(card)]


@jit.small
def _write_hand(game: GameState, player: PlayerState, target: int, out: np.ndarray) -> None:
    cards, twins = hand_cards(game, player), player.held[0] & player.held[1]
    while cards:
        card = DECKS * lowest(cards)
        copies = np.float32(1 + (twins >> lowest(cards) & 1))
        _add_rank(out, AT.hand, card, copies * PER_HAND_CARD)
        _add_rank(out, AT.hand_in_suit, card, _has_suit_of(card, target))
        cards &= cards - 1


@jit.small
def _write_payoff(game: GameState, player: PlayerState, side: int, out: np.ndarray) -> None:
    card = player.payoff.top
    _put_size(out, AT.payoff_sizes + side, player.payoff.size)
    _put(out, AT.payoff_suits + side * SUITS + suit_of(card), _IS_CARD[unsigned(card)])
    for depth in range(PAYOFF_DEPTH):
        seen = card * (depth < player.payoff_seen)
        _put_rank(out, AT.payoff_ranks + (side * PAYOFF_DEPTH + depth) * RANKS, seen)
        card = card_beneath(game, card)


@jit.small
def _write_discards(
    game: GameState, player: PlayerState, side: int, target: int, out: np.ndarray
) -> None:
    for pile in range(PILES):
        place = side * PILES + pile
        card, size = player.discards[pile].top, player.discards[pile].size
        _put_size(out, AT.discard_sizes + place, size)
        _put(out, AT.discard_in_suit + place, _has_suit_of(card, target))
        for depth in range(DISCARD_DEPTH):
            _put_rank(out, AT.discard_ranks + (place * DISCARD_DEPTH + depth) * RANKS, card)
            card = card_beneath(game, card)
        for _ in range(size - DISCARD_DEPTH):
            _add_rank(out, AT.discard_rest + place * RANKS, card, PER_COPY)
            card = card_beneath(game, card)


@jit
def write_observation(game: GameState, seat: int, out: np.ndarray) -> None:
    # In two parts, because the C library clears over 2 kB with an instruction that is often slow.
    _clear(out, 0, AT.discard_ranks)
    _write_hand(game, player_at(game, seat), player_at(game, 1 - seat).payoff.top, out)
    _clear(out, AT.discard_ranks, OBSERVATION_SIZE)
    for side in range(PLAYERS):
        player, other = player_at(game, seat ^ side), player_at(game, 1 - seat ^ side)
        bonus_kings = count_held(player, KING) * game.rules.bonus_kings
        _put(out, AT.hand_sizes + side, np.float32(player.hand_size) * PER_HAND_CARD)
        _put(out, AT.bonus_kings + side, np.float32(bonus_kings) * PER_COPY)
        _write_payoff(game, player, side, out)
        _write_discards(game, player, side, other.payoff.top, out)
    for stack in range(game.rules.build_stacks):
        _put(out, AT.stack_heights + stack * QUEEN + game.builds[stack].size, 1)
    _put_size(out, AT.stock_size, game.stock_size)
    _put_size(out, AT.cleared_size, game.cleared.size)
    _put(out, AT.to_move, (game.status == PLAYING) & (game.to_move == seat))
