"""Replays finished games, and counts the habits that expose a bad policy."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from spite_env import Reply
from spite_env.engine import (
    BUILD,
    DISCARD,
    FIRST_PILE,
    KING,
    NOBODY,
    PAYOFF,
    GameState,
    can_draw,
    chief_rival,
    deal,
    decode,
    malice_sources,
    mover,
    next_player,
    of_rank,
    openings,
    rank_of,
    step,
)
from spite_env.jit import jit
from spite_env.play import is_truncated, outcome

MAX_CHUNK = 2048  # Games.

Replies: TypeAlias = Mapping[int, Sequence[Reply]]  # By game, where language models played.

SIDE = np.dtype(
    [
        ("payoff_left", np.int32),
        ("payoff_played", np.int32),
        ("kings_spent", np.int32),
        # Turns that ended with a discard, and how many of those showed each habit.
        ("turns", np.int32),
        ("payoff_passed_up", np.int32),
        ("malice_passed_up", np.int32),
        ("stack_left_ready", np.int32),
    ],
    align=True,
)
TALLY = np.dtype(
    [
        ("seed", np.int64),
        ("length", np.int32),
        ("seat", np.int8),
        ("outcome", np.int8),
        ("moved_first", np.bool_),
        ("truncated", np.bool_),
        ("stock_ran_dry", np.bool_),
        ("forfeited", np.bool_),  # By whoever lost it.
        ("agent", SIDE),
        ("opponent", SIDE),
    ],
    align=True,
)


class Chunk(NamedTuple):
    """Finished games: a tally for each, all their actions end to end, and any replies by row."""

    records: np.ndarray
    actions: np.ndarray
    replies: Replies


def tallied(records: np.ndarray, log: np.ndarray, replies: Replies | None = None) -> Chunk:
    tallies, actions = np.zeros(len(records), TALLY), np.empty(records["length"].sum(), np.uint8)
    _tally(records, log, tallies, actions)
    return Chunk(tallies, actions, replies or {})


def joined(chunks: Sequence[Chunk]) -> Chunk:
    records, actions, replies = zip(*chunks, strict=True)
    firsts = zip(itertools.accumulate(map(len, records), initial=0), replies, strict=False)
    by_game = {first + row: tuple(part[row]) for first, part in firsts for row in sorted(part)}
    return Chunk(np.concatenate(records), np.concatenate(actions), by_game)


@jit.small
def _count_discard(game: GameState, side: Any) -> None:
    wanted, theirs = openings(game), next_player(game).payoff.top
    side.turns += 1
    side.payoff_passed_up += of_rank(wanted, rank_of(mover(game).payoff.top)) != 0
    side.malice_passed_up += game.rules.malice_plays and malice_sources(mover(game), theirs) != 0
    # Nobody can keep a stack from a King.
    side.stack_left_ready += rank_of(theirs) != KING and of_rank(wanted, rank_of(theirs)) != 0


@jit.small
def _count_action(game: GameState, action: int, side: Any) -> None:
    kind, source, _ = decode(action)
    if kind == DISCARD:
        _count_discard(game, side)
    elif source == PAYOFF:
        side.payoff_played += 1
    elif kind == BUILD and source >= FIRST_PILE:
        side.kings_spent += rank_of(mover(game).discards[source - FIRST_PILE].top) == KING
    elif kind == BUILD:
        side.kings_spent += source == KING


@jit
def _tally(records: np.ndarray, log: np.ndarray, tallies: np.ndarray, actions: np.ndarray) -> None:
    written = 0
    for row in range(len(records)):
        record, counts = records[row], tallies[row]
        game, seat = record.game, record.seat
        deal(game, record.seed)
        counts.moved_first = game.to_move == seat
        for action in log[row, : record.length]:
            _count_action(game, action, counts.agent if game.to_move == seat else counts.opponent)
            step(game, action)
            counts.stock_ran_dry |= not can_draw(game)
            actions[written] = action
            written += 1
        counts.seed, counts.length, counts.seat = record.seed, record.length, seat
        counts.outcome, counts.truncated = outcome(record, seat), is_truncated(record)
        counts.forfeited = record.forfeiter != NOBODY
        counts.agent.payoff_left = game.players[seat].payoff.size
        counts.opponent.payoff_left = game.players[chief_rival(game, seat)].payoff.size
