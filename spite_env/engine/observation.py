"""The observation tensor: one table of sections, and the encoder that fills them."""

import math
from collections import namedtuple
from itertools import accumulate
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from spite_env.engine.bits import lowest
from spite_env.engine.compiler import jit
from spite_env.engine.state import (
    CARDS,
    DECKS,
    HAND_SIZE,
    KING,
    KINGS,
    NO_CARD,
    PILES,
    PLAYERS,
    PLAYING,
    QUEEN,
    RANKS,
    STACKS,
    SUITS,
    GameRecord,
    PlayerRecord,
    count_held,
    rank_of,
    suit_of,
)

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
_EDGES = [0, *accumulate(math.prod(section.shape) for section in SECTIONS.values())]
OBSERVATION_SIZE = _EDGES[-1]
OBSERVATION_SECTIONS = MappingProxyType(
    {name: slice(*_EDGES[index : index + 2]) for index, name in enumerate(SECTIONS)}
)
Offsets = namedtuple("Offsets", SECTIONS)  # type: ignore[misc]
AT: Any = Offsets(*_EDGES[:-1])

PER_CARD = np.float32(1 / CARDS)
PER_COPY = np.float32(1 / COPIES)
PER_HAND_CARD = np.float32(1 / HAND_SIZE)


@jit.small
def _put(out: np.ndarray, index: int, value: Any) -> None:
    out[np.uint64(index)] = value  # Unsigned, to skip the test for an index from the end.


@jit.small
def _add(out: np.ndarray, index: int, value: Any) -> None:
    out[np.uint64(index)] += value


@jit.small
def _has_suit_of(card: int, other: int) -> bool:
    return (card != NO_CARD) & (other != NO_CARD) & (suit_of(card) == suit_of(other))


@jit.small
def _write_hand(game: GameRecord, player: PlayerRecord, target: int, out: np.ndarray) -> None:
    for deck in range(DECKS):
        cards = player.held[deck] & ~KINGS if game.rules.bonus_kings else player.held[deck]
        while cards:
            card = 2 * lowest(cards)
            cards &= cards - 1
            _add(out, AT.hand + rank_of(card) - 1, PER_HAND_CARD)
            if _has_suit_of(card, target):
                _put(out, AT.hand_in_suit + rank_of(card) - 1, 1)


@jit.small
def _write_payoff(game: GameRecord, player: PlayerRecord, side: int, out: np.ndarray) -> None:
    card = player.payoff.top
    _put(out, AT.payoff_sizes + side, np.float32(player.payoff.size) * PER_CARD)
    _put(out, AT.payoff_suits + side * SUITS + suit_of(card), card != NO_CARD)
    for depth in range(min(player.payoff_seen, PAYOFF_DEPTH)):
        _put(out, AT.payoff_ranks + (side * PAYOFF_DEPTH + depth) * RANKS + rank_of(card) - 1, 1)
        card = game.beneath[card]


@jit.small
def _write_discards(
    game: GameRecord, player: PlayerRecord, side: int, target: int, out: np.ndarray
) -> None:
    for pile in range(PILES):
        place = side * PILES + pile
        card, size = player.discards[pile].top, player.discards[pile].size
        _put(out, AT.discard_sizes + place, np.float32(size) * PER_CARD)
        _put(out, AT.discard_in_suit + place, _has_suit_of(card, target))
        for depth in range(DISCARD_DEPTH):
            # A missing card writes a 0 over the Ace, which is quicker than a branch.
            column = max(rank_of(card) - 1, 0)
            row = place * DISCARD_DEPTH + depth
            _put(out, AT.discard_ranks + row * RANKS + column, card != NO_CARD)
            card = game.beneath[card]
        for _ in range(size - DISCARD_DEPTH):
            _add(out, AT.discard_rest + place * RANKS + rank_of(card) - 1, PER_COPY)
            card = game.beneath[card]


@jit
def write_observation(game: GameRecord, seat: int, out: np.ndarray) -> None:
    for index in range(OBSERVATION_SIZE):
        out[index] = 0
    _write_hand(game, game.players[seat], game.players[1 - seat].payoff.top, out)
    for side in range(PLAYERS):
        player, other = game.players[seat ^ side], game.players[1 - seat ^ side]
        _put(out, AT.hand_sizes + side, np.float32(player.hand_size) * PER_HAND_CARD)
        if game.rules.bonus_kings:
            _put(out, AT.bonus_kings + side, np.float32(count_held(player, KING)) * PER_COPY)
        _write_payoff(game, player, side, out)
        _write_discards(game, player, side, other.payoff.top, out)
    for stack in range(game.rules.build_stacks):
        _put(out, AT.stack_heights + stack * QUEEN + game.builds[stack].size, 1)
    _put(out, AT.stock_size, np.float32(game.stock_size) * PER_CARD)
    _put(out, AT.cleared_size, np.float32(game.cleared.size) * PER_CARD)
    _put(out, AT.to_move, game.status == PLAYING and game.to_move == seat)
