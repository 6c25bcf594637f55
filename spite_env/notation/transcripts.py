"""What a language model wrote in a game."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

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


def forfeiter_in(replies: Iterable[Reply]) -> int | None:
    return next((reply.seat for reply in replies if reply.forfeits), None)
