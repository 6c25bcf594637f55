"""YAML as people write it: `3e-4` is a number, `010` is ten, and what is ambiguous is refused.

PyYAML parses the text into events. The values are built here, so no tag can construct an object.
"""

import re
from typing import Any, NamedTuple

import yaml

from spite_env.errors import InputError, brief
from spite_env.inputs.limits import MAX_NESTING
from spite_env.inputs.numerals import COMMA_ADVICE, as_number

MAX_CHARACTERS = 1 << 18
MAX_VALUES = 10_000  # With each alias counted as all that it stands for.

Keys = tuple[Any, ...]

_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_PLAIN_TAGS = {
    f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "null", "map", "seq")
}
_MERGE = b"<<"  # The merge key, kept apart from the same name in quotes.


class YamlError(InputError):
    def __init__(self, problem: str, line: int) -> None:
        super().__init__(problem)
        self.line = line


class Document(NamedTuple):
    value: Any
    lines: dict[Keys, int]  # The line of each key, by the keys that lead to it.


def parse_yaml(text: str) -> Document:
    if len(text) > MAX_CHARACTERS:
        raise YamlError(f"the text is over the limit of {MAX_CHARACTERS:,} characters", 1)
    text = _plain_spaces(text)
    try:
        return _Builder(text).document()
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        raise YamlError(_explain(error), mark.line + 1 if mark else 1) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise YamlError(f"the character U+{error.character:04X} is not allowed", line) from None
    except (ValueError, OverflowError) as error:  # PyYAML lets these out for bad escapes.
        raise error if isinstance(error, YamlError) else YamlError(str(error), 1) from None


def dump_yaml(value: Any) -> str:
    """Text that `parse_yaml`, and any other reader, turns back into the value."""
    text = yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1 << 30)
    return text.replace("\xa0", "\\_")


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        is_plain = re.fullmatch(r"[A-Za-z][\w./-]*", text) and text.lower() not in _WORDS
        return self.represent_scalar("tag:yaml.org,2002:str", text, None if is_plain else '"')


_Dumper.add_representer(str, _Dumper.represent_text)


def _plain_spaces(text: str) -> str:
    """Web pages indent with no-break spaces. Only a tab that indents has no one meaning."""
    text = text.replace("\xa0", " ").rstrip("\x1a")
    if tab := re.search(r"^ *+\t[ \t]*+[^\s#]", text, re.MULTILINE):
        line = text.count("\n", 0, tab.start()) + 1
        raise YamlError("a tab is used to indent; use spaces", line)
    return text.replace("\t", " ")


def _explain(error: yaml.MarkedYAMLError) -> str:
    problem = f"not valid YAML: {error.problem}"
    if "'`'" in problem:
        return f"{problem}; remove the ``` lines that came with the text"
    if "escape" in problem:
        return f"{problem}; put a path with backslashes in single quotes"
    if error.context_mark and error.context:
        return f"{problem} ({error.context} from line {error.context_mark.line + 1})"
    return f"{problem}; check the indentation, and that a space follows each colon"


class _Builder:
    def __init__(self, text: str) -> None:
        self._text = text
        self._events = yaml.parse(text, yaml.SafeLoader)
        self._anchors: dict[str, tuple[Any, int, int]] = {}  # The value, its size and its height.
        self._lines: dict[Keys, int] = {}
        self._size = self._deepest = 0

    def document(self) -> Document:
        value = None
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                found = self._value(event, ())
                if value is not None and found is not None:
                    raise _error(event, "a second document starts here; keep one in a file")
                value = value if found is None else found
        return Document(value, self._lines)

    def _value(self, event: Any, keys: Keys) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise _error(event, f"*{event.anchor} names no anchor that ends before it")
            value, size, height = self._anchors[event.anchor]
            self._grow(event, size, len(keys) + height)
            return value
        if event.tag not in (None, "!", *_PLAIN_TAGS):
            raise _error(event, f"the tag {brief(event.tag)} is not allowed; use plain values")
        size_before, deepest_before, self._deepest = self._size, self._deepest, 0
        self._grow(event, 1, len(keys))
        if isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = []
            while not isinstance(item := next(self._events), yaml.SequenceEndEvent):
                value.append(self._value(item, (*keys, len(value))))
        else:
            value = self._mapping(keys)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - size_before, self._deepest - len(keys)
        self._deepest = max(self._deepest, deepest_before)
        return value

    def _grow(self, event: Any, size: int, depth: int) -> None:
        self._size, self._deepest = self._size + size, max(self._deepest, depth)
        if self._size > MAX_VALUES:
            raise _error(event, f"over the limit of {MAX_VALUES:,} values, with aliases expanded")
        if depth > MAX_NESTING:
            raise _error(event, f"nested over {MAX_NESTING} deep")

    def _scalar(self, event: Any) -> Any:
        if event.style or (event.tag or "").endswith(":str"):
            return event.value
        if re.match(r"0[0-9]", event.value) and self._follows_digit_and_comma(event):
            raise _error(event, COMMA_ADVICE)  # In brackets, YAML splits 1,024 into 1 and 24.
        if event.value.lower() in _WORDS:
            return _WORDS[event.value.lower()]
        try:
            return as_number(event.value)
        except InputError as error:
            raise _error(event, str(error)) from None

    def _follows_digit_and_comma(self, event: Any) -> bool:
        start = event.start_mark.index
        return bool(re.fullmatch(r"[0-9],", self._text[max(start - 2, 0) : start]))

    def _mapping(self, keys: Keys) -> dict[str, Any]:
        own: dict[Any, Any] = {}
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            key = self._value(event, (*keys, None))
            if isinstance(key, dict | list):
                raise _error(event, "a key must be a plain name")
            if not isinstance(key, str) and self._follows_digit_and_comma(event):
                raise _error(event, COMMA_ADVICE)
            is_merge = key == "<<" and not getattr(event, "style", None)
            key = _MERGE if is_merge else getattr(event, "value", str(key))
            if key in own:
                first = self._lines[*keys, key]
                raise _error(event, f"the key {brief(key)} is repeated from line {first}")
            self._lines[*keys, key] = _line(event)
            own[key] = self._value(next(self._events), (*keys, key))
        merged = own.pop(_MERGE, [])
        for other in merged if isinstance(merged, list) else [merged]:
            if not isinstance(other, dict):
                raise YamlError("<< merges only mappings", self._lines[*keys, _MERGE])
            own = other | own
        return own


def _error(event: Any, problem: str) -> YamlError:
    return YamlError(problem, _line(event))


def _line(event: Any) -> int:
    return event.start_mark.line + 1
