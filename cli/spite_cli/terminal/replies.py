"""What a language model wrote, as quoted text."""

import textwrap
from collections.abc import Iterable

from spite_env import Reply
from spite_env.render import WIDTH, printable

INDENT = " " * 6
LAST_LINES = 6  # Of each reply, in a listing of a whole game.


def written_at(
    replies: Iterable[Reply], steps: Iterable[int], *, is_brief: bool = False
) -> list[str]:
    """Every line of a reply is marked, so that it cannot pass for one of ours."""
    lines, wanted = [], set(steps)
    for reply in (each for each in replies if each.step in wanted):
        written = [
            part
            for line in reply.text.strip().expandtabs(4).splitlines()
            for part in textwrap.wrap(printable(line), WIDTH - len(INDENT) - 2) or [""]
        ]
        title = f"player_{reply.seat} wrote{' nothing' * (not written)} at step {reply.step}"
        if is_brief and len(written) > LAST_LINES:
            title += f" (the last {LAST_LINES} of {len(written):,} lines)"
            written = written[-LAST_LINES:]
        lines += [title + ":" * bool(written), *(f"| {line}".rstrip() for line in written)]
        if reply.fault:
            refusal = f"Refused{', and it forfeits' * reply.forfeits}: {reply.problem}."
            lines += textwrap.wrap(printable(refusal), WIDTH - len(INDENT))
    return [INDENT + line for line in lines]
