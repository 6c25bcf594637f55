"""Shows rows of games in an encoding, and reads the choices back as actions."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box, Space

from spite_env.encodings import moves, places
from spite_env.encodings.layout import Layout
from spite_env.encodings.observations import Observation, each_part, parts_of, shapes_of
from spite_env.encodings.relative import FURTHER_RELATIVE, RELATIVE
from spite_env.encodings.state import state_layout
from spite_env.encodings.table import FURTHER_TABLE, TABLE
from spite_env.encodings.tensor import FURTHER_SEAT, TENSOR
from spite_env.engine.actions import NUM_ACTIONS
from spite_env.engine.state import MAX_PLAYERS
from spite_env.errors import InputError, brief, warn
from spite_env.jit.threads import LIGHT_CHUNK, for_chunks
from spite_env.notation.actions import check_action
from spite_env.play import encoder_kernels as kernels
from spite_env.play.array import FLOAT32, INT8, GameArray
from spite_env.play.array_kernels import NO_ROW, first_illegal
from spite_env.play.encoder_kernels import MOVER
from spite_env.play.encoding import Encoding, FeatureSet
from spite_env.play.game import Game, copy_of_row
from spite_env.switches import Rules, RulesLike


class Encoded(NamedTuple):
    observations: Observation
    masks: np.ndarray
    slots: np.ndarray  # The action in each. It has no columns where slots and actions are one.

    def legal_actions(self) -> np.ndarray:
        """For each row and slot, its action, or -1 where the mask is closed."""
        actions = self.slots.astype(np.int64) if self.slots.size else np.arange(self.masks.shape[1])
        return np.where(self.masks, actions, -1)


class Encoder(Encoding):
    """`write` fills the slots and each part of the observations, and `list_rows` only the slots.

    Without `list_rows`, slots and actions are one.
    """

    def __init__(
        self,
        name: str,
        layout: Layout | dict[str, Layout],
        slots: int,
        players: int,
        write: Callable[..., None],
        list_rows: Callable[..., None] | None = None,
    ) -> None:
        super().__init__(name, layout, slots, players)
        self._write, self._list_rows, self.has_own_slots = write, list_rows, list_rows is not None
        self._chunk = LIGHT_CHUNK // 8 if list_rows else LIGHT_CHUNK

    def __reduce__(self) -> tuple[Any, ...]:
        return _encoder, (self.name, self.players)

    def for_rules(self, rules: RulesLike) -> "Encoder":
        return _encoder(self.name, Rules.parse(rules).players)

    def encode(self, game: Game) -> tuple[Observation, np.ndarray]:
        games = copy_of_row(game)
        observation, mask, _ = self.for_rules(games.rules).show_one(games, 0)
        return observation, mask

    def actions(self, game: Game) -> np.ndarray:
        games = copy_of_row(game)
        return self.for_rules(games.rules).show(games, games.all_rows).legal_actions()[0]

    def empty_observations(self, size: int) -> Observation:
        return each_part(lambda part: np.empty((size, *part.shape), part.dtype), self.layout)

    def empty_masks(self, size: int) -> np.ndarray:
        return np.empty((size, self.slots), INT8)

    def empty_slots(self, size: int) -> np.ndarray:
        return np.empty((size, self.slots * self.has_own_slots), np.uint8)

    def list_slots(self, games: GameArray, rows: np.ndarray) -> np.ndarray:
        """`Encoded.slots` for the players to move."""
        slots = self.empty_slots(len(rows))
        if self._list_rows is not None:
            self._list_rows(games.records, rows, slots)
        return slots

    def write_masks(
        self, games: GameArray, rows: np.ndarray, viewer: int, slots: np.ndarray, masks: np.ndarray
    ) -> None:
        if self.has_own_slots:
            kernels.slot_masks(games.records, rows, viewer, slots, masks)
        else:
            kernels.action_masks(games.records, rows, viewer, masks)

    def read_slots(self, slots: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """The actions that were chosen. A choice that is not open gives an illegal one."""
        if not self.has_own_slots:
            return chosen
        actions = np.empty_like(chosen)
        kernels.read_slots(slots, chosen, actions)
        return actions

    def why_illegal(self, games: GameArray, row: int, choice: int) -> str:
        return f"action {choice} is illegal: that slot of {self.name!r} is empty now"

    def show(
        self, games: GameArray, rows: np.ndarray, viewer: int = MOVER, out: Encoded | None = None
    ) -> Encoded:
        size = len(rows)
        encoded = out or Encoded(
            self.empty_observations(size), self.empty_masks(size), self.empty_slots(size)
        )
        with games.guard.lock:
            self._spread(games, rows, viewer, [encoded.slots, *parts_of(encoded.observations)])
            self.write_masks(games, rows, viewer, encoded.slots, encoded.masks)
        return encoded

    def show_one(self, games: GameArray, row: int) -> tuple[Observation, np.ndarray, Any]:
        """For the player to move: the observation, a bool mask, and the action in each slot."""
        observations, masks, slots = self.show(games, games.all_rows[row : row + 1])
        observation = each_part(lambda part: part[0], observations)
        return observation, masks[0].view(np.bool_), slots[0].tolist()

    def observe(
        self, games: GameArray, rows: np.ndarray, out: Any = None, viewer: int = MOVER
    ) -> Observation:
        """In fresh arrays, or in a user's."""
        size = len(rows)
        out = self.empty_observations(size) if out is None else out
        parts = _check_buffers(out, size, self.layout)
        with games.guard.lock:
            self._spread(games, rows, viewer, [self.empty_slots(size), *parts])
        return out

    def masks(self, games: GameArray, rows: np.ndarray, out: Any = None) -> np.ndarray:
        shape = len(rows), self.slots
        masks = np.empty(shape, np.bool_) if out is None else _check_buffer(out, shape, np.bool_)
        with games.guard.lock:
            self.write_masks(games, rows, MOVER, self.list_slots(games, rows), masks.view(INT8))
        return masks

    def checked_actions(
        self, games: GameArray, rows: np.ndarray, slots: np.ndarray, chosen: np.ndarray
    ) -> np.ndarray:
        """`read_slots` for a learner, who chooses for every row. It raises before any step."""
        actions = self.read_slots(slots, chosen)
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

    def warn_of_forfeit(self, games: GameArray, row: int, choice: int, advice: str) -> None:
        if not games.has_warned_of_forfeit:
            games.has_warned_of_forfeit = True
            message = f"{self.why_illegal(games, row, choice)}. It forfeits the game. {advice}"
            warn(f"{message} This warning is given once.")

    def _spread(self, games: GameArray, rows: np.ndarray, viewer: int, out: list[Any]) -> None:
        assert games.rules.players == self.players  # Else it would write past the arrays' ends.
        if games.threads == 1 and len(rows) <= self._chunk:
            return self._write(games.records, rows, viewer, *out)
        return for_chunks(
            lambda at: self._write(games.records, rows[at], viewer, *(each[at] for each in out)),
            len(rows),
            self._chunk,
            games.threads,
        )


class _TensorEncoder(Encoder):
    def show_one(self, games: GameArray, row: int) -> tuple[Observation, np.ndarray, Any]:
        observation, mask = np.empty(games.tensor_size, FLOAT32), np.empty(self.slots, INT8)
        kernels.observe_one(games.records[row : row + 1], MOVER, observation, mask)
        return observation, mask.view(np.bool_), range(self.slots)

    def why_illegal(self, games: GameArray, row: int, choice: int) -> str:
        return games.why_illegal(row, choice)


@functools.cache
def _encoder(name: str, players: int) -> Encoder:
    if name == "tensor":
        tensor = TENSOR.with_seats(FURTHER_SEAT, players)
        return _TensorEncoder(name, tensor, NUM_ACTIONS, players, kernels.tensor_rows)
    if name == "relative":
        layout = RELATIVE.with_seats(FURTHER_RELATIVE, players)
        loops = kernels.relative_rows, kernels.relative_slots
        return Encoder(name, layout, places.SLOTS, players, *loops)
    parts = {
        "table": TABLE.with_seats(FURTHER_TABLE, players),
        "moves": moves.ROWS.with_seats(moves.FURTHER_ROWS, players),
    }
    return Encoder(name, parts, moves.SLOTS, players, kernels.moves_rows, kernels.moves_slots)


ENCODINGS: Mapping[str, Encoding] = MappingProxyType(
    {name: _encoder(name, 2) for name in ("tensor", "relative", "moves")}
)
"""The encodings by name: `"tensor"`, `"relative"` and `"moves"`."""


def find_encoding(encoding: object) -> Encoder:
    if isinstance(encoding, Encoder):
        return encoding
    if not isinstance(encoding, str) or encoding.strip().lower() not in ENCODINGS:
        raise InputError(f"unknown encoding {brief(encoding)}: choose from {', '.join(ENCODINGS)}")
    return _encoder(encoding.strip().lower(), 2)


def any_table_for(encoding: FeatureSet) -> Rules:
    """Rules to try a network under, where its own are not known."""
    return Rules() if encoding.players == 2 else Rules(players=encoding.players, decks=3)


def at_every_table(encoding: Encoding) -> Iterator[Encoder]:
    return (_encoder(encoding.name, players) for players in range(2, MAX_PLAYERS + 1))


def encoding_with_spaces(observation_space: Space, action_space: Space) -> Encoding:
    """Only shapes are compared, since wrappers change bounds and types."""
    for encoding in itertools.chain(*map(at_every_table, ENCODINGS.values())):
        is_alike = shapes_of(observation_space) == shapes_of(encoding.layout)
        if is_alike and action_space == encoding.action_space:
            return encoding
    known = ", ".join(
        f"{name} has {shapes_of(each.layout)} and {each.action_space}"
        for name, each in ENCODINGS.items()
    )
    raise InputError(
        f"observations of shape {shapes_of(observation_space)} and actions in {action_space} are "
        f"those of no Spite & Malice encoding: for two players, {known}"
    )


def check_observations(encoding: Encoding, observations: object, any_table: bool = False) -> Any:
    """A user's batch, as plain float32 arrays."""
    try:
        arrays = each_part(
            lambda part: np.require(part, np.float32, ["C", "A", "W", "E"]), observations
        )
    except (TypeError, ValueError):
        raise InputError(f"the observations are not numbers: {brief(observations)}") from None
    found = each_part(lambda part: part.shape[1:], arrays)
    shapes = shapes_of(encoding.layout)
    others = (shapes_of(each.layout) for each in at_every_table(encoding) if any_table)
    if (found != shapes and found not in others) or len(
        {len(part) for part in parts_of(arrays)}
    ) > 1:
        raise InputError(
            f"expected observations of shape {shapes} for each game, as the encoding is "
            f"{encoding.name} (of {', '.join(ENCODINGS)}), not a batch of shape "
            f"{each_part(np.shape, arrays)}"
        )
    return arrays


def mask_space(encoding: Encoding) -> Box:
    return Box(0, 1, (encoding.slots,), np.int8)


def flat_size(encoding: Encoding) -> int:
    """How many numbers an observation holds."""
    return sum(math.prod(part.shape) for part in parts_of(encoding.layout))


def state_space(rules: Rules) -> Box:
    return state_layout(rules.players).space()


def full_states(games: GameArray, viewer: int) -> np.ndarray:
    states = np.empty((len(games), state_layout(games.rules.players).size), FLOAT32)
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
