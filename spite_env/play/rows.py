"""Checks the rows of a batch that a user chooses, and the seats that they name in them."""

import numpy as np

from spite_env.errors import InputError, brief
from spite_env.inputs.checks import check_integer
from spite_env.inputs.limits import MAX_BATCH


def _as_array(given: object) -> np.ndarray:
    try:
        return np.asarray(given)
    except (ValueError, TypeError, RuntimeError):
        return np.asarray(None)


def _are_below(numbers: np.ndarray, limit: int) -> bool:
    is_whole = numbers.dtype.kind in "iu"
    return not numbers.size or (is_whole and numbers.min() >= 0 and numbers.max() < limit)


def rows_to_take(rows: object, size: int) -> np.ndarray:
    chosen = _as_array(rows)
    if chosen.dtype == np.bool_ and chosen.shape == (size,):
        return chosen.nonzero()[0]
    if chosen.ndim != 1 or not _are_below(chosen, size):
        raise InputError(
            f"take {size} bools, or a list of rows from 0 to {size - 1}, not {brief(rows)}"
        )
    check_integer("the number of games", len(chosen), 0, MAX_BATCH)
    return chosen.astype(np.int64)


def select_rows(where: object, size: int) -> np.ndarray:
    if where is None:
        return np.arange(size)
    chosen = _as_array(where)
    if chosen.dtype == np.bool_ and chosen.shape == (size,):
        return chosen.nonzero()[0]
    if chosen.ndim <= 1 and _are_below(chosen, size):
        rows = np.unique(chosen.astype(np.int64))
        if len(rows) == chosen.size:  # Repeats suggest flags of 0 and 1, which would be misread.
            return rows
    raise InputError(f"choose rows with {size} bools, or with distinct numbers below {size}")


def seats_for(player: object, size: int, players: int) -> np.ndarray:
    seats = _as_array(player)
    if seats.shape not in ((), (size,)) or not _are_below(seats, players):
        raise InputError(
            f"player must be a seat from 0 to {players - 1}, or one for each of the {size} games, "
            f"not {brief(player)}"
        )
    return np.full(size, seats, np.int64)
