"""Users' names and values, made short enough for a picture and still told apart."""

import itertools
from collections.abc import Iterable, Sequence

from spite_env.render import printable


def shortened(texts: Sequence[str], room: int) -> list[str]:
    """Each keeps its start, its end, and the place where it parts from the one most like it."""
    texts = list(map(printable, texts))
    partings = dict.fromkeys(texts, 0)
    for first, second in itertools.pairwise(sorted(partings)):
        pairs = enumerate(itertools.zip_longest(first, second))
        partings[second] = next(place for place, (one, other) in pairs if one != other)
        partings[first] = max(partings[first], partings[second])
    return [_shorten(text, partings[text], room) for text in texts]


def _shorten(text: str, parting: int, room: int) -> str:
    if len(text) <= room:
        return text
    half, quarter = (room - 1) // 2, (room - 2) // 4
    if not half <= parting < len(text) - half:
        return f"{text[:half]}…{text[-half:]}"
    return f"{text[:quarter]}…{text[parting - quarter : parting + quarter]}…{text[-quarter:]}"


def numbered_if_alike(labels: Sequence[str], boxes: Iterable[str]) -> list[str]:
    """`boxes` are the characters that no font has, which all look the same."""
    as_boxes = dict.fromkeys(map(ord, boxes), "□")
    looks = ["".join(label.translate(as_boxes).split()) for label in labels]
    if len(set(looks)) == len(looks):
        return list(labels)
    return [f"#{number} {label}" for number, label in enumerate(labels, 1)]


def in_lines(phrases: Iterable[str], room: int) -> str:
    """A list with commas, broken only between its phrases."""
    lines: list[str] = []
    for phrase in phrases:
        if lines and len(lines[-1]) + len(phrase) + 2 <= room:
            lines[-1] += f", {phrase}"
        else:
            lines.append(phrase)
    return ",\n".join(lines)
