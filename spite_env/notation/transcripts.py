"""What a language model wrote in a game."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from spite_env.errors import InputError, brief
from spite_env.inputs.checks import check_integer, is_sequence

Fault: TypeAlias = Literal["unreadable", "illegal", "cut_off"]


@dataclass(frozen=True, kw_only=True)
class Reply:
    """One answer of a language model, whether or not it was played.

    Attributes:
        step: How many actions came before it.
        seat: Who wrote it.
        text: All that was written.
        fault: Why it was refused: as `"unreadable"`, `"illegal"` or `"cut_off"`. Else None.
        problem: What the model was told of that fault.
        forfeits: Whether it was refused at the last attempt, which ended the game.
        prompt_tokens: How many the model read, or None if they were not counted.
        reply_tokens: How many it wrote, likewise.
    """

    step: int
    seat: int
    text: str
    fault: Fault | None = None
    problem: str | None = None
    forfeits: bool = False
    prompt_tokens: int | None = None
    reply_tokens: int | None = None


def check_replies(replies: object, actions: int, seats: int) -> tuple[Reply, ...]:
    """For a game of that many actions."""
    if not is_sequence(replies) or not all(isinstance(each, Reply) for each in replies):
        raise InputError(f"replies must be a list of Reply, not {brief(replies)}")
    step = 0
    for number, reply in enumerate(replies):
        step = check_integer(f"the step of reply {number}", reply.step, step, actions)
        check_integer(f"the seat of reply {number}", reply.seat, 0, seats - 1)
        if reply.forfeits and (number, step) != (len(replies) - 1, actions):
            raise InputError(f"reply {number} forfeits the game, but more follows it")
    return tuple(replies)
