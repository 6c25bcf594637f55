"""The moves that everyone at the table has seen, which an agent may know without the deal."""

from collections.abc import Iterator

import numpy as np

from spite_env.engine.actions import BUILD, DISCARD, MALICE, decode, is_discard
from spite_env.engine.dealing import deal, seed_generator
from spite_env.engine.moves import end_if_over, move_card, settling_reveals, step, take
from spite_env.engine.state import (
    HAND_SIZE,
    KING,
    NO_CARD,
    GameState,
    count_held,
    mover,
    next_player,
)
from spite_env.jit import jit
from spite_env.jit.records import copy_of
from spite_env.notation.actions import decode_action
from spite_env.notation.cards import card_rank, cards_in_play
from spite_env.notation.records import write_position
from spite_env.notation.sentences import Move
from spite_env.play.array import GameArray
from spite_env.switches import Rules

# A move is noted as a row of these, and then its cards.
_SEAT, _ACTION, _HEIGHT, _COVERED, _CARDS = range(5)
_WIDTH = _CARDS + HAND_SIZE


@jit.small
def _note(game: GameState, action: int, row: np.ndarray) -> None:
    kind, source, target = decode(action)
    row[_SEAT], row[_ACTION], row[_COVERED] = game.to_move, action, next_player(game).payoff.top
    row[_HEIGHT] = game.builds[target].size if kind == BUILD else 0
    count = count_held(mover(game), source) if kind == DISCARD and game.rules.discard_all else 1
    spoilt = copy_of(game)  # The engine says which suits move.
    for place in range(HAND_SIZE):
        row[_CARDS + place] = take(spoilt, source, kind == MALICE) if place < count else NO_CARD


@jit
def _note_one(records: np.ndarray, action: int, row: np.ndarray) -> None:
    _note(records[0].game, action, row)


_DEALT, _LAID_OUT, _UNDER_WAY = range(3)
_NOT_KEPT = -1


@jit
def _note_all(
    records: np.ndarray, log: np.ndarray, start: np.ndarray, how: int, rows: np.ndarray
) -> int:
    """Play a lone game again from its `start`. Tells how many moves that took."""
    record, game = records[0], copy_of(start[0].game)
    is_lost = record.log_has_gap or (record.hides_deal and how != _UNDER_WAY)
    if is_lost or record.length > log.shape[1]:
        return _NOT_KEPT
    if how == _DEALT:
        deal(game, record.seed)
    elif how == _LAID_OUT:
        seed_generator(game, record.seed)
        end_if_over(game)
    first = start[0].length if how == _UNDER_WAY else 0
    for index in range(first, record.length):
        _note(game, log[0, index], rows[index - first])
        step(game, log[0, index])
    return record.length - first


@jit
def reveals(records: np.ndarray, action: int) -> bool:
    """Whether a card may be drawn or turned up after a legal action in a lone game."""
    game = copy_of(records[0].game)
    move_card(game, action)
    return is_discard(action) or settling_reveals(game)


def noted_moves(lone: GameArray) -> np.ndarray:
    """All of a lone game's, or none if it has not kept them."""
    start, how = lone.records, _DEALT
    if lone.past is not None:
        start, how = np.frombuffer(bytearray(lone.past[1]), start.dtype), _UNDER_WAY
    elif lone.starts:
        start, how = start.copy(), _LAID_OUT
        write_position(start[0]["game"], lone.starts[0], lone.rules)
    rows = np.empty((lone.log.shape[1], _WIDTH), np.int16)
    if (count := _note_all(lone.records, lone.log, start, how, rows)) == _NOT_KEPT:
        return rows[:0]
    return rows[:count] if lone.past is None else np.concatenate([lone.past[0], rows[:count]])


def keep_moves(lone: GameArray, moves: np.ndarray) -> None:
    """For a lone game whose hidden cards were just dealt anew, so that no seed leads to it."""
    lone.past = moves, lone.records.tobytes()


def moves_backwards(lone: GameArray) -> Iterator[Move]:
    return (_as_move(row, lone.rules) for row in noted_moves(lone)[::-1])


def next_move(lone: GameArray, action: int) -> Move:
    _note_one(lone.records, action, row := np.empty(_WIDTH, np.int16))
    return _as_move(row, lone.rules)


def _as_move(row: np.ndarray, rules: Rules) -> Move:
    seat, action, height, covered, *moved = row.tolist()
    (kind, source, target), names = decode_action(action), cards_in_play(rules)
    cards = tuple(names[card] for card in moved if card != NO_CARD)
    counts_as = height + 1 if kind == "build" and card_rank(cards[0]) == KING else None
    covers = names[covered] if kind == "malice" else None
    is_bonus, next_seat = source == KING and rules.bonus_kings, (seat + 1) % rules.players
    return Move(seat, kind, cards, source, target, counts_as, covers, next_seat, is_bonus)
