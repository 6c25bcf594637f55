"""Finds a config, applies overrides, and says in which file and line a mistake is."""

import contextlib
import itertools
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import pydantic

from spite_env import InputError, Rules
from spite_env.inputs import (
    MAX_NESTING,
    PathLike,
    as_path,
    brief,
    is_sequence,
    read_text,
    scalar,
    suggestion,
)
from spite_env.play import gives_every_switch, loss_reward, shortest_form, split_rules
from spite_train.algorithms.catalog import Config
from spite_train.config.yaml_text import MAX_VALUES, Keys, dump_yaml, parse_yaml
from spite_train.settings.section import KeyProblem

CONFIG_FILE = "config.yaml"
HEADER_ROOM = 256  # Characters for the comment above a run's config.

ConfigLike: TypeAlias = PathLike | Mapping[str, Any] | Config
Overrides: TypeAlias = Mapping[str, Any] | Iterable[str | tuple[str, Any]] | None


def shipped_configs() -> dict[str, Path]:
    """A wheel holds them inside this package, and a checkout at its top."""
    package = Path(__file__).resolve().parents[1]
    folder = (package if (package / "configs").is_dir() else package.parents[1]) / "configs"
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
    advice = suggestion(path.stem, shipped)
    raise InputError(f"{path} is not a config file, a run folder or a shipped config: {advice}")


def load_config(source: ConfigLike, overrides: Overrides = None) -> Config:
    """`overrides` maps dotted keys to values, or lists them as KEY=VALUE texts."""
    name, values, lines = _read(source)
    changed: list[Keys] = []
    if overrides is not None and not isinstance(source, Config):
        values = _with_draw_reward_open(values)
    for key, value in override_pairs(overrides):
        changed.append(tuple(key.split(".")))
        values = _with_override(values, changed[-1], plain_values(value))
    try:
        return Config.model_validate(values)
    except pydantic.ValidationError as errors:
        # A list whose only item is refused is also reported as too short.
        found = [each for each in errors.errors() if each["type"] != "too_short"] or errors.errors()
        problems = [
            f"{_origin(keys, name, lines, changed)}: {'.'.join(map(str, keys))}: {problem}"
            for keys, problem in map(_explain, found)
        ]
        raise InputError("\n".join(problems[:10])) from None


def parse_override(text: Any) -> tuple[str, Any]:
    if isinstance(text, tuple) and len(text) == 2:
        return text
    key, equals, value = text.partition("=") if isinstance(text, str) else ("", "", "")
    if not equals:
        raise InputError(f"an override is KEY=VALUE, such as seed=1, not {brief(text)}")
    value = value.strip()
    if value and value[0] not in "[{'\"" and (": " in value or " #" in value):
        return key.strip(), value  # A path, which YAML would take apart.
    return key.strip(), parse_yaml(value, lambda _: f"override {brief(text)}")[0]


def override_text(key: str, text: str) -> str:
    """KEY=VALUE, in quotes if YAML would read the text as anything else."""
    with contextlib.suppress(InputError):
        if parse_override(f"{key}={text}") == (key, text):
            return f"{key}={text}"
    return f"{key}={json.dumps(text, ensure_ascii=False)}"


def dump_config(config: Config) -> str:
    text, problem = dump_yaml(config.to_dict()), "this config could not be read back from its file"
    parse_yaml(text.ljust(len(text) + HEADER_ROOM), lambda _: problem)
    return text


def _read(source: ConfigLike) -> tuple[str, Any, dict[Keys, int]]:
    """What to call it, its values, and the lines of its keys."""
    if isinstance(source, Config):
        source = source.given()
    if isinstance(source, Mapping):
        return "the config", plain_values(source), {}
    path = find_config(source)
    values, lines = parse_yaml(read_text(path), lambda line: f"{path}, line {line}")
    if not isinstance(values, dict | None):
        raise InputError(f"{path}, line 1: expected lines of `key: value`, not {brief(values)}")
    # A key that starts with x- or a dot is there only to hold an anchor.
    kept = {key: each for key, each in (values or {}).items() if not key.startswith(("x-", "."))}
    return str(path), kept, lines


def _with_draw_reward_open(values: dict[str, Any]) -> dict[str, Any]:
    """A run's config has the default filled in, which should follow a change of seats."""
    match values:
        case {"env": {"rules": dict(rules), "draw_reward": paid} as env} if gives_every_switch(
            rules
        ):
            with contextlib.suppress(InputError):  # It is reported later, with its line.
                if paid == loss_reward(Rules.parse(rules)):
                    return values | {"env": env | {"draw_reward": None}}
    return values


def override_pairs(overrides: Overrides) -> list[tuple[str, Any]]:
    if isinstance(overrides, str) or not isinstance(overrides, Iterable | None):
        example = "{'seed': 1}"
        raise InputError(f"overrides must be a mapping such as {example}, not {brief(overrides)}")
    given = overrides.items() if isinstance(overrides, Mapping) else overrides
    pairs = [] if given is None else list(map(parse_override, given))
    for key, _ in pairs:
        if not isinstance(key, str) or "" in key.split(".") or key.count(".") > MAX_NESTING:
            raise InputError(f"an override's key is dotted, such as env.rules, not {brief(key)}")
    return pairs


def _with_override(values: Any, keys: Keys, value: Any, above: Keys = ()) -> Any:
    """A changed copy, since an alias may share the original with another key."""
    if not keys:
        is_section = len(above) == 1 and isinstance(values, Mapping) and isinstance(value, Mapping)
        return {**values, **value} if is_section else value
    if above == ("env", "rules"):
        # With every switch spelt out, as in a run folder, a new base would have nothing to change.
        is_complete = isinstance(values, Mapping) and gives_every_switch(values)
        if is_complete or isinstance(values, Rules):
            values = shortest_form(Rules.parse(values))
        values = split_rules(values) if isinstance(values, str) else values
    if above == ("env", "opponent") and isinstance(values, str):
        values = {values: 1}
    if not isinstance(values, Mapping | None):
        raise InputError(f"cannot set {'.'.join(above + keys)}: {above[-1]} is not a section")
    section = dict(values or {})
    section[keys[0]] = _with_override(section.get(keys[0]), keys[1:], value, (*above, keys[0]))
    return section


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
    if isinstance(error["input"], bool):
        return keys, f"this is not a switch, so it cannot be {brief(error['input']).lower()}"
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
