"""Finds a config, applies overrides, and says in which file and line a mistake is."""

import contextlib
import itertools
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import pydantic

from spite_env.errors import InputError, brief, suggestion
from spite_env.inputs.checks import is_sequence, scalar
from spite_env.inputs.files import PathLike, as_path, read_text
from spite_env.inputs.limits import MAX_NESTING
from spite_env.switches import Rules, gives_every_switch, shortest_form, split_rules
from spite_train.config.schema import Config
from spite_train.config.section import KeyProblem
from spite_train.config.yaml_text import (
    MAX_VALUES,
    Document,
    Keys,
    YamlError,
    dump_yaml,
    parse_yaml,
)

CONFIG_FILE = "config.yaml"
HEADER_ROOM = 256  # Characters for the comment above a run's config.

ConfigLike: TypeAlias = PathLike | Mapping[str, Any] | Config
Overrides: TypeAlias = Mapping[str, Any] | Iterable[str | tuple[str, Any]] | None


def shipped_configs() -> dict[str, Path]:
    """A wheel holds them inside this package, and a checkout at its top."""
    package = Path(__file__).resolve().parents[1]
    folder = (
        package / "configs" if (package / "configs").is_dir() else package.parents[1] / "configs"
    )
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def find_config(source: PathLike) -> Path:
    """A file, a shipped name, or a run folder."""
    path, shipped = as_path(source), shipped_configs()
    if path.exists() and not path.is_dir():
        return path
    if isinstance(source, str) and source.lower() in shipped:
        return shipped[source.lower()]
    if (path / CONFIG_FILE).is_file():
        return path / CONFIG_FILE
    raise InputError(
        f"{path} is not a config file, a run folder or a shipped config: "
        f"{suggestion(path.stem, shipped)}"
    )


def load_config(source: ConfigLike, overrides: Overrides = None) -> Config:
    """`overrides` maps dotted keys to values, or lists them as KEY=VALUE texts."""
    name, (values, lines) = _read(source)
    changed: list[Keys] = []
    for key, value in override_pairs(overrides):
        changed.append(tuple(key.split(".")))
        values = _with_override(values, changed[-1], plain_values(value))
    try:
        return Config.model_validate(values)
    except pydantic.ValidationError as errors:
        problems = [
            f"{_origin(keys, name, lines, changed)}: {'.'.join(map(str, keys))}: {problem}"
            for keys, problem in map(_explain, errors.errors())
        ]
        raise InputError("\n".join(problems[:10])) from None


def parse_override(text: Any) -> tuple[str, Any]:
    key, equals, value = text.partition("=") if isinstance(text, str) else ("", "", "")
    if not equals:
        raise InputError(f"an override is KEY=VALUE, such as seed=1, not {brief(text)}")
    value = value.strip()
    if value and value[0] not in "[{'\"" and (": " in value or " #" in value):
        return key.strip(), value  # A path, which YAML would take apart.
    try:
        return key.strip(), parse_yaml(value).value
    except YamlError as error:
        raise InputError(f"override {brief(text)}: {error}") from None


def override_text(key: str, text: str) -> str:
    """KEY=VALUE, in quotes if YAML would read the text as anything else."""
    with contextlib.suppress(InputError):
        if parse_override(f"{key}={text}") == (key, text):
            return f"{key}={text}"
    return f"{key}={json.dumps(text, ensure_ascii=False)}"


def dump_config(config: Config) -> str:
    text = dump_yaml(config.to_dict())
    try:
        parse_yaml(text.ljust(len(text) + HEADER_ROOM))
    except YamlError as error:
        raise InputError(f"this config could not be read back from its file: {error}") from None
    return text


def _read(source: ConfigLike) -> tuple[str, Document]:
    if isinstance(source, Config):
        source = source.to_dict()
    if isinstance(source, Mapping):
        return "the config", Document(plain_values(source), {})
    path = find_config(source)
    try:
        values, lines = parse_yaml(read_text(path))
    except YamlError as error:
        raise InputError(f"{path}, line {error.line}: {error}") from None
    if not isinstance(values, dict | None):
        raise InputError(f"{path}, line 1: expected lines of `key: value`, not {brief(values)}")
    # A key that starts with x- or a dot is there only to hold an anchor.
    kept = {key: each for key, each in (values or {}).items() if not key.startswith(("x-", "."))}
    return str(path), Document(kept, lines)


def override_pairs(overrides: Overrides) -> list[tuple[str, Any]]:
    if overrides is None:
        return []
    if isinstance(overrides, Mapping):
        pairs: list[Any] = list(overrides.items())
    elif isinstance(overrides, Iterable) and not isinstance(overrides, str):
        pairs = [each if _is_pair(each) else parse_override(each) for each in overrides]
    else:
        raise InputError(
            f"overrides must be a mapping such as {{'seed': 1}}, not {brief(overrides)}"
        )
    for key, _ in pairs:
        if not isinstance(key, str) or "" in key.split(".") or key.count(".") > MAX_NESTING:
            raise InputError(f"an override's key is dotted, such as env.rules, not {brief(key)}")
    return pairs


def _is_pair(override: Any) -> bool:
    return isinstance(override, tuple) and len(override) == 2


def _with_override(values: Any, keys: Keys, value: Any, above: Keys = ()) -> Any:
    """A changed copy, since an alias may share the original with another key."""
    if not keys:
        is_section = len(above) == 1 and isinstance(values, Mapping) and isinstance(value, Mapping)
        return {**values, **value} if is_section else value
    if above == ("env", "rules"):
        values = _as_base_and_switches(values)
    if above == ("env", "opponent") and isinstance(values, str):
        values = {values: 1}
    if not isinstance(values, Mapping | None):
        raise InputError(f"cannot set {'.'.join(above + keys)}: {above[-1]} is not a section")
    section = dict(values or {})
    section[keys[0]] = _with_override(section.get(keys[0]), keys[1:], value, (*above, keys[0]))
    return section


def _as_base_and_switches(rules: Any) -> Any:
    """With every switch spelt out, as in a run folder, a new base would have nothing to change."""
    is_complete = isinstance(rules, Mapping) and gives_every_switch(rules)
    if is_complete or isinstance(rules, Rules):
        return shortest_form(Rules.parse(rules))
    return split_rules(rules) if isinstance(rules, str) else rules


def plain_values(values: Any) -> Any:
    """Dicts, lists and numbers, in place of any library's mappings, sequences and arrays."""
    count = itertools.count()

    def convert(value: Any, depth: int) -> Any:
        if depth > MAX_NESTING or next(count) > MAX_VALUES:
            raise InputError(f"a config holds up to {MAX_VALUES:,} values, {MAX_NESTING} deep")
        if isinstance(value, Mapping):
            return {key: convert(each, depth + 1) for key, each in value.items()}
        return [convert(each, depth + 1) for each in value] if is_sequence(value) else scalar(value)

    return convert(values, 0)


def _explain(error: Any) -> tuple[Keys, str]:
    keys, cause = error["loc"], error.get("ctx", {}).get("error")
    if isinstance(cause, KeyProblem):
        return (*keys, *cause.keys), str(cause)
    if cause is not None:
        return keys, str(cause)
    if error["type"] == "model_type":
        return keys, f"expected a section of `key: value` lines, not {brief(error['input'])}"
    if error["input"] is None:
        return keys, "the value is missing; give one, or remove the key for its default"
    if error["type"] == "string_type" and isinstance(error["input"], int | float):
        return keys, "expected a name; put one that looks like a number in quotes"
    expected = error["msg"].removeprefix("Input ").split(", unable to")[0].split(", got ")[0]
    return keys, f"{expected[0].lower()}{expected[1:]}, not {brief(error['input'])}"


def _origin(keys: Keys, name: str, lines: dict[Keys, int], changed: list[Keys]) -> str:
    if any(keys[: len(path)] == path for path in changed):
        return "override"
    for length in range(len(keys), 0, -1):
        if length == len(keys) and keys not in lines and any(p[:length] == keys for p in changed):
            return "override"
        if keys[:length] in lines:
            return f"{name}, line {lines[keys[:length]]}"
    return name
