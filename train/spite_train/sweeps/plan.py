"""From a config, a grid and a number of seeds to runs, each with a folder of its own."""

import hashlib
import itertools
import json
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any, TypeAlias

from spite_agents.user_code.scripts import spec_of
from spite_env import InputError
from spite_env.inputs import brief, check_integer
from spite_train.algorithms.catalog import Config
from spite_train.config.loading import load_config, plain_values
from spite_train.config.yaml_text import parse_yaml

MAX_RUNS = 10_000
_LONGEST_NAME = 80

Grid: TypeAlias = Mapping[str, Iterable[Any]] | Iterable[str] | None


@dataclass(frozen=True)
class GridPoint:
    """One point of the grid, with a config for each seed, by its folder within the sweep's."""

    values: dict[str, Any]
    runs: dict[PurePosixPath, Config]


def plan(base: Config, grid: Grid, seeds: int) -> list[GridPoint]:
    """Every config is checked here, before anything runs."""
    axes = _read_grid(grid)
    count = check_integer("seeds", seeds, 1, MAX_RUNS) * math.prod(map(len, axes.values()))
    if count > MAX_RUNS:
        raise InputError(f"the sweep has {count:,} runs, over the limit of {MAX_RUNS:,}")
    points: dict[str, GridPoint] = {}
    for combination in itertools.product(*axes.values()):
        values = dict(zip(axes, combination, strict=True))
        config = load_config(base, values)
        values = {key: _plain(value) for key, value in values.items()}
        folder, identity = PurePosixPath(_folder_name(values)), json.dumps(config.to_dict())
        if identity in points:
            twins = f"{label(points[identity].values)} and {label(values)}"
            raise InputError(f"the grid gives the same config twice: {twins}; remove one")
        numbers = range(base.seed, base.seed + seeds)
        runs = {folder / f"seed-{seed}": load_config(config, {"seed": seed}) for seed in numbers}
        points[identity] = GridPoint(values, runs)
    return list(points.values())


def label(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={as_text(value)}" for key, value in values.items()) or "base"


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def as_cell(value: Any) -> object:
    """For a CSV, in which a number that went as text would be escaped for its minus sign."""
    return value if type(value) in (int, float) else as_text(value)


def _plain(value: Any) -> Any:
    """As JSON holds it, with 1e6 and 1000000 alike. Paths, `Rules` and classes become text."""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return json.loads(json.dumps(value, default=lambda x: spec_of(x) if callable(x) else str(x)))


def _folder_name(values: Mapping[str, Any]) -> str:
    """The values where every file system can spell them, and otherwise with a digest of them."""
    words = ",".join(f"{key}={as_text(values[key])}" for key in sorted(values)) or "base"
    name = re.sub(r"[^a-z0-9_.,=+-]+", "_", words.lower())[:_LONGEST_NAME].rstrip(".")
    digest = hashlib.sha256(ascii(words).encode()).hexdigest()[:8]
    return name if name == words else f"{name}-{digest}"


def _read_grid(grid: Grid) -> dict[str, list[Any]]:
    if isinstance(grid, str) or not isinstance(grid, Iterable | None):
        example = "{'env.rules': ['standard', 'malice']}"
        raise InputError(f"grid must be a mapping such as {example}, not {brief(grid)}")
    axes: dict[str, list[Any]] = {}
    for key, values in grid.items() if isinstance(grid, Mapping) else map(_parse_axis, grid or ()):
        if key == "seed":
            raise InputError(
                "seed is not for the grid: give the number of seeds, and set the first"
            )
        if key in axes:
            raise InputError(f"the grid names {key} twice; list all its values at once")
        if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
            raise InputError(f"the grid needs a list of values for {key}, not {brief(values)}")
        axes[key] = list(map(plain_values, itertools.islice(values, MAX_RUNS + 1)))
        if not axes[key]:
            raise InputError(f"the grid has no values for {key}")
    return axes


def _parse_axis(text: str) -> tuple[str, list[Any]]:
    key, equals, values = text.partition("=") if isinstance(text, str) else ("", "", "")
    if not equals:
        raise InputError(
            f"a grid entry is KEY=VALUE,VALUE, such as env.rules=standard,malice, not {brief(text)}"
        )
    key, listed = key.strip(), parse_yaml(f"[{values}]", lambda _: f"grid entry {brief(text)}")[0]
    has_switch = ["=" in each.partition(",")[0] for each in listed if isinstance(each, str)]
    if key == "env.rules" and any(has_switch) and not all(has_switch):
        raise InputError(
            f"{text} is ambiguous: put each preset in quotes with its switches, as in "
            """env.rules='"skipbo","skipbo,players=3"'"""
        )
    # One pair of brackets round all the values is how people write a list, and not one value.
    if len(listed) != 1 or not isinstance(listed[0], list):
        return key, listed
    is_flat = not any(isinstance(each, list | dict) for each in listed[0])
    if is_flat and (isinstance(Config.default_of(key), tuple) or key.endswith("net_arch")):
        return key, listed
    if is_flat and key == "env.opponent" and len(listed[0]) > 1:
        raise InputError(
            f"{text} is ambiguous: to give each opponent its own runs, leave the brackets out, and "
            f"for one mix of them, write [{values}]"
        )
    return key, listed[0]
