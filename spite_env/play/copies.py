"""New arrays of games from others, for search: gathered, or with the hidden cards dealt anew."""

from collections.abc import Sequence

import numpy as np

from spite_env.encodings.keys import view_key
from spite_env.engine.dealing import seed_generator
from spite_env.engine.generator import AGENT, RESAMPLE, derive
from spite_env.engine.hidden import resample
from spite_env.jit import as_bytes, for_chunks, jit
from spite_env.jit.threads import LIGHT_CHUNK
from spite_env.play.array import GameArray
from spite_env.play.array_kernels import Record, mark_paid


@jit
def _take_up(records: np.ndarray, sources: np.ndarray) -> None:
    """Each row keeps its own limit and rewards, and owes nothing for the past."""
    for row in range(len(records)):
        record = records[row]
        limit, draw, progress = record.max_actions, record.draw_reward, record.progress_reward
        records[row] = sources[row]
        record.max_actions, record.draw_reward, record.progress_reward = limit, draw, progress
        mark_paid(record)


def fill(games: GameArray, sources: Sequence[GameArray]) -> None:
    """Make a new array's rows the games of these, end to end. Nobody else may hold them."""
    joined = np.concatenate([as_bytes(each.records) for each in sources])
    _take_up(games.records, joined.view(games.records.dtype))
    if games.log.shape[1]:
        longest = int(games.records["length"].max())
        games.log = np.pad(games.log, [(0, 0), (0, max(longest - games.log.shape[1], 0))])
    first = 0
    for source in sources:
        if games.log.shape[1]:
            rows, width = slice(first, first + len(source)), min(longest, source.log.shape[1])
            games.log[rows, :width] = source.log[:, :width]
            games.records["log_has_gap"][rows] |= source.records["length"] > width
            games.starts |= {first + row: start for row, start in source.starts.items()}
        elif source.starts:
            games.records["log_has_gap"][first + np.array(list(source.starts))] = True
        first += len(source)


@jit.small
def deal_anew(record: Record, seat: int, seed: np.uint64) -> None:
    """As `Game.resample` does, with the shuffles to come and the row's later games."""
    resample(record.game, seat, seed)
    record.seed = record.row_seed = derive(seed, RESAMPLE, 1)
    record.agent_seed, record.deals, record.hides_deal = derive(record.seed, AGENT, 0), 1, True
    seed_generator(record.game, record.seed)


@jit
def _resample_rows(records: np.ndarray, seats: np.ndarray, seeds: np.ndarray) -> None:
    for row in range(len(records)):
        deal_anew(records[row], seats[row], seeds[row])


def resampled(games: GameArray, seats: np.ndarray, seeds: np.ndarray) -> GameArray:
    copies = games.take(games.all_rows)
    copies.starts = {}
    for_chunks(
        lambda part: _resample_rows(copies.records[part], seats[part], seeds[part]),
        len(copies),
        LIGHT_CHUNK,
        copies.threads,
    )
    return copies


@jit
def _write_keys(records: np.ndarray, seats: np.ndarray, keys: np.ndarray) -> None:
    for row in range(len(records)):
        keys[row] = view_key(records[row].game, seats[row])


def keys_of(games: GameArray, seats: np.ndarray) -> np.ndarray:
    keys = np.empty(len(games), np.uint64)
    with games.guard.lock:
        _write_keys(games.records, seats, keys)
    return keys
