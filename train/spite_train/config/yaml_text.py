"""YAML as people write it: `3e-4` is a number, `010` is ten, and what is ambiguous is refused.

The library's own resolvers would not do. That for YAML 1.1 reads `010` as 8 and `n` as false, that
for 1.2 reads `off` as text, and both read `500.000` as 500 and `2026-01-01` as a date.
"""

import io
import itertools
import re
from collections.abc import Callable
from typing import Any

from ruamel.yaml import YAML, MappingNode, ScalarNode, SequenceNode
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError
from ruamel.yaml.representer import SafeRepresenter
from ruamel.yaml.resolver import VersionedResolver
from ruamel.yaml.scanner import Scanner

from spite_env import InputError
from spite_env.inputs import COMMA_ADVICE, MAX_NESTING, as_number, brief

MAX_CHARACTERS = 1 << 18
MAX_VALUES = 10_000  # With each alias counted as all that it stands for.

Keys = tuple[Any, ...]

_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_WORDS |= {"yes": True, "no": False, "on": True, "off": False}  # As text, `off` would be true.
_TAG = "tag:yaml.org,2002:"
_PLAIN_TAGS = {_TAG + x for x in ("str", "int", "float", "bool", "null", "map", "seq", "merge")}
_ADVICE = {
    "'`'": "remove the ``` lines that came with the text",
    "escape": "put a path with backslashes in single quotes",
    "depth": f"nothing may be nested over {MAX_NESTING} deep",
}


class _Problem(Exception):
    """Its `args` are what is wrong, and the line."""


class _Scanner(Scanner):
    def scan_plain(self) -> Any:
        """Give back the colon of {net_arch:[64]}, which the library takes as part of the word."""
        token = super().scan_plain()
        if self.flow_level and token.value[1:].endswith(":") and self.reader.peek() in "[]{},":
            token.value = token.value[:-1].rstrip()
            self.reader.pointer, self.reader.index = self.reader.pointer - 1, self.reader.index - 1
        return token


class _Resolver(VersionedResolver):
    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        """Every bare word is tagged as null, and left to `_Constructor`: we have no dates."""
        is_bare = kind is ScalarNode and implicit[0] and value != "<<"
        return super().resolve(kind, "" if is_bare else value, implicit)


class _Constructor(SafeConstructor):
    def construct_object(self, node: Any, deep: bool = False) -> Any:
        if not isinstance(node, ScalarNode):
            return super().construct_object(node, deep)
        if node.style or node.tag == _TAG + "str":
            return node.value
        try:
            return _WORDS.get(node.value.lower(), as_number(node.value))
        except InputError as error:
            raise _error(node, str(error)) from None


class _Representer(SafeRepresenter):
    def represent_text(self, text: str) -> ScalarNode:
        is_plain = re.fullmatch(r"[A-Za-z][\w./-]*", text) and text.lower() not in _WORDS
        return self.represent_scalar(_TAG + "str", text, None if is_plain else '"')

    def represent_number(self, number: float) -> ScalarNode:
        """Readers of YAML 1.1 take 1e-05 for text."""
        return self.represent_scalar(_TAG + "float", re.sub(r"^(-?\d)e", r"\1.0e", repr(number)))


_Representer.add_representer(str, _Representer.represent_text)
_Representer.add_representer(float, _Representer.represent_number)


def parse_yaml(text: str, place: Callable[[int], str]) -> tuple[Any, dict[Keys, int]]:
    """The value, and the line of each key by the keys that lead to it.

    A refusal starts with the `place` of its line.
    """
    try:
        return _parse(text)
    except _Problem as error:
        problem, line = error.args
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        problem, line = _explain(error), mark.line + 1 if mark else 1
    except ReaderError as error:
        problem = f"the character U+{error.character:04X} is not allowed"
        line = text.count("\n", 0, error.position) + 1
    except (ValueError, OverflowError, AssertionError) as error:  # For bad escapes and directives.
        problem, line = error, 1
    raise InputError(f"{place(line)}: {problem}")


def _parse(text: str) -> tuple[Any, dict[Keys, int]]:
    if len(text) > MAX_CHARACTERS:
        raise _Problem(f"the text is over the limit of {MAX_CHARACTERS:,} characters", 1)
    # Web pages indent with no-break spaces. Only a tab that indents has no one meaning.
    text = text.replace("\xa0", " ").rstrip("\x1a")
    if tab := re.search(r"^ *+\t[ \t]*+[^\s#]", text, re.MULTILINE):
        raise _Problem("a tab is used to indent; use spaces", text.count("\n", 0, tab.start()) + 1)
    text, yaml = text.replace("\t", " "), YAML(typ="safe", pure=True)
    yaml.Scanner, yaml.Resolver, yaml.Constructor = _Scanner, _Resolver, _Constructor
    yaml.max_depth, yaml.composer.warn_double_anchors = MAX_NESTING + 1, False
    found: tuple[Any, dict[Keys, int]] = None, {}
    for node in list(yaml.compose_all(text)):
        lines = _check(node, text)
        if (value := yaml.constructor.construct_document(node)) is not None:
            if found[0] is not None:
                raise _error(node, "a second document starts here; keep one in a file")
            found = value, lines
    return found


def dump_yaml(value: Any) -> str:
    """Text that `parse_yaml`, and any other reader, turns back into the value."""
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.Representer, yaml.default_flow_style, yaml.width = _Representer, False, 1 << 30
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.dump(value, text)
    return text.getvalue().replace("\xa0", "\\_")


def _check(root: Any, text: str) -> dict[Keys, int]:
    """Refuse what the library lets pass, and note each key's line. Keys become text."""
    lines: dict[Keys, int] = {}
    count = itertools.count(1)

    def visit(node: Any, keys: Keys) -> None:
        if next(count) > MAX_VALUES:
            raise _error(node, f"over the limit of {MAX_VALUES:,} values, with aliases expanded")
        if len(keys) > MAX_NESTING:
            raise _error(node, f"nested over {MAX_NESTING} deep")
        if node.tag not in _PLAIN_TAGS:
            raise _error(node, f"the tag {brief(node.tag)} is not allowed; use plain values")
        # In brackets, YAML splits 1,024 into 1 and 24, and in braces it makes a key of the 024.
        rest = r"[0-9][0-9.e+-]*\s*[:,}]" if keys[-1:] == (None,) else "0[0-9]"
        if re.compile(f"(?<=[0-9],){rest}").match(text, node.start_mark.index):
            raise _error(node, COMMA_ADVICE)
        for index, item in enumerate(node.value if isinstance(node, SequenceNode) else ()):
            visit(item, (*keys, index))
        for key, value in node.value if isinstance(node, MappingNode) else ():
            if not isinstance(key, ScalarNode):
                raise _error(key, "a key must be a plain name")
            visit(key, (*keys, None))
            if first := lines.get((*keys, key.value)):
                raise _error(key, f"the key {brief(key.value)} is repeated from line {first}")
            key.style, lines[*keys, key.value] = '"', key.start_mark.line + 1
            visit(value, (*keys, key.value))

    visit(root, ())
    return lines


def _explain(error: MarkedYAMLError) -> str:
    problem = f"not valid YAML: {error.problem}"
    if advice := next((each for sign, each in _ADVICE.items() if sign in problem), None):
        return f"{problem.partition(', if necessary')[0]}; {advice}"
    if error.context_mark and error.context:
        return f"{problem} ({error.context} from line {error.context_mark.line + 1})"
    return f"{problem}; check the indentation, and that a space follows each colon"


def _error(node: Any, problem: str) -> _Problem:
    return _Problem(problem, node.start_mark.line + 1)
