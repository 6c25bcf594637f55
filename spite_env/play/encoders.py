"""Shows rows of games in an encoding, and reads the choices back as actions."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from spite_env.encodings.encoding import (
    ENCODINGS,
    Encoding,
    Observation,
    each_part,
    find_encoding,
    parts_of,
)
from spite_env.encodings.layout import Layout
from spite_env.encodings.state import STATE
from spite_env.encodings.tensor import OBSERVATION_SIZE
from spite_env.errors import InputError, warn
from spite_env.jit.threads import LIGHT_CHUNK, for_chunks
from spite_env.play import encoder_kernels as kernels
from spite_env.play.encoder_kernels import MOVER
from spite_env.play.row_kernels import NO_ROW, first_illegal
from spite_env.play.rows import FLOAT32, INT8, GameRows
from spite_env.table.actions import check_action


class Sight(NamedTuple):
    observations: Observation
    masks: np.ndarray
    slots: np.ndarray  # The action in each. It has no columns where slots and actions are one.

    def legal_actions(self) -> np.ndarray:
        """For each row and slot, its action, or -1 where the mask is closed."""
        actions = self.slots.astype(np.int64) if self.slots.size else np.arange(self.masks.shape[1])
        return np.where(self.masks, actions, -1)


class Encoder(ABC):
    chunk = LIGHT_CHUNK
    has_own_slots: bool

    def __init__(self, encoding: Encoding) -> None:
        self.encoding, self.slots = encoding, int(encoding.action_space.n)
        self._layout = encoding._layout

    def __reduce__(self) -> tuple[Any, ...]:
        return find_encoder, (self.encoding.name,)

    @abstractmethod
    def list_slots(self, games: GameRows, rows: np.ndarray) -> np.ndarray:
        """`Sight.slots` for the players to move."""

    @abstractmethod
    def write_masks(
        self, games: GameRows, rows: np.ndarray, viewer: int, slots: np.ndarray, masks: np.ndarray
    ) -> None: ...

    @abstractmethod
    def actions(self, slots: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """The actions that were chosen. A choice that is not open gives an illegal one."""

    @abstractmethod
    def why_illegal(self, games: GameRows, row: int, choice: int) -> str: ...

    @abstractmethod
    def _write(self, records: np.ndarray, rows: np.ndarray, viewer: int, *out: np.ndarray) -> None:
        """Fill the slots, and each part of the observations."""

    def empty_observations(self, size: int) -> Observation:
        return each_part(lambda part: np.empty((size, *part.shape), part.dtype), self._layout)

    def empty_masks(self, size: int) -> np.ndarray:
        return np.empty((size, self.slots), INT8)

    def empty_slots(self, size: int) -> np.ndarray:
        return np.empty((size, self.slots * self.has_own_slots), np.uint8)

    def show(
        self, games: GameRows, rows: np.ndarray, viewer: int = MOVER, out: Sight | None = None
    ) -> Sight:
        size = len(rows)
        sight = out or Sight(
            self.empty_observations(size), self.empty_masks(size), self.empty_slots(size)
        )
        with games.guard.lock:
            self._spread(games, rows, viewer, [sight.slots, *parts_of(sight.observations)])
            self.write_masks(games, rows, viewer, sight.slots, sight.masks)
        return sight

    def show_one(self, games: GameRows, row: int) -> tuple[Observation, np.ndarray, Any]:
        """For the player to move: the observation, a bool mask, and the action in each slot."""
        observations, masks, slots = self.show(games, games.all_rows[row : row + 1])
        observation = each_part(lambda part: part[0], observations)
        return observation, masks[0].view(np.bool_), slots[0].tolist()

    def observe(self, games: GameRows, rows: np.ndarray, out: Any = None) -> Observation:
        """What the player to move sees in each row, in fresh arrays or in a user's."""
        size = len(rows)
        out = self.empty_observations(size) if out is None else out
        parts = _check_buffers(out, size, self._layout)
        with games.guard.lock:
            self._spread(games, rows, MOVER, [self.empty_slots(size), *parts])
        return out

    def masks(self, games: GameRows, rows: np.ndarray, out: Any = None) -> np.ndarray:
        shape = len(rows), self.slots
        masks = np.empty(shape, np.bool_) if out is None else _check_buffer(out, shape, np.bool_)
        with games.guard.lock:
            self.write_masks(games, rows, MOVER, self.list_slots(games, rows), masks.view(INT8))
        return masks

    def checked_actions(
        self, games: GameRows, rows: np.ndarray, slots: np.ndarray, chosen: np.ndarray
    ) -> np.ndarray:
        """`actions` for a learner, who chooses for every row. It raises before any is stepped."""
        actions = self.actions(slots, chosen)
        if games.raises:
            row = first_illegal(games.records, rows, actions)
        else:
            row = kernels.first_outside(games.records, rows, chosen, self.slots)
        if row == NO_ROW:
            return actions
        try:
            raise InputError(self.why_illegal(games, row, check_action(chosen[row], self.slots)))
        except InputError as error:
            raise InputError(f"game {row}: {error}" if len(games) > 1 else str(error)) from None

    def warn_of_forfeit(self, games: GameRows, row: int, choice: int, advice: str) -> None:
        if not games.has_warned_of_forfeit:
            games.has_warned_of_forfeit = True
            message = f"{self.why_illegal(games, row, choice)}. It forfeits the game. {advice}"
            warn(f"{message} This warning is given once.")

    def _spread(self, games: GameRows, rows: np.ndarray, viewer: int, out: list[Any]) -> None:
        if games.threads == 1 and len(rows) <= self.chunk:
            return self._write(games.records, rows, viewer, *out)
        return for_chunks(
            lambda at: self._write(games.records, rows[at], viewer, *(each[at] for each in out)),
            len(rows),
            self.chunk,
            games.threads,
        )


class _TensorEncoder(Encoder):
    has_own_slots = False

    def show_one(self, games: GameRows, row: int) -> tuple[Observation, np.ndarray, Any]:
        observation, mask = np.empty(OBSERVATION_SIZE, FLOAT32), np.empty(self.slots, INT8)
        kernels.observe_one(games.records[row : row + 1], MOVER, observation, mask)
        return observation, mask.view(np.bool_), range(self.slots)

    def list_slots(self, games: GameRows, rows: np.ndarray) -> np.ndarray:
        return self.empty_slots(len(rows))

    def write_masks(
        self, games: GameRows, rows: np.ndarray, viewer: int, slots: np.ndarray, masks: np.ndarray
    ) -> None:
        kernels.action_masks(games.records, rows, viewer, masks)

    def actions(self, slots: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        return chosen

    def why_illegal(self, games: GameRows, row: int, choice: int) -> str:
        return games.why_illegal(row, choice)

    def _write(self, records: np.ndarray, rows: np.ndarray, viewer: int, *out: np.ndarray) -> None:
        kernels.tensor_rows(records, rows, viewer, out[1])


class _SlotEncoder(Encoder):
    chunk, has_own_slots = LIGHT_CHUNK // 8, True

    def __init__(
        self, encoding: Encoding, write_rows: Callable[..., None], list_rows: Callable[..., None]
    ) -> None:
        super().__init__(encoding)
        self._write_rows, self._list_rows = write_rows, list_rows

    def list_slots(self, games: GameRows, rows: np.ndarray) -> np.ndarray:
        slots = self.empty_slots(len(rows))
        self._list_rows(games.records, rows, slots)
        return slots

    def write_masks(
        self, games: GameRows, rows: np.ndarray, viewer: int, slots: np.ndarray, masks: np.ndarray
    ) -> None:
        kernels.slot_masks(games.records, rows, viewer, slots, masks)

    def actions(self, slots: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        actions = np.empty_like(chosen)
        kernels.read_slots(slots, chosen, actions)
        return actions

    def why_illegal(self, games: GameRows, row: int, choice: int) -> str:
        return f"action {choice} is illegal: that slot of {self.encoding.name!r} is empty now"

    def _write(self, records: np.ndarray, rows: np.ndarray, viewer: int, *out: np.ndarray) -> None:
        self._write_rows(records, rows, viewer, *out)


ENCODERS: dict[str, Encoder] = {
    "tensor": _TensorEncoder(ENCODINGS["tensor"]),
    "relative": _SlotEncoder(ENCODINGS["relative"], kernels.relative_rows, kernels.relative_slots),
    "moves": _SlotEncoder(ENCODINGS["moves"], kernels.moves_rows, kernels.moves_slots),
}


def find_encoder(encoding: Any) -> Encoder:
    return ENCODERS[find_encoding(encoding).name]


def full_states(games: GameRows, viewer: int) -> np.ndarray:
    states = np.empty((len(games), STATE.size), STATE.dtype)
    with games.guard.lock:
        kernels.state_rows(games.records, games.all_rows, viewer, states)
    return states


def _check_buffers(out: Any, size: int, layout: Layout | dict[str, Layout]) -> list[np.ndarray]:
    if isinstance(layout, Layout):
        return [_check_buffer(out, (size, *layout.shape), layout.dtype)]
    if not isinstance(out, Mapping) or out.keys() != layout.keys():
        raise InputError(f"out must be a dict of the arrays {' and '.join(layout)}")
    return [_check_buffers(out[name], size, part)[0] for name, part in layout.items()]


def _check_buffer(out: Any, shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    is_array = isinstance(out, np.ndarray)
    if not is_array or out.shape != shape or out.dtype != dtype or not out.flags.carray:
        raise InputError(
            f"out must be a writable, contiguous {np.dtype(dtype)} array of shape {shape}"
        )
    return np.asarray(out)
