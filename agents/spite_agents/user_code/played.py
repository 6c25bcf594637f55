"""What an agent's own play has changed in it, such as a plan, a count or a cache.

That is no new version of the agent, so it is read ever after as it stood before that play.
"""

import sys
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

Fields = dict[Any, Any]
_ABSENT = object()


class Reading(NamedTuple):
    """The attributes of an object, or the items of a container, at one time."""

    holder: Any
    fields: Fields
    read: Callable[[], Fields]
    is_container: bool

    @property
    def _changes(self) -> "_Changes | None":
        found = _CHANGES.get((id(self.holder), self.is_container))
        return found if found and found.holder() is self.holder else None  # An id is used again.

    def without_play(self) -> Fields:
        if (changes := self._changes) is None:
            return self.fields
        fields = self.fields | changes.before
        keys = fields if changes.first_keys is None else changes.first_keys
        return {key: fields[key] for key in keys if fields.get(key, _ABSENT) is not _ABSENT}

    def note_play(self) -> None:
        """Put down to play all that has changed since this reading."""
        then, now = self.fields, self.read()
        moved = {key: old for key, old in then.items() if not _is_same(old, now.get(key, _ABSENT))}
        added = now.keys() - then.keys()
        if not moved and not added:
            return
        changes = self._changes or _Changes(_reference(self.holder))
        _CHANGES[id(self.holder), self.is_container] = changes
        if not self.is_container:
            moved |= dict.fromkeys(added, _ABSENT)
        elif added and changes.first_keys is None:  # It will grow in an environment's games too.
            changes.first_keys = list(self.without_play())
        changes.before = moved | changes.before


@dataclass
class _Changes:
    holder: Callable[[], Any]
    before: Fields = field(default_factory=dict)
    first_keys: list[Any] | None = None


_CHANGES: dict[tuple[int, bool], _Changes] = {}  # A network has both attributes and items.


def forget_the_dead() -> None:
    for key, changes in list(_CHANGES.items()):
        if changes.holder() is None or sys.getrefcount(changes.holder()) <= 2 * _is_held(changes):
            _CHANGES.pop(key, None)


def _reference(holder: Any) -> Callable[[], Any]:
    try:
        return weakref.ref(holder)
    except TypeError:  # A list or a dict, which `forget_the_dead` lets go of.
        return lambda: holder


def _is_held(changes: _Changes) -> bool:
    return not isinstance(changes.holder, weakref.ref)


def _is_same(first: Any, second: Any) -> bool:
    is_plain = type(first) is type(second) and isinstance(first, int | float | str | bytes)
    return first is second or (is_plain and first == second)
