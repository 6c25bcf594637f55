"""Keeps the user's network and reward function in the run, so that it outlives later edits."""

import contextlib
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from pathlib import Path

from spite_agents.model import CODE_FILE
from spite_agents.networks.architecture import SHIPPED
from spite_agents.user_code.code import Code
from spite_env.errors import InputError, warn
from spite_env.inputs.files import write_atomically
from spite_train.config.schema import Config

REWARD_FILE = "reward.py"
_IN_USE: ContextVar[Mapping[str, Code]] = ContextVar("code_in_use")


def kept_code(runs: Mapping[Path, Config]) -> dict[str, Code]:
    """By spec: the copy of the first run that has one, else the original."""
    kept: dict[str, Code] = {}
    for path, config in runs.items():
        for name, spec in _specs(config).items():
            if spec not in kept and (path / name).is_file():
                kept[spec] = Code.read(spec, path / name)
                with contextlib.suppress(InputError):  # The original may have gone.
                    if code_of(spec).source != kept[spec].source:
                        warn(
                            f"{spec} has changed since the run began, and {path / name} is used; "
                            "to go on with the new code, copy it there"
                        )
    for config in runs.values():
        kept |= {spec: code_of(spec) for spec in _specs(config).values() if spec not in kept}
    return kept


def original_code(config: Config) -> dict[str, Code]:
    return {spec: code_of(spec) for spec in _specs(config).values()}


def save_code(folder: Path, config: Config, code: Mapping[str, Code]) -> None:
    for name, spec in _specs(config).items():
        write_atomically(folder / name, code[spec].source)


def code_of(spec: str) -> Code:
    return _IN_USE.get({}).get(spec) or Code.find(spec)


@contextlib.contextmanager
def using_code(code: Mapping[str, Code]) -> Iterator[None]:
    """Within it, `code_of` gives these."""
    token = _IN_USE.set(code)
    try:
        yield
    finally:
        _IN_USE.reset(token)


def _specs(config: Config) -> dict[str, str]:
    specs = {CODE_FILE: config.ppo.network, REWARD_FILE: config.ppo.reward}
    return {name: spec for name, spec in specs.items() if spec and spec not in SHIPPED}
