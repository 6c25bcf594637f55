"""The endings of a turn, as users meet them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from spite_agents.planning.champion.dense import ENDINGS
from spite_agents.planning.packing import Packed, best_endings, observations_of, pack, packed_line
from spite_agents.planning.tree import MAX_NODES
from spite_env import Game, GameBatch, InputError
from spite_env.inputs import brief, check_integer
from spite_env.play import MAX_LINE, live_states

DEFAULT_CAP, MAX_CAP = 512, MAX_NODES


class Endings:
    """The endings of each game's turn, end to end. `len` counts them.

    Attributes:
        observations (np.ndarray): Float32 `[endings, features]`, as `ENDINGS` names them.
        starts (np.ndarray): `[games + 1]`. Game `g` has the endings from `starts[g]` up to
            `starts[g + 1]`. An ended game has none, and any other at least one.
    """

    def __init__(self, packed: Packed, observations: np.ndarray, is_live: np.ndarray) -> None:
        self._packed, self.observations = (
            packed._replace(codes=packed.codes[:0].copy()),
            observations,
        )
        self._starts = packed.starts[np.append(0, is_live.cumsum())]
        self.starts = self._starts.copy()

    def __len__(self) -> int:
        return len(self._packed.endings)

    def actions(self, index: int) -> list[int]:
        """Give the line of play that leads to an ending.

        Args:
            index: Its row in `observations`.

        Returns:
            At least one of the 142 actions, to be played in order.

        Raises:
            InputError: If there is no such ending.
        """
        index, line = check_integer("index", index, 0, len(self) - 1), np.empty(MAX_LINE, np.int64)
        game = int(np.searchsorted(self._packed.starts, index, "right")) - 1
        return line[: packed_line(self._packed, game, index, line)].tolist()

    def best(self, values: ArrayLike) -> np.ndarray:
        """Find each game's best ending.

        Args:
            values: A finite number for each ending, in an array or a tensor.

        Returns:
            For each game the index of its first ending of the highest value, or −1 if it has none.

        Raises:
            InputError: If the values have another shape, or are not finite.
        """
        return best_endings(check_values(values, len(self)), self._starts)

    def __repr__(self) -> str:
        return f"<{len(self)} endings of {len(self._starts) - 1} games>"


def turn_endings(batch: GameBatch | Game, *, cap: int = DEFAULT_CAP) -> Endings:
    """List the ways in which the player to move can end the turn, in each game.

    A line of plays ends at a discard, or at the next unknown card: a new payoff card or a new hand.
    Lines that lead to the same position count once. None holds back a payoff card that can be
    built, or spends a held King on a stack that a card in the hand fits. A win is listed alone.
    Nothing depends on a card that the player cannot see.

    Args:
        batch: The games, or one `Game`. They stay as they are.
        cap: The most positions to look at in one game, up to 8,192. Each gives an ending for every
            discard. Those on the way to the payoff card come first.

    Returns:
        The endings.

    Raises:
        InputError: For anything but games, for a bad `cap`, or if the observations would take over
            8 GiB.

    Examples:
        >>> from spite_agents import ENDINGS, turn_endings
        >>> from spite_env import Game
        >>> game = Game(seed=0)
        >>> endings = turn_endings(game)
        >>> leads = endings.observations[:, ENDINGS.features["lead"].at]
        >>> for action in endings.actions(endings.best(leads)[0]):
        ...     game.step(action)
    """
    batch = GameBatch.from_games([batch]) if isinstance(batch, Game) else batch
    if not isinstance(batch, GameBatch):
        raise InputError(
            f"expected a GameBatch or a Game, not {brief(batch)}; see GameBatch.from_games"
        )
    features, (states, is_live, threads) = ENDINGS.for_rules(batch.rules), live_states(batch)
    packed = pack(states, features, check_cap(cap), threads)
    return Endings(packed, observations_of(packed.codes, features), is_live)


def check_cap(cap: Any) -> int:
    return check_integer("cap", cap, 1, MAX_CAP)


def check_values(values: Any, size: int) -> np.ndarray:
    """As float64, one for each ending."""
    values = values.double().numpy(force=True) if hasattr(values, "is_cuda") else values
    try:
        array = np.array(values, np.float64, order="C")
    except (TypeError, ValueError):
        raise InputError(f"the values are not numbers: {brief(values)}") from None
    if array.shape not in ((size,), (size, 1)):
        found = brief(values) if array.ndim == 0 else f"the shape {array.shape}"
        raise InputError(f"expected a value for each of {size} endings, not {found}")
    if not np.isfinite(array).all():
        raise InputError("a value is NaN or infinite")
    return array.reshape(size)
