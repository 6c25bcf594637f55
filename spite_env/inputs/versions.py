"""The versions of the environment, and of stored files."""

from typing import Any

from spite_env.errors import InputError, brief
from spite_env.inputs.checks import is_integer
from spite_env.inputs.numerals import as_whole_number

# The name under which the actions, tensor, rewards, deals and greedy bot are frozen.
ENVIRONMENT = "SpiteMalice-v0"


def check_version(what: str, value: Any, newest: int) -> None:
    version = as_whole_number(value)
    if not is_integer(version) or version < 1:
        raise InputError(f"this {what} has no valid format version: {brief(value)}")
    if version > newest:
        raise InputError(
            f"this {what} has format version {brief(value)}, and this release reads up to "
            f"version {newest}; upgrade spite-env"
        )
