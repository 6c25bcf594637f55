"""The compiled half of `GameArray`: seeds, truncation, forfeits and rewards."""

from typing import Any, TypeAlias

import numpy as np

from spite_env.encodings.twins import first_twin
from spite_env.engine.actions import NUM_ACTIONS
from spite_env.engine.dealing import deal, seed_generator
from spite_env.engine.generator import AGENT, NEXT_GAME, SEAT, derive, pick
from spite_env.engine.hidden import resample
from spite_env.engine.legal import allows, legal_actions, write_mask
from spite_env.engine.moves import end_if_over, result, step
from spite_env.engine.state import (
    NOBODY,
    PLAYING,
    WIDE_GAME,
    for_each_game_type,
    is_wide,
    seat_count,
    unsigned,
)
from spite_env.inputs.limits import MAX_ACTIONS
from spite_env.jit import jit
from spite_env.jit.lanes import CACHE_LINE
from spite_env.jit.records import prefetch

NO_ROW = -1

RECORD = for_each_game_type(
    lambda game: [
        ("game", game),
        ("seed", np.uint64),
        ("agent_seed", np.uint64),
        ("row_seed", np.uint64),  # From which the seeds of this row's games come.
        ("deals", np.int64),
        ("draw_reward", np.float64),
        ("progress_reward", np.float64),
        ("length", np.int32),
        ("max_actions", np.int32),
        ("payoff_when_paid", game["stock_size"], game["players"].shape),
        ("result_is_paid", np.bool_),
        ("forfeiter", np.int8),
        ("log_has_gap", np.bool_),  # Some of this game was played before the log was kept.
        ("hides_deal", np.bool_),  # Its hidden cards were dealt anew, so no seed leads to them.
        ("seat", np.int8),  # The learner's, where there is one.
    ]
)
Record: TypeAlias = Any


_ROWS_AHEAD, _WIDE_BYTES = 3, RECORD[WIDE_GAME].itemsize


@jit.small
def fetch_ahead(records: np.ndarray, row: int) -> None:
    """Wide records are too large for the processor to guess which parts the next rows need."""
    if is_wide(records[unsigned(row)].game):
        for offset in range(0, _WIDE_BYTES, CACHE_LINE):
            prefetch(records, row + _ROWS_AHEAD, offset)


@jit.small
def is_terminated(record: Record) -> bool:
    return record.game.status != PLAYING or record.forfeiter != NOBODY


@jit.small
def is_truncated(record: Record) -> bool:
    return record.length >= record.max_actions and not is_terminated(record)


@jit.small
def is_live(record: Record) -> bool:
    return record.length < record.max_actions and not is_terminated(record)


@jit.small
def outcome(record: Record, seat: int) -> int:
    """+1 if the seat has won, -1 if it has lost, else 0."""
    if record.forfeiter != NOBODY:
        return -1 if record.forfeiter == seat else 1
    return result(record.game, seat)


@jit.small
def mark_paid(record: Record) -> None:
    for seat in range(seat_count(record.game)):
        record.payoff_when_paid[seat] = record.game.players[seat].payoff.size
    record.result_is_paid = is_terminated(record)


@jit.small
def cards_shed(record: Record, seat: int) -> int:
    """By how much the seat's payoff pile has shrunk since `mark_paid`."""
    return record.payoff_when_paid[seat] - record.game.players[seat].payoff.size


@jit.small
def _final_reward(record: Record, seat: int) -> float:
    """The others share what the winner gains, or what one who forfeits loses."""
    won_or_lost = outcome(record, seat)
    is_shared = (won_or_lost > 0) == (record.forfeiter != NOBODY)
    return won_or_lost / (seat_count(record.game) - 1 if is_shared else 1) or record.draw_reward


@jit.small
def reward_due(record: Record, seat: int) -> float:
    """What the seat has earned since `mark_paid`."""
    reward = 0.0 + cards_shed(record, seat) * record.progress_reward
    if is_terminated(record) and not record.result_is_paid:
        reward += _final_reward(record, seat)
    return reward


@jit.small
def pay_seats(record: Record, rewards: np.ndarray) -> None:
    """Write what each seat is due, and mark it paid."""
    for seat in range(seat_count(record.game)):
        rewards[seat] = reward_due(record, seat)
    mark_paid(record)


@jit.small
def _begin(record: Record) -> None:
    """Move on to the row's next seed. Its first game has the row's own."""
    later = derive(record.row_seed, NEXT_GAME, record.deals)
    record.seed = later if record.deals else record.row_seed
    record.agent_seed = derive(record.seed, AGENT, 0)
    record.deals += 1
    record.length = 0
    record.forfeiter = NOBODY
    record.log_has_gap = record.hides_deal = False


@jit
def deal_rows(records: np.ndarray, rows: np.ndarray) -> None:
    for row in rows:
        record = records[row]
        _begin(record)
        deal(record.game, record.seed)
        mark_paid(record)


@jit
def begin_from_position(records: np.ndarray, row: int) -> None:
    """Start the row's next game from the cards as they have been laid out."""
    record = records[row]
    _begin(record)
    seed_generator(record.game, record.seed)
    end_if_over(record.game)
    mark_paid(record)


@jit
def extract_row(records: np.ndarray, row: int, lone: np.ndarray) -> int:
    """Copy it, free of its limit on actions and of any forfeit. Tells its length."""
    lone[0] = records[row]
    lone[0].max_actions, lone[0].forfeiter = MAX_ACTIONS, NOBODY
    return lone[0].length


@jit
def take_rows(records: np.ndarray, rows: np.ndarray, copies: np.ndarray) -> None:
    for index in range(len(rows)):
        copies[index] = records[rows[index]]


@jit
def resample_row(records: np.ndarray, row: int, seat: int, seed: np.uint64) -> None:
    resample(records[row].game, seat, seed)


@jit
def first_twin_of(records: np.ndarray, action: int) -> int:
    return first_twin(records[0].game, action)


@jit.small
def advance(records: np.ndarray, log: np.ndarray, row: int, action: int) -> None:
    """Play a legal action. `log` has no columns unless actions are being kept."""
    record = records[unsigned(row)]
    step(record.game, action)
    if record.length < log.shape[1]:
        log[row, record.length] = action
    record.length += 1


@jit.small
def is_legal(record: Record, action: int) -> bool:
    return 0 <= action < NUM_ACTIONS and allows(record.game, action)


@jit
def try_action(records: np.ndarray, log: np.ndarray, row: int, action: int) -> bool:
    """Play the action if it is legal, and tell whether it was."""
    if not is_legal(records[row], action):
        return False
    advance(records, log, row, action)
    return True


ILLEGAL, TURN_IS_OVER, TURN_GOES_ON = range(3)


@jit
def try_in_turn(records: np.ndarray, log: np.ndarray, row: int, action: int) -> int:
    record = records[row]
    seat = record.game.to_move
    if not try_action(records, log, row, action):
        return ILLEGAL
    return TURN_GOES_ON if is_live(record) and record.game.to_move == seat else TURN_IS_OVER


@jit
def try_actions(records: np.ndarray, log: np.ndarray, rows: np.ndarray, actions: np.ndarray) -> int:
    """Play an action in each row, up to the first illegal one. Tells how many were played."""
    for index in range(len(rows)):
        if not try_action(records, log, rows[index], actions[index]):
            return index
    return len(rows)


@jit
def first_illegal(records: np.ndarray, rows: np.ndarray, actions: np.ndarray) -> int:
    """The first live row whose action is illegal. `actions` has an entry for every row."""
    for row in rows:
        if not is_legal(records[row], actions[unsigned(row)]) and is_live(records[row]):
            return row
    return NO_ROW


@jit.small
def act_or_forfeit(records: np.ndarray, log: np.ndarray, row: int, action: int) -> bool:
    """Tells whether the action was a forfeit."""
    record = records[unsigned(row)]
    if is_legal(record, action):
        advance(records, log, row, action)
        return False
    record.forfeiter = record.game.to_move
    return True


@jit
def step_rows(
    records: np.ndarray,
    log: np.ndarray,
    actions: np.ndarray,
    rewards: np.ndarray,
    terminated: np.ndarray,
    truncated: np.ndarray,
) -> int:
    """Step each live row. Tells one that forfeited, if any did."""
    forfeited = NO_ROW
    for row in range(len(records)):
        record = records[row]
        if is_live(record) and act_or_forfeit(records, log, row, actions[row]):
            forfeited = row
        pay_seats(record, rewards[row])
        terminated[row], truncated[row] = is_terminated(record), is_truncated(record)
    return forfeited


@jit.atomic
def step_one(
    records: np.ndarray, log: np.ndarray, action: int
) -> tuple[float, float, bool, bool, bool, int]:
    """Step a lone game of two: both rewards, terminated, truncated, forfeited, who is to move."""
    record = records[0]
    forfeited = act_or_forfeit(records, log, 0, action)
    first, second = reward_due(record, 0), reward_due(record, 1)
    mark_paid(record)
    terminated, truncated = is_terminated(record), is_truncated(record)
    return first, second, terminated, truncated, forfeited, record.game.to_move


@jit.atomic
def step_one_of_many(
    records: np.ndarray, log: np.ndarray, action: int, rewards: np.ndarray
) -> tuple[bool, bool, bool, int]:
    """The same at any table, with the rewards in an array."""
    record = records[0]
    forfeited = act_or_forfeit(records, log, 0, action)
    pay_seats(record, rewards)
    return is_terminated(record), is_truncated(record), forfeited, record.game.to_move


@jit
def mask_of_rules(records: np.ndarray, mask: np.ndarray) -> None:
    """What the rules allow in a lone game, even if it was truncated."""
    write_mask(legal_actions(records[0].game), mask)


@jit
def winner_by_rules(records: np.ndarray) -> int:
    """The seat that has won a lone game, forfeits aside."""
    for seat in range(seat_count(records[0].game)):
        if result(records[0].game, seat) > 0:
            return seat
    return NOBODY


@jit
def write_ended(records: np.ndarray, ended: np.ndarray) -> None:
    for row in range(len(records)):
        ended[row] = not is_live(records[row])


@jit
def write_outcomes(records: np.ndarray, outcomes: np.ndarray) -> None:
    for row in range(len(records)):
        outcomes[row] = outcome(records[row], records[row].seat)


@jit
def keep_rows_to_move(records: np.ndarray, rows: np.ndarray, learner: bool, out: np.ndarray) -> int:
    """List and count those of the rows where the learner, or else an opponent, is to move."""
    kept = 0
    for row in rows:
        record = records[row]
        out[kept] = row
        kept += is_live(record) & ((record.game.to_move == record.seat) == learner)
    return kept


@jit
def keep_rows_in_turn(records: np.ndarray, rows: np.ndarray, seats: np.ndarray) -> int:
    """Move to the front those of the rows where that seat is still to move, and count them."""
    kept = 0
    for row in rows:
        rows[kept] = row
        kept += is_live(records[row]) & (records[row].game.to_move == seats[row])
    return kept


RANDOM_SEAT = -1


@jit
def seat_learners(records: np.ndarray, rows: np.ndarray, seat: int) -> None:
    for row in rows:
        drawn = pick(derive(records[row].seed, SEAT, 0), seat_count(records[row].game))
        records[row].seat = drawn if seat == RANDOM_SEAT else seat
