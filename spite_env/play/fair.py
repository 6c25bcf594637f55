"""The game that an agent is handed to decide on, which holds nothing that it may not know."""

import numpy as np

from spite_env.engine.generator import AGENT, FAIR, RESAMPLE, derive
from spite_env.engine.hidden import resample
from spite_env.engine.state import seat_count
from spite_env.jit import jit
from spite_env.play.array import GameArray
from spite_env.play.game import Game, game_from_row


@jit
def _hide_deal(records: np.ndarray) -> None:
    record = records[0]
    seat, seats = record.game.to_move, seat_count(record.game)
    # It lasts for the game, differs by seat, and, being of two parts, cannot be worked backwards.
    seed = derive(record.seed, FAIR, seat) ^ derive(record.seed, FAIR, seats + seat)
    record.seed = record.row_seed = seed
    record.agent_seed = derive(seed, AGENT, 0)
    resample(record.game, seat, derive(seed, RESAMPLE, record.length))


def game_to_decide_on(games: GameArray, row: int, sees_hidden_cards: bool) -> Game:
    """A copy of a live row. All that its player to move cannot see has been dealt anew."""
    lone = games.extract(row)
    if not sees_hidden_cards:
        _hide_deal(lone.records)
        lone.starts, lone.hides_deal = {}, True
    return game_from_row(lone)
