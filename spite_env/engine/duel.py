"""The layer above the episode: one learner against an opponent."""

import numpy as np

from spite_env.engine.episode import (
    NO_ROW,
    Record,
    act_or_forfeit,
    is_live,
    is_terminated,
    is_truncated,
    mark_paid,
    reward_due,
)
from spite_env.engine.generator import SEAT, derive, pick
from spite_env.engine.legal import Actions, legal_actions, write_mask
from spite_env.engine.observation import write_observation
from spite_env.engine.state import PLAYERS, unsigned
from spite_env.jit import jit

RANDOM_SEAT = -1
_Payment = tuple[float, bool, bool]  # The reward, terminated and truncated.


@jit
def seat_learners(records: np.ndarray, rows: np.ndarray, seat: int) -> None:
    for row in rows:
        drawn = pick(derive(records[row].seed, SEAT, 0), PLAYERS)
        records[row].seat = drawn if seat == RANDOM_SEAT else seat


@jit
def open_accounts(records: np.ndarray, rows: np.ndarray, ended: np.ndarray) -> int:
    """Start the learner's rewards from here. Lists the rows that are already over."""
    found = 0
    for row in rows:
        mark_paid(records[row])
        ended[found] = row
        found += not is_live(records[row])
    return found


@jit
def move_learners(
    records: np.ndarray, log: np.ndarray, rows: np.ndarray, actions: np.ndarray, replies: np.ndarray
) -> tuple[int, int]:
    """Play the live rows, and list those that need a reply. Tells how many, and a forfeit's row."""
    found, forfeited = 0, NO_ROW
    for row in rows:
        record = records[unsigned(row)]
        if is_live(record) and act_or_forfeit(records, log, row, actions[unsigned(row)]):
            forfeited = row
        replies[found] = row
        found += is_live(record) & (record.game.to_move != record.seat)
    return found, forfeited


@jit.small
def _learner_actions(record: Record) -> Actions:
    """Never empty: after the end any action will do, and samplers need one to choose."""
    if is_terminated(record) or record.game.to_move != record.seat:
        return Actions(-1, -1, -1, -1)
    return legal_actions(record.game)


@jit.small
def _pay(record: Record, mask: np.ndarray) -> _Payment:
    write_mask(_learner_actions(record), mask)
    reward = reward_due(record, record.seat)
    mark_paid(record)
    return reward, is_terminated(record), is_truncated(record)


@jit
def report_rows(
    records: np.ndarray,
    rows: np.ndarray,
    observations: np.ndarray,
    masks: np.ndarray,
    rewards: np.ndarray,
    terminated: np.ndarray,
    truncated: np.ndarray,
) -> None:
    """Pay the learners, and show them their games."""
    for row in rows:
        write_observation(records[row].game, records[row].seat, observations[row])
    for row in rows:  # Measurably quicker as a second pass.
        rewards[row], terminated[row], truncated[row] = _pay(records[row], masks[row])


@jit
def report_one(records: np.ndarray, observation: np.ndarray, mask: np.ndarray) -> _Payment:
    write_observation(records[0].game, records[0].seat, observation)
    return _pay(records[0], mask)


@jit
def mask_learners(records: np.ndarray, masks: np.ndarray) -> None:
    for row in range(len(records)):
        write_mask(_learner_actions(records[row]), masks[row])
