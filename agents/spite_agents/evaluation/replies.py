"""What the replies of language models add up to, and how reports show that."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, get_args

import numpy as np

from spite_agents.evaluation.habits import Replies
from spite_agents.evaluation.sheets import Sheet
from spite_env import Reply
from spite_env.play import Fault

ROWS = {
    "calls": ("replies", ","),
    "unreadable": ("unreadable", ","),
    "illegal": ("illegal", ","),
    "cut_off": ("cut off", ","),
    "forfeits": ("games forfeited", ","),
    "calls_per_game": ("calls a game", ".1f"),
    "prompt_tokens_per_game": ("tokens read a game", ",.0f"),
    "reply_tokens_per_game": ("tokens written a game", ",.0f"),
}


def reply_figures(replies: Replies, seats: np.ndarray, *, of_agent: bool) -> dict[str, Any] | None:
    """For one side, or None if it wrote nothing. `seats` has the agent's in each game."""
    own = [
        reply
        for game, written in replies.items()
        for reply in written
        if (reply.seat == seats[game]) == of_agent
    ]
    if not own:
        return None
    faults, games = Counter(reply.fault for reply in own), len(seats)
    return {
        "calls": len(own),
        **{fault: faults[fault] for fault in get_args(Fault)},
        "forfeits": sum(reply.forfeits for reply in own),
        "calls_per_game": len(own) / games,
        "prompt_tokens_per_game": _per_game(own, "prompt_tokens", games),
        "reply_tokens_per_game": _per_game(own, "reply_tokens", games),
    }


def _per_game(replies: list[Reply], name: str, games: int) -> float | None:
    counts = [getattr(reply, name) for reply in replies]
    return None if None in counts else sum(counts) / games


def cells_of(figures: Mapping[str, Any]) -> list[str]:
    return [
        "-" if figures[key] is None else format(figures[key], style)
        for key, (_, style) in ROWS.items()
    ]


def replies_sheets(names: list[str], sides: Sequence[Mapping[str, Any] | None]) -> list[Sheet]:
    """One, with a column for each side that wrote any. Else none."""
    columns = [[name, *cells_of(side)] for name, side in zip(names, sides, strict=True) if side]
    labels = ["", *(label for label, _ in ROWS.values())]
    header, *rows = map(list, zip(labels, *columns, strict=True))
    return [Sheet("", header, rows)] if columns else []
