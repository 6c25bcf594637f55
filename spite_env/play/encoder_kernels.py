"""The encodings' loops over rows. Each writes the nth row that it is given in place n."""

from typing import Any

import numpy as np

from spite_env.encodings.layout import fill
from spite_env.encodings.moves import list_moves, write_moves
from spite_env.encodings.places import list_places
from spite_env.encodings.relative import write_relative
from spite_env.encodings.state import write_state
from spite_env.encodings.tensor import write_tensor
from spite_env.encodings.twins import NO_MOVE
from spite_env.engine.legal import Actions, legal_actions, write_mask
from spite_env.engine.state import MAX_PLAYERS, unsigned
from spite_env.jit import jit
from spite_env.play.array_kernels import NO_ROW, Record, fetch_ahead, is_live, is_terminated

MOVER, LEARNER = MAX_PLAYERS, MAX_PLAYERS + 1  # A viewer is a seat, or one of these.
NONE, LEGAL, ALL = range(3)


@jit.small
def _seat(record: Record, viewer: int) -> int:
    return record.seat if viewer == LEARNER else record.game.to_move if viewer == MOVER else viewer


@jit.small
def _open_to(record: Record, viewer: int) -> int:
    """A learner's mask is never empty: after the end any action will do, and samplers need one."""
    is_in_turn = record.game.to_move == _seat(record, viewer)
    if viewer == LEARNER:
        return LEGAL if is_in_turn and not is_terminated(record) else ALL
    return LEGAL if is_in_turn and is_live(record) else NONE


@jit.small
def write_action_mask(record: Record, viewer: int, mask: np.ndarray) -> None:
    allowed = _open_to(record, viewer)
    bits = -(allowed == ALL)
    write_mask(
        legal_actions(record.game) if allowed == LEGAL else Actions(bits, bits, bits, bits), mask
    )


@jit.atomic
def observe_one(
    records: np.ndarray, viewer: int, observation: np.ndarray, mask: np.ndarray
) -> None:
    write_tensor(records[0].game, _seat(records[0], viewer), observation)
    write_action_mask(records[0], viewer, mask)


@jit
def tensor_rows(
    records: np.ndarray, rows: np.ndarray, viewer: int, _: Any, out: np.ndarray
) -> None:
    for index in range(len(rows)):
        record = records[rows[index]]
        fetch_ahead(records, rows[index])
        write_tensor(record.game, _seat(record, viewer), out[index])


@jit
def state_rows(records: np.ndarray, rows: np.ndarray, viewer: int, out: np.ndarray) -> None:
    for index in range(len(rows)):
        record = records[rows[index]]
        write_state(record.game, _seat(record, viewer), out[index])


@jit
def relative_rows(
    records: np.ndarray, rows: np.ndarray, viewer: int, slots: np.ndarray, out: np.ndarray
) -> None:
    for index in range(len(rows)):
        record = records[rows[index]]
        write_relative(record.game, _seat(record, viewer), slots[index], out[index])


@jit
def moves_rows(
    records: np.ndarray,
    rows: np.ndarray,
    viewer: int,
    slots: np.ndarray,
    tables: np.ndarray,
    moves: np.ndarray,
) -> None:
    for index in range(len(rows)):
        record = records[rows[index]]
        seat, flat = _seat(record, viewer), moves[index].reshape(-1)
        count = write_moves(record.game, seat, slots[index], tables[index], flat)
        fill(flat[count * moves.shape[2] :], 0)


@jit
def relative_slots(records: np.ndarray, rows: np.ndarray, slots: np.ndarray) -> None:
    for index in range(len(rows)):
        list_places(records[rows[index]].game, slots[index])


@jit
def moves_slots(records: np.ndarray, rows: np.ndarray, slots: np.ndarray) -> None:
    for index in range(len(rows)):
        list_moves(records[rows[index]].game, slots[index])


@jit
def action_masks(records: np.ndarray, rows: np.ndarray, viewer: int, masks: np.ndarray) -> None:
    for index in range(len(rows)):
        fetch_ahead(records, rows[index])
        write_action_mask(records[rows[index]], viewer, masks[index])


@jit
def slot_masks(
    records: np.ndarray, rows: np.ndarray, viewer: int, slots: np.ndarray, masks: np.ndarray
) -> None:
    for index in range(len(rows)):
        allowed, held, mask = _open_to(records[rows[index]], viewer), slots[index], masks[index]
        for slot in range(len(mask)):
            is_legal = (allowed == LEGAL) & (held[unsigned(slot)] != NO_MOVE)
            mask[unsigned(slot)] = is_legal | (allowed == ALL)


@jit
def read_slots(slots: np.ndarray, chosen: np.ndarray, actions: np.ndarray) -> None:
    for index in range(len(chosen)):
        is_slot = 0 <= chosen[index] < slots.shape[1]
        actions[index] = slots[index, chosen[index]] if is_slot else NO_MOVE


@jit
def first_outside(records: np.ndarray, rows: np.ndarray, chosen: np.ndarray, slots: int) -> int:
    """The first live row whose choice is no slot at all. `chosen` has an entry for every row."""
    for row in rows:
        if not 0 <= chosen[unsigned(row)] < slots and is_live(records[row]):
            return row
    return NO_ROW
