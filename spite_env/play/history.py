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
from spite_env.jit.records import as_bytes, copy_of
from spite_env.notation.actions import decode_action
from spite_env.notation.cards import card_rank, cards_in_play
from spite_env.notation.records import write_position
from spite_env.notation.sentences import Move
from spite_env.play.array import GameArray
from spite_env.switches import Rules

# A move is noted as a row of these, and then its cards.
_SEAT, _ACTION, _HEIGHT, _COVERED, _CARDS = range(5)
_WIDTH = _CARDS + HAND_SIZE
_NO_MOVES = np.empty((0, _WIDTH), np.int16)


@jit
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


@jit
def _note_all(
    records: np.ndarray, log: np.ndarray, start: np.ndarray, how: int, rows: np.ndarray
) -> None:
    """A lone game's last moves, played again from its `start`."""
    game, first = copy_of(start[0].game), records[0].length - len(rows)
    if how == _DEALT:
        deal(game, records[0].seed)
    elif how == _LAID_OUT:
        seed_generator(game, records[0].seed)
        end_if_over(game)
    for index in range(len(rows)):
        _note(game, log[0, first + index], rows[index])
        step(game, log[0, first + index])


@jit
def reveals(records: np.ndarray, action: int) -> bool:
    """Whether a card may be drawn or turned up after a legal action in a lone game."""
    game = copy_of(records[0].game)
    move_card(game, action)
    return is_discard(action) or settling_reveals(game)


def noted_moves(lone: GameArray) -> np.ndarray:
    """All of a lone game's, or none if it has not kept them."""
    record, earlier, start, how = lone.records[0], _NO_MOVES, lone.records, _DEALT
    count = int(record["length"])
    if count > lone.log.shape[1] or record["log_has_gap"]:
        return _NO_MOVES
    if lone.past is not None:
        earlier, start, how = lone.past[0], lone.past[1].copy().view(start.dtype), _UNDER_WAY
        count -= start["length"].item()
    elif record["hides_deal"]:
        return _NO_MOVES
    elif lone.starts:
        start, how = start.copy(), _LAID_OUT
        write_position(start[0]["game"], lone.starts[0], lone.rules)
    _note_all(lone.records, lone.log, start, how, rows := np.empty((count, _WIDTH), np.int16))
    return np.concatenate([earlier, rows]) if len(earlier) else rows


def keep_moves(lone: GameArray, moves: np.ndarray) -> None:
    """For a lone game whose hidden cards were just dealt anew, so that no seed leads to it."""
    lone.past = moves, as_bytes(lone.records).copy()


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
