"""Numbers as people write them, in files and on the command line. What is ambiguous is refused."""

import re
from decimal import Decimal
from typing import Any

from spite_env.errors import InputError

COMMA_ADVICE = "a comma in a number is ambiguous; write 0.001 or 1_000"

_LONGEST = 100
_DIGITS = r"\d+(?:_\d+)*"
_INTEGER = re.compile(rf"[-+]?{_DIGITS}")
_FLOAT = re.compile(rf"[-+]?(?:{_DIGITS}(?:\.(?:{_DIGITS})?)?|\.{_DIGITS})(?:[eE][-+]?\d+)?")
_WITH_COMMA = re.compile(r"[-+]?[\d.]+(?:,[\d.]+)+(?:[eE][-+]?\d+)?")
_DOTTED_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")


class _Written(float):
    """A float that keeps its spelling, since as a count 500.000 may well be half a million."""

    text: str


def as_number(text: str) -> Any:
    """The number that the text spells, or else the text."""
    word = text.strip().replace("−", "-")
    if len(word) > _LONGEST:
        return text
    if _WITH_COMMA.fullmatch(word):
        raise InputError(f"{word}: {COMMA_ADVICE}")
    if _INTEGER.fullmatch(word):
        return int(word)
    if not _FLOAT.fullmatch(word):
        return text
    number = _Written(word)
    number.text = word
    return number


def as_whole_number(value: Any) -> Any:
    """Turn "12", 12.0 or "2e6" into an int. Anything else is left for the caller to check."""
    number = as_number(value) if isinstance(value, str) else value
    if isinstance(number, _Written) and abs(number) < 10.0**_LONGEST:
        if _DOTTED_THOUSANDS.fullmatch(number.text):
            readings = f"{number.text.replace('.', '_')} or {number:g}"
            raise InputError(f"{number.text}: this dot is ambiguous; write {readings}")
        is_whole = number.is_integer() and (exact := Decimal(number.text)) == int(exact)
        return int(exact) if is_whole else value
    if isinstance(number, float):
        return int(number) if number.is_integer() and abs(number) < 2**53 else value
    return number
