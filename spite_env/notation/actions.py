"""Actions as users give and read them."""

from typing import Any, Literal, NamedTuple, SupportsIndex

import numpy as np

from spite_env.engine.actions import NUM_ACTIONS, SOURCES
from spite_env.engine.state import ACE, KING, PILES, STACKS
from spite_env.errors import InputError, brief
from spite_env.inputs.checks import check_choice, check_integer

Kind = Literal["build", "discard", "malice"]
_USUAL_TYPES = int, np.int64


class Action(NamedTuple):
    """The parts of an action.

    Attributes:
        kind: `"build"`, `"discard"` or `"malice"`.
        source: 0 for the payoff top, 1 to 13 for a rank held, and 14 to 17 for a discard top.
        target: The stack of a build or the pile of a discard, from 0 to 3. None for Malice.
    """

    kind: Kind
    source: int
    target: int | None = None


def encode_action(kind: Kind, source: int, target: int | None = None) -> int:
    """Give the number of an action.

    Args:
        kind: `"build"`, `"discard"` or `"malice"`.
        source: 0 for the payoff top, 1 to 13 for a rank held, and 14 to 17 for a discard top. Only
            a rank held can be discarded.
        target: The stack of a build or the pile of a discard, from 0 to 3. Malice has none.

    Returns:
        A number from 0 to 141.

    Raises:
        InputError: If there is no such action.

    Examples:
        >>> from spite_env import encode_action
        >>> encode_action("build", 7, 2)
        30
    """
    kind = check_choice("kind", kind, ["build", "discard", "malice"])
    if kind == "discard":
        rank = check_integer("the rank to discard", source, ACE, KING)
        return _NUMBERS[Action(kind, rank, check_integer("the pile", target, 0, PILES - 1))]
    source = check_integer("the source", source, 0, SOURCES - 1)
    if kind == "build":
        return _NUMBERS[Action(kind, source, check_integer("the stack", target, 0, STACKS - 1))]
    if target is not None:
        raise InputError(f"Malice has no target, but {brief(target)} was given")
    return _NUMBERS[Action(kind, source)]


def decode_action(action: SupportsIndex) -> Action:
    """Give the parts of an action, so that `encode_action(*decode_action(a)) == a`.

    Args:
        action: A number from 0 to 141.

    Returns:
        Its kind, source and target.

    Raises:
        InputError: If there is no such action.

    Examples:
        >>> from spite_env import decode_action
        >>> decode_action(30)
        Action(kind='build', source=7, target=2)
    """
    return _ALL[check_action(action)]


def check_action(action: Any, count: int = NUM_ACTIONS) -> int:
    if type(action) in _USUAL_TYPES and 0 <= (number := int(action)) < count:
        return number
    return check_integer("an action", action, 0, count - 1)


def check_actions(actions: Any, size: int) -> np.ndarray:
    """One integer for each game, in the one layout that the engine is compiled for."""
    try:
        array = np.asarray(actions)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"the actions do not form an array: {error}") from None
    if array.shape != (size,) or (size and array.dtype.kind not in "iu"):
        raise InputError(
            f"expected {size} integer actions in an array of shape ({size},), "
            f"not {array.dtype} of shape {array.shape}"
        )
    return array.astype(np.int64)


_ALL = [  # In the order of their numbers.
    *(Action("build", source, stack) for source in range(SOURCES) for stack in range(STACKS)),
    *(Action("discard", rank, pile) for rank in range(ACE, KING + 1) for pile in range(PILES)),
    *(Action("malice", source) for source in range(SOURCES)),
]
_NUMBERS = {action: number for number, action in enumerate(_ALL)}
