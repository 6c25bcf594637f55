"""The games that an agent is handed to decide on, which hold nothing that it may not know."""

import numpy as np

from spite_env.encodings.keys import view_key
from spite_env.engine.generator import AGENT, FAIR, RESAMPLE, derive
from spite_env.engine.hidden import resample
from spite_env.engine.state import seat_count
from spite_env.jit import jit
from spite_env.play.array import DEFAULT_MAX_ACTIONS, GameArray
from spite_env.play.array_kernels import mark_paid
from spite_env.play.copies import deal_anew
from spite_env.play.game import Game, game_from_row
from spite_env.play.guard import Guard
from spite_env.play.history import keep_moves, noted_moves


@jit
def _hide_deal(records: np.ndarray) -> None:
    record = records[0]
    seat, seats = record.game.to_move, seat_count(record.game)
    # It lasts for the game, differs by seat, and, being of two parts, cannot be worked backwards.
    seed = derive(record.seed, FAIR, seat) ^ derive(record.seed, FAIR, seats + seat)
    record.seed = record.row_seed = seed
    record.agent_seed, record.hides_deal = derive(seed, AGENT, 0), True
    resample(record.game, seat, derive(seed, RESAMPLE, record.length))


def game_to_decide_on(games: GameArray, row: int, sees_hidden_cards: bool) -> Game:
    """A copy of a live row. All that its player to move cannot see has been dealt anew."""
    lone = games.extract(row)
    if not sees_hidden_cards:
        moves = noted_moves(lone)
        _hide_deal(lone.records)
        keep_moves(lone, moves)
        lone.starts = {}
    return game_from_row(lone)


@jit
def _start_afresh(records: np.ndarray, hides_deal: bool) -> None:
    """Nothing is left of the match or the environment, so an agent plays alike in them all."""
    for row in range(len(records)):
        record, seat = records[row], records[row].game.to_move
        record.length, record.max_actions, record.log_has_gap = 0, DEFAULT_MAX_ACTIONS, True
        record.draw_reward = record.progress_reward = 0.0
        mark_paid(record)
        if hides_deal:  # From what the player sees, so that nothing else can show in the guess.
            deal_anew(record, seat, view_key(record.game, seat))


def games_to_decide_on(games: GameArray, rows: np.ndarray, sees_hidden_cards: bool) -> GameArray:
    """The same for many live rows, without their histories."""
    source = games.on_one_thread()
    source.log, source.log_may_grow, source.starts = games.log[:, :0], False, {}
    copies = source.take(rows)
    copies.guard, copies.threads, copies.raises = Guard(), games.threads, False
    _start_afresh(copies.records, not sees_hidden_cards)
    return copies
