"""The notes that stand beside an agent's name wherever it is shown or stored."""

import re

NOT_BUILT_IN, SEES_HIDDEN_CARDS = " (not built in)", " (sees hidden cards)"
_BUILT_IN = re.compile(
    r"\s*(random|greedy|staller|(planner|champion|search)(-v\d+)?)\s*(,.*)?", re.IGNORECASE
)


def looks_built_in(name: str) -> bool:
    """Versions that are yet to come count too, so that no stored name changes its meaning."""
    return _BUILT_IN.fullmatch(name) is not None


def with_notes(name: str, *, is_built_in: bool = False, sees_hidden_cards: bool = False) -> str:
    name = without_notes(name)
    is_mistakable = looks_built_in(name) and not is_built_in
    return name + NOT_BUILT_IN * is_mistakable + SEES_HIDDEN_CARDS * sees_hidden_cards


def split_notes(name: str) -> tuple[str, str]:
    return (bare := without_notes(name)), name.removeprefix(bare)


def without_notes(name: str) -> str:
    return name.removesuffix(SEES_HIDDEN_CARDS).removesuffix(NOT_BUILT_IN)
