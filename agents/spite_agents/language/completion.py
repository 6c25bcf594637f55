"""What a language model is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

from spite_env import Game, InputError, text
from spite_env.inputs import brief, check_flag, check_integer

Messages: TypeAlias = list[dict[str, str]]
MAX_TOKENS = 10**9


@dataclass(frozen=True)
class Completion:
    """What `complete` may give in place of plain text, so that reports can tell more.

    Attributes:
        text: All that the model wrote.
        prompt_tokens: How many it read.
        reply_tokens: How many it wrote.
        is_cut_off: Whether it was stopped at a limit. Such a reply is never played.
    """

    text: str
    prompt_tokens: int | None = None
    reply_tokens: int | None = None
    is_cut_off: bool = False


Complete: TypeAlias = Callable[[Messages], str | Completion]


def messages_for(game: Game) -> Messages:
    return [
        {"role": "system", "content": text.rules(game.rules)},
        {"role": "user", "content": text.prompt(game)},
    ]


def as_completion(answer: object) -> Completion:
    found = answer if isinstance(answer, Completion) else Completion(answer)  # type: ignore[arg-type]
    if not isinstance(found.text, str):
        raise InputError(f"complete must give the reply's text, not {brief(found.text)}")
    counts = {name: getattr(found, name) for name in ("prompt_tokens", "reply_tokens")}
    return replace(
        found,
        text=found.text.encode(errors="replace").decode(),  # Half a character cannot be sent back.
        is_cut_off=check_flag("is_cut_off", found.is_cut_off),
        **{k: v if v is None else check_integer(k, v, 0, MAX_TOKENS) for k, v in counts.items()},
    )
